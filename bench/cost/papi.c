/* The probe of PAPI, which reaches the same counters through perf_event. */
#include "probe.h"

#include <papi.h>
#include <signal.h>

static int event_set = PAPI_NULL;
static long long counts[COUNTERS];
static volatile sig_atomic_t overflows;
static bool is_checking;

static void expect_counts(unsigned periods)
{
    expect_spin((uint64_t)counts[0], (uint64_t)counts[1], periods);
}

static void add_events(void)
{
    MUST(PAPI_add_event(event_set, PAPI_TOT_INS));
    MUST(PAPI_add_event(event_set, PAPI_TOT_CYC));
}

static void set_up(void)
{
    MUST(PAPI_library_init(PAPI_VER_CURRENT));
    MUST(PAPI_create_eventset(&event_set));
    add_events();
}

static void read_counts(void)
{
    PAPI_read(event_set, counts);
}

static void start_and_stop(void)
{
    MUST(PAPI_start(event_set));
    if (is_checking)
        spin(1);
    MUST(PAPI_stop(event_set, counts));
}

static void cycle(void)
{
    MUST(PAPI_start(event_set));
    if (is_checking)
        spin(1);
    read_counts();
    MUST(PAPI_stop(event_set, counts));
}

static void create_to_close(void)
{
    add_events();
    start_and_stop();
    MUST(PAPI_cleanup_eventset(event_set));
}

static void check(void (*round)(void))
{
    is_checking = true;
    round();
    expect_counts(1);
}

static double checked_rounds(void (*round)(void))
{
    const double cost = instructions_per_call(round);

    check(round);
    return cost;
}

static double start_up(void)
{
    const uint64_t start = instructions_so_far();

    MUST(PAPI_library_init(PAPI_VER_CURRENT));

    const uint64_t end = instructions_so_far();
    set_up();
    check(start_and_stop);
    return (double)(end - start);
}

static double reads(void)
{
    set_up();
    MUST(PAPI_start(event_set));

    const double cost = instructions_per_call(read_counts);
    const long long instructions = counts[0];
    const long long cycles = counts[1];

    spin(1);
    read_counts();
    expect_spin((uint64_t)(counts[0] - instructions), (uint64_t)(counts[1] - cycles), 1);
    return cost;
}

static double starts_and_stops(void)
{
    set_up();
    return checked_rounds(start_and_stop);
}

static double cycles(void)
{
    set_up();
    return checked_rounds(cycle);
}

static double creations(void)
{
    set_up();
    MUST(PAPI_cleanup_eventset(event_set));
    return checked_rounds(create_to_close);
}

static void on_overflow(int set, void *address, long long which, void *registers)
{
    (void)set, (void)address, (void)which, (void)registers;
    overflows++;
}

static double overflow(void)
{
    set_up();
    MUST(PAPI_overflow(event_set, PAPI_TOT_INS, PERIOD, 0, on_overflow));
    MUST(PAPI_start(event_set));

    const uint64_t start = instructions_so_far();
    spin(OVERFLOWS);
    MUST(PAPI_stop(event_set, counts));

    const double cost = excess_per_period(start, OVERFLOWS);
    expect_between("overflows", (uint64_t)overflows, OVERFLOWS, OVERFLOWS + OVERFLOWS / 10);
    expect_counts(OVERFLOWS);
    return cost * OVERFLOWS / overflows;
}

const struct work works[] = {
    {"start-up", start_up},
    {"process", whole_process},
    {"read", reads},
    {"start-stop", starts_and_stops},
    {"cycle", cycles},
    {"overflow", overflow},
    {"create-close", creations},
    {0},
};
