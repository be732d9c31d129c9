/* What the probes share: the command line, the count of instructions and the checks. */
#include "probe.h"

#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define BATCHES    7
#define EXIT_USAGE 2
/* The kernel frees an earlier process's memory a little later, which would count as this one's. */
#define SETTLING_US 200000

static unsigned long batch_size = 15;

uint64_t instructions_so_far(void)
{
    return __builtin_ia32_rdtsc();
}

static int compare(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

__attribute__((noinline)) static double median_batch(void (*volatile call)(void))
{
    uint64_t batches[BATCHES];

    for (unsigned batch = 0; batch < BATCHES; batch++) {
        const uint64_t start = instructions_so_far();

        for (unsigned long i = 0; i < batch_size; i++)
            call();
        batches[batch] = instructions_so_far() - start;
    }
    qsort(batches, BATCHES, sizeof(*batches), compare);

    const uint64_t median = batches[BATCHES / 2];
    return (double)median / (double)batch_size;
}

static void do_nothing(void)
{
}

double instructions_per_call(void (*call)(void))
{
    return median_batch(call) - median_batch(do_nothing);
}

static uint64_t length_of_spin(unsigned periods)
{
    return (uint64_t)periods * PERIOD + PERIOD / 2;
}

void spin(unsigned periods)
{
    uint64_t turns = length_of_spin(periods) / 2;

    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
}

double excess_per_period(uint64_t start, unsigned periods)
{
    const uint64_t end = instructions_so_far();

    spin(periods);
    return ((double)(end - start) - (double)(instructions_so_far() - end)) / periods;
}

pid_t stopped_child(unsigned periods)
{
    const pid_t child = (pid_t)MUST(fork());

    if (child == 0) {
        MUST(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        raise(SIGSTOP);
        spin(periods);
        _exit(EXIT_SUCCESS);
    }
    MUST(waitpid(child, NULL, 0));
    return child;
}

/* The CPU time leaves out what the process sleeps, which the time stamp counter would not. */
double whole_process(void)
{
    const pid_t child = (pid_t)MUST(fork());
    struct rusage usage;
    int status;

    if (child == 0) {
        MUST(freopen("/dev/null", "w", stdout) == NULL ? -1 : 0);
        MUST(execl("/proc/self/exe", "probe", "start-up", (char *)NULL));
    }
    MUST(wait4(child, &status, 0, &usage));
    expect_between("the process's status", (uint64_t)status, 0, 0);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

long must(long result, const char *call)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s gave %ld", call, result);
    return result;
}

void expect_between(const char *what, uint64_t value, uint64_t least, uint64_t most)
{
    if (value < least || value > most)
        errx(EXIT_FAILURE, "%s: %" PRIu64 ", not from %" PRIu64 " to %" PRIu64, what, value, least,
             most);
}

void expect_spin(uint64_t instructions, uint64_t cycles, unsigned periods)
{
    const uint64_t least = length_of_spin(periods);
    const uint64_t most = least + least / 10;

    expect_between("instructions", instructions, least, most);
    expect_between("cycles", cycles, 2 * least, 2 * most);
}

/* After a second with no event on any thread, the kernel patches its own code for the next. */
static void settle(void)
{
    const struct perf_event_attr dummy = {.type = PERF_TYPE_SOFTWARE,
                                          .size = sizeof(dummy),
                                          .config = PERF_COUNT_SW_DUMMY,
                                          .disabled = 1};

    MUST(close((int)MUST(syscall(SYS_perf_event_open, &dummy, 0L, -1L, -1L, 0L))));
    usleep(SETTLING_US);
}

int main(int argc, char **argv)
{
    if (getenv("PFMCOMPAT_LAB") == NULL)
        errx(EXIT_USAGE, "only the lab's clock counts instructions: run scripts/bench --lab");
    if (argc == 3)
        batch_size = strtoul(argv[2], NULL, 10);
    for (const struct work *work = works; work->name != NULL; work++) {
        if ((argc == 2 || argc == 3) && batch_size > 0 && strcmp(argv[1], work->name) == 0) {
            settle();
            printf("%.0f\n", work->measure());
            return EXIT_SUCCESS;
        }
    }
    errx(EXIT_USAGE, "the arguments are a piece of work and, for a profile, the calls in a batch");
}
