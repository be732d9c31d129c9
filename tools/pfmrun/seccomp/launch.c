/* The launcher is the process that the user started. It stands for the program. */
#include "seccomp/seccomp.h"

#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <poll.h>
#include <stdlib.h>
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

    prctl(PR_SET_DUMPABLE, 0L); /* this core would replace the program's */
    signal(number, SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    _exit(128 + number);
}

static unsigned filters_of(pid_t pid)
{
    struct thread_status status;

    return proc_thread_status(pid, &status) == 0 ? status.seccomp_filters : 0;
}

/* Ends the launcher's children that are under the filter, and says whether there were any. */
static bool end_filtered_children(void)
{
    FILE *children = fopen("/proc/thread-self/children", "re");
    char word[16];
    bool found = false;

    while (children != NULL && fscanf(children, "%15s", word) == 1) {
        const pid_t child = (pid_t)strtol(word, NULL, 10);
        if (filters_of(child) > filters_of(getpid()) && kill(child, SIGKILL) == 0)
            found |= waitpid(child, NULL, __WALL) > 0;
    }
    if (children != NULL)
        fclose(children);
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
        warning("the supervisor was killed by signal %d, so the programs that it served were "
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
    struct program_exit ending;

    while (poll(watched, COUNT_OF(watched), -1) < 0 || watched[0].revents == 0)
        report_signal(signals, link, supervisor);

    /* ECONNRESET comes first if the supervisor has left a signal unread. */
    ssize_t size = read(link, &ending, sizeof(ending));
    if (size < 0 && errno == ECONNRESET)
        size = read(link, &ending, sizeof(ending));
    if (size != sizeof(ending))
        abandon(supervisor);
    if (!ending.supervisor_stays) /* waiting passes the program's CPU time up */
        waitpid(supervisor, NULL, 0);
    end_as(ending.wait_status);
}

void launch_behind_seccomp(const struct program *program)
{
    const struct sigaction keep_children = {.sa_handler = SIG_DFL};
    struct signal_state inherited;
    sigset_t all;
    int ends[2];

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    sigaction(SIGCHLD, &keep_children, &inherited.child_action);
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
    process_open_link(ends);

    int signals =
        own_fd_adopt(signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC), OWN_FD_CLOSE_ON_EXEC);
    const pid_t supervisor = signals >= 0 ? fork() : -1;
    if (supervisor < 0)
        fail_with(errno, "the supervisor cannot be started");
    if (supervisor == 0) {
        own_fd_close(&signals);
        own_fd_close(&ends[0]);
        supervise(program, &inherited, ends[1]);
    }
    own_fd_close(&ends[1]);
    process_drop_descriptors(ends[0], signals);
    stand_for_program(supervisor, ends[0], signals);
}
