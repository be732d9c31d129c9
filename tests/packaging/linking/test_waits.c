/* The wait hooks on real children, with an engine that records reports and hides on demand. */
#include "engine/engine.h"
#include "support.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static struct {
    pid_t hidden;
    unsigned reports;
    pid_t pid;
} engine;

bool engine_after_wait(pid_t pid)
{
    engine.reports++;
    engine.pid = pid;
    errno = EDOM;
    return pid == engine.hidden;
}

static void await_report(pid_t child, int kind)
{
    siginfo_t info;

    assert_ok(syscall(SYS_waitid, P_PID, child, &info, kind | WNOWAIT, NULL));
}

/* In a process group of its own, which is not orphaned, so that SIGTSTP stops it too. */
static pid_t child_stopped_by(int stop)
{
    const pid_t child = (pid_t)assert_ok(fork());

    if (child == 0) {
        setpgid(0, 0);
        signal(SIGTSTP, SIG_DFL);
        raise(stop);
        pause();
        _exit(0);
    }
    await_report(child, WSTOPPED);
    return child;
}

static void end_child(pid_t child)
{
    assert_ok(kill(child, SIGKILL));
    assert_int_equal(waitpid(child, NULL, 0), child);
}

static pid_t wait_by(unsigned which, pid_t child, int *status, int options)
{
    struct rusage usage;

    if (which == 0)
        return waitpid(child, status, options);
    if (which == 1)
        return wait3(status, options, &usage);
    return which == 2 ? wait4(child, status, options, NULL) : wait(status);
}

CASE(each_call_tells_the_engine_of_an_exit_and_keeps_errno)
{
    for (unsigned which = 0; which < 4; which++) {
        int status = 0;
        const pid_t child = fork();
        if (child == 0)
            _exit(3);

        errno = ENOTTY;
        assert_int_equal(wait_by(which, child, &status, 0), child);
        assert_int_equal(errno, ENOTTY);
        assert_int_equal(status, W_EXITCODE(3, 0));
        assert_int_equal(engine.pid, child);
        assert_errno(wait_by(which, child, &status, 0), ECHILD);
        assert_int_equal(engine.reports, which + 1);
    }
}

CASE(stops_and_continues_reach_the_engine_and_the_program)
{
    int status = 0;
    const pid_t child = child_stopped_by(SIGTSTP);

    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_int_equal(WSTOPSIG(status), SIGTSTP);
    assert_ok(kill(child, SIGCONT));
    assert_int_equal(waitpid(child, &status, WCONTINUED), child);
    assert_true(WIFCONTINUED(status));
    assert_int_equal(engine.reports, 2);
    end_child(child);
}

static pid_t exited_child(void)
{
    const pid_t child = (pid_t)assert_ok(fork());

    if (child == 0)
        _exit(0);
    await_report(child, WEXITED);
    return child;
}

CASE(a_hidden_report_is_no_report_under_wnohang)
{
    const pid_t other = child_stopped_by(SIGSTOP);

    for (unsigned which = 0; which < 3; which++) {
        engine.hidden = exited_child();
        assert_int_equal(wait_by(which, -1, NULL, WNOHANG), 0);
        assert_int_equal(engine.pid, engine.hidden);
    }
    end_child(other);
}

CASE(a_blocking_wait_goes_on_to_the_next_report)
{
    engine.hidden = exited_child();
    const pid_t shown = exited_child();

    assert_int_equal(waitpid(-1, NULL, 0), shown);
    assert_int_equal(engine.reports, 2);
}

CASE(waitid_with_wnowait_consumes_hidden_reports_alone)
{
    const int peek = WSTOPPED | WCONTINUED | WEXITED | WNOHANG | WNOWAIT;
    const pid_t child = child_stopped_by(SIGSTOP);
    siginfo_t info;

    assert_ok(waitid(P_PID, child, &info, peek));
    assert_int_equal(info.si_code, CLD_STOPPED);

    engine.hidden = exited_child();
    assert_errno(waitid(P_PID, engine.hidden, &info, peek), ECHILD);
    assert_int_equal(engine.reports, 2);

    assert_ok(kill(child, SIGCONT));
    await_report(child, WCONTINUED);
    assert_ok(waitid(P_ALL, 0, NULL, peek));
    assert_int_equal(engine.pid, child);

    assert_ok(kill(child, SIGKILL));
    assert_ok(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
    assert_int_equal(info.si_code, CLD_KILLED);
    end_child(child);
}
