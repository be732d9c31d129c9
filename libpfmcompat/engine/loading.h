/* The calls that move a context between its states, and what a target's exit does. */
#pragma once

#include "contract/contract.h"

int64_t loading_load(struct context *context, const struct caller *caller, struct call *call);
int64_t loading_unload(struct context *context, const struct caller *caller, struct call *call);
int64_t loading_start(struct context *context, const struct caller *caller, struct call *call);
int64_t loading_stop(struct context *context, const struct caller *caller, struct call *call);

/* Takes the samples, and unloads the context if its target has exited. */
void loading_follow_target(struct context *context, bool may_have_ended);

/* The same before a call. A thread that calls has not exited. */
void loading_refresh(struct context *context, const struct caller *caller);

/* Unloads for good, as the context ends. */
void loading_end(struct context *context);
