/* Showing this process's contexts in the user's pfmfs, if one is running. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/un.h>

#define ANNOUNCE_VARIABLE "PFMCOMPAT_FS_SOCKET"

/* Change this with any change to proto/call.h or to the protocol of remote_call. */
#define ANNOUNCE_PROTOCOL UINT32_C(0x70666d02)

/* The only packet on a connection to pfmfs. The link's descriptor is attached. */
struct announce_offer {
    uint32_t protocol;
    int32_t creator; /* the process that created the context, or 0 for the sender */
    uint32_t number; /* of contexts that the sender created before this one */
};

/*
 * Where this user's pfmfs listens. Returns 0, -ENOENT if the hand-over is turned off, or
 * -ENAMETOOLONG.
 */
int announce_address(struct sockaddr_un *address);

/* The process at the other end of a connection, or -EPERM if that process is another user's. */
pid_t announce_peer(int connection);

/* pfmfs calls this before its first context, so as not to announce to itself. */
void announce_disable(void);

/*
 * The engine calls these at each creation, under its lock, so they never block or allocate.
 * The first says whether a pfmfs of this user listens. The second hands pfmfs a copy of `link`, on
 * which remote_call reaches the context until the engine hangs up; false if pfmfs refused.
 */
bool announce_is_wanted(void);
bool announce_link(int link, pid_t creator);

/* A forked child calls this, to look for pfmfs anew and to number its contexts from 0. */
void announce_forget(void);
