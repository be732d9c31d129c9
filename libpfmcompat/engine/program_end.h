/* The program's end of a context's socket. If the engine kept a copy, no close would be last. */
#pragma once

#include "contract/contract.h"

void program_end_note(struct context *context, const struct caller *caller);

/* A copy, to be closed before the lock is released; negative if no known process has one. */
int program_end_borrow(struct context *context);

/* The program's own number, if in this process, or -1. Another thread may close it at any time. */
int program_end_number(const struct context *context);
