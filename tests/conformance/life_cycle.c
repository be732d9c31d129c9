/* Exit and exec, of the target and of the monitor. */
#include "frontends.h"
#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* When the last thread returns, exit() finds cmocka's own memory still allocated. */
#define NO_LEAK_CHECK "ASAN_OPTIONS=detect_leaks=0"

CASE(a_zombie_is_eperm_and_a_reaped_process_esrch)
{
    struct worker worker = worker_process();
    const int fd = new_context(0);

    program_counter(fd, 0, EVENT_A);
    worker_exit(&worker);
    assert_errno(try_load(fd, worker.tid), EPERM);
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
    /* pfmrun learns of a close only afterwards. */
    if (!frontend()->inside)
        WAIT_UNTIL(sampler.header->hdr_count >= 4);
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
    need_engine_inside("a context outlives an exec, as on perfmon2");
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

static void ask_for_a_signal_behind_libc(void *unused)
{
    const int fd = new_context(0);

    (void)unused;
    program_sampler(fd, 0, EVENT_A, 1000);
    assert_ok(syscall(SYS_fcntl, fd, F_SETOWN, getpid()));
    assert_ok(syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC));
    load_and_start(fd, gettid());
}

CASE(an_exec_raises_no_signal_that_was_asked_for_by_a_raw_system_call)
{
    need_breakpoints();
    struct worker monitor = worker_process();

    worker_call(&monitor, ask_for_a_signal_behind_libc, NULL);
    worker_exec(&monitor);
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
    need_engine_inside("a context outlives its creator, as on perfmon2");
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

/* With the ids that a setuid-root program starts with. */
static void exec_as_setuid(void *unused)
{
    (void)unused;
    raise(SIGSTOP);
    cause(EVENT_A, 7);
    assert_ok(setresuid(65534, 0, 0));
    assert_ok(execl("/bin/sh", "sh", "-c", "read line", NULL));
}

static void await_input_as_setuid(void *input)
{
    assert_ok(dup2(*(int *)input, STDIN_FILENO));
    exec_as_setuid(NULL);
}

static int count_stopped_child(pid_t child)
{
    assert_ok(waitpid(child, NULL, WUNTRACED));
    return counting_context(child);
}

static void assert_refused_for_setuid(int fd)
{
    next_message(fd, PFM_MSG_END);
    assert_errno(pfm_read_pmds(fd, &(pfarg_pmd_t){0}, 1), EPERM);
    assert_logged("when it ran a setuid");
    close(fd);
}

static void need_setuid(void)
{
    if (geteuid() != 0)
        skip_because("only root can become another user");
    need_breakpoints();
}

CASE(differs_a_count_that_ends_at_a_setuid_exec_is_refused)
{
    int ends[2];

    need_setuid();
    assert_ok(pipe(ends));

    const pid_t child = child_start(await_input_as_setuid, &ends[0]);
    const int fd = count_stopped_child(child);
    assert_ok(kill(child, SIGCONT));
    assert_refused_for_setuid(fd);
    assert_ok(kill(child, SIGKILL));
    assert_ok(waitpid(child, NULL, 0));
    close(ends[0]);
    close(ends[1]);
}

static void *exec_and_stop(void *unused)
{
    assert_ok(execl("/bin/sh", "sh", "-c", "kill -STOP $$", NULL));
    return unused;
}

static void work_until_a_sibling_execs(void *unused)
{
    pthread_t sibling;

    raise(SIGSTOP);
    cause(EVENT_A, 1000);
    assert_int_equal(pthread_create(&sibling, NULL, exec_and_stop, unused), 0);
    pthread_join(sibling, NULL);
}

static void monitor_until_a_sibling_execs(void *target)
{
    const int fd = counting_context(*(pid_t *)target);

    raise(SIGSTOP);
    next_message(fd, PFM_MSG_END);
    assert_int_equal(pmd_value(fd, 0), 1000);
}

/* The monitor stands still from before the target's work until the target has stopped or exited. */
static pid_t monitor_afterwards(void (*work)(void *), void (*watch)(void *))
{
    pid_t target = child_start(work, NULL);
    assert_ok(waitpid(target, NULL, WUNTRACED));

    const pid_t monitor = child_start(watch, &target);
    assert_ok(waitpid(monitor, NULL, WUNTRACED));
    assert_ok(kill(target, SIGCONT));
    assert_ok(waitpid(target, NULL, WUNTRACED));
    assert_ok(kill(monitor, SIGCONT));
    assert_child_succeeds(monitor);
    return target;
}

/* The sibling takes the main thread's id, which so lives on as it does after a setuid exec. */
CASE(a_main_thread_that_a_siblings_exec_ends_has_a_whole_count)
{
    need_breakpoints();

    const pid_t target =
        monitor_afterwards(work_until_a_sibling_execs, monitor_until_a_sibling_execs);
    assert_ok(kill(target, SIGCONT));
    assert_child_succeeds(target);
}

static void exit_at_once_as_setuid(void *unused)
{
    assert_ok(close(STDIN_FILENO));
    exec_as_setuid(unused);
}

static void monitor_brief_setuid_program(void *target)
{
    const int fd = counting_context(*(pid_t *)target);

    raise(SIGSTOP);
    assert_refused_for_setuid(fd);
}

CASE(differs_a_setuid_program_that_has_gone_before_the_engine_looks_is_refused_too)
{
    need_setuid();
    monitor_afterwards(exit_at_once_as_setuid, monitor_brief_setuid_program);
}
