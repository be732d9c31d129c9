/* Takes over the contexts that programs offer: pfmfs's side of remote/announce.h. */
#include "node.h"
#include "remote/announce.h"
#include "remote/remote.h"
#include "support/own_fd.h"
#include "support/packet.h"

#include <sys/socket.h>

/*
 * Each waiting offer holds a descriptor in flight. Past a user's limit on those, often 1,024, no
 * program of the user can send a descriptor, so a stopped pfmfs must turn offers down earlier.
 */
#define BACKLOG 768

static struct sockaddr_un address;

static int new_socket(void)
{
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    return fd >= 0 ? fd : -errno;
}

/* Removes the socket of a pfmfs that was killed. Gives EALREADY if that pfmfs still runs. */
static int clear_address(void)
{
    struct stat file;

    if (lstat(address.sun_path, &file) != 0)
        return 0;
    if (!S_ISSOCK(file.st_mode) || file.st_uid != geteuid())
        return -EADDRINUSE;

    const int probe = new_socket();
    if (probe < 0)
        return probe;

    const bool is_dead = connect(probe, &address, sizeof(address)) != 0 && errno == ECONNREFUSED;
    close(probe);
    if (!is_dead)
        return -EALREADY;
    return unlink(address.sun_path) == 0 ? 0 : -errno;
}

static int open_listener(void)
{
    const int listener = new_socket();
    if (listener < 0)
        return listener;

    const mode_t mask = umask(0177);
    const bool listens =
        bind(listener, &address, sizeof(address)) == 0 && listen(listener, BACKLOG) == 0;
    const int error = errno;
    umask(mask);
    if (listens)
        return listener;
    close(listener);
    return -error;
}

int handover_listen(int *listener)
{
    int result = announce_address(&address);

    *listener = -1;
    if (result == -ENOENT)
        return 0;
    if (result < 0 || address.sun_path[0] != '/')
        return set_error(EINVAL,
                         "the socket for programs' contexts needs an absolute path of at most %zu "
                         "bytes: set " ANNOUNCE_VARIABLE " to one, or to off",
                         sizeof(address.sun_path) - 1);

    result = clear_address();
    if (result == -EALREADY)
        return set_error(EALREADY,
                         "a pfmfs of yours is running already, with the socket %s: use its mount "
                         "(findmnt -t fuse.pfmfs), or set " ANNOUNCE_VARIABLE
                         " to another path or off",
                         address.sun_path);
    if (result == 0)
        result = open_listener();
    if (result >= 0)
        *listener = result;
    else
        log_warn(
            "programs' contexts will not appear: cannot listen at %s (%s); set " ANNOUNCE_VARIABLE
            " to another path",
            address.sun_path, strerror(-result));
    return 0;
}

void handover_stop(int listener)
{
    if (listener >= 0)
        unlink(address.sun_path);
}

int handover_accept(int listener)
{
    for (;;) {
        const int connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connection < 0 && errno != EAGAIN)
            own_fd_refuse(errno, "a program's context");
        /* A peer with pid 0 is outside pfmfs's pid namespace, and its thread ids would mislead. */
        if (connection < 0 || announce_peer(connection) > 0)
            return connection;
        close(connection);
    }
}

/* Gives the single descriptor that came with a whole offer, or -1. */
static int receive_offer(int connection, struct announce_offer *offer)
{
    int fds[PACKET_FDS];

    if (packet_receive(connection, offer, sizeof(*offer), fds) == (ssize_t)sizeof(*offer) &&
        fds[1] < 0)
        return fds[0];
    packet_close(fds);
    return -1;
}

int handover_receive(int connection, struct node **node)
{
    struct announce_offer offer;
    const pid_t sender = announce_peer(connection);
    const int link = receive_offer(connection, &offer);

    if (link < 0)
        return -EPROTO;
    if (offer.protocol == ANNOUNCE_PROTOCOL && offer.creator >= 0 && remote_is_context(link))
        return node_adopt(link, offer.creator != 0 ? offer.creator : sender, offer.number, node);
    close(link);
    return log_error(EPROTO, "process %d offers a context from another version of pfmcompat",
                     sender);
}
