/* Threads sample themselves. The signal handler finds all it needs through si_fd. */
#include "common.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 4
#define PERIOD  10

static _Thread_local volatile unsigned samples; /* the result; a profiler would fill a histogram */

static void take_samples(const void *buffer)
{
    pfmc_iter_t it = pfmc_iter_buffer(buffer);

    while (pfmc_iter_next(&it) != NULL)
        samples++;
}

static void on_full_buffer(int signal, siginfo_t *info, void *interrupted)
{
    const int saved_errno = errno;
    pfmc_msg_t message;

    (void)signal, (void)interrupted;
    if (read(info->si_fd, &message, sizeof(message)) == sizeof(message)) {
        take_samples(message.buffer);
        pfm_restart(info->si_fd);
    }
    errno = saved_errno;
}

static void *sample_self(void *pages)
{
    const int fd = create_context(PFMC_FL_LONG_MSG, PFM_DFL_SMPL_NAME, 4096);

    if (fcntl(fd, F_SETOWN, gettid()) == -1 || fcntl(fd, F_SETSIG, SIGRTMIN) == -1 ||
        fcntl(fd, F_SETFL, O_ASYNC) == -1)
        err(EXIT_FAILURE, "fcntl");
    program(fd, "page-faults", PERIOD);
    load_and_start(fd, gettid());
    touch_new_pages((size_t)pages);
    check(pfm_stop(fd));

    take_samples(pfmc_buffer(fd)); /* the last, partial batch */
    printf("%zu pages: %u samples\n", (size_t)pages, samples);
    close(fd);
    return NULL;
}

int main(void)
{
    const struct sigaction action = {
        .sa_sigaction = on_full_buffer,
        .sa_flags = SA_SIGINFO | SA_RESTART,
    };
    pthread_t threads[THREADS];

    sigaction(SIGRTMIN, &action, NULL);
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, sample_self, (void *)(2000 * (i + 1))) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
