/* The supervisor's main thread starts the program, passes signals down and collects children. */
#include "seccomp/filter.h"
#include "seccomp/seccomp.h"

#include "support/descriptor_limit.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct supervisor {
    pid_t launcher;
    pid_t witness;
    pid_t program; /* 0 once it has ended */
    int link;
    int signals;
    bool has_entered;
};

static void pass_signal_down(struct supervisor *supervisor)
{
    struct passed_signal signal;

    if (read(supervisor->link, &signal, sizeof(signal)) != sizeof(signal)) {
        /* SIGKILL is the only signal that the launcher cannot report. */
        kill(supervisor->program, SIGKILL);
        own_fd_close(&supervisor->link);
        return;
    }
    if (signal.group == getpgid(supervisor->program))
        return; /* the program has had its own copy */
    if (signal.info.ssi_code == SI_QUEUE) {
        sigqueue(supervisor->program, (int)signal.info.ssi_signo,
                 (union sigval){.sival_ptr = (void *)signal.info.ssi_ptr});
    } else {
        kill(supervisor->program, (int)signal.info.ssi_signo);
    }
    if (signal.info.ssi_signo == SIGCONT)
        kill(supervisor->witness, SIGCONT);
}

/*
 * A shell knows only the launcher, and must see it stop and continue with the program. A SIGSTOP to
 * the group has reached the launcher too, and a second one could discard the SIGCONT that follows.
 */
static void mirror_job_state(const struct supervisor *supervisor, int status)
{
    engine_after_wait(supervisor->program);
    if (getppid() != supervisor->launcher)
        return;
    if (WIFCONTINUED(status)) {
        kill(supervisor->witness, SIGCONT);
        kill(supervisor->launcher, SIGCONT);
    } else if (!witness_is_stopped(supervisor->witness)) {
        kill(supervisor->launcher, SIGSTOP);
    }
}

static void report_end(struct supervisor *supervisor, int status, bool has_children)
{
    struct program_exit ending = {status, has_children};

    if (!supervisor->has_entered && WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS) {
        entry_explain_outer_filter();
        ending.wait_status = W_EXITCODE(FAILURE_CANNOT_RUN, 0);
    }
    if (supervisor->program == inject_last_ended)
        ending.wait_status = W_EXITCODE(FAILURE_CANNOT_RUN, 0);
    if (has_children) /* a daemon's supervisor must not hold the job's pipes */
        process_silence(STDERR_FILENO);
    if (getppid() == supervisor->launcher)
        kill(supervisor->launcher, SIGCONT);
    send(supervisor->link, &ending, sizeof(ending), MSG_NOSIGNAL);
    own_fd_close(&supervisor->link);
    supervisor->program = 0;
}

/* Returns false when no descendant is left. */
static bool collect_children(struct supervisor *supervisor)
{
    int final_status = -1;
    int status = 0;
    pid_t child = 0;

    pthread_mutex_lock(&bare_wait_lock);
    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
        if (child == supervisor->program && (WIFEXITED(status) || WIFSIGNALED(status)))
            final_status = status;
        else if (child == supervisor->program)
            mirror_job_state(supervisor, status);
    }
    pthread_mutex_unlock(&bare_wait_lock);
    if (final_status >= 0)
        report_end(supervisor, final_status, child == 0);
    return child == 0;
}

static int watch_signals(void)
{
    sigset_t all;

    sigfillset(&all);

    const int signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        fail_with(errno, "signals cannot be watched");
    return signals;
}

static void start_program(struct supervisor *supervisor, const struct program *program,
                          const struct signal_state *inherited)
{
    int ends[2];

    process_open_link(ends);
    supervisor->program = fork();
    if (supervisor->program < 0)
        fail_with(errno, "no process can be started");
    if (supervisor->program == 0) {
        own_fd_close(&ends[0]);
        entry_pass(ends[1], &program->executable);
        sigaction(SIGCHLD, &inherited->child_action, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        program_exec(program);
    }

    inject_first_program = supervisor->program;
    setsid();
    own_fd_close(&ends[1]);
    process_drop_descriptors((const int[]){supervisor->link, ends[0], -1});
    raise_descriptor_limit();
    /* This comes first, because the program must not begin if it cannot be served. */
    supervisor->signals = watch_signals();

    const int listener = entry_receive_listener(ends[0]);
    const int result = listener >= 0 ? server_start(listener) : 0;
    if (result < 0)
        fail_with(-result, "no thread can be started");
    supervisor->has_entered = read(ends[0], &(char){0}, 1) == 1;
    own_fd_close(&ends[0]);
}

void supervise(const struct program *program, const struct signal_state *inherited, int link,
               pid_t witness)
{
    static struct supervisor supervisor;

    supervisor.launcher = getppid();
    supervisor.witness = witness;
    supervisor.link = link;
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
    /* Under another name, killall pfmrun reaches the program once and spares the supervisor. */
    prctl(PR_SET_NAME, SUPERVISOR_NAME);
    start_program(&supervisor, program, inherited);

    while (collect_children(&supervisor)) {
        struct pollfd watched[] = {{.fd = supervisor.link, .events = POLLIN},
                                   {.fd = supervisor.signals, .events = POLLIN}};

        poll(watched, COUNT_OF(watched), -1);
        if (watched[0].revents != 0)
            pass_signal_down(&supervisor);
        while (read(supervisor.signals, &(struct signalfd_siginfo){0},
                    sizeof(struct signalfd_siginfo)) > 0) {
        }
    }
    _exit(0);
}
