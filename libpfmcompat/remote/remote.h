/*
 * Calls on a context whose engine is in another process: from a forked child, over the context's
 * own descriptor, and from pfmfs, over a link of its own. Safe in a signal handler.
 */
#pragma once

#include "proto/call.h"

#define REMOTE_WAIT_WHILE_ALIVE (-1)

/* Whether `fd` is a context's descriptor or a link to one, whichever process serves it. */
bool remote_is_context(int fd);

/*
 * As engine_call. ETIMEDOUT if the engine has not answered in time, and EBADF if it has ended.
 * The result's size is checked against the call's; what the data holds is the peer's word.
 */
int64_t remote_call(int fd, const struct caller *caller, struct call *call, int timeout_ms);
