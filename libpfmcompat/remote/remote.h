/*
 * Calls on a context whose engine is in another process: from a forked child, over the context's
 * own descriptor, and from pfmfs, over a link of its own. Safe in a signal handler.
 */
#pragma once

#include "proto/call.h"

#define REMOTE_WAIT_WHILE_ALIVE (-1)

/* Whether `fd` is a context's descriptor or a link to a context, in any process's engine. */
bool remote_is_context(int fd);

/*
 * As engine_call. Fails with ETIMEDOUT if no answer comes in time, and EBADF if the context ended.
 * The result's size is checked against the call's; the data itself is not checked.
 */
int64_t remote_call(int fd, const struct caller *caller, struct call *call, int timeout_ms);
