/* Takes the program's process under the filter, between fork and exec, and tries a call. */
#include "injected/injected.h"
#include "seccomp/filter.h"
#include "seccomp/seccomp.h"

#include "support/packet.h"
#include "support/sys.h"
#include "support/text.h"

#include <poll.h>
#include <sys/socket.h>

#define NEEDS "static and i386 programs need "

static void send_listener(int link, int listener)
{
    const int fds[PACKET_FDS] = {listener < 0 ? -1 : listener, -1};
    const int result = packet_send(link, "", 1, fds);

    if (result < 0)
        fail_with(-result, "the supervisor cannot be reached");
    packet_close(fds);
}

int entry_receive_listener(int link)
{
    int fds[PACKET_FDS] = {-1, -1};
    char byte = 0;
    ssize_t size = -EAGAIN;

    while (size == -EAGAIN) {
        poll(&(struct pollfd){.fd = link, .events = POLLIN}, 1, -1);
        size = packet_receive(link, &byte, 1, fds);
    }
    return fds[0];
}

void entry_explain_outer_filter(void)
{
    warning(NEEDS "seccomp and system calls %d to %d, which a filter around pfmrun (a "
                  "container's?) forbids: allow them, as docker's --security-opt "
                  "seccomp=unconfined does, or use a dynamic 64-bit build",
            PERFMON_SYSCALL_BASE, PROBE_CALL);
}

static _Noreturn void fail_to_load(int error)
{
    if (sys_is_resource_error(-error))
        fail_with(error, "the seccomp filter cannot be set up");
    if (error == EINVAL)
        fail(FAILURE_CANNOT_RUN, NEEDS "the seccomp notification of Linux 5.9 or later");
    if (error == EBUSY)
        fail(FAILURE_CANNOT_RUN, NEEDS "a seccomp listener, and a filter around pfmrun (a "
                                       "container's?) has the only one that the kernel allows");
    entry_explain_outer_filter();
    _exit(FAILURE_CANNOT_RUN);
}

void entry_pass(int link, const struct executable *executable)
{
    const int listener = filter_load();

    /* The kernel allows only one listener. If an outer pfmrun has it, the probe succeeds. */
    if (listener < 0 && listener != -EBUSY)
        fail_to_load(-listener);
    send_listener(link, listener);

    const long answer = sys_result(syscall(PROBE_CALL, link, &link));
    if (answer < 0)
        fail_to_load(listener < 0                    ? -listener
                     : sys_is_resource_error(answer) ? (int)-answer
                                                     : ENOSYS);
    if (sys_is_resource_error(-answer))
        fail_with((int)answer, "the supervisor cannot look into the program");
    if (answer > 0)
        fail(FAILURE_CANNOT_RUN,
             NEEDS "pfmrun to reach their memory and descriptors, which gave %s: that takes "
                   "/proc, kernel.yama.ptrace_scope below 2, and in a container --cap-add "
                   "SYS_PTRACE",
             text_errno((int)answer));
    send(link, "", 1, MSG_NOSIGNAL);
    if (executable->is_bare)
        syscall(HELP_CALL, 0L, 0L, 0L, 0L, 0L, (long)HELP_BARE_EXEC);
}
