#include "injection.h"

#include "support.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define VARIANTS 3

struct failures {
    const char *name;
    int errors[VARIANTS + 1]; /* those that the kernel really gives; they end with 0 */
};

static _Thread_local unsigned countdown;
static unsigned chosen_variant;
static struct fault fault;
static bool has_another;

void injection_arm(unsigned nth, unsigned variant)
{
    fault = (struct fault){NULL, 0};
    chosen_variant = variant;
    countdown = nth;
}

struct fault injection_disarm(void)
{
    countdown = 0;
    return fault;
}

bool injection_has_another_variant(void)
{
    return has_another;
}

static bool fails(struct failures failures)
{
    if (failures.errors[0] == 0 || countdown == 0 || --countdown > 0)
        return false;
    fault = (struct fault){failures.name, failures.errors[chosen_variant]};
    has_another = failures.errors[chosen_variant + 1] != 0;
    errno = fault.error;
    return true;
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
    if (command == F_SETOWN || command == F_SETOWN_EX || command == F_SETSIG ||
        command == F_ADD_SEALS || (command == F_SETFL && (argument & O_ASYNC) != 0))
        return (struct failures){"fcntl", {ENOMEM}};
    return NEVER;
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
        FAILS_WITH(read, EACCES);
        FAILS_WITH(ioctl, EACCES);
        FAILS_WITH(sendmsg, ENOMEM, ENOBUFS);
        FAILS_WITH(sendto, ENOMEM, ENOBUFS);
    case SYS_mmap:
        return (struct failures){"mmap", {ENOMEM}};
    case SYS_fcntl:
        return failures_of_fcntl(args[1], args[2]);
    case SYS_epoll_ctl:
        return args[1] == EPOLL_CTL_ADD ? (struct failures){"epoll_ctl", {ENOMEM, ENOSPC}} : NEVER;
    /* With valid arguments these allocate nothing and are not refused. */
    case SYS_close:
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

#define WRAP(type, name, failed, error, parameters, arguments)                                     \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails((struct failures){#name, {error}}) ? (failed) : __real_##name arguments;      \
    }

WRAP(void *, malloc, NULL, ENOMEM, (size_t size), (size))
WRAP(void *, calloc, NULL, ENOMEM, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, ENOMEM, (void *old, size_t size), (old, size))
WRAP(char *, strdup, NULL, ENOMEM, (const char *text), (text))
WRAP(char *, strndup, NULL, ENOMEM, (const char *text, size_t size), (text, size))
WRAP(int, pthread_create, EAGAIN, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument))
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
