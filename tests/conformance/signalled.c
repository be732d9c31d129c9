/* A thread that takes its overflows' signal loses nothing, however the program arranges that. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define OVERFLOWS 300
#define EVENTS    (OVERFLOWS * SCENE_PERIOD + 5)

static int fd;
static atomic_uint overflows;
static pid_t handling_thread; /* or 0 for any */
/* The handler reads the message, reads the counter, stops, restarts and starts: m, p, x, r, s. */
static const char *steps = "mr";

static void handle(int signal)
{
    (void)signal;
    assert_true(handling_thread == 0 || handling_thread == gettid());
    overflows++;
    for (const char *step = steps; *step != '\0'; step++) {
        if (*step == 'm')
            next_message(fd, PFM_MSG_OVFL);
        else if (*step == 'p')
            assert_int_equal(pmd_value(fd, 1), overflows * SCENE_PERIOD);
        else if (*step == 'x')
            assert_ok(pfm_stop(fd));
        else if (*step == 'r')
            assert_ok(pfm_restart(fd));
        else
            assert_ok(pfm_start(fd, NULL));
    }
}

static void prepare(uint32_t flags, pid_t owner)
{
    fd = new_context(flags);
    overflows = 0;
    program_sampler(fd, 0, EVENT_A, SCENE_PERIOD);
    program_counter(fd, 1, EVENT_A);
    handle_signal_restarting(SIGIO, handle);
    request_signal(fd, owner, 0);
}

static void start_on_self(void)
{
    prepare(0, gettid());
    load_and_start(fd, gettid());
}

static void assert_whole(void)
{
    assert_ok(pfm_stop(fd));
    assert_int_equal(pmd_value(fd, 1), EVENTS);
    assert_int_equal(overflows, OVERFLOWS);
    close(fd);
}

static void work_and_assert_whole(void *unused)
{
    (void)unused;
    cause(EVENT_A, EVENTS);
    assert_whole();
}

static void change_mask(int how)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGIO);
    assert_int_equal(pthread_sigmask(how, &signals, NULL), 0);
}

CASE(a_handler_may_stop_and_start_around_its_work)
{
    static const char *const ORDERS[] = {"mxprs", "xmpsr", "mprs", "mrxs"};

    for (size_t i = 0; i < COUNT_OF(ORDERS); i++) {
        steps = ORDERS[i];
        start_on_self();
        work_and_assert_whole(NULL);
    }
}

static void stop_and_start(int signal)
{
    (void)signal;
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_start(fd, NULL));
}

CASE(another_signals_handler_may_stop_and_start_with_every_signal_blocked)
{
    struct sigaction action = {.sa_handler = stop_and_start};

    sigfillset(&action.sa_mask);
    assert_ok(sigaction(SIGALRM, &action, NULL));
    start_on_self();
    for (int i = 0; i < OVERFLOWS; i++) {
        cause(EVENT_A, SCENE_PERIOD);
        raise(SIGALRM);
    }
    cause(EVENT_A, 5);
    assert_whole();
}

static void work_in_handler(int signal)
{
    cause(EVENT_A, 3);
    handle(signal);
}

CASE(a_handlers_work_before_its_restart_is_not_counted)
{
    need_ptrace();
    prepare(0, gettid());
    handle_signal_restarting(SIGIO, work_in_handler);
    load_and_start(fd, gettid());
    work_and_assert_whole(NULL);
}

static void work_and_set_itself_again(int signal)
{
    sysv_signal(signal, work_and_set_itself_again);
    work_in_handler(signal);
}

/* With one CPU, a thread that its signal wakes runs before the engine can go on. */
CASE(the_work_of_a_handler_that_has_woken_its_thread_is_not_counted)
{
    need_ptrace();
    pin_to_cpu(0);
    prepare(0, gettid());
    sysv_signal(SIGIO, work_and_set_itself_again);
    load_and_start(fd, gettid());
    for (unsigned round = 1; round <= 50; round++) {
        cause(EVENT_A, SCENE_PERIOD);
        WAIT_UNTIL(overflows == round);
    }
    assert_ok(pfm_stop(fd));
    assert_int_equal(pmd_value(fd, 1), 50 * SCENE_PERIOD);
    close(fd);
}

static struct sampler sampler;
static atomic_uint entries;

static void take_entries(int signal)
{
    entries += (unsigned)sampler.header->hdr_count;
    handle(signal);
}

/* The work is over before `finish`, so perfmon2 would have had no signal left to raise. */
static void assert_samples_add_up_after(void (*finish)(void))
{
    for (int round = 0; round < 10; round++) {
        sampler = new_sampler(0, 3, 0);
        fd = sampler.fd;
        entries = 0;
        program_sampler(fd, 0, EVENT_A, 1);
        handle_signal_restarting(SIGIO, take_entries);
        request_signal(fd, gettid(), 0);
        load_and_start(fd, gettid());
        cause(EVENT_A, 50);
        finish();
        assert_ok(pfm_stop(fd));
        assert_int_equal(entries + sampler.header->hdr_count + sampler.header->hdr_lost, 50);
        close_sampler(&sampler);
        assert_true(signal(SIGIO, SIG_IGN) != SIG_ERR);
        change_mask(SIG_UNBLOCK);
    }
}

static void remove_handler(void)
{
    assert_true(signal(SIGIO, SIG_DFL) != SIG_ERR);
}

static void block_signal(void)
{
    change_mask(SIG_BLOCK);
}

CASE(a_program_may_remove_its_handler_before_it_stops)
{
    need_ptrace();
    assert_samples_add_up_after(remove_handler);
    if (frontend()->inside)
        assert_int_equal(entries, 48);
}

CASE(a_program_may_block_its_signal_before_it_stops)
{
    assert_samples_add_up_after(block_signal);
}

/* Behind seccomp the signal is late, and then stays pending. */
CASE(a_stop_with_the_signal_blocked_makes_the_count_whole)
{
    start_on_self();
    cause(EVENT_A, SCENE_PERIOD + 1);
    change_mask(SIG_BLOCK);
    assert_ok(pfm_stop(fd));
    WAIT_UNTIL(pmd_value(fd, 1) == SCENE_PERIOD + 1);
    change_mask(SIG_UNBLOCK);
    close(fd);
}

CASE(the_handler_may_be_taken_away_and_put_back_while_the_context_is_stopped)
{
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction saved;

    start_on_self();
    cause(EVENT_A, 5);
    assert_ok(pfm_stop(fd));
    assert_ok(sigaction(SIGIO, &ignore, &saved));
    assert_ok(sigaction(SIGIO, &saved, NULL));
    assert_ok(pfm_start(fd, NULL));
    cause(EVENT_A, EVENTS - 5);
    assert_whole();
}

static void sample_in_a_group_of_its_own(void *unused)
{
    assert_ok(setpgid(0, 0));
    prepare(0, -getpgrp());
    load_and_start(fd, gettid());
    work_and_assert_whole(unused);
}

CASE(the_signal_may_go_to_the_process_group)
{
    assert_child_succeeds(child_start(sample_in_a_group_of_its_own, NULL));
}

static void take_the_processs_signal(void *unused)
{
    change_mask(SIG_UNBLOCK);
    prepare(0, getpid());
    load_and_start(fd, gettid());
    work_and_assert_whole(unused);
}

CASE(the_signal_may_go_to_a_process_whose_main_thread_blocks_it)
{
    change_mask(SIG_BLOCK);

    struct worker worker = worker_thread();
    worker_call(&worker, take_the_processs_signal, NULL);
    worker_end(&worker);
}

CASE(another_thread_may_have_loaded_the_context)
{
    struct worker worker = worker_thread();

    handling_thread = worker.tid;
    prepare(0, worker.tid);
    load_and_start(fd, worker.tid);
    worker_call(&worker, work_and_assert_whole, NULL);
    worker_end(&worker);
}

static void stop_and_work(void *unused)
{
    raise(SIGSTOP);
    cause(EVENT_A, EVENTS);
    assert_ok(pfm_stop(fd));
    assert_int_equal(pmd_value(fd, 1), EVENTS);
    assert_int_equal(overflows, OVERFLOWS);
    assert_ok(pfm_unload_context(fd));
    (void)unused;
}

CASE(a_parent_may_have_loaded_the_context)
{
    prepare(0, getpid());

    const pid_t child = child_start(stop_and_work, NULL);
    assert_ok(waitpid(child, NULL, WUNTRACED));
    request_signal(fd, child, 0);
    load_and_start(fd, child);
    assert_ok(kill(child, SIGCONT));
    assert_child_succeeds(child);
    close(fd);
}

static void *overflow_and_return(void *unused)
{
    start_on_self();
    cause(EVENT_A, SCENE_PERIOD + 5);
    return unused;
}

/* A signal that comes while the thread exits is never taken. */
CASE(a_thread_that_exits_before_its_signal_comes_has_a_whole_count)
{
    for (int round = 0; round < 30; round++) {
        pthread_t thread;

        assert_int_equal(pthread_create(&thread, NULL, overflow_and_return, NULL), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        WAIT_UNTIL(pmd_value(fd, 1) == SCENE_PERIOD + 5);
        close(fd);
    }
}

static void *outlive_the_main_thread(void *unused)
{
    WAIT_UNTIL(thread_state(getpid()) == 'Z');
    start_on_self();
    work_and_assert_whole(unused);
    _exit(0);
}

static void leave_the_work_to_a_thread(void *unused)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, outlive_the_main_thread, unused), 0);
    syscall(SYS_exit, 0);
}

CASE(the_main_thread_may_have_exited)
{
    assert_child_succeeds(child_start(leave_the_work_to_a_thread, NULL));
}

static void sample_with_no_descriptor_free(void *unused)
{
    struct rlimit limit;

    steps = "r";
    prepare(PFM_FL_OVFL_NO_MSG, gettid());
    load_and_start(fd, gettid());
    assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = 64;
    assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
    while (dup(STDERR_FILENO) >= 0)
        continue;
    work_and_assert_whole(unused);
}

/* There are more overflows than the queue of messages holds. */
CASE(the_program_may_have_used_up_its_descriptors)
{
    assert_child_succeeds(child_start(sample_with_no_descriptor_free, NULL));
}

static volatile sig_atomic_t depth, deepest;

static void handle_as_system_v(int signal)
{
    if (++depth > deepest)
        deepest = depth;
    sysv_signal(signal, handle_as_system_v);
    handle(signal);
    depth--;
}

static void set_itself_again_last(int signal)
{
    handle(signal);
    sysv_signal(signal, set_itself_again_last);
}

CASE(a_system_v_handler_may_restart_before_it_sets_itself_again)
{
    prepare(0, gettid());
    sysv_signal(SIGIO, set_itself_again_last);
    load_and_start(fd, gettid());
    work_and_assert_whole(NULL);
}

/* Other programs add to a CPU's page faults, so only a shortfall can show. */
CASE(a_cpu_whose_monitor_takes_the_signal_there_misses_nothing)
{
    need_system_wide();

    const int cpu = pin_to_cpu(0);
    fd = new_context(PFM_FL_SYSTEM_WIDE);
    program_sampler(fd, 0, EVENT_FAULTS, 1000);
    program_counter(fd, 1, EVENT_FAULTS);
    handle_signal_restarting(SIGIO, handle);
    request_signal(fd, getpid(), 0);
    load_and_start(fd, cpu);
    cause(EVENT_FAULTS, 20000);
    assert_ok(pfm_stop(fd));
    assert_true(pmd_value(fd, 1) >= 20000);
    close(fd);
}

/* The engine's threads cannot run before the work is done, so all the work becomes a backlog. */
CASE_WITH(a_replay_does_not_nest_a_handler_without_bound, .alone = true)
{
    pin_to_cpu(0);
    prepare(0, gettid());
    sysv_signal(SIGIO, handle_as_system_v);
    load_and_start(fd, gettid());
    set_policy(SCHED_FIFO, 99);
    cause(EVENT_A, 2000 * SCENE_PERIOD);
    assert_ok(pfm_stop(fd));
    assert_int_equal(pmd_value(fd, 1), 2000 * SCENE_PERIOD);
    assert_int_equal(overflows, 2000);
    assert_in_range(deepest, 1, 500);
    close(fd);
}
