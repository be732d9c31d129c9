/* Receives and answers trapped calls, and reaches the caller's memory and descriptors. */
#include "seccomp/seccomp.h"

#include "remote/remote.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#define PICKUP_PAUSE_NS (20 * NS_PER_US)
#define PICKUP_PAUSES   100

/* Set while the server thread has a call in hand, and may be waiting for the engine's lock. */
static atomic_bool is_occupied;

static void set_occupied(bool occupied)
{
    atomic_store_explicit(&is_occupied, occupied, memory_order_relaxed);
}

static struct request *request_of(struct frontend *frontend)
{
    return (struct request *)frontend;
}

/* The kernel takes the listener's lock interruptibly, so a stop of this process can fail an ioctl.
 */
static int control(const struct request *request, unsigned long command, const void *argument)
{
    int result = -EINTR;

    while (result == -EINTR)
        result = (int)sys_inline(SYS_ioctl, request->listener, (long)command, (long)argument, 0);
    return result;
}

bool request_is_waiting(const struct request *request)
{
    return control(request, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->notification.id) == 0;
}

ssize_t request_read(const struct request *request, void *to, uint64_t from, size_t size)
{
    const struct iovec local = {to, size};
    const struct iovec remote = {(void *)from, size};

    return sys_result(process_vm_readv(request->frontend.tid, &local, 1, &remote, 1, 0));
}

static int judge_copy(const struct frontend *frontend, ssize_t copied, size_t size)
{
    if (copied < 0 && copied != -EFAULT)
        return process_refuse(frontend->tid, (int)-copied);
    return copied == (ssize_t)size ? 0 : -EFAULT;
}

static int copy_in(struct frontend *frontend, void *to, uint64_t from, size_t size)
{
    const struct request *request = request_of(frontend);
    const ssize_t copied = request_read(request, to, from, size);

    return request_is_waiting(request) ? judge_copy(frontend, copied, size) : -EFAULT;
}

int request_write(struct frontend *frontend, uint64_t to, const void *from, size_t size)
{
    const struct request *request = request_of(frontend);
    const struct iovec local = {(void *)from, size};
    const struct iovec remote = {(void *)to, size};

    if (!request_is_waiting(request))
        return -EFAULT;

    const ssize_t copied = sys_result(process_vm_writev(frontend->tid, &local, 1, &remote, 1, 0));
    return judge_copy(frontend, copied, size);
}

static int resolve(struct frontend *frontend, int fd, struct frontend_handle *handle)
{
    const struct request *request = request_of(frontend);

    *handle = request->handle;
    if (request->failure < 0)
        return request->failure;
    return fd >= 0 && fd == request->fd ? 0 : -EBADF;
}

int request_give(const struct request *request, int fd, bool close_on_exec)
{
    const struct seccomp_notif_addfd gift = {
        .id = request->notification.id,
        .srcfd = (uint32_t)fd,
        .newfd_flags = close_on_exec ? O_CLOEXEC : 0,
    };
    int theirs = -EINTR;

    /* This ioctl can run short of resources, and the fault tests cannot fail an inline call. */
    while (theirs == -EINTR)
        theirs = SYS_INT(ioctl, request->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
    if (theirs == -EMFILE) /* the caller's limit, not the supervisor's */
        return log_error(EMFILE,
                         "process %d has no descriptor free: raise its limit with ulimit -n",
                         request->frontend.tid);
    if (theirs == -ENOENT || theirs == -ESRCH)
        return process_refuse(request->frontend.tid, -theirs);
    return theirs < 0 ? own_fd_refuse(-theirs, "a descriptor for a program") : theirs;
}

static int install(struct frontend *frontend, int program_end, context_id id)
{
    const int fd = request_give(request_of(frontend), program_end, false);

    close(program_end);
    if (fd < 0)
        engine_collect(id);
    return fd;
}

static const struct frontend_ops SECCOMP_FRONTEND = {copy_in, request_write, resolve, install};

int request_receive(int listener, struct request *request)
{
    *request = (struct request){.listener = listener, .fd = -1, .handle.remote_fd = -1};
    set_occupied(false);

    const int result = (int)sys_inline(SYS_ioctl, listener, (long)SECCOMP_IOCTL_NOTIF_RECV,
                                       (long)&request->notification, 0);
    if (result < 0)
        return result;
    set_occupied(true);

    struct seccomp_data *call = &request->notification.data;
    request->is_i386 = call->arch == AUDIT_ARCH_I386;
    request->frontend = (struct frontend){
        .ops = &SECCOMP_FRONTEND,
        .tid = (pid_t)request->notification.pid,
        .size_max = request->is_i386 ? UINT32_MAX : UINT64_MAX,
        .raw = true,
    };
    for (size_t i = 0; i < COUNT_OF(call->args); i++)
        call->args[i] &= request->frontend.size_max;
    return 0;
}

void request_await_pickup(int listener)
{
    for (int i = 0; i < PICKUP_PAUSES && !is_occupied && sys_poll(listener, POLLIN, 0) == POLLIN;
         i++)
        sys_sleep(PICKUP_PAUSE_NS);
}

int request_identify(struct request *request)
{
    struct thread_status status;
    const int result = proc_thread_status(request->frontend.tid, &status);

    if (result < 0)
        return result;
    request->frontend.pid = status.pid;
    return status.pid > 0 ? 0 : -ESRCH;
}

/* The caller may have inherited the context from a dynamic program, which has its engine. */
static int borrow_context(const struct request *request, int fd)
{
    const int copy = sys_copy_fd(request->frontend.pid, fd);

    if (copy < 0 || remote_is_context(copy))
        return copy;
    close(copy);
    return -EBADF;
}

static int resolve_afresh(struct request *request, int fd)
{
    struct frontend_handle *handle = &request->handle;
    uint64_t inode;
    int result = proc_read_socket_inode(request->frontend.tid, fd, &inode);

    if (result < 0 || (result = inode != 0 ? request_identify(request) : -EBADF) < 0)
        return result;
    handle->id = engine_find(inode);
    if (handle->id != 0)
        fd_cache_add(&(struct caller){request->frontend.tid, request->frontend.pid, fd}, handle->id,
                     inode);
    else if ((handle->remote_fd = borrow_context(request, fd)) < 0)
        return handle->remote_fd;
    return request_is_waiting(request) ? 0 : -ESRCH;
}

int request_resolve(struct request *request, int fd)
{
    request->handle.id = fd_cache_find(request->frontend.tid, fd, &request->frontend.pid);

    const int result = request->handle.id != 0 ? 0 : resolve_afresh(request, fd);
    if (result < 0) {
        request->failure =
            sys_is_resource_error(result) ? process_refuse(request->frontend.tid, -result) : -EBADF;
        return request->failure;
    }
    request->fd = fd;
    return 0;
}

static void finish(struct request *request, struct seccomp_notif_resp *response)
{
    /* The borrowed copy goes first, or it could outlast the caller's last close. */
    own_fd_close(&request->handle.remote_fd);
    response->id = request->notification.id;
    set_occupied(false); /* the caller may be back before this thread runs again */
    /* The ioctl fails only if the thread has been killed. */
    control(request, SECCOMP_IOCTL_NOTIF_SEND, response);
}

void request_answer(struct request *request, int64_t result)
{
    finish(request, &(struct seccomp_notif_resp){.val = result < 0 ? 0 : result,
                                                 .error = result < 0 ? (int32_t)result : 0});
}

void request_pass_on(struct request *request)
{
    finish(request, &(struct seccomp_notif_resp){.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}
