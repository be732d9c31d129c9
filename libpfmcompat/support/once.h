/* Set-up that runs once in a process, whichever threads or forks it meets. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

struct once {
    atomic_bool is_done;
    _Atomic pid_t running_in; /* a process, so that a forked child does not wait for its parent */
};

int once_run(struct once *once, int (*step)(void));

/* Works like pthread_once, but the next caller repeats a step that failed. */
static inline int once_until_done(struct once *once, int (*step)(void))
{
    return once->is_done ? 0 : once_run(once, step);
}
