/*
 * Holds the target of PFM_FL_NOTIFY_BLOCK in a ptrace stop, which its other threads, its parent
 * and job control cannot see. The tracer is a small process that lasts for one block, and whose
 * exit releases the target. Where the target cannot be held, the backlog keeps the results exact.
 */
#include "driver/state.h"

#include "driver/repair.h"
#include "notify/notify.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/packet.h"
#include "support/proc.h"

#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Nothing says that a held thread has a signal, so the service thread looks, ever less often. */
#define LONGEST_POLL_NS (16 * TICK_NS)
/* The program's own attach may be slow in coming. */
#define YIELD_NS NS_PER_S
/* A tracer that has not left by then is reaped later. The program's own attach needs it gone. */
#define RELEASE_PATIENCE_MS 20
#define YIELD_PATIENCE_MS   1000
/* A target needs a CPU in order to stop. */
#define STOP_PATIENCE_MS 1000

#define HARMLESS_BY_DEFAULT                                                                        \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |       \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

#define INTERRUPT_STOP (SIGTRAP | PTRACE_EVENT_STOP << 8)

/* The tracer shares the engine's memory, and runs on this mapping, which may outlast every slab. */
struct tracer {
    struct tracer *next; /* among the leaving */
    pid_t pid;
    pid_t target;
    pid_t process;        /* of the target */
    int ends[PACKET_FDS]; /* of a socket pair: the engine's, and the tracer's */
    atomic_bool has_stopped;
    atomic_bool was_killed; /* on its way to the stop */
    atomic_bool is_transferring;
    _Alignas(16) char stack[3072];
};

/* The sanitizers intercept clone, and would take the tracer for a forked child. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's name
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

/* Tracers that have not been reaped, for a program that waits for all kinds of children. */
static _Atomic pid_t tracers[4096];

bool driver_claim_tracer(pid_t pid)
{
    return atomic_compare_exchange_strong(&tracers[(size_t)pid % COUNT_OF(tracers)], &pid, 0);
}

static BARE int trace(void *argument)
{
    struct tracer *tracer = argument;
    const int socket = tracer->ends[1];
    char byte;

    /* A copy of any other descriptor would hide its last close. */
    long result = sys_bare(SYS_close_range, socket + 1, INT32_MAX, 0, 0, 0);
    if (result == 0 && socket > 0)
        result = sys_bare(SYS_close_range, 0, socket - 1, 0, 0, 0);
    /* In another pid namespace the target's number would name another thread. */
    if (result == 0 && sys_bare(SYS_getpid, 0, 0, 0, 0, 0) != tracer->pid)
        result = -EPERM;
    if (result == 0 && (result = sys_bare(SYS_ptrace, PTRACE_SEIZE, tracer->target, 0,
                                          PTRACE_O_TRACESYSGOOD, 0)) == 0)
        result = sys_bare(SYS_ptrace, PTRACE_INTERRUPT, tracer->target, 0, 0, 0);
    sys_bare(SYS_write, socket, (long)&result, sizeof(result), 0, 0);

    const int stop = result < 0 ? 0 : repair_await_stop(tracer->target);
    tracer->was_killed = stop == KILLED;
    if (stop != INTERRUPT_STOP ||
        !repair_interrupted_call(tracer->process, tracer->target, &tracer->is_transferring))
        return 0;
    tracer->has_stopped = true;
    sys_bare(SYS_write, socket, (long)"", 1, 0, 0);
    /* The monitor may give up rights that the tracer, which shares its memory, still has. */
    sys_bare(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
    sys_bare(SYS_read, socket, (long)&byte, 1, 0, 0);
    return 0;
}

/* Released tracers that still wait for a CPU, or for their target to finish a call. */
static struct tracer *leaving;

void driver_forget_tracers(void)
{
    leaving = NULL;
}

/* Frees the tracer if it has exited. The program's own wait may have reaped it. */
static bool reap(struct tracer *tracer, int options)
{
    const long reaped =
        tracer->pid > 0 ? SYS(wait4, tracer->pid, NULL, (int)__WCLONE | options, NULL) : -1;

    if (reaped > 0)
        driver_claim_tracer(tracer->pid);
    if (reaped != 0)
        sys_unmap(tracer, sizeof(*tracer));
    return reaped != 0;
}

/* Returns whether a tracer of this target has yet to leave. */
static bool reap_leaving(pid_t target)
{
    bool is_traced = false;

    for (struct tracer **link = &leaving; *link != NULL;) {
        struct tracer *next = (*link)->next;
        if (reap(*link, WNOHANG)) {
            *link = next;
        } else {
            is_traced |= (*link)->target == target;
            link = &(*link)->next;
        }
    }
    return is_traced;
}

/* A tracer is never killed, since its target may have a call that needs repair. */
static void release(struct block *block)
{
    struct tracer *tracer = block->tracer;
    bool has_left = true;

    reap_leaving(0);
    if (tracer == NULL)
        return;
    if (tracer->pid > 0) {
        SYS(shutdown, tracer->ends[0], SHUT_WR);
        has_left =
            sys_poll(tracer->ends[0], 0, tracer->is_transferring ? 0 : RELEASE_PATIENCE_MS) > 0;
    }
    if (!has_left)
        SYS(kill, tracer->pid, SIGCONT); /* it may have been stopped with the monitor's job */
    own_fd_close(&tracer->ends[0]);
    block->was_fatal |= tracer->was_killed;
    block->tracer = NULL;
    if (!reap(tracer, has_left ? 0 : WNOHANG)) {
        tracer->next = leaving;
        leaving = tracer;
    }
}

/* With no exit signal, the tracer raises no SIGCHLD and is no child to an ordinary wait call. */
static long start_tracer(struct block *block, const struct target *target)
{
    struct tracer *tracer = block->tracer = sys_map_memory(sizeof(*tracer));
    if (tracer == NULL)
        return -ENOMEM;

    tracer->target = target->tid;
    tracer->process = target->pid;
    tracer->ends[0] = -1;
    long result = SYS(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0L, tracer->ends);
    if (result < 0)
        return result;

    tracer->ends[0] = own_fd_adopt(tracer->ends[0]);
    result =
        sys_result(__clone(trace, tracer->stack + sizeof(tracer->stack),
                           CLONE_VM | CLONE_PARENT_SETTID | CLONE_UNTRACED, tracer, &tracer->pid));
    SYS(close, tracer->ends[1]);
    if (result < 0)
        return result;
    tracers[(size_t)tracer->pid % COUNT_OF(tracers)] = tracer->pid;
    return SYS(recvfrom, tracer->ends[0], &result, sizeof(result), 0L, NULL, NULL) > 0 ? result
                                                                                       : -EAGAIN;
}

static bool can_attach(const struct context *context)
{
    const struct block *block = &context->driver->block;

    return block->tracer == NULL && !block->is_refused && !context->target.has_ended &&
           (block->yielded_until == 0 || block->yielded_until <= loop_now()) &&
           context->target.tid != engine_lock_holder() && !reap_leaving(context->target.tid);
}

/* The kernel also says EPERM of a thread that is exiting. */
static long attach(struct context *context)
{
    struct block *block = &context->driver->block;
    const long result = start_tracer(block, &context->target);

    if (result < 0)
        release(block);
    if (result == -EPERM && !proc_thread_lives_on(context->target.tid))
        return -ESRCH;
    block->is_refused = result == -EPERM || result == -ENOSYS;
    return result;
}

static uint64_t signals_to_take(const struct thread_status *status)
{
    return (status->thread_pending | status->process_pending) & ~status->blocked &
           ~status->ignored &
           (status->caught | ~(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH)));
}

/* Such a call does nothing that counts, and a stop would make it return early. */
static bool sleeps_in_write(pid_t tid)
{
    const long call = proc_sleeping_call(tid);

    return call == SYS_write || call == SYS_writev || call == SYS_sendto || call == SYS_sendmsg ||
           call == SYS_sendfile || call == SYS_splice;
}

static void warn_runs_on(const char *cause, int error)
{
    log_warn("a target with PFM_FL_NOTIFY_BLOCK runs on after its overflows, since %s (%s): its "
             "counts and samples are kept all the same",
             cause, text_errno(error));
}

/* The service thread tries again later whenever the target cannot be held just now. */
void block_hold(struct context *context)
{
    struct block *block = &context->driver->block;
    const pid_t tid = context->target.tid;
    struct thread_status status = {0};

    if (block->poll_ns == 0)
        block->poll_ns = TICK_NS;
    if (!can_attach(context))
        return;
    proc_thread_status(tid, &status);
    if (proc_is_stopped(&status) || proc_has_exited(&status) || signals_to_take(&status) != 0 ||
        (status.state == 'S' && sleeps_in_write(tid)))
        return;
    if (status.is_traced) {
        warn_runs_on("it is being traced", EPERM);
        return;
    }

    const long result = attach(context);
    if (result < 0 && result != -ESRCH)
        warn_runs_on(result == -EPERM ? "ptrace is not allowed on it (see kernel.yama.ptrace_scope)"
                                      : "no process could be started to hold it",
                     (int)-result);
}

/*
 * A thread that runs may be between an event and its count. A sleeper that the signal wakes may
 * take the engine's CPU for its whole handler, unless it sleeps in a call of pfmcompat's.
 */
static bool may_be_miscounted(const struct context *context, const struct thread_status *status)
{
    const pid_t tid = context->target.tid;

    if (status->state == 'R')
        return context->driver->enabled->has_exact_counts;
    return status->state == 'S' && (status->blocked & SIGNAL_BIT(context->notify->signal)) == 0 &&
           proc_sleeping_call(tid) < PERFMON_SYSCALL_BASE && !sleeps_in_write(tid);
}

void block_briefly(struct context *context, struct thread_status *status)
{
    /* The kernel gives a process's signal to another thread than one that is held. */
    if (status->is_traced || (status->threads > 1 && context->notify->route != ROUTE_DIRECT) ||
        !may_be_miscounted(context, status) || !can_attach(context) || attach(context) < 0)
        return;
    for (int ms = 0; ms < STOP_PATIENCE_MS; ms++) {
        const bool has_stopped = sys_poll(context->driver->block.tracer->ends[0], POLLIN, 1) != 0;
        if (proc_thread_status(context->target.tid, status) < 0 || has_stopped ||
            status->state != 'R')
            break;
    }
}

void block_follow(struct context *context)
{
    struct block *block = &context->driver->block;

    block->is_refused &= context->state != CONTEXT_UNLOADED;
    if (context->block_wanted && !context->target.has_ended)
        return;
    if (block->tracer != NULL || leaving != NULL)
        release(block);
    block->poll_ns = 0;
    block->was_fatal = false;
}

static bool is_another_thread(int tid, const void *target)
{
    return tid != *(const pid_t *)target;
}

/* A stop of the whole process is complete only once the held thread has joined it. */
static bool process_is_stopping(const struct target *target)
{
    struct thread_status status;
    const int other = proc_find(target->pid, "task", is_another_thread, &target->tid);

    return other > 0 && proc_thread_status(other, &status) == 0 && status.state == 'T';
}

/* As on perfmon2, a signal ends the wait. The target is held again once it has taken the signal. */
void block_poll(struct context *context)
{
    struct block *block = &context->driver->block;
    struct thread_status status = {0};

    if (block->poll_ns == 0)
        return;
    if (block->poll_ns < LONGEST_POLL_NS)
        block->poll_ns *= 2;
    if (block->tracer == NULL) {
        block_hold(context);
        return;
    }
    proc_thread_status(context->target.tid, &status);

    const uint64_t signals = signals_to_take(&status);
    if (signals == 0 && sys_poll(block->tracer->ends[0], 0, 0) <= 0 &&
        (status.threads <= 1 || !process_is_stopping(&context->target)))
        return;
    block->was_fatal |= (signals & ~status.caught & ~HARMLESS_BY_DEFAULT) != 0;
    block->poll_ns = TICK_NS;
    release(block);
}

bool driver_block_was_fatal(const struct context *context)
{
    const struct block *block = &context->driver->block;
    const struct tracer *tracer = block->tracer;

    if (context->block_wanted && proc_exit_status(context->target.tid) == SIGKILL)
        return true;
    if (block->was_fatal || tracer == NULL)
        return block->was_fatal;
    /* A tracer that has not seen the stop leaves as soon as it knows how the target ended. */
    if (!tracer->has_stopped)
        sys_poll(tracer->ends[0], 0, RELEASE_PATIENCE_MS);
    return tracer->has_stopped || tracer->was_killed;
}

void driver_yield_block(struct context *context)
{
    context->driver->block.yielded_until = loop_now() + YIELD_NS;
    release(&context->driver->block);
    for (int ms = 0; ms < YIELD_PATIENCE_MS && reap_leaving(context->target.tid); ms++)
        sys_sleep(NS_PER_MS);
}
