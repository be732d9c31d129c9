/* How large a context's ring is, and how contexts share locked memory when it runs short. */
#pragma once

#include "contract/contract.h"

size_t ring_share_wanted(const struct buffer_request *request);

/* Makes sure of a ring that suits the buffer. */
int ring_share_map(struct context *context);
