#include "pmu/once.h"

#include "support/sys.h"

#include <pthread.h>

#define WAIT_MS 1

int once_until_done(struct once *once, int (*step)(void))
{
    if (once->is_done)
        return 0;

    const int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (atomic_exchange(&once->running_in, getpid()) == getpid())
        sys_poll(-1, 0, WAIT_MS);

    const int result = once->is_done ? 0 : step();
    once->is_done = result == 0;
    once->running_in = 0;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return result;
}
