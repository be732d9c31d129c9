/*
 * The engine's one lock, and the rules that make calls safe in signal handlers:
 *
 * - The holder has all signals blocked. So no handler can meet the lock held by its own thread, and
 *   a longjmp abandons nothing.
 * - Under the lock there is no malloc, stdio, libpfm4, loader or cancellation point. Starting the
 *   service thread is the exception.
 * - Nothing under the lock can fault: a call's data is a copy, or only the kernel writes it.
 * - The holder cannot be cancelled.
 * - The lock guards everything in the engine but the snapshots of engine/fastpath.h.
 */
#pragma once

#include "support/sys.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* No program can block this through libc. A waiter does, to show that its mask is not its own. */
#define LIBC_CANCEL_SIGNAL 32

void engine_lock(sigset_t *saved_mask);
void engine_unlock(const sigset_t *saved_mask);

/* For a frontend's own thread: spares each of its calls two changes of the signal mask. */
void engine_block_signals_for_good(void);

/* This thread's id, or 0 until it has made a perfmon call. */
extern THREAD_LOCAL pid_t known_tid;

/* The holder's thread id. */
pid_t engine_lock_holder(void);

/* Whether the holder had blocked the signal before it took the lock. */
bool engine_lock_holder_blocks(int signal);

/* For the service thread, whose signals are blocked already. */
void engine_lock_blocked(void);
void engine_unlock_blocked(void);

/* Sleeps unless `*word` has ceased to be `seen`; may return early. */
void futex_wait(atomic_int *word, int seen);
void futex_wake(atomic_int *word, int sleepers);

/* A waiter may take the lock over meanwhile, so the child must trust no list of the parent's. */
void engine_lock_for_fork(void);
void engine_seize_after_fork(void); /* in a child whose parent did not take the lock */
void engine_unlock_after_fork(bool in_child);
