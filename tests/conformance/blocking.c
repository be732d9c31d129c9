/* Rules 60 and 76, and defect 9: PFM_FL_NOTIFY_BLOCK. */
#include "frontends.h"
#include "support.h"

#include <pthread.h>

#define ROUNDS 20

static void assert_is_blocked(const struct worker *worker)
{
    sleep_ms(10);
    assert_false(worker_is_done(worker));
}

/* Leaves the worker blocked at its first overflow, with half a period still to do. */
static int blocked_context(const struct worker *worker)
{
    const int fd = notifying_context(worker->tid, PFM_FL_NOTIFY_BLOCK);

    worker_begin(worker, EVENT_A, SCENE_PERIOD + SCENE_PERIOD / 2);
    next_message(fd, PFM_MSG_OVFL);
    assert_is_blocked(worker);
    return fd;
}

static void assert_restart_releases(int fd, struct worker *worker)
{
    assert_ok(pfm_restart(fd));
    worker_await(worker);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD / 2));
    close(fd);
    worker_end(worker);
}

/* An engine outside the program could only stop all its threads, and refuses the load. */
static void with_sibling(void (*check)(struct worker))
{
    struct worker worker = worker_thread();

    if (frontend()->inside) {
        check(worker);
        return;
    }
    const int fd = new_context(PFM_FL_NOTIFY_BLOCK);
    assert_errno(try_load(fd, worker.tid), EINVAL);
    assert_logged("cannot hold a sibling thread");
    close(fd);
    worker_end(&worker);
}

static void assert_waits_for_the_restart(struct worker worker)
{
    assert_restart_releases(blocked_context(&worker), &worker);
}

CASE(rule_060_a_notified_process_waits_for_the_restart)
{
    assert_waits_for_the_restart(worker_process());
}

CASE(rule_060_a_notified_sibling_thread_waits_for_the_restart)
{
    with_sibling(assert_waits_for_the_restart);
}

static void assert_no_event_is_lost(struct worker worker, enum event event)
{
    const int fd = new_context(PFM_FL_NOTIFY_BLOCK);

    program_sampler(fd, 0, event, 7);
    program_counter(fd, 1, event);
    load_and_start(fd, worker.tid);
    worker_begin(&worker, event, 7 * ROUNDS + 3);
    for (int round = 0; round < ROUNDS; round++) {
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    worker_await(&worker);
    assert_no_message(fd);
    assert_int_equal(pmd_value(fd, 0), PERIOD(7 - 3));
    assert_int_equal(pmd_value(fd, 1), 7 * ROUNDS + 3);
    close(fd);
    worker_end(&worker);
}

CASE(rule_060_a_blocked_process_loses_no_event)
{
    assert_no_event_is_lost(worker_process(), EVENT_A);
    assert_no_event_is_lost(worker_process(), EVENT_FAULTS);
}

static void assert_no_write_is_lost(struct worker worker)
{
    assert_no_event_is_lost(worker, EVENT_A);
}

CASE(rule_060_a_blocked_sibling_thread_loses_no_event)
{
    with_sibling(assert_no_write_is_lost);
}

static void assert_no_sample_is_lost(struct worker worker)
{
    const struct sampler sampler = running_sampler(worker.tid, PFM_FL_NOTIFY_BLOCK, 4);

    worker_begin(&worker, EVENT_A, (4 * ROUNDS + 2) * SCENE_PERIOD + 1);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        next_message(sampler.fd, PFM_MSG_OVFL);
        assert_int_equal(sampler.header->hdr_count, 4);
        assert_int_equal(sampler.header->hdr_overflows, round);
        assert_ok(pfm_restart(sampler.fd));
    }
    worker_await(&worker);
    assert_int_equal(samples_in(&sampler), 2);
    assert_int_equal(sampler.header->hdr_lost, 0);
    assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(SCENE_PERIOD - 1));
    close_sampler(&sampler);
    worker_end(&worker);
}

CASE(rule_060_a_process_blocked_by_a_full_buffer_loses_no_sample)
{
    assert_no_sample_is_lost(worker_process());
}

CASE(rule_060_a_sibling_thread_blocked_by_a_full_buffer_loses_no_sample)
{
    with_sibling(assert_no_sample_is_lost);
}

CASE(rule_060_masking_without_notify_never_blocks)
{
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);

    write_pmd(fd, (pfarg_pmd_t){.reg_value = PERIOD(5)});
    worker_cause(&worker, EVENT_A, 50);
    assert_int_equal(pmd_value(fd, 0), 0);
    close(fd);
    worker_end(&worker);
}

CASE(rule_060_differs_the_whole_process_stops)
{
    struct worker worker = worker_process();
    const int fd = blocked_context(&worker);

    WAIT_UNTIL(thread_state(worker.tid) == 'T');
    assert_restart_releases(fd, &worker);
}

static void assert_released_by(int (*call)(int), struct worker worker)
{
    const int fd = blocked_context(&worker);

    assert_ok(call(fd));
    worker_await(&worker);
    worker_cause(&worker, EVENT_A, 5 * SCENE_PERIOD);
    if (call != close)
        close(fd);
    worker_end(&worker);
}

CASE(rule_060_an_unload_releases_the_target)
{
    assert_released_by(pfm_unload_context, worker_process());
    if (frontend()->inside)
        assert_released_by(pfm_unload_context, worker_thread());
}

CASE(rule_076_the_last_close_releases_the_target)
{
    assert_released_by(close, worker_process());
    if (frontend()->inside)
        assert_released_by(close, worker_thread());
}

static void assert_restart_works_after_a_signal(struct worker worker)
{
    const int fd = blocked_context(&worker);

    if (worker.is_thread)
        assert_int_equal(pthread_kill(worker.thread, SIGUSR1), 0);
    else
        assert_ok(kill(worker.tid, SIGUSR1));
    assert_is_blocked(&worker);
    assert_restart_releases(fd, &worker);
}

CASE(defect_09_a_signal_leaves_a_blocked_target_to_the_restart)
{
    record_signal(SIGUSR1);
    assert_restart_works_after_a_signal(worker_process());
    with_sibling(assert_restart_works_after_a_signal);
    assert_int_equal(signals_seen.count, frontend()->inside ? 1 : 0);
}
