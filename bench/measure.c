#include "frame.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_ROUNDS 21
#define BATCHES        50
#define ROUND_SECONDS  60 /* after which an isolated round is taken to hang */

/* Shared between the frame and the process that runs the row. */
static struct result *current;
static pid_t row_process;

static _Noreturn void end_row(void)
{
    static bool ending;

    if (!ending && getpid() == row_process && current->row->tear_down != NULL) {
        ending = true;
        current->row->tear_down();
    }
    _exit(EXIT_SUCCESS);
}

static void give_reason(enum verdict verdict, const char *format, va_list arguments)
{
    if (current->reason[0] != '\0')
        return;
    current->verdict = verdict;
    vsnprintf(current->reason, sizeof(current->reason), format, arguments);
}

void bench_skip(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    give_reason(VERDICT_SKIPPED, format, arguments);
    va_end(arguments);
    end_row();
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    give_reason(VERDICT_FAILED, format, arguments);
    va_end(arguments);
    end_row();
}

long bench_must(long result, const char *call)
{
    if (result < 0)
        bench_fail("%s: %s", call, strerror(errno));
    return result;
}

uint64_t bench_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

double bench_cpu_ms(void)
{
    struct timespec own;
    struct rusage children;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1e3 +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e3 +
           (double)own.tv_nsec / 1e6;
}

static int compare_figures(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, unsigned count, double fraction)
{
    const double place = fraction * (count - 1);
    return (sorted[(size_t)floor(place)] + sorted[(size_t)ceil(place)]) / 2;
}

static struct summary summarise(double *figures, unsigned count)
{
    qsort(figures, count, sizeof(*figures), compare_figures);
    return (struct summary){
        .median = quantile(figures, count, 0.5),
        .spread = quantile(figures, count, 0.75) - quantile(figures, count, 0.25),
    };
}

double bench_median(double *figures, unsigned count)
{
    return summarise(figures, count).median;
}

double bench_time_ns(void (*work)(void), unsigned repeats)
{
    const unsigned batch_size = (repeats + BATCHES - 1) / BATCHES;
    double times[BATCHES];

    for (unsigned batch = 0; batch < BATCHES; batch++) {
        const uint64_t start = bench_now_ns();
        for (unsigned i = 0; i < batch_size; i++)
            work();
        times[batch] = (double)(bench_now_ns() - start) / batch_size;
    }
    return bench_median(times, BATCHES);
}

/* Where the child gave a reason of its own, that one stands. */
static double in_new_process(double (*side)(void))
{
    int status = -1;
    const pid_t child = (pid_t)BENCH_MUST(fork());

    if (child == 0) {
        alarm(ROUND_SECONDS);
        current->isolated_figure = side();
        _exit(EXIT_SUCCESS);
    }
    if (waitpid(child, &status, 0) < 0 || status != 0 || current->reason[0] != '\0')
        bench_fail("a round ended with status %#x", (unsigned)status);
    return current->isolated_figure;
}

static double run_side(double (*side)(void))
{
    if (side == NULL)
        return 0;
    return current->row->isolated ? in_new_process(side) : side();
}

static bool meets_target(const struct bench_row *row, double *excesses, unsigned count)
{
    const struct summary excess = summarise(excesses, count);
    const double noise = 1.58 * excess.spread / sqrt(count); /* the notch of a box plot */

    return excess.median <= (row->within_noise ? noise : 0);
}

static void measure(struct result *result)
{
    const struct bench_row *row = result->row;
    double ours[MAX_ROUNDS];
    double peer[MAX_ROUNDS];
    double ratio[MAX_ROUNDS];
    double excess[MAX_ROUNDS];

    run_side(row->ours);
    run_side(row->peer);
    for (unsigned i = 0; i < result->rounds; i++) {
        /* The order alternates, so that neither side always finds the other's caches. */
        if (i % 2 == 0) {
            ours[i] = run_side(row->ours);
            peer[i] = run_side(row->peer);
        } else {
            peer[i] = run_side(row->peer);
            ours[i] = run_side(row->ours);
        }
        ratio[i] = ours[i] / peer[i];
        excess[i] = ours[i] - row->factor * peer[i] - row->allowance;
    }
    if (result->reason[0] != '\0')
        return; /* a child of the row failed */

    result->ours = summarise(ours, result->rounds);
    result->peer = summarise(peer, result->rounds);
    result->ratio = summarise(ratio, result->rounds);
    if (row->no_target)
        result->verdict = VERDICT_REPORTED;
    else if (meets_target(row, excess, result->rounds))
        result->verdict = VERDICT_MET;
    else
        result->verdict = VERDICT_MISSED;
}

static void run_in_child(void)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        row_process = getpid();
        if (current->row->set_up != NULL)
            current->row->set_up(current->row->variant);
        measure(current);
        end_row();
    }

    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
        current->verdict = VERDICT_FAILED;
        snprintf(current->reason, sizeof(current->reason), "its process ended with status %#x",
                 (unsigned)status);
    }
}

struct result run_row(const struct bench_row *row, unsigned rounds)
{
    if (rounds == 0)
        rounds = row->rounds != 0 ? row->rounds : DEFAULT_ROUNDS;

    current =
        mmap(NULL, sizeof(*current), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (current == MAP_FAILED)
        return (struct result){.row = row, .reason = "out of memory"};

    *current = (struct result){.row = row, .rounds = rounds < MAX_ROUNDS ? rounds : MAX_ROUNDS};
    run_in_child();
    const struct result result = *current;
    munmap(current, sizeof(*current));
    return result;
}
