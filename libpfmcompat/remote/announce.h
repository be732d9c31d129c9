/* Showing this process's contexts in the user's pfmfs, if one is running. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/un.h>

#define ANNOUNCE_VARIABLE "PFMCOMPAT_FS_SOCKET"

/* Change this with any change to proto/call.h or to the protocol of remote_call. */
#define ANNOUNCE_PROTOCOL UINT32_C(0x70666d02)

/* The one packet on a connection to pfmfs. The link comes with it. */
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

/* The process at the other end of a connection; -EPERM if it runs as another user. */
pid_t announce_peer(int connection);

/* For pfmfs itself, before its first context. */
void announce_disable(void);

/*
 * The engine calls these at each creation, under its lock, so they never block or allocate.
 * The first says whether a pfmfs of this user listens. The second hands it a copy of `link`, on
 * which remote_call reaches the context until the engine hangs up; false if it did not take it.
 */
bool announce_is_wanted(void);
bool announce_link(int link, pid_t creator);

/* In a forked child, whose own descriptors have all been closed. */
void announce_forget(void);
