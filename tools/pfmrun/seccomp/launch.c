/* The launcher is the process that the user started. It stands for the program. */
#include "seccomp/seccomp.h"

#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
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

struct launcher {
    pid_t supervisor;
    pid_t witness;
    int link; /* to the supervisor */
    int witness_link;
    int signals;
};

static void ask_witness(const struct launcher *launcher)
{
    struct passed_signal signal = {.group = 0};

    if (read(launcher->signals, &signal.info, sizeof(signal.info)) != sizeof(signal.info))
        return;

    const pid_t sender = (pid_t)signal.info.ssi_pid;
    if (sender == launcher->supervisor || sender == launcher->witness)
        return;
    /* A SIGCONT to the whole group would have woken the witness. */
    if ((signal.info.ssi_signo == SIGCONT && witness_is_stopped(launcher->witness)) ||
        send(launcher->witness_link, &signal, sizeof(signal), MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        send(launcher->link, &signal, sizeof(signal), MSG_NOSIGNAL);
}

static void pass_answer_on(struct launcher *launcher)
{
    struct passed_signal signal;

    if (read(launcher->witness_link, &signal, sizeof(signal)) == sizeof(signal))
        send(launcher->link, &signal, sizeof(signal), MSG_NOSIGNAL);
    else
        own_fd_close(&launcher->witness_link);
}

/* Returns when the supervisor has news of the program's end, or has gone. */
static void pass_signals_down(struct launcher *launcher)
{
    for (;;) {
        struct pollfd watched[] = {{.fd = launcher->link, .events = POLLIN},
                                   {.fd = launcher->signals, .events = POLLIN},
                                   {.fd = launcher->witness_link, .events = POLLIN}};

        poll(watched, COUNT_OF(watched), -1);
        if (watched[0].revents != 0)
            return;
        if (watched[2].revents != 0)
            pass_answer_on(launcher);
        else
            ask_witness(launcher);
    }
}

static _Noreturn void end_as_program(pid_t supervisor, int link)
{
    struct program_exit ending;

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

    struct launcher launcher = {
        .link = ends[0],
        .signals = own_fd_adopt(signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC)),
    };
    if (launcher.signals < 0)
        fail_with(errno, "signals cannot be watched");
    launcher.witness = witness_start(launcher.signals, &launcher.witness_link);
    launcher.supervisor = fork();
    if (launcher.supervisor < 0)
        fail_with(errno, "the supervisor cannot be started");
    if (launcher.supervisor == 0) {
        own_fd_close(&launcher.signals);
        own_fd_close(&launcher.witness_link);
        own_fd_close(&launcher.link);
        supervise(program, &inherited, ends[1], launcher.witness);
    }
    own_fd_close(&ends[1]);
    process_drop_descriptors(
        (const int[]){launcher.link, launcher.witness_link, launcher.signals, -1});
    pass_signals_down(&launcher);
    kill(launcher.witness, SIGKILL);
    waitpid(launcher.witness, NULL, 0);
    end_as_program(launcher.supervisor, launcher.link);
}
