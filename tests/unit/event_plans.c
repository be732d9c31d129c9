/* pfmc_dispatch, pfmc_write_plan and pfmc_read_plan. */
#include "hosts.h"

#include <perfmon/pfmcompat.h>
#include <stdlib.h>
#include <unistd.h>

#define LONG_PLAN 100
#define SLICE     UINT64_C(1000000)

static pfmlib_input_param_t in = {.pfp_dfl_plm = PFM_PLM3};

static void add(const char *name, unsigned times)
{
    while (times-- > 0)
        assert_int_equal(pfm_find_full_event(name, &in.pfp_events[in.pfp_event_count++]), 0);
}

/* Each event has a register to itself, and one that it may use. */
static unsigned sets_needed(void)
{
    pfmc_plan_t *plan = pfmc_dispatch(&in, SLICE);

    assert_non_null(plan);
    for (unsigned i = 0; i < plan->num_events; i++) {
        const pfarg_pmd_t *pmd = &plan->pmds[i];
        pfmlib_regmask_t allowed;

        assert_int_equal(pfm_get_event_counters(in.pfp_events[i].event, &allowed), 0);
        assert_true(pfm_regmask_isset(&allowed, pmd->reg_num) && pmd->reg_set < plan->num_sets);
        for (const pfarg_pmd_t *other = plan->pmds; other < pmd; other++)
            assert_false(other->reg_set == pmd->reg_set && other->reg_num == pmd->reg_num);
    }

    const unsigned sets = plan->num_sets;
    free(plan);
    return sets;
}

static int start(const pfmc_plan_t *plan)
{
    const int fd = assert_ok(pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0));

    assert_ok(pfmc_write_plan(fd, plan));
    assert_ok(pfm_load_context(fd, &(pfarg_load_t){.load_pid = gettid()}));
    assert_ok(pfm_start(fd, NULL));
    return fd;
}

/* The scripted PMU lets a nanosecond pass at each call, so times exceed the steps a little. */
static void assert_scaled(const pfmc_count_t *count, uint64_t steps, uint64_t time_enabled)
{
    assert_in_range(count->time_running, steps, steps + steps / 100);
    assert_int_equal(count->time_enabled, time_enabled);
    assert_int_equal(count->estimate,
                     (count->raw * time_enabled + count->time_running / 2) / count->time_running);
    assert_false(count->never_ran);
}

static void run_set(int fd, unsigned set, uint64_t steps)
{
    assert_ok(pfm_start(fd, &(pfarg_start_t){.start_set = set}));
    SCRIPTED_RUN(.steps = steps);
    assert_ok(pfm_stop(fd));
}

ON(dispatch_books_the_counters_of_a_paired_event, "PFMCOMPAT_PMU=nehalem")
{
    pfmlib_output_param_t out;

    need_x86_tables();
    initialise_on(&SCRIPTED_SKYLAKE);
    add("FP_COMP_OPS_EXE:SSE_FP", 1);
    add("L1D:REPL", 1);
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_SUCCESS);
    assert_int_equal(out.pfp_pmcs[0].reg_value, USER | 0x0410);

    /* Operations take all four of this CPU's counters. */
    in.pfp_event_count = 1;
    add("FP_COMP_OPS_EXE:X87", 1);
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_ERR_NOASSIGN);
    assert_int_equal(sets_needed(), 2);
}

PLAIN(a_plan_uses_the_counters_that_are_free)
{
    scripted_use(&SCRIPTED_OPTERON)->watchdog = true;
    assert_int_equal(pfm_initialize(), 0);
    add("RETIRED_INSTRUCTIONS", 12);
    assert_int_equal(sets_needed(), 4);
    pfm_regmask_set(&in.pfp_unavail_pmcs, 1);
    assert_int_equal(sets_needed(), 6);
    add("RETIRED_INSTRUCTIONS", PFMLIB_MAX_PMCS - 12);
    assert_int_equal(sets_needed(), 256);
}

PLAIN(a_plan_books_the_counters_that_each_event_takes)
{
    need_x86_tables();
    scripted_use(&SCRIPTED_ZEN)->watchdog = true;
    assert_int_equal(pfm_initialize(), 0);
    add("RETIRED_INSTRUCTIONS", 2);
    add("DISPATCHED_FPU:OPS_ADD", 4);
    assert_int_equal(sets_needed(), 2);
    add("RETIRED_INSTRUCTIONS", 1);
    assert_int_equal(sets_needed(), 3);
}

/* By Hall's theorem the least number of sets is the worst ratio of events to their counters. */
static unsigned least_sets(void)
{
    unsigned least = 0;

    for (unsigned choice = 1; choice < 1U << 5; choice++) {
        const unsigned long pmds = (choice & 0x3) | (choice >> 2) << 16;
        const unsigned size = __builtin_popcount(choice);
        unsigned confined = 0;

        for (unsigned i = 0; i < in.pfp_event_count; i++) {
            pfmlib_regmask_t allowed;

            pfm_get_event_counters(in.pfp_events[i].event, &allowed);
            confined += (allowed.bits[0] & ~pmds) == 0;
        }
        if ((confined + size - 1) / size > least)
            least = (confined + size - 1) / size;
    }
    return least;
}

ON(a_plan_has_as_few_sets_as_the_constraints_allow, ANYTHING "PFMCOMPAT_PMU=core")
{
    static const char *const NAMES[] = {"UNHALTED_CORE_CYCLES",
                                        "INSTRUCTIONS_RETIRED",
                                        "UNHALTED_REFERENCE_CYCLES",
                                        "FP_COMP_OPS_EXE",
                                        "MUL",
                                        "L1I_READS",
                                        "page-faults"};
    unsigned seed = 1;

    need_x86_tables();
    initialise_on(&SCRIPTED_NO_PMU);
    for (int round = 0; round < 2000; round++) {
        in.pfp_event_count = 0;
        for (int count = 1 + rand_r(&seed) % 20; count > 0; count--)
            add(NAMES[rand_r(&seed) % COUNT_OF(NAMES)], 1);
        assert_int_equal(sets_needed(), least_sets());
    }
}

PLAIN(counts_are_scaled_by_time_and_a_set_that_never_ran_is_marked)
{
    pfmc_count_t counts[9];

    initialise_on(&SCRIPTED_ZEN);
    add("RETIRED_INSTRUCTIONS", 4);
    add("CPU_CLK_UNHALTED", 5);

    pfmc_plan_t *plan = pfmc_dispatch(&in, 1000 * SLICE);
    const int fd = start(plan);
    assert_ok(pfm_stop(fd));
    run_set(fd, 0, 10000);
    run_set(fd, 1, 30000);
    assert_ok(pfmc_read_plan(fd, plan, counts));

    const uint64_t total = counts[0].time_running + counts[4].time_running;
    assert_int_equal(counts[3].raw, 10000);
    assert_scaled(&counts[3], 10000, total);
    assert_int_equal(counts[7].raw, 30000 * SCRIPTED_CYCLES_PER_STEP);
    assert_scaled(&counts[7], 30000, total);
    assert_true(counts[8].never_ran);
    assert_int_equal(counts[8].estimate, 0);
    close(fd);
    free(plan);
}

PLAIN(one_set_needs_no_switching_and_no_scaling)
{
    pfmc_count_t count;

    initialise_on(&SCRIPTED_ZEN);
    add("RETIRED_INSTRUCTIONS", 1);

    pfmc_plan_t *plan = pfmc_dispatch(&in, SLICE);
    assert_int_equal(plan->sets[0].set_flags, 0);
    plan->pmds[0].reg_value = 500;

    const int fd = start(plan);
    SCRIPTED_RUN(.steps = 7777);
    assert_ok(pfmc_read_plan(fd, plan, &count));
    assert_int_equal(count.raw, 7777);
    assert_int_equal(count.estimate, 7777);
    close(fd);
    free(plan);
}

/* It has more PMCs, PMDs and sets than one call takes in default mode. */
PLAIN(a_long_plan_is_written_and_read_in_parts)
{
    static pfmc_count_t counts[LONG_PLAN];

    initialise_on(&SCRIPTED_ZEN);
    add("RETIRED_INSTRUCTIONS", LONG_PLAN);

    pfmc_plan_t *plan = pfmc_dispatch(&in, 1000 * SLICE);
    const int fd = start(plan);
    assert_ok(pfm_stop(fd));
    assert_int_equal(plan->num_sets, LONG_PLAN / 4);
    for (unsigned set = 0; set < plan->num_sets; set++)
        run_set(fd, set, 10000 + set);
    assert_ok(pfmc_read_plan(fd, plan, counts));

    uint64_t total = 0;
    for (unsigned i = 0; i < LONG_PLAN; i++)
        total += plan->pmds[i].reg_num == 0 ? counts[i].time_running : 0;
    for (unsigned i = 0; i < LONG_PLAN; i++) {
        assert_int_equal(counts[i].raw, 10000 + plan->pmds[i].reg_set);
        assert_scaled(&counts[i], counts[i].raw, total);
    }
    close(fd);
    free(plan);
}

static bool has_run(int fd, const pfmc_plan_t *plan, pfmc_count_t *counts, unsigned event)
{
    assert_ok(pfmc_read_plan(fd, plan, counts));
    return counts[event].raw > 0;
}

PLAIN(the_sets_of_a_plan_take_turns_by_themselves)
{
    pfmc_count_t counts[9];
    uint64_t steps = 0;

    initialise_on(&SCRIPTED_ZEN);
    add("RETIRED_INSTRUCTIONS", 9);

    pfmc_plan_t *plan = pfmc_dispatch(&in, SLICE);
    const int fd = start(plan);
    for (; !has_run(fd, plan, counts, 8); steps += SLICE / 10)
        SCRIPTED_RUN(.steps = SLICE / 10);
    assert_ok(pfm_stop(fd));
    assert_ok(pfmc_read_plan(fd, plan, counts));
    /* The scripted work goes on during a switch, when no set counts. */
    assert_in_range(counts[0].raw + counts[4].raw + counts[8].raw, SLICE, steps);
    for (unsigned i = 0; i < 9; i++)
        assert_scaled(&counts[i], counts[i].raw, counts[0].time_enabled);
    close(fd);
    free(plan);
}

static void assert_no_plan(const pfmlib_input_param_t *events, uint64_t timeout, int error,
                           const char *why)
{
    assert_null(pfmc_dispatch(events, timeout));
    assert_int_equal(errno, error);
    assert_last_error(why);
}

PLAIN(bad_plans_and_pointers_are_refused)
{
    pfmc_count_t count;

    assert_no_plan(&in, SLICE, EINVAL, "pfm_initialize");
    initialise_on(&SCRIPTED_NO_PMU);
    assert_no_plan(NULL, SLICE, EFAULT, "NULL");
    assert_no_plan(&in, SLICE, EINVAL, "from 1 to 512");
    add("page-faults", 1);
    assert_no_plan(&in, 0, EINVAL, "timeout");

    pfmc_plan_t *plan = pfmc_dispatch(&in, SLICE);
    assert_errno(pfmc_write_plan(-1, plan), EBADF);
    assert_errno(pfmc_write_plan(-1, NULL), EFAULT);
    assert_errno(pfmc_read_plan(-1, plan, &count), EBADF);
    assert_errno(pfmc_read_plan(-1, plan, (pfmc_count_t *)8), EFAULT);
    assert_errno(pfmc_read_plan(-1, (pfmc_plan_t *)8, &count), EFAULT);
    free(plan);

    in.pfp_unavail_pmcs.bits[0] = 0xf;
    assert_no_plan(&in, SLICE, EINVAL, "no available counter");
    add("RETIRED_INSTRUCTIONS", 1);
    assert_no_plan(&in, SLICE, EINVAL, "RETIRED_INSTRUCTIONS cannot be counted");
}
