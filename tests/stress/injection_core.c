/* The calls that the engine and all below it make. */
#include "injection.h"

#include "kernel/kernel.h"
#include "support/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Counters are read by an inline instruction unless another kernel is put behind the engine. */
static __attribute__((constructor)) void read_through_the_wrapper(void)
{
    static struct kernel_ops copy;

    copy = linux_kernel;
    kernel = &copy;
}

bool injection_reads_proc(int fd)
{
    struct statfs system;

    return fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

bool fails(struct failures failures)
{
    return injection_strikes(failures, gettid() == loop_thread());
}

#define FAILS_WITH(call, ...)                                                                      \
    case SYS_##call:                                                                               \
        return (struct failures)                                                                   \
        {                                                                                          \
#call,                                                                                 \
            {                                                                                      \
                __VA_ARGS__                                                                        \
            }                                                                                      \
        }

static const struct failures NEVER = {NULL, {0}};

static struct failures failures_of_fcntl(long command, long argument)
{
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return (struct failures){"fcntl(F_DUPFD)", {EMFILE, ENOMEM}};
    /* The kernel allocates for a file's first owner, and this takes an owner away. */
    if (command == F_SETOWN_EX && ((const struct f_owner_ex *)argument)->pid == 0)
        return NEVER;
    if (command == F_SETOWN || command == F_SETOWN_EX || command == F_SETSIG ||
        command == F_ADD_SEALS || (command == F_SETFL && (argument & O_ASYNC) != 0))
        return (struct failures){"fcntl", {ENOMEM}};
    return NEVER;
}

/* Of a seccomp listener's commands, one alone needs anything. */
static struct failures failures_of_ioctl(unsigned long command)
{
    if (_IOC_TYPE(command) != SECCOMP_IOC_MAGIC)
        return (struct failures){"ioctl", {EACCES}};
    return command == SECCOMP_IOCTL_NOTIF_ADDFD ? (struct failures){"addfd", {EMFILE, ENOMEM}}
                                                : NEVER;
}

/* EACCES from read and ioctl is a security module's. */
static struct failures failures_of(long number, const long *args)
{
    switch (number) {
        FAILS_WITH(perf_event_open, EMFILE, ENOMEM, ENFILE);
        FAILS_WITH(socketpair, EMFILE, ENOMEM, ENFILE);
        FAILS_WITH(pipe2, EMFILE, ENFILE);
        FAILS_WITH(memfd_create, EMFILE, ENOMEM);
        FAILS_WITH(epoll_create1, EMFILE, ENOMEM);
        FAILS_WITH(timerfd_create, EMFILE, ENOMEM);
        FAILS_WITH(pidfd_open, EMFILE, ENOMEM);
        FAILS_WITH(openat, EMFILE, ENOMEM);
        FAILS_WITH(pidfd_getfd, EMFILE);
        FAILS_WITH(sendmsg, ENOMEM, ENOBUFS);
        FAILS_WITH(sendto, ENOMEM, ENOBUFS);
    case SYS_mmap:
        return (struct failures){"mmap", {ENOMEM}};
    case SYS_read:
        return (struct failures){"read", {injection_reads_proc((int)args[0]) ? ENOMEM : EACCES}};
    case SYS_ioctl:
        return failures_of_ioctl((unsigned long)args[1]);
    case SYS_fcntl:
        return failures_of_fcntl(args[1], args[2]);
    case SYS_epoll_ctl:
        return args[1] == EPOLL_CTL_ADD ? (struct failures){"epoll_ctl", {ENOMEM, ENOSPC}} : NEVER;
    /* With valid arguments these allocate nothing and are not refused. */
    case SYS_close:
    case SYS_close_range:
    case SYS_capget:
    case SYS_epoll_pwait:
    case SYS_lseek:
    case SYS_munmap:
    case SYS_futex:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigtimedwait:
    case SYS_clock_nanosleep:
    case SYS_timerfd_settime:
    case SYS_fstat:
    case SYS_ppoll:
    case SYS_getsockopt:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_kill:
    case SYS_tgkill:
        return NEVER;
    default:
        return (struct failures){"another system call", {ENOMEM}};
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
long __real_syscall(long number, ...);

long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (fails(failures_of(number, (long[]){a, b, c})))
        return -1;
    return __real_syscall(number, a, b, c, d, e, f);
}

WRAP(void *, malloc, NULL, (size_t size), (size), ENOMEM)
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size), ENOMEM)
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size), ENOMEM)
WRAP(char *, strdup, NULL, (const char *text), (text), ENOMEM)
WRAP(char *, strndup, NULL, (const char *text, size_t size), (text, size), ENOMEM)
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument), EAGAIN)
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
