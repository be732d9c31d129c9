/*
 * Tells signals to the whole process group, which the program gets by itself, from those to the
 * launcher alone. The witness is a child of the launcher that stays in the group and gets a copy.
 */
#include "seccomp/seccomp.h"

#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static struct copies {
    uint32_t sender;
    unsigned count;
} copies[NSIG];

/* A signalfd gives each process that reads it that process's own signals. */
static void take_copies(int signals)
{
    struct signalfd_siginfo signal;

    while (read(signals, &signal, sizeof(signal)) == sizeof(signal)) {
        struct copies *seen = &copies[signal.ssi_signo];
        const bool queues = (int)signal.ssi_signo >= SIGRTMIN && seen->sender == signal.ssi_pid;

        if ((pid_t)signal.ssi_pid != getppid())
            *seen = (struct copies){signal.ssi_pid, queues ? seen->count + 1 : 1};
    }
}

/* The kernel signals a group's youngest member first, so the copy comes before the question. */
static _Noreturn void answer_questions(int link, int signals)
{
    struct pollfd watched[] = {{.fd = link, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
    struct passed_signal question;

    for (;;) {
        poll(watched, COUNT_OF(watched), -1);
        take_copies(signals);
        if (watched[0].revents == 0)
            continue;
        if (read(link, &question, sizeof(question)) != sizeof(question))
            _exit(0);

        take_copies(signals);
        struct copies *seen = &copies[question.info.ssi_signo];
        question.group = seen->count > 0 && seen->sender == question.info.ssi_pid ? getpgrp() : 0;
        seen->count -= question.group != 0;
        send(link, &question, sizeof(question), MSG_NOSIGNAL);
    }
}

/* The kernel gives the state before the signals, so a stop in between shows only at a second look.
 */
bool witness_is_stopped(pid_t witness)
{
    struct thread_status status = {0};

    proc_thread_status(witness, &status);
    return (status.process_pending & SIGNAL_BIT(SIGSTOP)) != 0 ||
           (proc_thread_status(witness, &status) == 0 && status.state == 'T');
}

pid_t witness_start(int signals, int *link)
{
    int ends[2];

    process_open_link(ends);

    const pid_t witness = fork();
    if (witness < 0)
        fail_with(errno, "no process can be started");
    if (witness == 0) {
        prctl(PR_SET_NAME, "pfm-witness"); /* killall pfmrun must not look like a group's signal */
        process_drop_descriptors((const int[]){ends[1], signals, -1});
        process_silence(STDERR_FILENO);
        answer_questions(ends[1], signals);
    }
    own_fd_close(&ends[1]);
    *link = ends[0];
    return witness;
}
