/* Finds the user fd, of which the engine keeps no copy: a copy would hide the last close. */
#include "notify/notify.h"

#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

static int copy_from(struct fd_owner owner, uint64_t inode)
{
    if (owner.pid != getpid())
        return sys_copy_fd(owner.pid, owner.fd);
    /* The number may be a file's by now, and closing a copy of that would drop its record locks. */
    return sys_socket_inode(owner.fd) == inode
               ? SYS_INT(fcntl, owner.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1L)
               : -EBADF;
}

static int borrow_from(const struct context *context, struct fd_owner owner)
{
    const int copy = owner.fd >= 0 ? copy_from(owner, context->inode) : -1;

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
        *search->copy = borrow_from(search->context, (struct fd_owner){search->pid, fd});
    return *search->copy >= 0;
}

static int search_in(struct context *context, pid_t pid)
{
    int copy = -1;
    /* This process is searched by the calling thread's id, since a main thread that has exited
     * shows no descriptors. */
    const struct search search = {context, pid, pid == getpid() ? gettid() : pid, &copy};
    const int fd = proc_find(search.task, "fd", lends_the_socket, &search);

    if (fd >= 0)
        context->notify->fd_owner = (struct fd_owner){pid, fd};
    return copy;
}

int user_fd_borrow(struct context *context)
{
    const struct fd_owner owner = context->notify->fd_owner;
    int copy = borrow_from(context, owner);

    /* With no number free for a copy, the program's own must do, though it may be closed. */
    if (copy == -EMFILE && owner.pid == getpid())
        return owner.fd;
    /* A main thread that has exited has no descriptors. */
    if (copy < 0 && owner.pid == context->target.pid && owner.pid != getpid())
        copy = borrow_from(context, (struct fd_owner){context->target.tid, owner.fd});
    if (copy < 0)
        copy = search_in(context, owner.pid);
    if (copy < 0 && owner.pid != context->notify->creator)
        copy = search_in(context, context->notify->creator);
    return copy;
}

void user_fd_return(const struct context *context, int user_fd)
{
    const struct fd_owner *owner = &context->notify->fd_owner;

    if (user_fd >= 0 && (user_fd != owner->fd || owner->pid != getpid()))
        SYS(close, user_fd);
}

void user_fd_note_image(struct context *context)
{
    struct notify_state *notify = context->notify;
    const bool is_needed = context->target.locality == LOCALITY_OTHER_SELF;

    if (!is_needed || user_fd_has_new_image(context))
        own_fd_close(&notify->image);
    if (is_needed && notify->image < 0) {
        const int maps = proc_open_maps(context->target.tid);
        notify->image = maps < 0 ? -1 : own_fd_adopt(maps);
    }
}

/* A maps file stays with the address space that it was opened on, and is empty once that is gone.
 */
bool user_fd_has_new_image(const struct context *context)
{
    char byte;

    return context->notify->image >= 0 && SYS(pread64, context->notify->image, &byte, 1L, 0L) <= 0;
}
