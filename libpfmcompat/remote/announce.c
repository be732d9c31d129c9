/* Finds the user's pfmfs, and hands it a link to each new context. */
#include "remote/announce.h"

#include "support/packet.h"
#include "support/sys.h"
#include "support/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>

static bool disabled;
static bool looked_up;
static struct sockaddr_un pfmfs; /* with an empty path if there is nowhere to look */
static uint32_t creations;

static bool exists(const char *path)
{
    return SYS(faccessat, AT_FDCWD, path, F_OK) == 0;
}

int announce_address(struct sockaddr_un *address)
{
    const char *start = secure_getenv(ANNOUNCE_VARIABLE);
    char usual[32];
    char name[32] = "";

    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (getauxval(AT_SECURE) != 0 || (start != NULL && text_casecmp(start, "off") == 0))
        return -ENOENT;
    if (start == NULL || start[0] == '\0') {
        text_add((struct text[]){TEXT_IN(name)}, "/pfmfs-%u.socket", geteuid());
        text_add((struct text[]){TEXT_IN(usual)}, "/run/user/%u", geteuid());
        start = secure_getenv("XDG_RUNTIME_DIR");
        /* Programs started by cron or sudo lack that variable, and must find the same place. */
        if (start == NULL || start[0] != '/')
            start = exists(usual) ? usual : "/tmp";
    }
    if (strlen(start) + strlen(name) >= sizeof(address->sun_path))
        return -ENAMETOOLONG;
    stpcpy(stpcpy(address->sun_path, start), name);
    return 0;
}

pid_t announce_peer(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return -errno;
    return peer.uid == geteuid() ? peer.pid : -EPERM;
}

void announce_disable(void)
{
    disabled = true;
}

bool announce_is_wanted(void)
{
    if (disabled)
        return false;
    if (!looked_up)
        announce_address(&pfmfs);
    looked_up = true;
    creations++;
    return pfmfs.sun_path[0] != '\0' && exists(pfmfs.sun_path);
}

/* The offer waits in pfmfs's backlog, so a stopped pfmfs delays nothing. */
bool announce_link(int link, pid_t creator)
{
    const struct announce_offer offer = {.protocol = ANNOUNCE_PROTOCOL,
                                         .creator = creator == getpid() ? 0 : creator,
                                         .number = creations - 1};
    const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return false;

    const bool taken =
        SYS(connect, connection, &pfmfs, sizeof(pfmfs)) == 0 && announce_peer(connection) >= 0 &&
        packet_send(connection, &offer, sizeof(offer), (int[PACKET_FDS]){link, -1}) == 0;
    SYS(close, connection);
    return taken;
}

void announce_forget(void)
{
    looked_up = false; /* the child may become another user */
    creations = 0;
}
