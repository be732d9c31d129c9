/* Works out whether the user fd's signal interrupts the target, and whether that is in its handler.
 */
#include "notify/notify.h"

#include "support/lock.h"
#include "support/proc.h"
#include "support/sys.h"

/* Each signal takes some kilobytes of the stack. */
#define MAX_NESTING 128

bool signal_mask_is_full(const struct thread_status *status)
{
    const uint64_t never_blocked = SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | LIBC_SIGNALS;

    return (status->blocked | never_blocked) == UINT64_MAX;
}

int signal_of(int user_fd)
{
    if ((SYS(fcntl, user_fd, F_GETFL) & O_ASYNC) == 0)
        return 0;

    const int chosen = SYS_INT(fcntl, user_fd, F_GETSIG);
    return chosen > 0 ? chosen : SIGIO;
}

static bool is_caught_here(int signal)
{
    struct sigaction action;

    return SYS(rt_sigaction, signal, NULL, &action, sizeof(uint64_t)) == 0 &&
           action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

enum reception {
    NO_HANDLER,
    BLOCKED,
    TAKEN,
    UNSURE,
};

static enum reception reception_of(pid_t tid, int signal)
{
    struct thread_status status;

    if (tid == engine_lock_holder())
        return !is_caught_here(signal)             ? NO_HANDLER
               : engine_lock_holder_blocks(signal) ? BLOCKED
                                                   : TAKEN;
    if (proc_thread_status(tid, &status) < 0 || proc_has_exited(&status))
        return UNSURE;
    if ((status.caught & SIGNAL_BIT(signal)) == 0)
        return NO_HANDLER;
    if (signal_mask_is_full(&status))
        return UNSURE;
    return (status.blocked & SIGNAL_BIT(signal)) != 0 ? BLOCKED : TAKEN;
}

/*
 * Old programs give F_SETOWN a thread id and expect that thread to be signalled. The kernel shows
 * such an owner as process 0, or as the process if the thread is the main one. A signal for a
 * process or a group goes to the main thread, if that takes it.
 */
static enum signal_route route_of(const struct context *context, const struct f_owner_ex *owner,
                                  int signal)
{
    const struct target *target = &context->target;
    const bool is_self = is_self_loaded(context);
    const bool is_main = target->tid == target->pid;

    if (owner->type != F_OWNER_PGRP && owner->pid == target->tid)
        return is_self || owner->type == F_OWNER_TID ? ROUTE_DIRECT : ROUTE_SHARED;
    if (owner->type == F_OWNER_PID && owner->pid == 0 && is_self)
        return ROUTE_DIRECT;
    if (owner->type == F_OWNER_PID && owner->pid == 0)
        return !is_main && target->pid == context->notify->fd_owner.pid ? ROUTE_SHARED
                                                                        : ROUTE_ELSEWHERE;
    if (owner->type == F_OWNER_TID ||
        owner->pid != (owner->type == F_OWNER_PID ? target->pid : SYS(getpgid, target->pid)))
        return ROUTE_ELSEWHERE;
    return is_main || (is_self && reception_of(target->pid, signal) != TAKEN) ? ROUTE_SHARED
                                                                              : ROUTE_ELSEWHERE;
}

/* A thread that has had the signal unblocked may be in a handler now, or in a critical section. */
static bool takes_signal(struct notify_state *notify, pid_t tid, int signal)
{
    const enum reception reception = reception_of(tid, signal);

    notify->signal_is_sure = reception != UNSURE;
    if (reception == TAKEN)
        notify->taker = tid;
    return reception == BLOCKED ? notify->taker == tid : reception != NO_HANDLER;
}

bool signal_has_handler(const struct context *context)
{
    return context->target.pid == table_process()
               ? is_caught_here(context->notify->signal)
               : reception_of(context->target.tid, context->notify->signal) != NO_HANDLER;
}

/* A signal that the program has blocked by itself is still pending. */
bool signal_is_in_handler(const struct context *context)
{
    const int signal = context->notify->signal;
    struct thread_status status;

    return signal != 0 && reception_of(context->target.tid, signal) != TAKEN &&
           proc_thread_status(context->target.tid, &status) == 0 &&
           ((status.thread_pending | status.process_pending) & SIGNAL_BIT(signal)) == 0;
}

/*
 * With SA_NODEFER or System V's signal(), a replay's signal would interrupt the handler that
 * restarts. The latter also leaves the signal deadly until the handler has set itself again.
 */
bool signal_must_wait(struct context *context)
{
    struct notify_state *notify = context->notify;

    notify->replays = context->message_due && notify->signal != 0 ? notify->replays + 1 : 0;
    if (notify->replays != 1 && notify->replays != MAX_NESTING)
        return false;

    const enum reception reception = reception_of(context->target.tid, notify->signal);
    const bool waits = reception == NO_HANDLER || (notify->replays > 1 && reception != BLOCKED);
    if (waits)
        notify->replays = 0;
    return waits;
}

void signal_review(struct context *context, int user_fd)
{
    struct notify_state *notify = context->notify;
    const pid_t tid = context->target.tid;
    struct f_owner_ex owner;

    if (user_fd < 0) {
        if (notify->signal == 0 && is_self_loaded(context))
            notify->route = ROUTE_UNKNOWN;
        return;
    }
    mute_end(context);

    const int signal = SYS(fcntl, user_fd, F_GETOWN_EX, &owner) == 0 ? signal_of(user_fd) : 0;
    /* Whoever takes a CPU's signal may be what runs there. */
    if (tid < 0) {
        notify->route = signal != 0 ? ROUTE_UNKNOWN : ROUTE_ELSEWHERE;
        return;
    }

    const enum signal_route route =
        signal != 0 ? route_of(context, &owner, signal) : ROUTE_ELSEWHERE;

    /* A thread that has exited since its overflow no longer shows as the owner. */
    if (route == ROUTE_ELSEWHERE && notify->signal != 0 && !proc_thread_lives_on(tid))
        return;
    notify->route = route;
    if (signal != notify->signal)
        notify->signal_fd = notify->fd_owner.fd;
    if (route == ROUTE_ELSEWHERE)
        notify->signal = 0;
    else if (signal != notify->signal || !notify->signal_is_sure)
        notify->signal = takes_signal(notify, tid, signal) ? signal : 0;
    if (route == ROUTE_DIRECT && owner.type == F_OWNER_PID &&
        (notify->signal != 0 || owner.pid == 0))
        SYS(fcntl, user_fd, F_SETOWN_EX, &((struct f_owner_ex){F_OWNER_TID, tid}));
}

/*
 * A signal for the process would pass over a target that is in a call or in its handler. A target
 * that has loaded itself may have meant the main thread, unless it has taken the signal.
 */
void signal_bind_to_target(struct context *context)
{
    struct f_owner_ex owner;

    if (context->notify->route != ROUTE_SHARED || context->notify->signal == 0)
        return;

    const int user_fd = user_fd_borrow(context);
    if (user_fd >= 0 && SYS(fcntl, user_fd, F_GETOWN_EX, &owner) == 0 &&
        owner.type == F_OWNER_PID && (!is_self_loaded(context) || signal_is_in_handler(context)))
        SYS(fcntl, user_fd, F_SETOWN_EX, &((struct f_owner_ex){F_OWNER_TID, context->target.tid}));
    user_fd_return(context, user_fd);
}

void signal_keep_across_exec(struct context *context)
{
    if (!context->notify->outlives_exec)
        SYS(fcntl, context->notify->socket, F_SETFD, 0L);
    context->notify->outlives_exec = true;
}

void signal_review_if_sampling(struct context *context)
{
    const bool is_local = context->notify->fd_owner.pid == table_process();
    const bool reviews =
        context->active->sampled != 0 && !has_flag(context, PFM_FL_NOTIFY_BLOCK | PFMC_FL_FOLLOW);

    if (context->state != CONTEXT_LOADED || !(reviews || (is_local && !is_self_loaded(context))))
        return;

    const int user_fd = user_fd_borrow(context);
    /* The library's hooks may not have seen the O_ASYNC. */
    if (user_fd >= 0 && is_local && signal_of(user_fd) != 0)
        signal_keep_across_exec(context);
    if (reviews)
        signal_review(context, user_fd);
    user_fd_return(context, user_fd);
}

bool signal_is_settled(const struct context *context)
{
    const struct notify_state *notify = context->notify;
    struct f_owner_ex owner;

    return notify->signal != 0 && notify->signal_is_sure &&
           context->target.locality == LOCALITY_SELF &&
           notify->fd_owner.pid == context->target.pid &&
           SYS(fcntl, notify->fd_owner.fd, F_GETOWN_EX, &owner) == 0 && owner.type == F_OWNER_TID &&
           owner.pid == context->target.tid;
}
