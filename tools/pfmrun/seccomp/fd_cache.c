/*
 * Remembers which context a thread's descriptor is. The kernel checks the right to a process at
 * each readlink in /proc, which costs more than the notification, but only once for an open fdinfo.
 */
#include "seccomp/seccomp.h"

#include "support/sys.h"
#include "support/text.h"

#include <fcntl.h>

#define SLOTS       251
#define FDINFO_SIZE 160

static struct slot {
    struct caller caller; /* with a tid of 0 in a free slot */
    context_id id;
    int fdinfo;
    char text[FDINFO_SIZE]; /* of `fdinfo`, while the descriptor was that context */
} slots[SLOTS];

static struct slot *slot_of(pid_t tid, int fd)
{
    return &slots[((unsigned)tid * 16 + (unsigned)fd) % SLOTS];
}

static void discard(struct slot *slot)
{
    if (slot->caller.tid != 0)
        close(slot->fdinfo);
    slot->caller.tid = 0;
}

/* The text names the inode. It is empty once the descriptor or the thread is gone. */
static inline const char *read_fdinfo(const struct slot *slot, char text[FDINFO_SIZE])
{
    const long size = sys_inline(SYS_pread64, slot->fdinfo, (long)text, FDINFO_SIZE - 1, 0);

    text[size > 0 ? size : 0] = '\0';
    return text;
}

context_id fd_cache_find(pid_t tid, int fd, pid_t *pid)
{
    struct slot *slot = slot_of(tid, fd);
    char text[FDINFO_SIZE];

    if (slot->caller.tid != tid || slot->caller.fd != fd)
        return 0;
    *pid = slot->caller.pid;
    if (strcmp(read_fdinfo(slot, text), slot->text) == 0)
        return slot->id;
    discard(slot);
    return 0;
}

void fd_cache_add(const struct caller *caller, context_id id, uint64_t inode)
{
    struct slot *slot = slot_of(caller->tid, caller->fd);
    char storage[64];
    struct text text = TEXT_IN(storage);

    discard(slot);
    text_add(&text, "/proc/%d/fdinfo/%d", caller->tid, caller->fd);
    *slot = (struct slot){*caller, id, open(storage, O_RDONLY | O_CLOEXEC), ""};
    text = TEXT_IN(storage);
    text_add(&text, "\nino:\t%lu\n", inode);
    if (strstr(read_fdinfo(slot, slot->text), storage) == NULL)
        discard(slot);
}
