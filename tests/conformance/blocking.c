/* Rules 60 and 76, and defect 9: PFM_FL_NOTIFY_BLOCK. */
#include "support.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define ROUNDS 20

/* Whether the blocked worker has yet to answer its first order. */
static bool owes_answer;

static void assert_is_blocked(const struct worker *worker)
{
    WAIT_UNTIL(thread_state(worker->tid) == 't');
    sleep_ms(10);
    assert_false(worker_is_done(worker));
}

/* Leaves the worker blocked by its first overflow, with half a period still to do. */
static int blocked_context(const struct worker *worker)
{
    const int fd = notifying_context(worker->tid, PFM_FL_NOTIFY_BLOCK);

    worker_begin(worker, EVENT_A, SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    WAIT_UNTIL(thread_state(worker->tid) == 't');
    owes_answer = !worker_is_done(worker);
    if (!owes_answer)
        worker_await(worker);
    worker_begin(worker, EVENT_A, SCENE_PERIOD / 2);
    assert_is_blocked(worker);
    return fd;
}

static void await_release(const struct worker *worker)
{
    if (owes_answer)
        worker_await(worker);
    worker_await(worker);
}

static void assert_restart_releases(int fd, struct worker *worker)
{
    assert_ok(pfm_restart(fd));
    await_release(worker);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD / 2));
    close(fd);
    worker_end(worker);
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
    assert_waits_for_the_restart(worker_thread());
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
    assert_no_write_is_lost(worker_thread());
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
    assert_no_sample_is_lost(worker_thread());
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

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void start_a_sibling(void *unused)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, idle, unused), 0);
}

static unsigned threads_in_state(pid_t pid, char state)
{
    char path[32];
    unsigned count = 0;

    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    assert_non_null(threads);
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;)
        count += entry->d_name[0] != '.' &&
                 thread_state((pid_t)strtol(entry->d_name, NULL, 10)) == state;
    closedir(threads);
    return count;
}

CASE(rule_060_only_the_target_stops_and_its_parent_is_not_told)
{
    struct worker worker = worker_process();

    record_signal(SIGCHLD);
    worker_call(&worker, start_a_sibling, NULL);
    const int fd = blocked_context(&worker);
    WAIT_UNTIL(threads_in_state(worker.tid, 'S') == 1);
    assert_int_equal(syscall(SYS_wait4, -1, NULL, WNOHANG | WUNTRACED | WCONTINUED, NULL), 0);
    assert_ok(pfm_restart(fd));
    await_release(&worker);
    assert_int_equal(syscall(SYS_wait4, -1, NULL, WNOHANG | WUNTRACED | WCONTINUED, NULL), 0);
    assert_int_equal(signals_seen.count, 0);
    close(fd);
    worker_end(&worker);
}

CASE(rule_060_a_blocked_process_with_several_threads_can_be_stopped)
{
    struct worker worker = worker_process();
    int status = 0;

    worker_call(&worker, start_a_sibling, NULL);
    const int fd = blocked_context(&worker);
    assert_ok(kill(worker.tid, SIGSTOP));
    assert_int_equal(waitpid(worker.tid, &status, WUNTRACED), worker.tid);
    assert_true(WIFSTOPPED(status));
    assert_ok(kill(worker.tid, SIGCONT));
    assert_restart_releases(fd, &worker);
}

static void assert_released_by(int (*call)(int), struct worker worker)
{
    const int fd = blocked_context(&worker);

    assert_ok(call(fd));
    await_release(&worker);
    worker_cause(&worker, EVENT_A, 5 * SCENE_PERIOD);
    if (call != close)
        close(fd);
    worker_end(&worker);
}

CASE(rule_060_an_unload_releases_the_target)
{
    assert_released_by(pfm_unload_context, worker_process());
    assert_released_by(pfm_unload_context, worker_thread());
}

CASE(rule_076_the_last_close_releases_the_target)
{
    assert_released_by(close, worker_process());
    assert_released_by(close, worker_thread());
}

static void assert_restart_works_after_a_signal(struct worker worker)
{
    const int fd = blocked_context(&worker);

    if (worker.is_thread)
        assert_int_equal(pthread_kill(worker.thread, SIGUSR1), 0);
    else
        assert_ok(kill(worker.tid, SIGUSR1));
    /* As on perfmon2, the signal ends the wait. The worker is then blocked again. */
    if (worker.is_thread)
        WAIT_UNTIL(signals_seen.count == 1);
    assert_restart_releases(fd, &worker);
}

CASE(defect_09_a_restart_works_after_a_blocked_target_has_taken_a_signal)
{
    record_signal(SIGUSR1);
    assert_restart_works_after_a_signal(worker_process());
    assert_restart_works_after_a_signal(worker_thread());
}

CASE(rule_060_a_deadly_signal_ends_a_blocked_target_with_no_restart)
{
    for (int round = 0; round < 2; round++) {
        struct worker worker = worker_process();
        const int fd = blocked_context(&worker);

        assert_ok(kill(worker.tid, round == 0 ? SIGTERM : SIGKILL));
        next_message(fd, PFM_MSG_END);
        assert_int_equal(waitpid(worker.tid, NULL, 0), worker.tid);
        close(worker.socket);
        close(fd);
    }
}
