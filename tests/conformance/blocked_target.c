/* A monitor does not see its target's block in wait calls, and its own end releases the target. */
#include "frontends.h"
#include "support.h"

#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define OVERFLOWS   30
#define EXIT_STATUS 42

static void stop_then_work_and_exit(void *unused)
{
    (void)unused;
    raise(SIGSTOP);
    cause(EVENT_A, OVERFLOWS * SCENE_PERIOD + 3);
    _exit(EXIT_STATUS);
}

static void *restart_each_overflow(void *fd)
{
    for (int i = 0; i < OVERFLOWS; i++) {
        next_message(*(int *)fd, PFM_MSG_OVFL);
        assert_ok(pfm_restart(*(int *)fd));
    }
    return NULL;
}

static void assert_wait_reports_the_exit_alone(int options)
{
    need_breakpoints();
    const pid_t child = child_start(stop_then_work_and_exit, NULL);
    pthread_t restarter;
    int status = 0;

    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
    int fd = notifying_context(child, PFM_FL_NOTIFY_BLOCK);
    assert_ok(kill(child, SIGCONT));
    waitid(P_PID, child, NULL, WCONTINUED | WNOHANG);

    assert_int_equal(pthread_create(&restarter, NULL, restart_each_overflow, &fd), 0);
    WAIT_UNTIL(waitpid(child, &status, options) != 0);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), EXIT_STATUS);
    pthread_join(restarter, NULL);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD - 3));
    close(fd);
}

CASE(waitpid_does_not_report_our_stops)
{
    assert_wait_reports_the_exit_alone(WUNTRACED);
    assert_wait_reports_the_exit_alone(WUNTRACED | WNOHANG);
}

CASE(waitpid_does_not_report_our_releases)
{
    assert_wait_reports_the_exit_alone(WUNTRACED | WCONTINUED);
}

CASE(somebody_elses_stop_is_reported_and_kept)
{
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);
    int status = 0;

    assert_ok(kill(worker.tid, SIGSTOP));
    assert_int_equal(waitpid(worker.tid, &status, WUNTRACED), worker.tid);
    assert_true(WIFSTOPPED(status));
    close(fd);
    sleep_ms(10);
    assert_int_equal(thread_state(worker.tid), 'T');
    assert_ok(kill(worker.tid, SIGCONT));
    worker_end(&worker);
}

CASE(a_blocked_target_can_be_attached_to_and_restarted)
{
    need_ptrace();
    struct worker worker = worker_process();
    const int fd = notifying_context(worker.tid, PFM_FL_NOTIFY_BLOCK);

    worker_begin(&worker, EVENT_A, 5 * SCENE_PERIOD + 3);
    for (int i = 0; i < 5; i++) {
        next_message(fd, PFM_MSG_OVFL);
        attach_and_wait(worker.tid);
        assert_int_equal(pmd_value(fd, 0), 0);
        assert_ok(pfm_restart(fd));
        detach(worker.tid);
    }
    worker_await(&worker);
    assert_int_equal(pmd_value(fd, 0), PERIOD(SCENE_PERIOD - 3));
    close(fd);
    worker_end(&worker);
}

enum ending {
    BY_SIGKILL,
    BY_SIGKILL_WITH_A_CHILD,
    BY_EXIT,
    BY_EXEC,
};

struct plot {
    struct worker target;
    enum ending ending;
};

static void linger(void *unused)
{
    (void)unused;
    pause();
}

static void block_target_and_end(void *argument)
{
    const struct plot *plot = argument;
    const int fd = notifying_context(plot->target.tid, PFM_FL_NOTIFY_BLOCK);

    if (plot->ending == BY_SIGKILL_WITH_A_CHILD)
        child_start(linger, NULL);
    worker_begin(&plot->target, EVENT_A, 100 * SCENE_PERIOD);
    next_message(fd, PFM_MSG_OVFL);
    WAIT_UNTIL(thread_state(plot->target.tid) == 't');
    if (plot->ending == BY_EXEC)
        assert_ok(execlp("sleep", "sleep", "100", NULL));
    if (plot->ending != BY_EXIT)
        raise(SIGKILL);
}

static void assert_released_after(enum ending ending, int rounds)
{
    need_breakpoints();
    struct plot plot = {worker_process(), ending};

    for (int round = 0; round < rounds; round++) {
        const pid_t monitor = child_start(block_target_and_end, &plot);

        WAIT_UNTIL(worker_is_done(&plot.target));
        worker_await(&plot.target);
        assert_ok(kill(monitor, SIGKILL));
        assert_int_equal(waitpid(monitor, NULL, 0), monitor);
    }
    worker_end(&plot.target);
}

CASE(a_blocked_target_is_released_when_its_monitor_is_killed)
{
    assert_released_after(BY_SIGKILL, 10);
}

CASE(a_killed_monitors_child_does_not_keep_the_target_blocked)
{
    need_engine_inside("the child's copy keeps the context, as on perfmon2");
    assert_released_after(BY_SIGKILL_WITH_A_CHILD, 1);
}

CASE(a_blocked_target_is_released_when_its_monitor_exits_or_execs)
{
    assert_released_after(BY_EXIT, 2);
    /* Behind seccomp a context outlives an exec, as on perfmon2. */
    if (frontend()->inside)
        assert_released_after(BY_EXEC, 2);
}
