/* Like pthread_once, but a step that fails is tried again by the next caller. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

struct once {
    atomic_bool is_done;
    /* A process, so that a child of a fork does not wait for its parent. */
    _Atomic pid_t running_in;
};

/* 0 if the step has succeeded, now or before; else its result. */
int once_until_done(struct once *once, int (*step)(void));
