/* A signal handler that reads each overflow's message and restarts, as PAPI's does. */
#pragma once

#include <signal.h>
#include <stdint.h>

#define KEPT_NOTIFICATIONS 64

struct notification {
    uint64_t message_ip;
    uint64_t interrupted_ip;
};

extern volatile sig_atomic_t notifications;
extern struct notification notified[KEPT_NOTIFICATIONS];

void restart_at_each_signal(int fd);
