/*
 * Hooks on the calls by which a program would otherwise run into the engine's service thread or
 * its signal wrapper.
 */
#include "calls/library.h"
#include "engine/engine.h"
#include "hooks/chain.h"
#include "support/loop.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

int libc_fcntl(int fd, int command, ...) __asm__("__fcntl");
int libc_sigaction(int signal, const struct sigaction *action,
                   struct sigaction *old) __asm__("__sigaction");

static void review_signals(void)
{
    const int saved_errno = errno;

    engine_review_signals();
    errno = saved_errno;
}

/*
 * The engine's end of a context closes at exec, which wakes the context's other holders. With
 * O_ASYNC that hang-up would be a signal, and would kill the new program: the end then stays open.
 */
static void note_async(int fd)
{
    const int saved_errno = errno;

    library_note_async(fd);
    engine_review_signals();
    errno = saved_errno;
}

static void before_signal_setup(void)
{
    const int saved_errno = errno;

    engine_before_signal_setup();
    errno = saved_errno;
}

static bool sets_up_signal(int command)
{
    return command == F_SETFL || command == F_SETOWN || command == F_SETOWN_EX ||
           command == F_SETSIG;
}

/* Old programs may ask for their signal after they have started counting. */
#define FCNTL_HOOK(name)                                                                           \
    HOOK(int, name, int fd, int command, long argument)                                            \
    {                                                                                              \
        if (sets_up_signal(command) || command == F_GETOWN || command == F_GETOWN_EX)              \
            before_signal_setup();                                                                 \
                                                                                                   \
        const int result = NEXT(name, (fd, command, argument), libc_fcntl(fd, command, argument)); \
        if (command == F_SETFL && (argument & O_ASYNC) != 0)                                       \
            note_async(fd);                                                                        \
        else if (sets_up_signal(command))                                                          \
            review_signals();                                                                      \
        return result;                                                                             \
    }

FCNTL_HOOK(fcntl)
FCNTL_HOOK(fcntl64)

HOOK(int, ioctl, int fd, unsigned long request, long argument)
{
    if (request == FIOASYNC || request == FIOSETOWN || request == FIOGETOWN)
        before_signal_setup();

    const int result =
        NEXT(ioctl, (fd, request, argument), (int)syscall(SYS_ioctl, fd, request, argument));

    if (request == FIOASYNC)
        note_async(fd);
    return result;
}

static void before_new_action(sighandler_t handler)
{
    const int saved_errno = errno;

    if (handler == SIG_DFL || handler == SIG_IGN)
        engine_before_handler_removal();
    errno = saved_errno;
}

HOOK(int, sigaction, int signal, const struct sigaction *action, struct sigaction *old)
{
    if (action != NULL)
        before_new_action(action->sa_handler);
    if (engine_wraps_signal(signal))
        return engine_sigaction(signal, action, old);

    const int result = NEXT(sigaction, (signal, action, old), libc_sigaction(signal, action, old));
    /* Another thread may have wrapped the handler meanwhile. */
    if (result == 0 && action != NULL && action != old && engine_wraps_signal(signal))
        return engine_sigaction(signal, action, NULL);
    if (action != NULL)
        review_signals();
    return result;
}

static sighandler_t exchange_handler(int signal, sighandler_t handler, unsigned flags)
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    struct sigaction old;

    return engine_sigaction(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

HOOK(sighandler_t, signal, int signal, sighandler_t handler)
{
    before_new_action(handler);
    if (engine_wraps_signal(signal))
        return exchange_handler(signal, handler, SA_RESTART);

    const sighandler_t old = NEXT(signal, (signal, handler), ssignal(signal, handler));
    review_signals();
    return old;
}

/* This is signal() in a program that is compiled as strict ISO C. */
HOOK(sighandler_t, __sysv_signal, int signal, sighandler_t handler)
{
    before_new_action(handler);
    if (engine_wraps_signal(signal))
        return exchange_handler(signal, handler, SA_RESETHAND | SA_NODEFER);
    return NEXT(__sysv_signal, (signal, handler), sysv_signal(signal, handler));
}

/* These take a signal with no handler, so the wrapper cannot turn an event's into a message's. */
#define SIGNAL_WAIT_HOOK(name, arguments, ...)                                                     \
    HOOK(int, name, __VA_ARGS__)                                                                   \
    {                                                                                              \
        const int saved_errno = errno;                                                             \
        engine_before_signal_wait();                                                               \
        errno = saved_errno;                                                                       \
        return NEXT(name, arguments, -1);                                                          \
    }

SIGNAL_WAIT_HOOK(sigwait, (set, taken), const sigset_t *set, int *taken)
SIGNAL_WAIT_HOOK(sigwaitinfo, (set, info), const sigset_t *set, siginfo_t *info)
SIGNAL_WAIT_HOOK(sigtimedwait, (set, info, timeout), const sigset_t *set, siginfo_t *info,
                 const struct timespec *timeout)
SIGNAL_WAIT_HOOK(signalfd, (fd, set, flags), int fd, const sigset_t *set, int flags)

/* The kernel refuses some namespaces to a process with several threads. */
#define RETURN_WITHOUT_SERVICE_THREAD(call)                                                        \
    int result = (call);                                                                           \
    if (result < 0 && errno == EINVAL && engine_suspend_service()) {                               \
        result = (call);                                                                           \
        const int error = errno;                                                                   \
        engine_resume_service();                                                                   \
        errno = error;                                                                             \
    }                                                                                              \
    return result

static int unshare_alone(int flags);

/* No thread can be started after CLONE_NEWPID, so the service thread must be back before that. */
HOOK(int, unshare, int flags)
{
    const bool in_two_steps =
        (flags & CLONE_NEWPID) != 0 && (flags & CLONE_NEWUSER) != 0 && loop_thread() != 0;

    if (in_two_steps && unshare_alone(CLONE_NEWUSER) < 0)
        return -1;
    return unshare_alone(in_two_steps ? flags & ~CLONE_NEWUSER : flags);
}

static int unshare_alone(int flags)
{
    RETURN_WITHOUT_SERVICE_THREAD(NEXT(unshare, (flags), (int)syscall(SYS_unshare, flags)));
}

HOOK(int, setns, int fd, int type)
{
    RETURN_WITHOUT_SERVICE_THREAD(NEXT(setns, (fd, type), (int)syscall(SYS_setns, fd, type)));
}

/* The remaining calls can pass a context to another process, and run no fork handler. */

static void expect_other_processes(void)
{
    const int saved_errno = errno;

    engine_expect_other_processes();
    errno = saved_errno;
}

static void note_spawn(bool begins)
{
    const int saved_errno = errno;

    if (begins)
        engine_expect_other_processes();
    engine_note_spawn(begins);
    errno = saved_errno;
}

#define SPAWN_HOOK(name)                                                                           \
    HOOK(int, name, pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,       \
         const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[])    \
    {                                                                                              \
        note_spawn(true);                                                                          \
        const int error =                                                                          \
            NEXT(name, (pid, path, actions, attributes, arguments, variables), ENOSYS);            \
        note_spawn(false);                                                                         \
        return error;                                                                              \
    }

SPAWN_HOOK(posix_spawn)
SPAWN_HOOK(posix_spawnp)

HOOK(int, system, const char *command)
{
    expect_other_processes();
    return NEXT(system, (command), -1);
}

HOOK(FILE *, popen, const char *command, const char *mode)
{
    note_spawn(true);
    FILE *stream = NEXT(popen, (command, mode), NULL);
    note_spawn(false);
    return stream;
}

HOOK(pid_t, _Fork, void)
{
    expect_other_processes();
    return NEXT(_Fork, (), -1);
}

HOOK(int, clone, int (*function)(void *), void *stack, int flags, void *argument, pid_t *parent_tid,
     void *tls, pid_t *child_tid)
{
    if ((flags & CLONE_THREAD) == 0)
        expect_other_processes();
    return NEXT(clone, (function, stack, flags, argument, parent_tid, tls, child_tid), -1);
}

/* The receiver may make its first call before sendmsg returns. */
HOOK(ssize_t, sendmsg, int socket, const struct msghdr *message, int flags)
{
    const int saved_errno = errno;

    if (engine_has_contexts() && pointers_allow((uintptr_t)message, sizeof(*message), false) &&
        message->msg_controllen > 0)
        engine_expect_other_processes();
    errno = saved_errno;
    return NEXT(sendmsg, (socket, message, flags), -1);
}

#ifdef __x86_64__
static __attribute__((used)) void *before_vfork(void)
{
    expect_other_processes();
    return hooks_next(HOOK_vfork, "vfork");
}

/* The child returns from this frame before the parent does, so the hook must jump to libc. */
static __attribute__((naked)) pid_t hook_vfork(void)
{
    __asm__("push %rax; call before_vfork; pop %rdx; jmp *%rax");
}
#else
HOOK(pid_t, vfork, void)
{
    return fork();
}
#endif

ANNOUNCE_HOOKS(PROCESS_HOOKS, hooks_list_process)
