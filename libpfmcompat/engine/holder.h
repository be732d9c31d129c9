/* The program's end of a context's socket. The engine keeps no copy, or it would miss the last
 * close. */
#pragma once

#include "engine/context.h"

void holder_note(struct context *context, const struct caller *caller);

/* A copy, to be closed before the lock is released; negative if no known process has one. */
int holder_borrow(struct context *context);
