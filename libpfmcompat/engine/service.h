/*
 * The service thread: it empties rings, runs the timer, sees targets exit and descriptors close,
 * and answers other processes. It sleeps unless one of those has work for it, and ends shortly
 * after the last context. Call these under the lock.
 */
#pragma once

#include "contract/contract.h"

enum service_source {
    SOURCE_SOCKET,
    SOURCE_WATCHER,
    SOURCE_TARGET,
    SOURCE_COUNT
};

/* Starts it unless it runs. Returns its thread id, or a refusal. */
pid_t service_start(void);

/* Its thread id, or 0 unless it runs. */
pid_t service_thread(void);

/* getpid(), while it runs. */
pid_t service_process(void);

/* Lets it end unless a context exists, or is created soon. */
void service_release(void);

int service_watch(const struct context *context, enum service_source source, int fd);

/* Closing is not enough: a child that is being spawned may hold a copy. */
void service_unwatch(int fd);

/* Has timer_expire called no later than this, on sys_now_ns's clock. */
void service_wake_at(uint64_t time);

/* In a forked child, whose own descriptors have all been closed. */
void service_forget(void);
