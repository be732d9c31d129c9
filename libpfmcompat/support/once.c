/* Lets one thread of a process run a step of set-up, while the others wait. */
#include "support/once.h"

#include "support/sys.h"

#include <pthread.h>

int once_run(struct once *once, int (*step)(void))
{
    const int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (atomic_exchange(&once->running_in, getpid()) == getpid())
        sys_sleep(NS_PER_MS);

    const int result = once->is_done ? 0 : step();
    once->is_done = result == 0;
    once->running_in = 0;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return result;
}
