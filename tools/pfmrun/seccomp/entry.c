#include "seccomp/entry.h"

#include "status.h"

#include "support/sys.h"

#include <string.h>
#include <sys/socket.h>

#define NEEDS "static and i386 programs need "

struct descriptor_message {
    struct msghdr header;
    struct iovec payload;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct descriptor_message *message)
{
    memset(message, 0, sizeof(*message));
    message->payload = (struct iovec){&message->byte, 1};
    message->header = (struct msghdr){.msg_iov = &message->payload,
                                      .msg_iovlen = 1,
                                      .msg_control = message->control,
                                      .msg_controllen = sizeof(message->control)};
}

static void send_listener(int link, int listener)
{
    struct descriptor_message message;

    prepare(&message);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(listener));
    memcpy(CMSG_DATA(rights), &listener, sizeof(listener));
    if (listener < 0)
        message.header.msg_controllen = 0;
    if (sendmsg(link, &message.header, MSG_NOSIGNAL) < 0)
        fail(FAILURE_OF_PFMRUN, "the supervisor cannot be reached: %s", strerror(errno));
    close(listener);
}

int entry_receive_listener(int link)
{
    struct descriptor_message message;
    int listener = -1;

    prepare(&message);
    if (recvmsg(link, &message.header, MSG_CMSG_CLOEXEC) > 0 && message.header.msg_controllen > 0)
        memcpy(&listener, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof(listener));
    return listener;
}

void entry_explain_outer_filter(void)
{
    complain(NEEDS "seccomp and system calls %d to %d, which a filter around pfmrun (a "
                   "container's?) forbids: allow them, as docker's --security-opt "
                   "seccomp=unconfined does, or use a dynamic 64-bit build",
             PERFMON_SYSCALL_BASE, PROBE_CALL);
}

static _Noreturn void fail_to_load(int error)
{
    if (error == EINVAL)
        fail(FAILURE_CANNOT_RUN, NEEDS "the seccomp notification of Linux 5.19 or later");
    if (error == EBUSY)
        fail(FAILURE_CANNOT_RUN, NEEDS "a seccomp listener, and a filter around pfmrun (a "
                                       "container's?) has the only one that the kernel allows");
    entry_explain_outer_filter();
    _exit(FAILURE_CANNOT_RUN);
}

void entry_pass(const struct sock_fprog *filter, int link)
{
    const int listener = filter_load(filter);

    /* There can be one listener. If it is an outer pfmrun's, the probe succeeds. */
    if (listener < 0 && listener != -EBUSY)
        fail_to_load(-listener);
    send_listener(link, listener);

    const long answer = sys_result(syscall(PROBE_CALL, link, &link));
    if (answer < 0)
        fail_to_load(listener < 0 ? -listener : ENOSYS);
    if (answer > 0)
        fail(FAILURE_CANNOT_RUN,
             NEEDS "pfmrun to reach their memory and descriptors, which gave %s: that takes "
                   "/proc, kernel.yama.ptrace_scope below 2, and in a container --cap-add "
                   "SYS_PTRACE",
             text_errno((int)answer));
    send(link, "", 1, MSG_NOSIGNAL);
}

bool entry_wait(int link)
{
    char byte = 0;

    return read(link, &byte, 1) == 1;
}
