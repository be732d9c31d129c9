/* Rules 30 to 45: load, start, stop and unload. */
#include "frontends.h"
#include "support.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define NO_SUCH_THREAD  0x7ffffff0
#define NO_SUCH_SET     9
#define KERNEL_THREADER 2

CASE(rule_030_the_load_argument_is_checked_before_the_descriptor)
{
    assert_errno(pfm_load_context(-1, NULL), EFAULT);
}

CASE(rule_031_zero_and_a_missing_thread_are_esrch)
{
    const int fd = new_context(0);

    for (int programmed = 0; programmed < 2; programmed++) {
        assert_errno(try_load(fd, 0), ESRCH);
        assert_errno(try_load(fd, -1), ESRCH);
        assert_errno(try_load(fd, NO_SUCH_THREAD), ESRCH);
        program_counter(fd, 0, EVENT_A);
    }
    close(fd);
}

static void assert_is_counted_untraced(struct worker worker)
{
    const int fd = counting_context(worker.tid);

    worker_cause(&worker, EVENT_A, 12);
    cause(EVENT_A, 100);
    assert_int_equal(pmd_value(fd, 0), 12);
    close(fd);
    worker_end(&worker);
}

CASE(rule_032_differs_a_target_need_not_be_traced)
{
    assert_is_counted_untraced(worker_process());
    assert_is_counted_untraced(worker_thread());
}

static void forbid_inspection(void *unused)
{
    (void)unused;
    assert_ok(prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L));
}

CASE(rule_033_a_thread_that_the_user_may_not_inspect_is_eperm)
{
    /* An engine outside the program keeps root's rights, and will not lend them. */
    const bool leaves_engine_behind = !frontend()->inside && geteuid() == 0;
    struct worker worker = worker_process();
    const int fd = new_context(0);

    worker_call(&worker, forbid_inspection, NULL);
    become_unprivileged();
    assert_errno(try_load(fd, worker.tid), EPERM);
    assert_logged(leaves_engine_behind ? "has given up capabilities" : "not permitted");
    close(fd);
    worker_end(&worker);
}

CASE(rule_033_a_kernel_thread_is_eperm)
{
    if (getenv("TEST_OWNS_MACHINE") == NULL)
        skip_because("only the lab's own kernel threads may be tried");
    const int fd = new_context(0);

    assert_errno(try_load(fd, KERNEL_THREADER), EPERM);
    close(fd);
}

CASE(rule_034_a_loaded_context_cannot_be_loaded_again)
{
    const int fd = counting_context(gettid());

    assert_errno(try_load(fd, gettid()), EBUSY);
    assert_errno(try_load(fd, NO_SUCH_THREAD), ESRCH);
    cause(EVENT_A, 4);
    assert_int_equal(pmd_value(fd, 0), 4);
    close(fd);
}

CASE(rule_035_a_thread_has_one_context)
{
    const int first = counting_context(gettid());
    const int second = new_context(0);

    assert_errno(try_load(second, gettid()), EEXIST);
    assert_ok(pfm_unload_context(first));
    assert_ok(try_load(second, gettid()));
    assert_errno(try_load(first, gettid()), EEXIST);
    close(second);
    assert_ok(try_load(first, gettid()));
    close(first);
}

CASE(rule_036_a_missing_load_set_is_einval)
{
    const int fd = new_context(0);

    assert_errno(
        pfm_load_context(fd, &(pfarg_load_t){.load_pid = gettid(), .load_set = NO_SUCH_SET}),
        EINVAL);
    close(fd);
}

CASE(rule_037_nothing_counts_before_the_start)
{
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    assert_ok(try_load(fd, gettid()));
    cause(EVENT_A, 20);
    assert_int_equal(pmd_value(fd, 0), 0);
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), 3);
    close(fd);
}

CASE(rule_038_an_unloaded_context_can_only_be_unloaded)
{
    const int fd = new_context(0);

    assert_errno(pfm_start(fd, NULL), EINVAL);
    assert_errno(pfm_stop(fd), EINVAL);
    assert_int_equal(pfm_unload_context(fd), 0);
    assert_errno(pfm_restart(fd), EBUSY);
    close(fd);
}

CASE(rule_039_starting_or_stopping_twice_resets_nothing)
{
    const int fd = counting_context(gettid());

    cause(EVENT_A, 5);
    assert_int_equal(pfm_start(fd, NULL), 0);
    cause(EVENT_A, 5);
    assert_int_equal(pfm_stop(fd), 0);
    cause(EVENT_A, 100);
    assert_int_equal(pfm_stop(fd), 0);
    assert_int_equal(pmd_value(fd, 0), 10);
    assert_int_equal(pfm_start(fd, &(pfarg_start_t){0}), 0);
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(fd, 0), 15);
    close(fd);
}

CASE(rule_040_a_missing_start_set_is_einval)
{
    const int fd = counting_context(gettid());

    assert_ok(pfm_stop(fd));
    assert_errno(pfm_start(fd, &(pfarg_start_t){.start_set = NO_SUCH_SET}), EINVAL);
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(fd, 0), 0);
    close(fd);
}

CASE(rule_041_values_outlast_an_unload_and_follow_to_another_thread)
{
    struct worker worker = worker_process();
    const int fd = counting_context(gettid());

    cause(EVENT_A, 5);
    assert_ok(pfm_unload_context(fd));
    cause(EVENT_A, 100);
    assert_ok(try_load(fd, gettid()));
    cause(EVENT_A, 100);
    assert_int_equal(pmd_value(fd, 0), 5);
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, 2);

    assert_ok(pfm_unload_context(fd));
    load_and_start(fd, worker.tid);
    cause(EVENT_A, 100);
    worker_cause(&worker, EVENT_A, 1);
    assert_int_equal(pmd_value(fd, 0), 8);
    close(fd);
    worker_end(&worker);
}

CASE(rule_042_differs_calls_work_on_a_running_target)
{
    struct worker worker = worker_process();
    const int fd = counting_context(worker.tid);

    worker_begin(&worker, EVENT_CLOCK, 20 * MILLISECOND);
    program(fd, EVENT_CLOCK, (pfarg_pmd_t){.reg_num = 1});
    write_pmd(fd, (pfarg_pmd_t){.reg_value = 7});
    assert_int_equal(pmd_value(fd, 0), 7);
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_start(fd, NULL));
    assert_ok(pfm_unload_context(fd));
    worker_await(&worker);
    close(fd);
    worker_end(&worker);
}

CASE(rule_043_sets_can_be_queried_while_the_target_runs)
{
    struct worker worker = worker_process();
    const int fd = counting_context(worker.tid);

    worker_begin(&worker, EVENT_CLOCK, 10 * MILLISECOND);
    assert_int_equal(set_info(fd, 0).set_runs, 1);
    worker_await(&worker);
    close(fd);
    worker_end(&worker);
}

CASE(rule_044_differs_a_masked_running_target_can_be_unloaded_too)
{
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, 0);

    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    worker_begin(&worker, EVENT_CLOCK, 10 * MILLISECOND);
    assert_int_equal(pmd_value(fd, 0), 0);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = 1, .reg_value = 7});
    assert_ok(pfm_unload_context(fd));
    assert_int_equal(pmd_value(fd, 1), 7);
    worker_await(&worker);
    close(fd);
    worker_end(&worker);
}

CASE(rule_045_messages_outlast_an_unload_but_not_a_load)
{
    const int fd = notifying_context(gettid(), 0);

    cause(EVENT_A, SCENE_PERIOD);
    assert_ok(pfm_restart(fd));
    cause(EVENT_A, SCENE_PERIOD);
    assert_ok(pfm_unload_context(fd));
    next_message(fd, PFM_MSG_OVFL);
    assert_true(has_message(fd));
    assert_ok(try_load(fd, gettid()));
    assert_no_message(fd);
    assert_errno(pfm_restart(fd), EBUSY);
    close(fd);
}

CASE(an_unload_sends_no_end_message)
{
    struct worker worker = worker_process();
    const int fd = counting_context(worker.tid);

    assert_ok(pfm_unload_context(fd));
    worker_end(&worker);
    assert_no_message(fd);
    close(fd);
}

static void load_under_the_parents_proc(void *unused)
{
    struct worker worker = worker_thread();
    const int fd = new_context(0);

    (void)unused;
    assert_errno(try_load(fd, worker.tid), EPERM);
    assert_logged("another pid namespace");
    assert_ok(try_load(fd, gettid()));
}

static void start_pid_namespace(void *unused)
{
    assert_ok(unshare(CLONE_NEWPID));
    assert_child_succeeds(child_start(load_under_the_parents_proc, unused));
}

CASE(another_thread_is_refused_where_proc_shows_another_pid_namespace)
{
    need_engine_inside("a program in another pid namespace has no context");
    if (geteuid() != 0)
        skip_because("only root can make a pid namespace");
    assert_child_succeeds(child_start(start_pid_namespace, NULL));
}
