/* The calls that empty the buffer or end a masking. */
#pragma once

#include "contract/contract.h"

/* Takes the ring's samples itself, since in relaxed mode it must empty the buffer first. */
int64_t restart_context(struct context *context, const struct caller *caller, struct call *call);

int64_t restart_reset(struct context *context, const struct caller *caller, struct call *call);
int64_t restart_drain(struct context *context, const struct caller *caller, struct call *call);
int64_t restart_set_buffer(struct context *context, const struct caller *caller, struct call *call);
