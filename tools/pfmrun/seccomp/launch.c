/* The process that the user started, which stands for the program. See supervisor.h. */
#include "seccomp/launch.h"

#include "seccomp/descriptors.h"
#include "seccomp/process.h"
#include "seccomp/supervisor.h"
#include "status.h"

#include "support/own_fd.h"
#include "support/sys.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

static _Noreturn void end_as(int wait_status)
{
    if (WIFEXITED(wait_status))
        _exit(WEXITSTATUS(wait_status));

    const int number = WTERMSIG(wait_status);
    sigset_t fatal;

    prctl(PR_SET_DUMPABLE, 0L); /* our core would replace the program's */
    signal(number, SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    _exit(128 + number);
}

/* Ends those of our children that are under the filter, and says whether there were any. */
static bool end_filtered_children(void)
{
    const int64_t own_filters = process_status(getpid(), "Seccomp_filters");
    char entry[32];
    struct text text = TEXT_IN(entry);
    size_t size = 0;
    bool found = false;

    text_add(&text, "task/%d/children", getpid());
    char *children = process_read(getpid(), entry, &size);
    char *at = children;
    for (pid_t child = 0; at != NULL && (child = (pid_t)strtol(at, &at, 10)) > 0;) {
        if (process_status(child, "Seccomp_filters") > own_filters && kill(child, SIGKILL) == 0) {
            waitpid(child, NULL, __WALL);
            found = true;
        }
    }
    free(children);
    return found;
}

/*
 * With no supervisor, trapped calls fail. A libpfm that cannot read its call numbers then falls
 * back on those of other system calls, so nothing under the filter may run on.
 */
static _Noreturn void abandon(pid_t supervisor)
{
    int status = 0;

    waitpid(supervisor, &status, 0);
    while (end_filtered_children()) {
    }
    if (WIFSIGNALED(status))
        complain("the supervisor was killed by signal %d, so the programs that it served were "
                 "ended too",
                 WTERMSIG(status));
    _exit(FAILURE_OF_PFMRUN);
}

static void report_signal(int signals, int link, pid_t supervisor)
{
    struct signalfd_siginfo signal;

    if (read(signals, &signal, sizeof(signal)) == sizeof(signal) &&
        (pid_t)signal.ssi_pid != supervisor)
        send(link, &signal, sizeof(signal), MSG_NOSIGNAL);
}

static _Noreturn void stand_for_program(pid_t supervisor, int link, int signals)
{
    struct pollfd watched[] = {{.fd = link, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    struct outcome outcome;

    while (poll(watched, COUNT_OF(watched), -1) < 0 || watched[0].revents == 0)
        report_signal(signals, link, supervisor);

    /* A reset comes first if the supervisor has left a signal unread. */
    ssize_t size = read(link, &outcome, sizeof(outcome));
    if (size < 0 && errno == ECONNRESET)
        size = read(link, &outcome, sizeof(outcome));
    if (size != sizeof(outcome))
        abandon(supervisor);
    if (!outcome.supervisor_stays) /* this passes the program's CPU time up */
        waitpid(supervisor, NULL, 0);
    end_as(outcome.wait_status);
}

void launch_behind_seccomp(const struct program *program)
{
    const struct sigaction keep_children = {.sa_handler = SIG_DFL};
    struct inheritance inheritance;
    sigset_t all;
    int ends[2];

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inheritance.mask);
    sigaction(SIGCHLD, &keep_children, &inheritance.child_action);
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
    open_link(ends);

    int signals =
        own_fd_adopt(signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC), OWN_FD_CLOSE_ON_EXEC);
    const pid_t supervisor = signals >= 0 ? fork() : -1;
    if (supervisor < 0)
        fail_with(errno, "the supervisor cannot be started");
    if (supervisor == 0) {
        own_fd_close(&signals);
        own_fd_close(&ends[0]);
        supervise(program, &inheritance, ends[1]);
    }
    own_fd_close(&ends[1]);
    drop_inherited_descriptors(ends[0], signals);
    stand_for_program(supervisor, ends[0], signals);
}
