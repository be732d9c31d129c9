/* Exit, exec, signals and jumps, of the target and of the monitor. */
#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

/* When the last thread returns, exit() finds cmocka's own memory still allocated. */
#define NO_LEAK_CHECK "ASAN_OPTIONS=detect_leaks=0"

CASE(a_zombie_is_ebusy_and_a_reaped_process_esrch)
{
    struct worker worker = worker_process();
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    worker_exit(&worker);
    assert_errno(try_load(fd, worker.tid), EBUSY);
    worker_reap(&worker);
    assert_errno(try_load(fd, worker.tid), ESRCH);
    close(fd);
}

CASE(a_target_killed_before_the_start_still_ends_the_context)
{
    struct worker worker = worker_process();
    const int fd = new_context(0);

    assert_ok(try_load(fd, worker.tid));
    assert_ok(kill(worker.tid, SIGKILL));
    next_message(fd, PFM_MSG_END);
    assert_errno(pfm_start(fd, NULL), EINVAL);
    assert_int_equal(waitpid(worker.tid, NULL, 0), worker.tid);
    close(worker.socket);
    close(fd);
}

CASE(a_buffer_is_complete_when_read_after_the_close)
{
    const struct sampler sampler = running_sampler(gettid(), 0, 10);

    cause(EVENT_A, 4 * SCENE_PERIOD);
    close(sampler.fd);
    assert_int_equal(sampler.header->hdr_count, 4);
    unmap_buffer(sampler.header);
}

static void leave_main_thread(void *close_first)
{
    const int fd = counting_context(gettid());

    if (*(bool *)close_first)
        close(fd);
    pthread_exit(NULL);
}

CASE_WITH(pthread_exit_from_main_ends_the_process, .env = NO_LEAK_CHECK)
{
    need_breakpoints();
    for (int i = 0; i < 2; i++)
        assert_child_succeeds(child_start(leave_main_thread, &(bool){i}));
}

static void *count_after_main_has_left(void *context)
{
    const int fd = (int)(intptr_t)context;

    WAIT_UNTIL(thread_state(getpid()) == 'Z');
    assert_int_equal(pmd_value(fd, 0), 5);
    load_and_start(fd, gettid());
    sleep_ms(150);
    write_pmd(fd, sampling_pmd(0, 10));
    cause(EVENT_A, 10);
    next_message(fd, PFM_MSG_OVFL);
    return NULL;
}

static void leave_context_to_a_thread(void *unused)
{
    void *fd = (void *)(intptr_t)counting_context(gettid()); // NOLINT(performance-no-int-to-ptr)
    pthread_t thread;

    (void)unused;
    cause(EVENT_A, 5);
    assert_int_equal(pthread_create(&thread, NULL, count_after_main_has_left, fd), 0);
    pthread_exit(NULL);
}

CASE_WITH(contexts_outlive_the_main_thread, .env = NO_LEAK_CHECK)
{
    need_breakpoints();
    assert_child_succeeds(child_start(leave_context_to_a_thread, NULL));
}

#define KEPT_DESCRIPTOR 200

static void keep_a_signalling_context(void *unused)
{
    const int fd = counting_context(gettid());

    (void)unused;
    request_signal(fd, getpid(), SIGRTMIN + 2);
    assert_ok(dup2(fd, KEPT_DESCRIPTOR));
}

CASE(differs_the_monitors_exec_ends_its_contexts_and_raises_no_signal)
{
    struct worker monitor = worker_process();
    char path[64];

    worker_call(&monitor, keep_a_signalling_context, NULL);
    worker_exec(&monitor);
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", monitor.tid, KEPT_DESCRIPTOR);
    assert_ok(access(path, F_OK));

    /* All of that thread's breakpoints are free again. */
    const int fd = notifying_context(monitor.tid, 0);
    program_counter(fd, 2, EVENT_C);
    worker_cause(&monitor, EVENT_C, 3);
    assert_int_equal(pmd_value(fd, 2), 3);
    close(fd);
    worker_end(&monitor);
}

struct orphan {
    int fd;
    int report;
};

static void call_until_the_engine_is_gone(void *argument)
{
    const struct orphan *orphan = argument;
    pfarg_setinfo_t info = {0};

    WAIT_UNTIL(pfm_getinfo_evtsets(orphan->fd, &info, 1) != 0);
    assert_int_equal(errno, EBADF);
    assert_ok(write(orphan->report, "x", 1));
}

static void fork_an_orphan(void *report)
{
    struct orphan orphan = {new_context(0), *(int *)report};

    child_start(call_until_the_engine_is_gone, &orphan);
}

static void fork_an_orphan_and_exec(void *report)
{
    fork_an_orphan(report);
    assert_ok(execlp("sleep", "sleep", "100", NULL));
}

CASE(differs_an_inherited_context_is_ebadf_after_its_creators_exit_or_exec)
{
    for (int by_exec = 0; by_exec < 2; by_exec++) {
        int report[2];
        char byte = 0;

        assert_ok(pipe2(report, O_CLOEXEC));
        const pid_t creator =
            child_start(by_exec ? fork_an_orphan_and_exec : fork_an_orphan, &report[1]);
        close(report[1]);
        assert_int_equal(read(report[0], &byte, 1), 1);
        close(report[0]);
        assert_ok(kill(creator, SIGKILL));
        assert_int_equal(waitpid(creator, NULL, 0), creator);
    }
}

static sigjmp_buf way_out;
static int shared_context;

static void jump_out(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal;
    (void)info;
    (void)interrupted;
    siglongjmp(way_out, 1);
}

CASE(an_overflow_handler_may_leave_by_longjmp)
{
    const int fd = notifying_context(gettid(), 0);

    handle_signal(SIGIO, jump_out);
    request_signal(fd, getpid(), 0);
    for (volatile int round = 0; round < 20; round++) {
        if (sigsetjmp(way_out, 1) == 0) {
            cause(EVENT_A, SCENE_PERIOD);
            fail_msg("no signal came");
        }
        next_message(fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(fd));
    }
    close(fd);
}

static void call_everything(void)
{
    write_pmc(shared_context, 0, 0, pmc_counting(EVENT_A));
    write_pmd(shared_context, (pfarg_pmd_t){.reg_value = BIT(40)});
    assert_int_equal(pmd_value(shared_context, 0), BIT(40));
    set_info(shared_context, 0);
    assert_ok(pfm_stop(shared_context));
    assert_ok(pfm_start(shared_context, NULL));
}

static void call_and_jump_out(int signal, siginfo_t *info, void *interrupted)
{
    call_everything();
    jump_out(signal, info, interrupted);
}

CASE(a_handler_may_interrupt_any_call_make_its_own_and_jump_out)
{
    shared_context = counting_context(gettid());
    handle_signal(SIGALRM, call_and_jump_out);
    for (volatile int round = 0; round < 300; round++) {
        if (sigsetjmp(way_out, 1) != 0)
            continue;
        assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + round}}, NULL));
        for (;;)
            call_everything();
    }
    cause(EVENT_A, 3);
    assert_int_equal(pmd_value(shared_context, 0), BIT(40) + 3);
    close(shared_context);
}

static void reload_with_another_event(int signal, siginfo_t *info, void *interrupted)
{
    (void)signal;
    (void)interrupted;
    assert_ok(pfm_unload_context(info->si_fd));
    program_counter(info->si_fd, 0, EVENT_C);
    load_and_start(info->si_fd, gettid());
}

CASE(an_overflow_handler_may_reprogram_and_reload_its_context)
{
    const int fd = notifying_context(gettid(), 0);

    handle_signal(SIGIO, reload_with_another_event);
    request_signal(fd, getpid(), SIGIO);
    cause(EVENT_A, SCENE_PERIOD);
    cause(EVENT_C, 6);
    assert_int_equal(pmd_value(fd, 0), 6);
    close(fd);
}

CASE(a_handler_sees_the_address_that_overflowed)
{
    const int fd = notifying_context(gettid(), 0);

    record_signal(SIGIO);
    request_signal(fd, getpid(), 0);
    cause(EVENT_A, SCENE_PERIOD);
    assert_int_equal(signals_seen.count, 1);
    assert_int_equal(signals_seen.ip, next_message(fd, PFM_MSG_OVFL).msg_ovfl_ip);
    close(fd);
}

CASE(differs_overflows_come_late_if_the_program_takes_both_relay_signals)
{
    record_signal(SIGURG);
    record_signal(SIGWINCH);
    const int fd = notifying_context(gettid(), 0);

    cause(EVENT_A, 3 * SCENE_PERIOD);
    cause(EVENT_B, 5);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(pmd_value(fd, 1), 0);
    assert_int_equal(signals_seen.count, 0);
    assert_logged("SIGURG");
    close(fd);
}

CASE(an_overflow_is_notified_while_the_thread_blocks_every_signal)
{
    const int fd = notifying_context(gettid(), 0);
    sigset_t all;

    sigfillset(&all);
    assert_int_equal(pthread_sigmask(SIG_BLOCK, &all, NULL), 0);
    cause(EVENT_A, 3 * SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(pmd_value(fd, 0), 0);
    close(fd);
}

CASE(differs_a_user_only_clock_counts_its_overflows_in_the_kernel_as_lost)
{
    const struct sampler sampler = new_sampler(0, 10000, 0);

    program_sampler(sampler.fd, 0, EVENT_CLOCK, MILLISECOND);
    program_counter(sampler.fd, 1, EVENT_CLOCK);
    load_and_start(sampler.fd, gettid());
    while (pmd_value(sampler.fd, 1) < 50 * MILLISECOND)
        cause(EVENT_FAULTS, 1000);
    assert_ok(pfm_stop(sampler.fd));

    const uint64_t periods = pmd_value(sampler.fd, 1) / MILLISECOND;
    assert_int_not_equal(sampler.header->hdr_lost, 0);
    assert_in_range(sampler.header->hdr_count + sampler.header->hdr_lost, periods - 1, periods + 1);
    close_sampler(&sampler);
}

/* With the ids that a setuid-root program starts with. The new image never ends by itself. */
static void exec_as_setuid(void *input)
{
    assert_ok(dup2(*(int *)input, STDIN_FILENO));
    raise(SIGSTOP);
    cause(EVENT_A, 7);
    assert_ok(setresuid(65534, 0, 0));
    assert_ok(execl("/bin/sh", "sh", "-c", "read line", NULL));
}

CASE(differs_counting_ends_at_a_setuid_exec)
{
    int ends[2];

    if (geteuid() != 0)
        skip_because("only root can become another user");
    need_breakpoints();
    assert_ok(pipe(ends));

    const pid_t child = child_start(exec_as_setuid, &ends[0]);
    assert_ok(waitpid(child, NULL, WUNTRACED));

    const int fd = counting_context(child);
    assert_ok(kill(child, SIGCONT));
    next_message(fd, PFM_MSG_END);
    assert_int_equal(pmd_value(fd, 0), 7);
    assert_logged("when it ran a setuid");
    assert_ok(kill(child, SIGKILL));
    assert_ok(waitpid(child, NULL, 0));
    close(fd);
    close(ends[0]);
    close(ends[1]);
}
