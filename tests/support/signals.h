/* Signal handlers as old programs install them: with SA_SIGINFO, and without SA_RESTART. */
#pragma once

#include <signal.h>
#include <stdint.h>

struct signal_record {
    _Atomic unsigned count;
    /* Of the latest signal. */
    int fd;
    int code;
    pid_t thread;
    uint64_t ip; /* the interrupted address */
};

extern struct signal_record signals_seen;

void handle_signal(int signal, void (*handler)(int, siginfo_t *, void *));

/* The other old way, which is what signal() does. */
void handle_signal_restarting(int signal, void (*handler)(int));

/* Installs a handler that only fills in signals_seen. */
void record_signal(int signal);
