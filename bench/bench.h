/*
 * A row compares one piece of work, done by us and by a peer. Each row runs in a process of its
 * own, so it may keep its state in statics and leave descriptors open. The two sides alternate,
 * after one round of each that is thrown away.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct bench_row {
    const char *name; /* selects the row; lower case with hyphens */
    const char *work;
    const char *unit;
    const char *peer_name;

    /* The target is ours <= factor * peer + allowance. With no peer, the allowance alone. */
    double factor;
    double allowance;
    bool within_noise; /* met unless it is missed by more than the median's 95% interval */
    bool no_target;    /* the figure is only reported */

    /* Each round of each side gets a new process, so that one's events don't slow the other. */
    bool isolated;

    unsigned rounds; /* 0 for the default */
    int variant;     /* given to set_up, for rows that share their functions */

    void (*set_up)(int variant); /* optional */
    double (*ours)(void);        /* one round's figure; lower is better */
    double (*peer)(void);        /* optional */
    void (*tear_down)(void);     /* optional; also runs after bench_skip and bench_fail */
};

void bench_register(const struct bench_row *row);

/* BENCH_ROW(identifier, .name = "...", ...) at file scope adds a row. */
#define BENCH_ROW(identifier, ...)                                                                 \
    __attribute__((constructor)) static void register_##identifier(void)                           \
    {                                                                                              \
        static const struct bench_row row = {__VA_ARGS__};                                         \
        bench_register(&row);                                                                      \
    }

/* End the row: this machine cannot run it, or something went wrong. */
_Noreturn void bench_skip(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The value of `call`. If that is negative, the row fails with errno. */
#define BENCH_MUST(call) bench_must(call, #call)
long bench_must(long result, const char *call);

uint64_t bench_now_ns(void);

/* The CPU time of this process's threads, and of the children that it has waited for. */
double bench_cpu_ms(void);

/* Sorts the figures. */
double bench_median(double *figures, unsigned count);

/*
 * The wall time of a call in nanoseconds. The calls are timed in batches and the median batch
 * counts, so that a cold start or a turn of another process does not.
 */
double bench_time_ns(void (*work)(void), unsigned repeats);
