/* `drain`: samples as text, each given to one reader once. */
#pragma once

#include "context.h"

/* Forgets what `drain` has taken from the buffer but not given out, and the gaps up to `status`. */
void drain_discard(struct context *context, const struct context_status *status);
