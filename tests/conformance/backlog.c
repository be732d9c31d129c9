/*
 * Where perfmon2 would have interrupted or held a thread at its overflow, what the thread does
 * until pfmcompat reaches it is kept.
 */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <perfmon/pfmcompat.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static struct sampler own;
static atomic_uint messages, entries;

static void take_and_restart(int signal)
{
    pfarg_msg_t message;

    (void)signal;
    assert_int_equal(read(own.fd, &message, sizeof(message)), sizeof(message));
    messages++;
    entries += own.header != NULL ? (unsigned)own.header->hdr_count : 0;
    assert_ok(pfm_restart(own.fd));
}

static void start_with_handler(void)
{
    handle_signal_restarting(SIGIO, take_and_restart);
    request_signal(own.fd, getpid(), 0);
    load_and_start(own.fd, gettid());
}

CASE(two_samplers_on_self_lose_no_sample_and_a_counter_beside_them_no_event)
{
    need_unmasked_writes();
    own = new_sampler(0, 21, 0);
    program_sampler(own.fd, 0, EVENT_A, 20);
    program_sampler(own.fd, 1, EVENT_B, 5);
    program_counter(own.fd, 2, EVENT_C);
    start_with_handler();
    for (int i = 0; i < 10000; i++) {
        cause(EVENT_A, 1);
        cause(EVENT_B, 1);
        cause(EVENT_C, 1);
    }
    assert_ok(pfm_stop(own.fd));
    assert_int_equal(entries + own.header->hdr_count, 2500);
    assert_int_equal(own.header->hdr_lost, 0);
    assert_int_equal(pmd_value(own.fd, 2), 10000);
    close_sampler(&own);
}

/* PAPI_overflow's pattern: no buffer, and a restart in the handler. */
static void assert_self_sampling_is_whole(void (*before_work)(void))
{
    own.fd = new_context(0);
    messages = 0;
    program_sampler(own.fd, 0, EVENT_A, 100);
    program_counter(own.fd, 1, EVENT_A);
    start_with_handler();
    before_work();
    cause(EVENT_A, 10000);
    assert_ok(pfm_stop(own.fd));
    assert_int_equal(pmd_value(own.fd, 1), 10000);
    assert_int_equal(messages, 100);
    close(own.fd);
}

static void block_other_signals(void)
{
    sigset_t others;

    sigfillset(&others);
    sigdelset(&others, SIGIO);
    assert_ok(sigprocmask(SIG_BLOCK, &others, NULL));
}

static void ignore_sigurg(void)
{
    assert_true(signal(SIGURG, SIG_IGN) != SIG_ERR);
}

static void take_over_sigurg(void)
{
    record_signal(SIGURG);
    assert_ok(raise(SIGURG));
}

CASE(self_sampling_is_whole_whatever_the_program_does_with_other_signals)
{
    assert_self_sampling_is_whole(ignore_sigurg);
    assert_self_sampling_is_whole(take_over_sigurg);
    assert_int_equal(signals_seen.count, 1);
    assert_self_sampling_is_whole(block_other_signals);
}

static void sample_own_faults(void *unused)
{
    (void)unused;
    program_sampler(own.fd, 0, EVENT_FAULTS, 100);
    program_counter(own.fd, 1, EVENT_FAULTS);
    start_with_handler();
    cause(EVENT_FAULTS, 20000);
    assert_ok(pfm_stop(own.fd));

    const uint64_t faults = pmd_value(own.fd, 1);
    assert_true(faults >= 20000);
    assert_int_equal(messages, faults / 100);
}

CASE(a_thread_that_samples_its_page_faults_misses_none)
{
    own.fd = new_context(0);
    sample_own_faults(NULL);
    close(own.fd);
}

CASE(a_child_that_samples_its_page_faults_on_an_inherited_context_misses_none)
{
    need_counting();
    own.fd = new_context(0);
    assert_child_succeeds(child_start(sample_own_faults, NULL));
    close(own.fd);
}

/* The kernel counts a minor fault at its end, so a late signal often finds a fault under way. */
CASE_WITH(a_child_that_samples_its_minor_faults_misses_none,
          .env = "PFMCOMPAT_MAP=RETIRED_INSTRUCTIONS=minor-faults")
{
    need_counting();
    own.fd = new_context(0);
    assert_child_succeeds(child_start(sample_own_faults, NULL));
    close(own.fd);
}

CASE(a_thread_that_blocks_its_signal_is_uncounted_until_it_restarts)
{
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGIO);
    assert_ok(sigprocmask(SIG_BLOCK, &blocked, NULL));
    own.fd = new_context(0);
    program_sampler(own.fd, 0, EVENT_A, SCENE_PERIOD);
    program_counter(own.fd, 1, EVENT_A);
    start_with_handler();
    cause(EVENT_A, 5 * SCENE_PERIOD);
    WAIT_UNTIL(has_message(own.fd));
    assert_ok(sigprocmask(SIG_UNBLOCK, &blocked, NULL));
    WAIT_UNTIL(messages > 0);
    assert_ok(pfm_stop(own.fd));
    assert_int_equal(messages, 1);
    assert_int_equal(pmd_value(own.fd, 1), SCENE_PERIOD);
    close(own.fd);
}

/* A target has one tracer, so this one cannot be held, and all its work becomes a backlog. */
static struct worker traced_worker(void)
{
    need_ptrace();
    const struct worker worker = worker_process();

    assert_ok(ptrace(PTRACE_SEIZE, worker.tid, NULL, NULL));
    return worker;
}

static int context_with_backlog(const struct worker *worker)
{
    const int fd = notifying_context(worker->tid, PFM_FL_NOTIFY_BLOCK);

    for (int i = 0; i < 5; i++) {
        worker_cause(worker, EVENT_B, 1);
        worker_cause(worker, EVENT_A, SCENE_PERIOD);
    }
    worker_cause(worker, EVENT_B, 2);
    WAIT_UNTIL(has_message(fd));
    return fd;
}

static void assert_each_overflow_follows(int fd)
{
    for (uint64_t overflow = 1; overflow <= 5; overflow++) {
        assert_true(is_workload_address(next_message(fd, PFM_MSG_OVFL).msg_ovfl_ip));
        assert_int_equal(pmd_value(fd, 1), overflow);
        assert_ok(pfm_restart(fd));
    }
}

CASE(a_target_that_cannot_be_held_runs_on_with_one_notice_and_loses_nothing)
{
    struct worker worker = traced_worker();
    const int fd = context_with_backlog(&worker);

    assert_each_overflow_follows(fd);
    assert_no_message(fd);
    assert_int_equal(pmd_value(fd, 1), 7);
    assert_int_equal(logged_lines("runs on"), 1);
    close(fd);
    worker_end(&worker);
}

static void assert_made_whole_by(int (*call)(int))
{
    struct worker worker = traced_worker();
    const int fd = context_with_backlog(&worker);

    assert_int_equal(pmd_value(fd, 1), 1);
    assert_ok(call(fd));
    worker_cause(&worker, EVENT_B, 100);
    assert_int_equal(pmd_value(fd, 1), 7);
    close(fd);
    worker_end(&worker);
}

CASE(a_stop_or_an_unload_makes_the_counts_whole)
{
    assert_made_whole_by(pfm_stop);
    assert_made_whole_by(pfm_unload_context);
}

CASE(the_targets_end_makes_the_counts_whole)
{
    struct worker worker = traced_worker();
    const int fd = context_with_backlog(&worker);

    worker_end(&worker);
    assert_int_equal(pmd_value(fd, 1), 7);
    close(fd);
}

CASE(the_end_message_comes_after_the_backlogs_messages)
{
    struct worker worker = traced_worker();
    const int fd = context_with_backlog(&worker);

    worker_exit(&worker);
    assert_each_overflow_follows(fd);
    next_message(fd, PFM_MSG_END);
    assert_int_equal(pmd_value(fd, 1), 7);
    close(fd);
    worker_reap(&worker);
}

CASE(a_monitor_that_has_waited_for_the_end_finds_the_backlog_in_hdr_lost)
{
    struct worker worker = traced_worker();
    const struct sampler sampler = running_sampler(worker.tid, PFM_FL_NOTIFY_BLOCK, 4);

    worker_cause(&worker, EVENT_A, 14 * SCENE_PERIOD + 3);
    worker_end(&worker);
    for (uint64_t left = 14; left > 4; left -= 4) {
        next_message(sampler.fd, PFM_MSG_OVFL);
        assert_int_equal(sampler.header->hdr_count, 4);
        assert_int_equal(sampler.header->hdr_lost, left - 4);
        assert_ok(pfm_restart(sampler.fd));
    }
    next_message(sampler.fd, PFM_MSG_END);
    assert_int_equal(sampler.header->hdr_count, 2);
    assert_int_equal(sampler.header->hdr_lost, 0);
    close_sampler(&sampler);
}

CASE(a_stop_and_a_start_keep_the_backlog)
{
    struct worker worker = traced_worker();
    const int fd = context_with_backlog(&worker);

    assert_ok(pfm_stop(fd));
    worker_cause(&worker, EVENT_A, SCENE_PERIOD + 3);
    assert_ok(pfm_start(fd, NULL));
    worker_cause(&worker, EVENT_A, SCENE_PERIOD);
    assert_each_overflow_follows(fd);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(pmd_value(fd, 0), 0);
    assert_int_equal(pmd_value(fd, 1), 7);
    close(fd);
    worker_end(&worker);
}

CASE(a_write_while_masked_comes_before_the_backlog)
{
    struct worker worker = traced_worker();
    const int fd = context_with_backlog(&worker);
    uint64_t sum = 0;

    /* A monitor that reads a counter and zeroes it at each overflow must see every event once. */
    for (int i = 0; i < 5; i++) {
        next_message(fd, PFM_MSG_OVFL);
        sum += pmd_value(fd, 1);
        write_pmd(fd, (pfarg_pmd_t){.reg_num = 1});
        assert_ok(pfm_restart(fd));
    }
    assert_int_equal(sum, 5);
    assert_int_equal(pmd_value(fd, 1), 2);
    close(fd);
    worker_end(&worker);
}

CASE(a_period_that_is_rewritten_at_each_overflow_applies_to_the_backlog)
{
    struct worker worker = traced_worker();
    const int fd = new_context(PFM_FL_NOTIFY_BLOCK);
    uint64_t events = 0;

    program_sampler(fd, 0, EVENT_A, 10);
    program_counter(fd, 1, EVENT_A);
    load_and_start(fd, worker.tid);
    worker_cause(&worker, EVENT_A, 10 + 20 + 30 + 40 + 5);
    for (uint64_t period = 10; period <= 40; period += 10) {
        next_message(fd, PFM_MSG_OVFL);
        assert_int_equal(pmd_value(fd, 1), events += period);
        write_pmd(fd, sampling_pmd(0, period + 10));
        assert_ok(pfm_restart(fd));
    }
    assert_no_message(fd);
    assert_int_equal(pmd_value(fd, 0), PERIOD(50 - 5));
    close(fd);
    worker_end(&worker);
}

CASE_WITH(a_backlog_past_its_bound_loses_samples_and_never_counts, .seconds = 120)
{
    const uint64_t events = (UINT64_C(1) << 18) + 20000;
    struct worker worker = traced_worker();
    const struct sampler sampler = new_sampler(PFM_FL_NOTIFY_BLOCK, 10000, 0);
    uint64_t taken = 0;

    program_sampler(sampler.fd, 0, EVENT_FAULTS, 1);
    program_counter(sampler.fd, 1, EVENT_FAULTS);
    load_and_start(sampler.fd, worker.tid);
    worker_cause(&worker, EVENT_FAULTS, events);
    assert_ok(pfm_stop(sampler.fd));
    while (has_message(sampler.fd)) {
        next_message(sampler.fd, PFM_MSG_OVFL);
        taken += sampler.header->hdr_count;
        assert_ok(pfm_restart(sampler.fd));
    }
    assert_true(pmd_value(sampler.fd, 1) >= events);
    assert_true(sampler.header->hdr_lost >= 10000);
    assert_int_equal(taken + sampler.header->hdr_count + sampler.header->hdr_lost,
                     pmd_value(sampler.fd, 1));
    close_sampler(&sampler);
    worker_end(&worker);
}

static void wait_then_work(void *go)
{
    char byte;

    assert_int_equal(read(*(int *)go, &byte, 1), 1);
    cause(EVENT_A, 200 * SCENE_PERIOD);
}

CASE(the_first_process_of_a_pid_namespace_is_blocked_like_any_other)
{
    int go[2];

    need_breakpoints();
    assert_ok(pipe(go));

    const pid_t child = (pid_t)syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0L, 0L, 0L, 0L);
    if (child < 0)
        skip_because("only root can make a pid namespace");
    if (child == 0) {
        wait_then_work(&go[0]);
        syscall(SYS_exit_group, 0);
    }

    const int fd = notifying_context(child, PFM_FL_NOTIFY_BLOCK);
    assert_ok(write(go[1], "", 1));
    for (int i = 0; i < 200; i++) {
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    next_message(fd, PFM_MSG_END);
    assert_child_succeeds(child);
    close(fd);
    close(go[0]);
    close(go[1]);
}

#define LOOPS 4000

/* The loop has two halves of 5 events, and EVENT_B counts the halves. */
static void run_loop(void *unused)
{
    (void)unused;
    for (int half = 0; half < 2 * LOOPS; half++) {
        cause(EVENT_A, 5);
        cause(EVENT_B, 1);
    }
}

/* With some 3,000 samples, 45% is over five standard deviations from a half. */
static void assert_random_periods_are_fair(const struct worker *worker)
{
    const struct sampler sampler = new_sampler(0, LOOPS + 1, 1);
    pfarg_pmd_t random = sampling_pmd(0, 10);
    uint64_t events = 0;
    uint64_t in_second_half = 0;

    random.reg_flags |= PFM_REGFL_RANDOM;
    random.reg_random_mask = 7;
    random.reg_smpl_pmds[0] = BIT(1);
    program(sampler.fd, EVENT_A, random);
    program_counter(sampler.fd, 1, EVENT_B);
    load_and_start(sampler.fd, worker != NULL ? worker->tid : gettid());
    if (worker != NULL)
        worker_call(worker, run_loop, NULL);
    else
        run_loop(NULL);
    assert_ok(pfm_stop(sampler.fd));

    const uint64_t count = sampler.header->hdr_count;
    assert_int_equal(sampler.header->hdr_lost, 0);
    for (uint64_t i = 0; i < count; i++) {
        const pfm_dfl_smpl_entry_t *entry = entry_at(sampler.header, i, 1);

        events -= entry->last_reset_val;
        assert_int_equal(values_of(entry)[0], (events - 1) / 5);
        in_second_half += values_of(entry)[0] % 2;
    }

    const pfarg_pmd_t last = read_pmd(sampler.fd, 0, 0);
    assert_int_equal(events + last.reg_value - last.reg_last_reset_val, 10 * LOOPS);
    assert_in_range(100 * in_second_half, 45 * count, 55 * count);
    close_sampler(&sampler);
}

CASE_WITH(random_periods_on_a_running_target_are_true_and_fair, .seconds = 120)
{
    struct worker worker = worker_process();

    assert_random_periods_are_fair(&worker);
    worker_end(&worker);
}

CASE_WITH(random_periods_on_self_are_true_and_fair, .seconds = 120)
{
    assert_random_periods_are_fair(NULL);
}

CASE(an_old_reader_sees_each_sample_once_under_early_restarts)
{
    struct worker worker = worker_process();
    const struct sampler sampler = running_sampler(worker.tid, PFMC_FL_RELAXED, 1000);
    uint64_t last_batch = UINT64_MAX;
    uint64_t seen = 0;

    for (int round = 0; round < 5; round++) {
        worker_cause(&worker, EVENT_A, 20 * SCENE_PERIOD);
        WAIT_UNTIL(sampler.header->hdr_count == 20);
        if (last_batch == UINT64_MAX || sampler.header->hdr_overflows > last_batch) {
            seen += sampler.header->hdr_count;
            last_batch = sampler.header->hdr_overflows;
        }
        assert_ok(pfm_restart(sampler.fd));
    }
    assert_int_equal(seen, 100);
    assert_int_equal(sampler.header->hdr_fills, 0);
    close_sampler(&sampler);
    worker_end(&worker);
}

static void spin(void *unused)
{
    (void)unused;
    cause(EVENT_CLOCK, 60 * SECOND);
}

/* A period of one timer tick can fall in step with the kernel's work, where a sample is dropped. */
CASE_WITH(a_user_only_clock_fills_its_buffer_on_a_busy_cpu, .seconds = 120)
{
    need_counting();
    pin_to_cpu(0);
    const pid_t rival = child_start(spin, NULL);

    own = new_sampler(0, 4, 0);
    program_sampler(own.fd, 0, EVENT_CLOCK, MILLISECOND);
    start_with_handler();
    for (unsigned fills = 1; fills <= 40; fills++) {
        const uint64_t lost = own.header->hdr_lost;

        while (messages < fills) {
            cause(EVENT_CLOCK, MILLISECOND);
            assert_in_range(own.header->hdr_lost - lost, 0, 400);
        }
    }
    assert_ok(pfm_stop(own.fd));
    assert_ok(kill(rival, SIGKILL));
    assert_int_equal(waitpid(rival, NULL, 0), rival);
    close_sampler(&own);
}
