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

static int borrow_from(const struct context *context, struct holder holder)
{
    const int copy = holder.fd >= 0 ? copy_from(holder, context->inode) : -1;

    if (copy < 0 || sys_socket_inode(copy) == context->inode)
        return copy;
    SYS(close, copy);
    return -1;
}

struct search {
    const struct context *context;
    pid_t pid;
    pid_t task;
    int *copy;
};

/* A number may be closed as soon as it is seen, and the search must then go on. */
static bool lends_the_socket(int fd, const void *wanted)
{
    const struct search *search = wanted;
    uint64_t inode;

    if (proc_read_socket_inode(search->task, fd, &inode) == 0 && inode == search->context->inode)
        *search->copy = borrow_from(search->context, (struct holder){search->pid, fd});
    return *search->copy >= 0;
}

static int search_in(struct context *context, pid_t pid)
{
    int copy = -1;
    /* By our own thread id, since a main thread that has exited shows no descriptors. */
    const struct search search = {context, pid, pid == getpid() ? gettid() : pid, &copy};
    const int fd = proc_find(search.task, "fd", lends_the_socket, &search);

    if (fd >= 0)
        context->holder = (struct holder){pid, fd};
    return copy;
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

int program_end_number(const struct context *context)
{
    const struct holder *holder = &context->holder;

    return holder->pid == getpid() && sys_socket_inode(holder->fd) == context->inode ? holder->fd
                                                                                     : -1;
}
