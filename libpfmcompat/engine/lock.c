#include "engine/lock.h"

#include "support/sys.h"

#include <linux/futex.h>

enum {
    FREE,
    HELD,
    CONTENDED,
};

static atomic_int state;

void futex_wait(atomic_int *word, int seen)
{
    SYS(futex, word, FUTEX_WAIT_PRIVATE, seen, NULL);
}

void futex_wake(atomic_int *word, int sleepers)
{
    SYS(futex, word, FUTEX_WAKE_PRIVATE, sleepers);
}

void engine_lock_blocked(void)
{
    int expected = FREE;

    if (atomic_compare_exchange_strong(&state, &expected, HELD))
        return;
    while (atomic_exchange(&state, CONTENDED) != FREE)
        futex_wait(&state, CONTENDED);
}

void engine_unlock_blocked(void)
{
    if (atomic_exchange(&state, FREE) == CONTENDED)
        futex_wake(&state, 1);
}

void engine_lock(sigset_t *saved_mask)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved_mask);
    engine_lock_blocked();
}

void engine_unlock(const sigset_t *saved_mask)
{
    engine_unlock_blocked();
    pthread_sigmask(SIG_SETMASK, saved_mask, NULL);
}
