/* Rules 70 to 75 and 77: exit, fork, exec and close. */
#include "support.h"

#include <sys/wait.h>

CASE(rule_070_the_targets_exit_queues_a_zero_filled_end_message)
{
    static const uint32_t FLAGS[] = {0, PFM_FL_OVFL_NO_MSG};
    const pfarg_ovfl_msg_t expected = {.msg_type = PFM_MSG_END};

    for (size_t i = 0; i < 2 * COUNT_OF(FLAGS); i++) {
        struct worker worker = i % 2 ? worker_thread() : worker_process();
        const int fd = notifying_context(worker.tid, FLAGS[i / 2]);

        worker_exit(&worker);
        const pfarg_ovfl_msg_t message = next_message(fd, PFM_MSG_END);
        assert_memory_equal(&message, &expected, sizeof(message));
        worker_reap(&worker);
        assert_no_message(fd);
        close(fd);
    }
}

CASE(rule_070_the_end_message_signals_a_program_that_has_a_handler)
{
    struct worker worker = worker_process();
    const int fd = counting_context(worker.tid);

    record_signal(SIGIO);
    request_signal(fd, getpid(), SIGIO);
    worker_end(&worker);
    WAIT_UNTIL(signals_seen.count == 1);
    assert_int_equal(signals_seen.fd, fd);
    next_message(fd, PFM_MSG_END);
    close(fd);
}

CASE(rule_070_differs_the_end_message_does_not_kill_a_program_that_has_none)
{
    const int signals[] = {0, SIGRTMIN + 2};

    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct worker worker = worker_process();
        const int fd = counting_context(worker.tid);

        request_signal(fd, getpid(), signals[i]);
        worker_end(&worker);
        next_message(fd, PFM_MSG_END);
        close(fd);
    }
}

static bool end_signal_comes_while_blocking(const sigset_t *blocked)
{
    struct worker worker = worker_process();
    const int fd = counting_context(worker.tid);
    sigset_t before;
    sigset_t awaited;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGIO);
    request_signal(fd, getpid(), 0);
    assert_ok(sigprocmask(SIG_BLOCK, blocked, &before));
    worker_end(&worker);
    next_message(fd, PFM_MSG_END);
    set_info(fd, 0); /* the sender has finished by now */

    const bool came = sigtimedwait(&awaited, NULL, &(struct timespec){0}) == SIGIO;
    assert_ok(sigprocmask(SIG_SETMASK, &before, NULL));
    close(fd);
    return came;
}

CASE(rule_070_the_end_message_signals_a_program_that_blocks_every_signal)
{
    sigset_t all;

    sigfillset(&all);
    assert_true(end_signal_comes_while_blocking(&all));
}

/* Every call blocks every signal for a moment, which hides whether the program has done so. */
static bool end_signal_comes_during_calls(int how)
{
    struct worker worker = worker_process();
    const int fd = counting_context(worker.tid);
    sigset_t awaited;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGIO);
    assert_ok(sigprocmask(how, &awaited, NULL));
    request_signal(fd, getpid(), 0);
    assert_ok(kill(worker.tid, SIGKILL));
    while (thread_state(worker.tid) != 'Z')
        set_info(fd, 0);
    set_info(fd, 0);
    next_message(fd, PFM_MSG_END);
    set_info(fd, 0); /* the sender has finished by now */
    close(fd);
    close(worker.socket);
    assert_ok(waitpid(worker.tid, NULL, 0));
    return sigtimedwait(&awaited, NULL, &(struct timespec){0}) == SIGIO;
}

CASE(rule_070_the_end_message_signals_a_caller_only_if_it_has_blocked_the_signal)
{
    for (int round = 0; round < 10; round++) {
        assert_true(end_signal_comes_during_calls(SIG_BLOCK));
        assert_false(end_signal_comes_during_calls(SIG_UNBLOCK));
    }
}

CASE(rule_071_after_the_exit_the_context_is_unloaded_with_its_final_counts)
{
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, 0);

    worker_cause(&worker, EVENT_B, 17);
    worker_end(&worker);
    assert_errno(pfm_stop(fd), EINVAL);
    assert_errno(pfm_restart(fd), EBUSY);
    assert_int_equal(pmd_value(fd, 1), 17);

    load_and_start(fd, gettid());
    cause(EVENT_B, 3);
    assert_int_equal(pmd_value(fd, 1), 20);
    close(fd);
}

static void count_self(void *fd)
{
    *(int *)fd = counting_context(gettid());
    cause(EVENT_A, 9);
}

CASE(rule_072_a_thread_that_monitors_itself_sends_no_end_message)
{
    struct worker worker = worker_thread();
    int fd = -1;

    worker_call(&worker, count_self, &fd);
    worker_end(&worker);
    assert_no_message(fd);
    assert_int_equal(pmd_value(fd, 0), 9);
    assert_errno(pfm_stop(fd), EINVAL);
    close(fd);
}

CASE(rule_073_new_threads_and_children_are_not_counted)
{
    const int fd = counting_context(gettid());
    struct worker child = worker_process();
    struct worker thread = worker_thread();

    worker_cause(&child, EVENT_A, 100);
    worker_cause(&thread, EVENT_A, 100);
    worker_end(&child);
    worker_end(&thread);
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(fd, 0), 3);
    close(fd);
}

static void close_descriptor(void *fd)
{
    assert_ok(close(*(int *)fd));
}

CASE(rule_074_a_childs_close_leaves_the_parent_counting)
{
    int fd = counting_context(gettid());

    cause(EVENT_A, 3);
    assert_child_succeeds(child_start(close_descriptor, &fd));
    cause(EVENT_A, 4);
    assert_int_equal(pmd_value(fd, 0), 7);
    close(fd);
}

CASE(rule_075_counting_goes_on_across_the_targets_exec)
{
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, 0);

    worker_cause(&worker, EVENT_B, 5);
    worker_exec(&worker);
    worker_cause(&worker, EVENT_B, 6);
    assert_int_equal(pmd_value(fd, 1), 11);
    assert_no_message(fd);
    close(fd);
    worker_end(&worker);
}

CASE(rule_077_differs_sampling_ends_at_the_last_close_and_the_mapping_stays_readable)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);
    const int next = new_context(0);

    cause(EVENT_A, 3 * SCENE_PERIOD);
    assert_int_equal(samples_in(&sampler), 3);
    close(sampler.fd);
    assert_ok(try_load(next, gettid()));
    cause(EVENT_A, 3 * SCENE_PERIOD);
    sleep_ms(5);
    assert_int_equal(sampler.header->hdr_count, 3);
    assert_int_equal(entry_at(sampler.header, 2, 0)->pid, gettid());
    unmap_buffer(sampler.header);
    close(next);
}
