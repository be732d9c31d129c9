/* Receives and answers trapped calls, and reaches the caller's memory and descriptors. */
#include "injected/injected.h"
#include "seccomp/seccomp.h"

#include "remote/remote.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define UNDELIVERED_SLOTS 61
#define FRESH_CYCLES      20000 /* less than a fork takes */

/*
 * Before Linux 5.19 a stop or a signal can take a thread away from a call that has taken effect.
 * The kernel then makes the call again, and gets the same answer with no second effect.
 */
static _Thread_local struct undelivered {
    pid_t tid;
    struct seccomp_data call;
    int64_t result;
} undelivered[UNDELIVERED_SLOTS];

_Static_assert(sizeof(pfarg_pmd_t) == PMD_SIZE, "the hooks digest whole elements");

/* The vector of the latest read with a digest, as it was written. */
static _Thread_local struct {
    pid_t tid;
    uint64_t digest;
    size_t size;
    uint8_t bytes[MAX_DIGESTED_SIZE];
} written;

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

/* No thread is killed, collected and replaced under its id this soon after it has been seen. */
static bool is_still_caller(const struct request *request)
{
    return __builtin_ia32_rdtsc() - request->received_at < FRESH_CYCLES ||
           request_is_waiting(request);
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

    if (request->digest != 0 && request->digest == written.digest && size == written.size &&
        frontend->tid == written.tid) {
        memcpy(to, written.bytes, size);
        return 0;
    }
    const ssize_t copied = request_read(request, to, from, size);

    /* A read is checked when its vector is written back. */
    return request->only_reads || is_still_caller(request) ? judge_copy(frontend, copied, size)
                                                           : -EFAULT;
}

int request_write(struct frontend *frontend, uint64_t to, const void *from, size_t size)
{
    const struct request *request = request_of(frontend);
    const struct iovec local = {(void *)from, size};
    const struct iovec remote = {(void *)to, size};

    if (!is_still_caller(request))
        return -EFAULT;
    if (request->digest != 0 && size <= sizeof(written.bytes)) {
        written.tid = frontend->tid;
        written.digest = vector_digest(from, size);
        written.size = size;
        memcpy(written.bytes, from, size);
    }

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

int request_give(const struct request *request, int fd, int number, bool close_on_exec)
{
    const struct seccomp_notif_addfd gift = {
        .id = request->notification.id,
        .flags = number >= 0 ? SECCOMP_ADDFD_FLAG_SETFD : 0,
        .newfd = number >= 0 ? (uint32_t)number : 0,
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

/* The cookie of the call's socket, as far as the injected hooks can send it; or 0. */
static uint64_t cookie_of(const struct request *request)
{
    const struct seccomp_data *call = &request->notification.data;

    return call->nr == HELP_CALL ? call->args[5] >> HELP_BITS : 0;
}

static int install(struct frontend *frontend, int user_fd, context_id id)
{
    const int fd = request_give(request_of(frontend), user_fd, -1, false);
    uint64_t cookie = 0;

    getsockopt(user_fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){sizeof(cookie)});
    close(user_fd);
    if (fd < 0)
        engine_collect(id);
    else
        fd_cache_add(&(struct caller){frontend->tid, frontend->pid, fd},
                     cookie & frontend->size_max >> HELP_BITS, id);
    return fd;
}

static const struct frontend_ops SECCOMP_FRONTEND = {copy_in, request_write, resolve, install};

int request_receive(int listener, struct request *request)
{
    *request = (struct request){.listener = listener, .fd = -1, .handle.remote_fd = -1};

    const int result = (int)sys_inline(SYS_ioctl, listener, (long)SECCOMP_IOCTL_NOTIF_RECV,
                                       (long)&request->notification, 0);
    if (result < 0)
        return result;

    struct seccomp_data *call = &request->notification.data;
    request->received_at = __builtin_ia32_rdtsc();
    request->is_i386 = call->arch == AUDIT_ARCH_I386;
    request->frontend = (struct frontend){
        .ops = &SECCOMP_FRONTEND,
        .tid = (pid_t)request->notification.pid,
        .size_max = request->is_i386 ? UINT32_MAX : UINT64_MAX,
        .raw = true,
        .takes_restart = call->nr == HELP_CALL,
    };
    for (size_t i = 0; i < COUNT_OF(call->args); i++)
        call->args[i] &= request->frontend.size_max;
    return 0;
}

int request_identify(struct request *request)
{
    const pid_t tid = request->frontend.tid;
    struct thread_status status = {.pid = tid};
    /* A main thread is known by a signal of 0, at a small part of the cost of its status. */
    const int result = SYS(tgkill, tid, tid, 0) == 0 ? 0 : proc_thread_status(tid, &status);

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
        fd_cache_add(&(struct caller){request->frontend.tid, request->frontend.pid, fd},
                     cookie_of(request), handle->id);
    else if ((handle->remote_fd = borrow_context(request, fd)) < 0)
        return handle->remote_fd;
    return request_is_waiting(request) ? 0 : -ESRCH;
}

int request_resolve(struct request *request, int fd)
{
    request->handle.id =
        fd_cache_find(request->frontend.tid, fd, cookie_of(request), &request->frontend.pid);

    const int result = request->handle.id != 0 ? 0 : resolve_afresh(request, fd);
    if (result < 0) {
        request->failure =
            sys_is_resource_error(result) ? process_refuse(request->frontend.tid, -result) : -EBADF;
        return request->failure;
    }
    request->fd = fd;
    return 0;
}

/* Returns false if the thread has stopped waiting. */
static bool finish(struct request *request, struct seccomp_notif_resp *response)
{
    /* The borrowed copy goes first, or it could outlast the caller's last close. */
    own_fd_close(&request->handle.remote_fd);
    response->id = request->notification.id;
    return control(request, SECCOMP_IOCTL_NOTIF_SEND, response) == 0;
}

void request_answer(struct request *request, int64_t result)
{
    struct seccomp_notif_resp response = {.val = result < 0 ? 0 : result,
                                          .error = result < 0 ? (int32_t)result : 0};

    if (!finish(request, &response) && result >= 0)
        undelivered[request->frontend.tid % UNDELIVERED_SLOTS] =
            (struct undelivered){request->frontend.tid, request->notification.data, result};
}

bool request_answer_again(struct request *request)
{
    struct undelivered *last = &undelivered[request->frontend.tid % UNDELIVERED_SLOTS];

    if (last->tid != request->frontend.tid ||
        memcmp(&last->call, &request->notification.data, sizeof(last->call)) != 0)
        return false;
    last->tid = 0;
    request_answer(request, last->result);
    return true;
}

void request_pass_on(struct request *request)
{
    finish(request, &(struct seccomp_notif_resp){.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}
