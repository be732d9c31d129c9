/* What the tracer process of block.c does to a target that it has stopped. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* The tracer has no thread-local storage of its own, and so no errno and no stack protector. */
#define BARE __attribute__((no_sanitize("address", "thread", "undefined"), no_stack_protector))

#define KILLED (-1)

/* Returns the status of the target's next stop; or KILLED, or 0 for another end. */
BARE int repair_await_stop(pid_t tid);

/*
 * Undoes what the stop has done to a system call, and returns whether the target is still held.
 * `is_transferring` is raised while the target finishes a transfer, which may take any time.
 */
BARE bool repair_interrupted_call(pid_t pid, pid_t tid, atomic_bool *is_transferring);
