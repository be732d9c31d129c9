/*
 * The service thread and its event loop. The thread exists only while something has acquired it,
 * and for a moment after. Call these functions under the engine's lock.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A perf event that raises this signal in the service thread, which blocks it, wakes the loop. */
#define LOOP_SIGNAL SIGSTKFLT

/* Other keys are the caller's to choose. */
enum {
    LOOP_KEY_TIMER,
    LOOP_KEY_SIGNAL,
};

/* `serve` is called without the lock. Preparing is not safe in a signal handler. */
void loop_prepare(void (*serve)(uint64_t key, uint32_t events));

/* Starts the thread unless it runs; only that start is not safe in a signal handler. */
int loop_acquire(void);
void loop_release(void);

/* The thread's id, or 0 unless it runs; and how often it is acquired. These need no lock. */
pid_t loop_thread(void);
unsigned loop_users(void);

int loop_watch(int fd, uint64_t key);

/* The same, but a hang-up or a readable descriptor is served once, and not until it is cleared. */
int loop_watch_changes(int fd, uint64_t key);

/* Keeps only the hang-up of a descriptor that would otherwise be readable for ever. */
void loop_mute(int fd, uint64_t key);

/* Closing is not enough: a child that is being spawned may hold a copy. */
void loop_unwatch(int fd);

/*
 * Returns whether the loop now listens for LOOP_SIGNAL. While it does, any signal in the process
 * costs the thread a wake-up.
 */
bool loop_listen(bool listens);

/* The kernel's monotonic time. A program may have replaced libc's clock. */
uint64_t loop_now(void);

/* Has LOOP_KEY_TIMER served no later than `time`. */
void loop_wake_at(uint64_t time);

/* Lets the thread run ahead of real-time threads, as far as the process's rights allow. */
void loop_raise_priority(void);

/* Between these two the process has no service thread. The first takes the lock itself. */
void loop_suspend(void);
void loop_resume(void);

/* A forked child calls this once the library's descriptors are closed. */
void loop_forget(void);
