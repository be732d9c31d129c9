/*
 * Behind seccomp there are three processes, all in the caller's process group:
 *
 *   pfmrun       stands for the program: passes signals down, and ends as the program ends
 *   supervisor   holds the engine, and stays until the last descendant has gone
 *   program
 *
 * The supervisor is the program's ancestor because Yama lets only ancestors into a process.
 */
#pragma once

#include "program.h"

#include <signal.h>
#include <stdbool.h>

/* What the program must inherit, although the other two change it for themselves. */
struct inheritance {
    sigset_t mask;
    struct sigaction child_action;
};

/* pfmrun sends a struct signalfd_siginfo for each signal, and at last receives this. */
struct outcome {
    int wait_status;
    bool supervisor_stays;
};

/* The supervisor's life. All signals are blocked, and `link` leads to pfmrun. */
_Noreturn void supervise(const struct program *program, const struct inheritance *inheritance,
                         int link);
