/* Counting while other events want the counters. */
#include "real_pmu.h"

#include <sys/syscall.h>

#define MAX_RIVALS 32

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
    run_instructions(WORK);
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

    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), WORK);
    assert_int_equal(logged_lines(""), 0);
    open_rivals(rivals, true);
    run_instructions(WORK);
    close_rivals(rivals);
    run_instructions(WORK);
    assert_in_range(pmd_value(fd, 0), WORK, 2 * WORK + WORK / 10);
    assert_logged("of the time");
    close(fd);
}

/* Unpinned events on the whole CPU, as "perf stat -a" opens them. */
HARDWARE_CASE(counts_are_whole_beside_a_tool_that_counts_the_cpu)
{
    const struct perf_event_attr rival = {
        .size = sizeof(rival), .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS};
    int rivals[MAX_RIVALS];

    need_lab();
    for (int i = 0; i < MAX_RIVALS; i++)
        rivals[i] = (int)assert_ok(syscall(SYS_perf_event_open, &rival, -1L, 0L, -1L, 0L));

    const int fd = new_context(0);
    const unsigned counters = (unsigned)__builtin_popcountll(set_info(fd, 0).set_avail_pmcs[0]);
    assert_true(counters >= 2);
    for (unsigned pmd = 0; pmd < counters; pmd++)
        count_on(fd, pmd, INSTRUCTIONS);
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));
    for (unsigned pmd = 0; pmd < counters; pmd++)
        assert_about(pmd_value(fd, pmd), WORK);
    assert_int_equal(logged_lines(""), 0);
    close_rivals(rivals);
    close(fd);
}
