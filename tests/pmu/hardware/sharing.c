/* Counting while other events want the counters. */
#include "real_pmu.h"

#include <pthread.h>
#include <sys/syscall.h>

#define RIVALS 32

struct rivals {
    int fds[RIVALS];
};

/* Events on the whole CPU. "perf stat -a" pins none, and pinned ones come before any thread's. */
static struct rivals take_the_cpu(bool pinned)
{
    const struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .pinned = pinned,
    };
    struct rivals rivals;

    need_lab();
    for (int i = 0; i < RIVALS; i++)
        rivals.fds[i] = (int)assert_ok(syscall(SYS_perf_event_open, &attr, -1L, 0L, -1L, 0L));
    return rivals;
}

static void close_rivals(const struct rivals *rivals)
{
    for (int i = 0; i < RIVALS; i++)
        close(rivals->fds[i]);
}

static void push_off_for_a_while(void)
{
    const struct rivals rivals = take_the_cpu(true);

    run_instructions(10 * MILLION);
    close_rivals(&rivals);
}

static unsigned count_on_every_counter(int fd)
{
    const unsigned counters =
        (unsigned)__builtin_popcountll(set_info(fd, 0).set_avail_pmds[0] & COUNTER_PMDS);

    assert_true(counters >= 2);
    for (unsigned pmd = 0; pmd < counters; pmd++)
        count_on(fd, pmd, INSTRUCTIONS);
    return counters;
}

HARDWARE_CASE(counts_are_whole_beside_a_tool_that_counts_the_cpu)
{
    const struct rivals rivals = take_the_cpu(false);
    const int fd = new_context(0);
    const unsigned counters = count_on_every_counter(fd);

    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));
    for (unsigned pmd = 0; pmd < counters; pmd++)
        assert_about(pmd_value(fd, pmd), WORK);
    assert_int_equal(logged_lines(""), 0);
    close_rivals(&rivals);
    close(fd);
}

HARDWARE_CASE(a_tool_that_arrives_in_mid_count_takes_nothing)
{
    const int fd = count_myself(INSTRUCTIONS);

    run_instructions(WORK);

    const struct rivals rivals = take_the_cpu(false);
    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), 2 * WORK);
    assert_int_equal(logged_lines(""), 0);
    close_rivals(&rivals);
    close(fd);
}

HARDWARE_CASE(counters_that_are_taken_fail_before_the_work)
{
    struct worker child = worker_process();
    const pid_t targets[] = {gettid(), child.tid};

    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const int fd = new_context(0);

        count_on(fd, 0, INSTRUCTIONS);

        const struct rivals rivals = take_the_cpu(true);
        assert_int_equal(error_of_load_and_start(fd, targets[i]), EBUSY);
        close_rivals(&rivals);

        /* Whichever of the two calls failed, both can be made again. */
        pfm_unload_context(fd);
        load_and_start(fd, targets[i]);
        run_instructions(WORK);
        have_work(&child, WORK);
        assert_about(pmd_value(fd, 0), WORK);
        close(fd);
    }
    assert_logged("counters for these events are taken");
    worker_end(&child);
}

HARDWARE_CASE(a_later_set_that_cannot_run_fails_the_load)
{
    const int fd = new_context(0);

    create_set(fd, 1, 0, 0);
    write_pmc(fd, 1, 0, INSTRUCTIONS);
    write_pmd(fd, (pfarg_pmd_t){.reg_set = 1});

    const struct rivals rivals = take_the_cpu(true);
    assert_errno(try_load(fd, gettid()), EBUSY);
    close_rivals(&rivals);
    assert_ok(try_load(fd, gettid()));
    close(fd);
}

HARDWARE_CASE(a_count_that_was_pushed_off_refuses_to_be_read_until_it_is_written)
{
    const int fd = count_myself(INSTRUCTIONS);

    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), WORK);
    push_off_for_a_while();
    run_instructions(MILLION);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    assert_logged("took its counter away");
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
    assert_errno(try_read_pmd(fd, 0), EBUSY);

    write_pmd(fd, (pfarg_pmd_t){0});
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), WORK);
    close(fd);
}

HARDWARE_CASE(a_running_counter_that_is_written_again_is_judged_afresh)
{
    const int fd = count_myself(INSTRUCTIONS);

    push_off_for_a_while();
    write_pmd(fd, (pfarg_pmd_t){0});
    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), WORK);
    close(fd);
}

/* The thread's exit clears the group's error, and the short count would read as a whole one. */
HARDWARE_CASE(a_target_that_is_pushed_off_and_exits_refuses_to_be_read)
{
    struct worker child = worker_process();
    const int fd = new_context(0);

    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, child.tid);
    have_work(&child, 10 * MILLION);

    const struct rivals rivals = take_the_cpu(true);
    have_work(&child, 10 * MILLION);
    close_rivals(&rivals);
    worker_end(&child);
    next_message(fd, PFM_MSG_END);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    close(fd);
}

static void *count_and_leave_by_raw_exit(void *fd)
{
    count_on(*(int *)fd, 0, INSTRUCTIONS);
    load_and_start(*(int *)fd, gettid());
    push_off_for_a_while();
    syscall(SYS_exit, 0);
    return NULL;
}

/* After a context has been closed, a thread's own events are opened with no anchor. */
HARDWARE_CASE(a_thread_that_is_pushed_off_and_leaves_by_a_raw_exit_refuses_to_be_read)
{
    pthread_t thread;

    need_lab();
    close(new_context(0));

    int fd = new_context(0);
    assert_int_equal(pthread_create(&thread, NULL, count_and_leave_by_raw_exit, &fd), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_errno(try_read_pmd(fd, 0), EBUSY);
    close(fd);
}

HARDWARE_CASE(time_off_the_counters_while_stopped_is_no_loss)
{
    const int fd = count_myself(INSTRUCTIONS);

    run_instructions(WORK);
    assert_ok(pfm_stop(fd));
    push_off_for_a_while();
    assert_ok(pfm_start(fd, NULL));
    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), 2 * WORK);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

/* A profiler never reads a PMD, and would take the empty buffer for an idle program. */
HARDWARE_CASE(a_sampler_that_is_pushed_off_shows_the_loss_in_its_buffer)
{
    const struct sampler sampler = new_sampler(0, 100, 0);

    sample_on(sampler.fd, 0, INSTRUCTIONS, MILLION);
    load_and_start(sampler.fd, gettid());
    push_off_for_a_while();
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(sampler.header->hdr_count, 0);
    assert_int_equal(sampler.header->hdr_lost, 1);
    assert_logged("other tools");
    close_sampler(&sampler);
}

HARDWARE_CASE(an_unloaded_context_keeps_no_counter)
{
    struct perf_event_attr pinned = {.config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = 1};
    const int fd = new_context(0);
    const unsigned counters = count_on_every_counter(fd);
    int others[RIVALS];
    uint64_t count;

    load_and_start(fd, gettid());
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
    for (unsigned i = 0; i < counters; i++)
        others[i] = (int)assert_ok(open_raw(pinned, -1));
    for (unsigned i = 0; i < counters; i++) {
        assert_int_equal(read(others[i], &count, sizeof(count)), sizeof(count));
        close(others[i]);
    }
    close(fd);
}

HARDWARE_CASE_WITH(a_stopped_context_leaves_its_counters_to_another, "PFMCOMPAT_MODE=relaxed")
{
    int fds[2];

    for (int i = 0; i < 2; i++) {
        fds[i] = new_context(0);
        count_on_every_counter(fds[i]);
        assert_ok(try_load(fds[i], gettid()));
    }
    for (int round = 0; round < 4; round++) {
        assert_ok(pfm_start(fds[round % 2], NULL));
        run_instructions(WORK);
        assert_ok(pfm_stop(fds[round % 2]));
    }
    for (int i = 0; i < 2; i++) {
        assert_about(pmd_value(fds[i], 1), 2 * WORK);
        close(fds[i]);
    }
    assert_int_equal(logged_lines(""), 0);
}
