/* Counting known work on a real PMU driver. */
#include "real_pmu.h"

#include <sched.h>

#define WORK       (100 * MILLION)
#define MAX_RIVALS 32

static void count_a_loop(void)
{
    const int fd = new_context(0);
    const unsigned pmd = dispatch_instructions(fd);

    known_work(MILLION);
    load_and_start(fd, gettid());
    known_work(WORK);
    assert_ok(pfm_stop(fd));
    known_work(MILLION);
    assert_about(pmd_value(fd, pmd), WORK);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

HARDWARE_CASE(counts_a_known_loop_as_amd64)
{
    count_a_loop();
}

HARDWARE_CASE_WITH(counts_a_known_loop_as_core, "PFMCOMPAT_PMU=core")
{
    count_a_loop();
}

HARDWARE_CASE_WITH(counts_a_known_loop_as_nehalem, "PFMCOMPAT_PMU=nehalem")
{
    count_a_loop();
}

HARDWARE_CASE_WITH(counts_a_known_loop_as_architectural, "PFMCOMPAT_PMU=architectural")
{
    count_a_loop();
}

HARDWARE_CASE(counts_past_the_width_of_a_32_bit_counter)
{
    const int fd = count_myself(INSTRUCTIONS);

    for (uint64_t part = 1; part <= 5; part++) {
        known_work(1000 * MILLION);
        assert_about(pmd_value(fd, 0), part * 1000 * MILLION);
    }
    close(fd);
}

HARDWARE_CASE(leaves_out_what_runs_between_stop_and_start)
{
    const int fd = count_myself(INSTRUCTIONS);

    for (int round = 0; round < 4; round++) {
        known_work(WORK);
        assert_ok(pfm_stop(fd));
        known_work(WORK / 10);
        assert_ok(pfm_start(fd, NULL));
    }
    assert_about(pmd_value(fd, 0), 4 * WORK);
    close(fd);
}

static void work(void *unused)
{
    (void)unused;
    known_work(WORK);
}

HARDWARE_CASE(counts_another_process_and_not_the_monitor)
{
    struct worker child = worker_process();
    const int fd = new_context(0);

    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, child.tid);
    worker_call(&child, work, NULL);
    known_work(WORK / 2);
    worker_end(&child);
    next_message(fd, PFM_MSG_END);
    assert_about(pmd_value(fd, 0), WORK);
    close(fd);
}

HARDWARE_CASE(counts_every_process_on_a_cpu)
{
    need_lab();

    struct worker child = worker_process();
    const int fd = new_context(PFM_FL_SYSTEM_WIDE);
    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, sched_getcpu());
    worker_call(&child, work, NULL);
    known_work(WORK);
    assert_about(pmd_value(fd, 0), 2 * WORK);
    close(fd);
    worker_end(&child);
}

HARDWARE_CASE(every_available_counter_runs_at_once)
{
    const int fd = new_context(0);
    const unsigned counters = (unsigned)__builtin_popcountll(set_info(fd, 0).set_avail_pmcs[0]);

    if (in_lab())
        assert_int_equal(counters, 4);
    for (unsigned pmd = 0; pmd < counters; pmd++)
        count_on(fd, pmd, INSTRUCTIONS);
    load_and_start(fd, gettid());
    known_work(WORK);
    assert_ok(pfm_stop(fd));
    for (unsigned pmd = 0; pmd < counters; pmd++)
        assert_about(pmd_value(fd, pmd), WORK);
    close(fd);
}

HARDWARE_CASE(user_and_kernel_mode_add_up)
{
    need_lab();

    struct worker child = worker_process();
    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, INSTRUCTIONS ^ PMC_USER ^ PMC_KERNEL);
    count_on(fd, 2, INSTRUCTIONS | PMC_KERNEL);
    load_and_start(fd, child.tid);
    worker_call(&child, work, NULL);
    worker_cause(&child, EVENT_FAULTS, 1000);
    assert_ok(pfm_stop(fd));
    assert_in_range(pmd_value(fd, 0), WORK, WORK + WORK / 1000);
    assert_in_range(pmd_value(fd, 1), MILLION, WORK);
    assert_about(pmd_value(fd, 0) + pmd_value(fd, 1), pmd_value(fd, 2));
    close(fd);
    worker_end(&child);
}

HARDWARE_CASE(an_ordinary_user_counts_user_mode_and_is_refused_the_rest)
{
    need_lab();
    become_unprivileged();

    const int fd = count_myself(INSTRUCTIONS);
    known_work(WORK);
    assert_about(pmd_value(fd, 0), WORK);
    assert_ok(pfm_unload_context(fd));
    count_on(fd, 0, INSTRUCTIONS | PMC_KERNEL);
    assert_int_equal(error_of_load_and_start(fd, gettid()), EPERM);
    assert_last_error_has("perf_event_paranoid=1");
    close(fd);
}

static void open_rivals(int *fds, bool pinned)
{
    for (int i = 0; i < MAX_RIVALS; i++)
        fds[i] = (int)assert_ok(open_raw(
            (struct perf_event_attr){.config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = pinned}, -1));
}

static void close_rivals(const int *fds)
{
    for (int i = 0; i < MAX_RIVALS; i++)
        close(fds[i]);
}

HARDWARE_CASE(a_counter_that_never_ran_is_an_error)
{
    const int fd = new_context(0);
    int rivals[MAX_RIVALS];

    count_on(fd, 0, INSTRUCTIONS);
    open_rivals(rivals, true);
    load_and_start(fd, gettid());
    known_work(WORK);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    assert_ok(pfm_stop(fd));
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    close_rivals(rivals);
    close(fd);
}

HARDWARE_CASE(a_counter_that_ran_part_of_the_time_is_reported)
{
    const int fd = count_myself(INSTRUCTIONS);
    int rivals[MAX_RIVALS];

    known_work(WORK);
    assert_about(pmd_value(fd, 0), WORK);
    assert_int_equal(logged_lines(""), 0);
    open_rivals(rivals, true);
    known_work(WORK);
    close_rivals(rivals);
    known_work(WORK);
    assert_in_range(pmd_value(fd, 0), WORK, 2 * WORK + WORK / 10);
    assert_logged("of the time");
    close(fd);
}
