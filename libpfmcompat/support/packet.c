#include "support/packet.h"

#include "support/sys.h"

#include <string.h>
#include <sys/socket.h>

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(PACKET_FDS * sizeof(int))];
};

int packet_send(int socket, const void *data, size_t size, const int fds[PACKET_FDS])
{
    struct iovec part = {.iov_base = (void *)data, .iov_len = size};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    union rights rights = {.space = {0}};
    size_t bytes = 0;

    for (size_t i = 0; i < PACKET_FDS && fds[i] >= 0; i++)
        bytes += sizeof(int);
    if (bytes > 0) {
        rights.header.cmsg_len = CMSG_LEN(bytes);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.space + CMSG_LEN(0), fds, bytes);
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(bytes);
    }

    const int sent = SYS_INT(sendmsg, socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL);
    return sent < 0 ? sent : 0;
}

ssize_t packet_receive(int socket, void *data, size_t size, int fds[PACKET_FDS])
{
    struct iovec part = {.iov_base = data, .iov_len = size};
    union rights rights = {.space = {0}};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = sizeof(rights)};
    const long got = SYS(recvmsg, socket, &packet, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);

    for (size_t i = 0; i < PACKET_FDS; i++)
        fds[i] = -1;
    if (got >= 0 && rights.header.cmsg_level == SOL_SOCKET && rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, rights.space + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
    return got;
}

void packet_close(const int fds[PACKET_FDS])
{
    for (size_t i = 0; i < PACKET_FDS; i++) {
        if (fds[i] >= 0)
            SYS(close, fds[i]);
    }
}
