/* Runs before the program's own signal handler, and turns a perf event's signal into a message. */
#include "notify/notify.h"

#include "support/lock.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <limits.h>
#include <string.h>

#define FIRST_REALTIME_SIGNAL 32

/* The kernel does not say which descriptor has raised these. */
#define HAVE_OWN_CODES                                                                             \
    (SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) |          \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGSYS))

/* ThreadSanitizer cannot follow instrumented code that runs before its own signal handler. */
#ifdef __SANITIZE_THREAD__
#define NEVER_WRAPPED UINT64_MAX
#else
#define NEVER_WRAPPED HAVE_OWN_CODES
#endif

typedef void handler(int signal, siginfo_t *info, void *interrupted);

static void (*collect_overflows)(pid_t tid, uint64_t repeated_ip);
static struct sigaction program_actions[NSIG];
static _Atomic uint64_t wrapped;
static pid_t process;
static int signal_in_hand; /* while the wrapper collects */
static struct context *announced;
THREAD_LOCAL context_id handler_context;
static int lowest_event_fd = INT_MAX;
/* Lets this file's own calls pass the library's hook on sigaction. */
static THREAD_LOCAL volatile bool is_installing;

void handler_prepare(void (*collect)(pid_t tid, uint64_t repeated_ip))
{
    collect_overflows = collect;
    process = getpid();
}

void handler_after_fork(void)
{
    process = getpid();
}

/* An event may have been closed while its signal was pending. */
static bool is_from_event(const siginfo_t *info)
{
    return info->si_code == POLL_IN && info->si_fd >= lowest_event_fd &&
           (own_fd_is_ours(info->si_fd) || SYS(fcntl, info->si_fd, F_GETFD) < 0);
}

static bool take_pending(int signal, siginfo_t *info)
{
    const uint64_t set = SIGNAL_BIT(signal);

    return SYS(rt_sigtimedwait, &set, info, &(struct timespec){0}, sizeof(set)) == signal;
}

void handler_drop_pending(int signal)
{
    siginfo_t info;

    while (take_pending(signal, &info)) {
        if (!is_from_event(&info)) {
            SYS(rt_tgsigqueueinfo, process, engine_lock_holder(), signal, &info);
            return;
        }
    }
}

/* Finds a context on this thread whose message the handler has yet to hear of. */
static struct context *take_unseen(pid_t tid, int signal)
{
    struct context *unseen = NULL;

    FOR_EACH_LINK (link, table_on_target(tid, -1)) {
        struct context *context = OWNER_OF(link, struct context, by_target);
        struct notify_state *notify = context->notify;
        if (context->target.tid != tid || notify->signal != signal || !notify->signal_is_unseen)
            continue;
        notify->signal_is_unseen = false;
        unseen = context;
    }
    return unseen;
}

/* One call of the handler is for one message, so any further message needs its own signal. */
bool handler_announces(struct context *context)
{
    if (announced != NULL || signal_in_hand == 0 || context->notify->signal != signal_in_hand ||
        context->target.tid != engine_lock_holder())
        return false;
    announced = context;
    return true;
}

/* Arm traps before a watched access, so an access that a signal interrupts there traps again. */
static uint64_t repeated_ip(const ucontext_t *interrupted)
{
#ifdef __aarch64__
    return interrupted->uc_mcontext.pc;
#else
    (void)interrupted;
    return 0;
#endif
}

/* Puts the signal of the message, if there is one, in the place of the event's signal. */
static bool is_for_program(int signal, siginfo_t *info, const ucontext_t *interrupted)
{
    const pid_t tid = engine_lock_holder();
    bool is_event = is_from_event(info);

    if (!is_event && mute_has_failed(info))
        return false;
    signal_in_hand = signal;
    announced = NULL;
    while (is_event) {
        collect_overflows(tid, repeated_ip(interrupted));
        if (announced != NULL && announced->notify->is_muted &&
            announced->notify->signal_is_unseen) {
            *info = announced->notify->muted_signal;
            is_event = false;
        } else if (take_pending(signal, info)) {
            is_event = is_from_event(info);
        } else {
            break;
        }
    }
    signal_in_hand = 0;

    struct context *unseen = take_unseen(tid, signal);
    if (!is_event && unseen != NULL && unseen == announced) {
        handler_context = unseen->id;
        mute_consider(unseen, info);
    }
    /* A standard signal is not queued, so a message's may have merged with an event's. */
    if (!is_event || unseen == NULL || signal >= FIRST_REALTIME_SIGNAL)
        return !is_event;
    *info = (siginfo_t){.si_signo = signal, .si_code = POLL_IN};
    info->si_fd = unseen->notify->signal_fd;
    return true;
}

/* The kernel's part of libc's larger set. */
static uint64_t first_signals(const sigset_t *set)
{
    uint64_t signals;

    memcpy(&signals, set, sizeof(signals));
    return signals;
}

/* The wrapper begins with every signal blocked, and sets the mask that the handler asked for. */
static __attribute__((noinline)) handler *handler_to_call(int signal, siginfo_t *info,
                                                          const ucontext_t *interrupted)
{
    const int saved_errno = errno;
    /* In a child that was made without the fork handlers, the lock may be held for good. */
    const bool locks = info->si_code == POLL_IN || getpid() == process;

    if (locks)
        engine_lock_blocked();

    const struct sigaction *action = &program_actions[signal];
    const uint64_t mask = first_signals(&interrupted->uc_sigmask) |
                          first_signals(&action->sa_mask) |
                          ((unsigned)action->sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
    handler *to_call =
        !locks || is_for_program(signal, info, interrupted) ? action->sa_sigaction : NULL;

    if (locks)
        engine_unlock_blocked();
    if (to_call != NULL)
        sys_inline(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
    errno = saved_errno;
    return to_call;
}

/* The tail call leaves the program's handler right above the kernel's frame, for unwinders. */
static void wrapper(int signal, siginfo_t *info, void *interrupted)
{
    handler *to_call = handler_to_call(signal, info, interrupted);

    if (to_call != NULL)
        to_call(signal, info, interrupted);
}

static int install(int signal, const struct sigaction *action, struct sigaction *old)
{
    is_installing = true;
    const int result = sigaction(signal, action, old);
    is_installing = false;
    return result;
}

bool handler_can_be_wrapped(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
           ((unsigned)action->sa_flags & SA_RESETHAND) == 0;
}

/* The wrapper has the program's flags, and so runs on the stack that the program chose. */
static int install_wrapper(int signal, const struct sigaction *action)
{
    struct sigaction wrapping = *action;

    if (action->sa_sigaction != wrapper)
        program_actions[signal] = *action;
    wrapped |= SIGNAL_BIT(signal);
    wrapping.sa_sigaction = wrapper;
    wrapping.sa_flags |= SA_SIGINFO;
    sigfillset(&wrapping.sa_mask);
    return install(signal, &wrapping, NULL);
}

bool handler_wrap(int signal, int event_fd)
{
    struct sigaction action;

    if ((SIGNAL_BIT(signal) & NEVER_WRAPPED) != 0 || install(signal, NULL, &action) < 0)
        return false;
    if (!handler_can_be_wrapped(&action)) {
        wrapped &= ~SIGNAL_BIT(signal);
        return false;
    }
    if (event_fd < lowest_event_fd)
        lowest_event_fd = event_fd;
    return action.sa_sigaction == wrapper || install_wrapper(signal, &action) == 0;
}

bool handler_is_installed(int signal)
{
    struct sigaction action;

    return install(signal, NULL, &action) == 0 && action.sa_sigaction == wrapper;
}

bool handler_was_wrapped(int signal)
{
    return (wrapped & SIGNAL_BIT(signal)) != 0;
}

bool handler_is_installing(void)
{
    return is_installing;
}

/* A child of vfork shares the table, and must leave it alone. */
bool handler_is_wrapped(int signal)
{
    return signal > 0 && signal < NSIG && handler_was_wrapped(signal) && !is_installing &&
           getpid() == process;
}

int handler_exchange(int signal, const struct sigaction *action, struct sigaction *old)
{
    install(signal, NULL, old);
    if (old->sa_sigaction == wrapper) {
        old->sa_sigaction = program_actions[signal].sa_sigaction;
        old->sa_mask = program_actions[signal].sa_mask;
        old->sa_flags &= program_actions[signal].sa_flags | ~SA_SIGINFO;
    }
    if (action == NULL)
        return 0;
    if (handler_can_be_wrapped(action))
        return install_wrapper(signal, action);

    /* Ignoring the signal discards what the events have raised, which could kill the program. */
    install(signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    program_actions[signal].sa_sigaction = NULL;
    wrapped &= ~SIGNAL_BIT(signal);
    return install(signal, action, NULL);
}
