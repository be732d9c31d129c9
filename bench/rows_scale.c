/* What contexts cost by merely being there. Each counts on a sleeping thread of its own. */
#include "sides.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define CONTEXTS                1000
#define DESCRIPTORS_PER_CONTEXT 6
#define SETTLING_US             100000
#define WATCH_US                1000000

static pid_t sleepers[CONTEXTS];
static sem_t sleeper_started;
static int context;

static void allow_descriptors(int variant)
{
    struct rlimit limit;

    (void)variant;
    BENCH_MUST(getrlimit(RLIMIT_NOFILE, &limit));
    if (limit.rlim_max < CONTEXTS * DESCRIPTORS_PER_CONTEXT)
        bench_skip("the limit on open files is below %d", CONTEXTS * DESCRIPTORS_PER_CONTEXT);
    limit.rlim_cur = limit.rlim_max;
    BENCH_MUST(setrlimit(RLIMIT_NOFILE, &limit));
}

static void *sleep_for_ever(void *tid)
{
    *(pid_t *)tid = gettid();
    sem_post(&sleeper_started);
    pause();
    return NULL;
}

static void start_sleepers(int count)
{
    sem_init(&sleeper_started, 0, 0);
    for (int i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, sleep_for_ever, &sleepers[i]) != 0)
            bench_skip("cannot start %d threads", count);
        sem_wait(&sleeper_started);
    }
}

static int count_on(pid_t thread)
{
    const int fd = ours_create(0, 0);

    ours_program(fd, 0, 0, TASK_CLOCK, 0);
    ours_program(fd, 0, 1, PAGE_FAULTS, 0);
    ours_load_and_start(fd, thread);
    return fd;
}

static void stop_read_and_start(void)
{
    BENCH_MUST(pfm_stop(context));
    ours_read(context, 0, 0);
    BENCH_MUST(pfm_start(context, NULL));
}

/* The measured context is made in the middle, so that no order of search favours it. */
static double calls_among(int others)
{
    start_sleepers(others);
    for (int i = 0; i < others / 2; i++)
        count_on(sleepers[i]);
    context = count_on(gettid());
    for (int i = others / 2; i < others; i++)
        count_on(sleepers[i]);

    return bench_time_ns(stop_read_and_start, 5000);
}

static double calls_among_many(void)
{
    return calls_among(CONTEXTS - 1);
}

static double calls_alone(void)
{
    return calls_among(0);
}

BENCH_ROW(many, .name = "contexts-1000",
          .work = "stop + read + start, self, with 1,000 contexts counting",
          .peer_name = "the same with one", .unit = "ns", .factor = 1.2, .isolated = true,
          .set_up = allow_descriptors, .ours = calls_among_many, .peer = calls_alone)

static double resident_kib(void)
{
    char text[128] = "";
    char *second = NULL;
    FILE *file = fopen("/proc/self/statm", "re");

    if (file == NULL || fgets(text, sizeof(text), file) == NULL)
        bench_fail("cannot read /proc/self/statm");
    fclose(file);
    strtod(text, &second);
    return strtod(second, NULL) * getpagesize() / 1024;
}

static double memory_per_context(void)
{
    start_sleepers(CONTEXTS);
    count_on(gettid()); /* pays for what all contexts share */

    const double before = resident_kib();
    for (int i = 0; i < CONTEXTS; i++)
        ours_read(count_on(sleepers[i]), 0, 0);
    return (resident_kib() - before) / CONTEXTS;
}

BENCH_ROW(memory, .name = "idle-memory", .work = "resident memory of a context with 2 counters",
          .unit = "KiB", .allowance = 32, .isolated = true, .rounds = 3,
          .set_up = allow_descriptors, .ours = memory_per_context)

static long switches_of_other_threads(void)
{
    struct rusage process;
    struct rusage thread;

    getrusage(RUSAGE_SELF, &process);
    getrusage(RUSAGE_THREAD, &thread);
    return process.ru_nvcsw - thread.ru_nvcsw;
}

static double wake_ups(void)
{
    start_sleepers(1);
    ours_create(0, 4096);
    count_on(gettid());
    count_on(sleepers[0]);
    usleep(SETTLING_US);

    const long before = switches_of_other_threads();
    usleep(WATCH_US);
    return (double)(switches_of_other_threads() - before);
}

BENCH_ROW(wake_ups, .name = "idle-wake-ups",
          .work = "wake-ups in a second, with one idle and two counting contexts",
          .unit = "wake-ups", .isolated = true, .rounds = 1, .ours = wake_ups)
