/* What contexts cost by merely being there. Each is on a sleeping thread of its own. */
#include "load.h"
#include "sides.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define CONTEXTS                1000
#define DESCRIPTORS_PER_CONTEXT 8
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

static double wake_ups_without_samples(void)
{
    const int fd = ours_create(0, 1 << 20);

    ours_program(fd, 0, 0, PAGE_FAULTS, 1000000000);
    ours_load_and_start(fd, gettid());
    usleep(SETTLING_US);

    const long before = switches_of_other_threads();
    for (const uint64_t start = bench_now_ns(); (bench_now_ns() - start) / 1000 < WATCH_US;)
        load_compute(10);
    return (double)(switches_of_other_threads() - before);
}

BENCH_ROW(no_samples, .name = "idle-sampling",
          .work = "wake-ups while a thread computes for a second and takes no sample",
          .unit = "wake-ups", .allowance = 5, .isolated = true, .rounds = 1,
          .ours = wake_ups_without_samples)

/* Gives the CPU time that each context took to set up, in microseconds. */
static double start_timed_sets(int count)
{
    start_sleepers(count);
    close(count_on(gettid())); /* pays for what all contexts share */

    const double start = bench_cpu_ms();
    for (int i = 0; i < count; i++) {
        const int fd = ours_create(0, 0);

        for (uint16_t set = 0; set < 2; set++) {
            /* PAPI asks for this timeout. */
            pfarg_setdesc_t description = {
                .set_id = set, .set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = 1};

            BENCH_MUST(pfm_create_evtsets(fd, &description, 1));
            ours_program(fd, set, 0, PAGE_FAULTS, 0);
        }
        ours_load_and_start(fd, sleepers[i]);
    }
    return (bench_cpu_ms() - start) * 1e3 / count;
}

static double share_of_timed_sets(void)
{
    start_timed_sets(CONTEXTS);
    usleep(SETTLING_US);

    const double start = bench_cpu_ms();
    usleep(WATCH_US);
    return (bench_cpu_ms() - start) * 1e3 / WATCH_US * 100;
}

BENCH_ROW(timed_sets, .name = "idle-timed-sets",
          .work = "the share of a CPU that 1,000 sleeping threads with timed sets take",
          .unit = "%", .allowance = 1, .isolated = true, .rounds = 1, .set_up = allow_descriptors,
          .ours = share_of_timed_sets)

static double set_up_many(void)
{
    return start_timed_sets(CONTEXTS);
}

static double set_up_few(void)
{
    return start_timed_sets(CONTEXTS / 10);
}

BENCH_ROW(set_up, .name = "set-up-1000",
          .work = "setting up each of 1,000 contexts with timed sets", .peer_name = "each of 100",
          .unit = "CPU us", .factor = 1.5, .isolated = true, .rounds = 5,
          .set_up = allow_descriptors, .ours = set_up_many, .peer = set_up_few)
