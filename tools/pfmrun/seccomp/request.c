#include "seccomp/request.h"

#include "seccomp/process.h"

#include "remote/remote.h"
#include "support/own_fd.h"
#include "support/sys.h"
#include "support/text.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#define SOCKET_LINK   "socket:["
#define KNOWN_THREADS 64

/* Saves two walks through /proc on each call. The directory dies with its thread. */
struct known_thread {
    pid_t tid;
    pid_t pid;
    int descriptors;
};

static struct known_thread known_threads[KNOWN_THREADS];

static struct request *request_of(struct door *door)
{
    return (struct request *)door;
}

static struct known_thread *slot_of(pid_t tid)
{
    return &known_threads[tid % KNOWN_THREADS];
}

/* Once the thread has been killed, its id may be another's. */
static bool is_waiting(const struct request *request)
{
    return ioctl(request->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->notification.id) == 0;
}

ssize_t request_read(const struct request *request, void *to, uint64_t from, size_t size)
{
    const struct iovec ours = {to, size};
    const struct iovec theirs = {(void *)from, size};

    return sys_result(process_vm_readv(request->door.tid, &ours, 1, &theirs, 1, 0));
}

static int copy_in(struct door *door, void *to, uint64_t from, size_t size)
{
    return request_read(request_of(door), to, from, size) == (ssize_t)size ? 0 : -EFAULT;
}

static int copy_out(struct door *door, uint64_t to, const void *from, size_t size)
{
    const struct iovec ours = {(void *)from, size};
    const struct iovec theirs = {(void *)to, size};

    return is_waiting(request_of(door)) &&
                   process_vm_writev(door->tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size
               ? 0
               : -EFAULT;
}

static int resolve(struct door *door, int fd, struct door_handle *handle)
{
    const struct request *request = request_of(door);

    *handle = request->handle;
    return fd >= 0 && fd == request->fd ? 0 : -EBADF;
}

int request_give(const struct request *request, int fd, bool close_on_exec)
{
    const struct seccomp_notif_addfd gift = {
        .id = request->notification.id,
        .srcfd = (uint32_t)fd,
        .newfd_flags = close_on_exec ? O_CLOEXEC : 0,
    };

    return SYS_INT(ioctl, request->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
}

static int install(struct door *door, int program_end, context_id id)
{
    const int fd = request_give(request_of(door), program_end, false);

    close(program_end);
    if (fd < 0)
        engine_collect(id);
    return fd;
}

static const struct door_ops SECCOMP_DOOR = {copy_in, copy_out, resolve, install};

int request_receive(int listener, struct request *request)
{
    *request = (struct request){.listener = listener, .fd = -1, .handle.remote_fd = -1};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request->notification) < 0)
        return -errno;

    struct seccomp_data *call = &request->notification.data;
    request->is_i386 = call->arch == AUDIT_ARCH_I386;
    request->door = (struct door){
        .ops = &SECCOMP_DOOR,
        .tid = (pid_t)request->notification.pid,
        .size_max = request->is_i386 ? UINT32_MAX : UINT64_MAX,
        .raw = true,
    };
    for (size_t i = 0; i < COUNT_OF(call->args); i++)
        call->args[i] &= request->door.size_max;
    return 0;
}

bool request_identify(struct request *request)
{
    const pid_t tid = request->door.tid;
    struct known_thread *thread = slot_of(tid);

    if (thread->tid != 0)
        own_fd_close(&thread->descriptors);
    *thread = (struct known_thread){
        .tid = tid,
        .pid = (pid_t)process_status(tid, "Tgid", 0),
        .descriptors = open(process_path(tid, "fd").text, O_PATH | O_CLOEXEC),
    };
    request->door.pid = thread->pid;
    return thread->pid > 0 && thread->descriptors >= 0;
}

/* By the link's text, since stat would wait for a file system that hangs. */
static uint64_t socket_inode(int directory, const char *prefix, int fd)
{
    char name[64];
    char target[32] = "";
    struct text path = TEXT_IN(name);

    text_add(&path, "%s%d", prefix, fd);
    if (readlinkat(directory, name, target, sizeof(target) - 1) < 0 ||
        strncmp(target, SOCKET_LINK, strlen(SOCKET_LINK)) != 0)
        return 0;
    return text_number(target + strlen(SOCKET_LINK), 10);
}

uint64_t request_socket_inode(const struct request *request, int fd)
{
    return socket_inode(AT_FDCWD, process_path(request->door.tid, "fd/").text, fd);
}

int request_borrow(const struct request *request, int fd)
{
    const int process = SYS_INT(pidfd_open, request->door.pid, 0L);
    if (process < 0)
        return process;

    const int copy = SYS_INT(pidfd_getfd, process, fd, 0L);
    close(process);
    return copy;
}

/* A context that the caller inherited from a dynamic program, whose engine is in that program. */
static int borrow_context(const struct request *request, int fd)
{
    const int copy = request_borrow(request, fd);

    if (copy < 0 || remote_is_context(copy))
        return copy;
    close(copy);
    return -EBADF;
}

bool request_resolve(struct request *request, int fd)
{
    const struct known_thread *thread = slot_of(request->door.tid);
    uint64_t inode = 0;

    if (thread->tid == request->door.tid)
        inode = socket_inode(thread->descriptors, "", fd);
    if (inode == 0 && request_identify(request))
        inode = socket_inode(thread->descriptors, "", fd);
    if (inode == 0)
        return false;

    request->door.pid = thread->pid;
    request->handle.id = engine_find(inode);
    if (request->handle.id == 0)
        request->handle.remote_fd = borrow_context(request, fd);
    if (request->handle.id != 0 || request->handle.remote_fd >= 0)
        request->fd = fd;
    return request->fd >= 0;
}

static void finish(struct request *request, struct seccomp_notif_resp *response)
{
    /* First, or ours could outlast the caller's last close. */
    own_fd_close(&request->handle.remote_fd);
    response->id = request->notification.id;
    /* This fails only if the thread has been killed. */
    ioctl(request->listener, SECCOMP_IOCTL_NOTIF_SEND, response);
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
