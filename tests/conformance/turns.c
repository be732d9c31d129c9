/* Timed sets take turns whatever the program has done to its affinity, its priority or its libc. */
#include "support.h"

#include <sched.h>
#include <sys/syscall.h>
#include <time.h>

#define SLICE_NS (2 * MILLISECOND)

static bool is_clock_frozen;

/* As libfaketime and some test harnesses do, the program replaces libc's function. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    *now = (struct timespec){0};
    return is_clock_frozen && clock == CLOCK_MONOTONIC
               ? 0
               : (int)syscall(SYS_clock_gettime, clock, now);
}

/* The thread makes no call while it works, since a call could switch the sets. */
static void assert_sets_take_turns(void (*after_start)(void))
{
    const int fd = new_context(0);

    for (uint16_t set = 0; set < 2; set++) {
        create_set(fd, set, PFM_SETFL_TIME_SWITCH, SLICE_NS);
        program(fd, EVENT_CLOCK, (pfarg_pmd_t){.reg_set = set});
    }
    load_and_start(fd, gettid());
    if (after_start != NULL)
        after_start();
    /* Two calls switch twice at most. A stretch is doubled for a machine that is very busy. */
    for (uint64_t stretch = 15 * SLICE_NS, runs = 0;; stretch *= 2) {
        const uint64_t before = set_info(fd, 1).set_runs;

        assert_true(stretch < SECOND);
        cause(EVENT_CLOCK, stretch);
        runs = set_info(fd, 1).set_runs - before;
        if (runs >= 3)
            break;
    }
    assert_ok(pfm_stop(fd));
    assert_true(read_pmd(fd, 0, 0).reg_value >= SLICE_NS);
    assert_true(read_pmd(fd, 1, 0).reg_value >= SLICE_NS);
    close(fd);
}

static void pin_at_top_priority(void)
{
    pin_to_cpu(0);
    set_policy(SCHED_FIFO, 99);
}

CASE_WITH(timed_sets_take_turns_in_a_pinned_real_time_thread, .alone = true)
{
    pin_to_cpu(0);
    set_policy(SCHED_FIFO, 1);
    assert_sets_take_turns(NULL);
}

CASE_WITH(timed_sets_take_turns_at_the_highest_priority, .alone = true)
{
    need_two_cpus();
    pin_at_top_priority();
    assert_sets_take_turns(NULL);
}

CASE_WITH(timed_sets_take_turns_when_the_priority_rises_after_the_start, .alone = true)
{
    need_two_cpus();
    assert_sets_take_turns(pin_at_top_priority);
}

CASE_WITH(timed_sets_take_turns_in_an_idle_class_thread, .seconds = 120)
{
    set_policy(SCHED_IDLE, 0);
    assert_sets_take_turns(NULL);
}

CASE(timed_sets_take_turns_on_one_cpu)
{
    pin_to_cpu(0);
    assert_sets_take_turns(NULL);
}

CASE(timed_sets_take_turns_when_the_programs_clock_stands_still)
{
    is_clock_frozen = true;
    assert_sets_take_turns(NULL);
    is_clock_frozen = false;
}
