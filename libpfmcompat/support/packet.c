/* Sends and receives packets with descriptors and credentials on Unix sockets. */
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

/* The kernel fills all the room for control data, so more than PACKET_FDS may have come. */
static void take_rights(const struct cmsghdr *header, int fds[PACKET_FDS])
{
    for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= header->cmsg_len; i++) {
        int fd;
        memcpy(&fd, CMSG_DATA(header) + i * sizeof(fd), sizeof(fd));
        if (i < PACKET_FDS)
            fds[i] = fd;
        else
            SYS(close, fd);
    }
}

ssize_t packet_receive_from(int socket, void *data, size_t size, int fds[PACKET_FDS],
                            struct ucred *sender)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(*sender)) + sizeof(union rights)] = {0};
    struct iovec part = {.iov_base = data, .iov_len = size};
    struct msghdr packet = {.msg_iov = &part,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof(control)};
    const long got = SYS(recvmsg, socket, &packet, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);

    *sender = (struct ucred){.uid = (uid_t)-1};
    for (size_t i = 0; i < PACKET_FDS; i++)
        fds[i] = -1;
    for (struct cmsghdr *header = got >= 0 ? CMSG_FIRSTHDR(&packet) : NULL; header != NULL;
         header = CMSG_NXTHDR(&packet, header)) {
        if (header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
            take_rights(header, fds);
        else if (header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_CREDENTIALS)
            memcpy(sender, CMSG_DATA(header), sizeof(*sender));
    }
    for (size_t i = 0; got >= 0 && (packet.msg_flags & MSG_CTRUNC) != 0 && i < PACKET_FDS; i++)
        fds[i] = fds[i] < 0 ? -EMFILE : fds[i];
    return got;
}

ssize_t packet_receive(int socket, void *data, size_t size, int fds[PACKET_FDS])
{
    struct ucred sender;

    return packet_receive_from(socket, data, size, fds, &sender);
}

void packet_close(const int fds[PACKET_FDS])
{
    for (size_t i = 0; i < PACKET_FDS; i++) {
        if (fds[i] >= 0)
            SYS(close, fds[i]);
    }
}
