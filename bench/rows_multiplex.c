/* How far timed sets, scaled by set_act_duration, lie from a counter that is always on. */
#include "load.h"
#include "sides.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_SETS   4
#define MS         UINT64_C(1000000)
#define FAULTS     400000
#define TEXT_OF(x) #x
#define AS_TEXT(x) TEXT_OF(x)

static const struct plan {
    uint16_t sets;
    uint64_t timeout;
    bool self;
} plans[] = {{2, MS, true}, {4, MS, false}, {2, 10 * MS, false}};

static const struct plan *plan;

static void choose_plan(int variant)
{
    plan = &plans[variant];
}

static int create_sets(void)
{
    const int fd = ours_create(0, 0);

    for (uint16_t set = 0; set < plan->sets; set++) {
        pfarg_setdesc_t description = {
            .set_id = set,
            .set_flags = PFM_SETFL_TIME_SWITCH,
            .set_timeout = plan->timeout,
        };
        BENCH_MUST(pfm_create_evtsets(fd, &description, 1));
        ours_program(fd, set, 0, PAGE_FAULTS, 0);
    }
    return fd;
}

/* Returns the true count. */
static uint64_t count_both_ways(int fd)
{
    static const char *const argv[] = {TARGET_PATH, "faults", AS_TEXT(FAULTS), NULL};
    const struct program child = plan->self ? (struct program){0} : program_prepare(argv);
    const pid_t target = plan->self ? gettid() : child.pid;
    const int always_on = peer_open(peer_attributes(PAGE_FAULTS), target, -1);
    uint64_t count = 0;

    ours_load_and_start(fd, target);
    BENCH_MUST(ioctl(always_on, PERF_EVENT_IOC_ENABLE, 0));
    if (plan->self)
        load_faults(FAULTS);
    else
        program_finish(child);
    BENCH_MUST(read(always_on, &count, sizeof(count)));
    BENCH_MUST(pfm_unload_context(fd));
    return count;
}

static double worst_error_percent(void)
{
    const int fd = create_sets();
    const double truth = (double)count_both_ways(fd);
    pfarg_setinfo_t sets[MAX_SETS] = {0};
    double total_duration = 0;
    double worst = 0;

    for (uint16_t set = 0; set < plan->sets; set++) {
        sets[set].set_id = set;
        BENCH_MUST(pfm_getinfo_evtsets(fd, &sets[set], 1));
        if (sets[set].set_runs < 2)
            bench_fail("set %u did not come round again", set);
        total_duration += (double)sets[set].set_act_duration;
    }
    for (uint16_t set = 0; set < plan->sets; set++) {
        const double share = (double)sets[set].set_act_duration / total_duration;
        const double estimate = (double)ours_read(fd, set, 0) / share;
        worst = fmax(worst, 100 * fabs(estimate - truth) / truth);
    }
    return worst;
}

#define WITHIN_TWO_PERCENT                                                                         \
    .unit = "% error", .allowance = 2, .isolated = true, .rounds = 7, .set_up = choose_plan,       \
    .ours = worst_error_percent

BENCH_ROW(two_fast, .name = "multiplex-2x1ms", .variant = 0,
          .work = "the worst scaled count of 2 sets of 1 ms, self", WITHIN_TWO_PERCENT)
BENCH_ROW(four_fast, .name = "multiplex-4x1ms", .variant = 1,
          .work = "the worst scaled count of 4 sets of 1 ms, on a child", WITHIN_TWO_PERCENT)
BENCH_ROW(two_slow, .name = "multiplex-2x10ms", .variant = 2,
          .work = "the worst scaled count of 2 sets of 10 ms, on a child", WITHIN_TWO_PERCENT)
