#include "engine/program_end.h"

#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>

void program_end_note(struct context *context, const struct caller *caller)
{
    if (caller->fd >= 0)
        context->holder = (struct holder){caller->pid, caller->fd};
}

static int copy_from(struct holder holder, uint64_t inode)
{
    /* The number may be a file's by now, and closing a copy of that would drop its record locks. */
    if (holder.pid == getpid())
        return sys_socket_inode(holder.fd) == inode
                   ? SYS_INT(fcntl, holder.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1L)
                   : -EBADF;

    const int process = SYS_INT(pidfd_open, holder.pid, 0L);
    if (process < 0)
        return process;

    const int copy = SYS_INT(pidfd_getfd, process, holder.fd, 0L);
    SYS(close, process);
    return copy;
}

struct search {
    pid_t task;
    uint64_t inode;
};

static bool is_the_socket(int fd, const void *wanted)
{
    const struct search *search = wanted;

    return proc_socket_inode(search->task, fd) == search->inode;
}

static int borrow_from(const struct context *context, struct holder holder)
{
    const int copy = holder.fd >= 0 ? copy_from(holder, context->inode) : -1;

    if (copy < 0 || sys_socket_inode(copy) == context->inode)
        return copy;
    SYS(close, copy);
    return -1;
}

static int search_in(struct context *context, pid_t pid)
{
    /* By our own thread id, since a main thread that has exited shows no descriptors. */
    const struct search search = {pid == getpid() ? gettid() : pid, context->inode};
    const struct holder found = {pid, proc_find(search.task, "fd", is_the_socket, &search)};

    if (found.fd >= 0)
        context->holder = found;
    return borrow_from(context, found);
}

int program_end_borrow(struct context *context)
{
    int copy = borrow_from(context, context->holder);

    if (copy < 0)
        copy = search_in(context, context->holder.pid);
    if (copy < 0 && context->holder.pid != context->creator)
        copy = search_in(context, context->creator);
    return copy;
}
