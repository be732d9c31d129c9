/* The supervisor that the stub starts, for a program that is running already. See fallback.c. */
#include "seccomp/seccomp.h"

#include "support/descriptor_limit.h"
#include "support/own_fd.h"
#include "support/settings.h"
#include "support/sys.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Copies the descriptor whose number the program sends. */
static int take_descriptor(int link, pid_t program)
{
    int number = -1;

    if (read(link, &number, sizeof(number)) != sizeof(number))
        _exit(FAILURE_OF_PFMRUN);
    return sys_copy_fd(program, number);
}

/* In the /proc of another pid namespace, the program's id would stand for another process. */
static int check_proc(void)
{
    char own[16] = "";

    return readlink("/proc/self", own, sizeof(own) - 1) > 0 && strtol(own, NULL, 10) == getpid()
               ? 0
               : -ESRCH;
}

static void report(int link, int result)
{
    send(link, &(int){result < 0 ? -result : 0}, sizeof(int), MSG_NOSIGNAL);
    if (result < 0)
        _exit(FAILURE_OF_PFMRUN);
}

void supervise_running_program(void)
{
    int link = own_fd_adopt(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    struct ucred program = {0};
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    process_drop_descriptors((const int[]){link, -1});
    raise_descriptor_limit();
    if (settings_load() < 0 ||
        getsockopt(link, SOL_SOCKET, SO_PEERCRED, &program, &(socklen_t){sizeof(program)}) < 0)
        fail(FAILURE_OF_PFMRUN, "only pfmrun's stub starts a supervisor, and with good settings");

    const int process = SYS_INT(pidfd_open, program.pid, 0L);
    send(link, &(pid_t){getpid()}, sizeof(pid_t), MSG_NOSIGNAL);
    const int trial = take_descriptor(link, program.pid);
    close(trial);
    report(link, process < 0 ? process : trial < 0 ? trial : check_proc());

    const int listener = take_descriptor(link, program.pid);
    report(link, listener < 0 ? listener : server_start(listener));
    own_fd_close(&link);

    /* A descendant may stay for long, and the program's pipes must not stay open for its sake. */
    while (sys_poll(process, POLLIN, -1) <= 0) {
    }
    process_silence(STDERR_FILENO);
    while (sys_poll(listener, 0, -1) <= 0) {
    }
    _exit(0);
}
