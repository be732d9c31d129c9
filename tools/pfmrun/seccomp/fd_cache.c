/*
 * Remembers which context a thread's descriptor is, since a look in /proc costs more than the
 * notification. The injected hooks send the socket's cookie with each call, so a replaced
 * descriptor is noticed. A false cookie can reach only a context that the thread has been seen to
 * hold.
 */
#include "seccomp/seccomp.h"

#define SLOTS 251

static struct slot {
    struct caller caller;
    uint64_t cookie;
    context_id id;
} slots[SLOTS];

static struct slot *slot_of(pid_t tid, int fd)
{
    return &slots[((unsigned)tid * 16 + (unsigned)fd) % SLOTS];
}

context_id fd_cache_find(pid_t tid, int fd, uint64_t cookie, pid_t *pid)
{
    const struct slot *slot = slot_of(tid, fd);

    if (cookie == 0 || slot->cookie != cookie || slot->caller.tid != tid || slot->caller.fd != fd ||
        !engine_has(slot->id))
        return 0;
    *pid = slot->caller.pid;
    return slot->id;
}

void fd_cache_add(const struct caller *caller, uint64_t cookie, context_id id)
{
    *slot_of(caller->tid, caller->fd) = (struct slot){*caller, cookie, id};
}
