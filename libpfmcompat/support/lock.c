/* Implements the engine's lock on a futex, so that a signal handler may take it. */
#include "support/lock.h"

#include "support/sys.h"

#include <linux/futex.h>
#include <pthread.h>
#include <time.h>

enum {
    FREE,
    HELD,
    CONTENDED,
};

/* How long a waiter lets a fork keep the lock. */
#define FORK_PATIENCE_NS (20 * NS_PER_MS)

static atomic_int state;
/* The thread that holds the lock across a fork, or 0. */
static _Atomic pid_t forker;
/* A handler that has interrupted a cancellation point could be cancelled at any instruction. */
static THREAD_LOCAL int cancel_type;
/* The signals that the holder had blocked before it took the lock, or NULL for all. */
static const sigset_t *holder_mask;
static pid_t holder_tid; /* 0 until it has been asked for */

THREAD_LOCAL pid_t known_tid;

void futex_wait(atomic_int *word, int seen)
{
    SYS(futex, word, FUTEX_WAIT_PRIVATE, seen, NULL);
}

void futex_wake(atomic_int *word, int sleepers)
{
    SYS(futex, word, FUTEX_WAKE_PRIVATE, sleepers);
}

static __attribute__((noinline)) void wait_for_lock(void)
{
    const uint64_t mark = SIGNAL_BIT(LIBC_CANCEL_SIGNAL);
    uint64_t mask = 0;

    SYS(rt_sigprocmask, SIG_BLOCK, &mark, &mask, sizeof(mask));
    while (atomic_exchange(&state, CONTENDED) != FREE) {
        const struct timespec patience = {.tv_nsec = FORK_PATIENCE_NS};
        pid_t holder = forker;
        /* fork goes on to take malloc's locks, which a waiting signal handler's thread may hold. */
        if (SYS(futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED, &patience) == -ETIMEDOUT &&
            holder != 0 && atomic_compare_exchange_strong(&forker, &holder, 0))
            break;
    }
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
}

void engine_lock_blocked(void)
{
    int expected = FREE;

    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type);
    if (!atomic_compare_exchange_strong(&state, &expected, HELD))
        wait_for_lock();
}

void engine_unlock_blocked(void)
{
    holder_mask = NULL;
    holder_tid = 0;
    if (atomic_exchange(&state, FREE) == CONTENDED)
        futex_wake(&state, 1);
    pthread_setcanceltype(cancel_type, NULL);
}

static THREAD_LOCAL bool blocks_for_good;

void engine_block_signals_for_good(void)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    blocks_for_good = true;
}

void engine_lock(sigset_t *saved_mask)
{
    sigset_t all;

    sigfillset(&all);
    if (blocks_for_good)
        *saved_mask = all;
    else
        pthread_sigmask(SIG_BLOCK, &all, saved_mask);
    engine_lock_blocked();
    holder_mask = saved_mask;
}

pid_t engine_lock_holder(void)
{
    if (holder_tid == 0)
        holder_tid = known_tid != 0 ? known_tid : gettid();
    return holder_tid;
}

bool engine_lock_holder_blocks(int signal)
{
    return holder_mask == NULL || sigismember(holder_mask, signal) == 1;
}

void engine_unlock(const sigset_t *saved_mask)
{
    engine_unlock_blocked();
    if (!blocks_for_good)
        pthread_sigmask(SIG_SETMASK, saved_mask, NULL);
}

static THREAD_LOCAL sigset_t mask_at_fork;

void engine_lock_for_fork(void)
{
    engine_lock(&mask_at_fork);
    forker = gettid();
}

void engine_seize_after_fork(void)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask_at_fork);
    state = HELD;
}

void engine_unlock_after_fork(bool in_child)
{
    pid_t holder = gettid();

    if (in_child) {
        holder_tid = known_tid = 0;
        forker = 0;
        state = FREE;
    } else if (atomic_compare_exchange_strong(&forker, &holder, 0)) {
        engine_unlock_blocked();
    }
    pthread_sigmask(SIG_SETMASK, &mask_at_fork, NULL);
}
