/* Works out whether the user fd's signal would kill a program that has no handler for it. */
#include "notify/notify.h"

#include "support/lock.h"
#include "support/log.h"
#include "support/loop.h"
#include "support/proc.h"
#include "support/sys.h"

/* A recipient that cannot be looked at must be taken to die of the signal. */
static bool is_unknown(int result)
{
    if (sys_is_resource_error(result))
        log_warn("a context's message raises no signal, since a look at who would get it gave %s",
                 text_errno(-result));
    return sys_is_resource_error(result);
}

struct question {
    int signal;
    enum harm *harm; /* the worst so far */
};

/* A thread that sleeps with a temporary mask has libc's signals blocked too. */
static enum harm harm_by_one_look(pid_t tid, int signal)
{
    const uint64_t bit = SIGNAL_BIT(signal);
    struct thread_status status;

    if (tid == loop_thread())
        return HARMLESS;

    const int result = proc_thread_status(tid, &status);
    if (result < 0)
        return is_unknown(result) ? DEADLY : HARMLESS;
    if (proc_has_exited(&status) || ((status.caught | status.ignored) & bit) != 0)
        return HARMLESS;
    if (tid == engine_lock_holder())
        return engine_lock_holder_blocks(signal) ? HARMLESS : DEADLY;
    if (!signal_mask_is_full(&status))
        return (status.blocked & bit) != 0 || proc_awaits_signal(tid) ? HARMLESS : DEADLY;
    if ((status.blocked & LIBC_SIGNALS) != 0)
        return PERHAPS_DEADLY;
    return status.state == 'S' ? HARMLESS : PERHAPS_HARMLESS;
}

/* /proc gives a thread's state before its mask, and the thread may wake in between. */
static enum harm harm_to(pid_t tid, int signal)
{
    const enum harm harm = harm_by_one_look(tid, signal);

    return harm != HARMLESS ? harm : harm_by_one_look(tid, signal);
}

static bool would_die_of(int tid, const void *asked)
{
    const struct question *question = asked;
    const enum harm harm = harm_to(tid, question->signal);

    if (harm > *question->harm)
        *question->harm = harm;
    return harm == DEADLY;
}

static bool waits_for(int tid, const void *signal)
{
    struct thread_status status;

    return proc_awaits_signal(tid) && proc_thread_status(tid, &status) == 0 &&
           (status.blocked & SIGNAL_BIT(*(const int *)signal)) == 0;
}

static bool is_handled(pid_t pid, int signal)
{
    struct thread_status status;
    const int result = proc_thread_status(pid, &status);

    return !is_unknown(result) && result == 0 &&
           ((status.caught | status.ignored) & SIGNAL_BIT(signal)) != 0;
}

enum harm signal_harm(const struct context *context, int user_fd, const struct f_owner_ex *owner)
{
    const int signal = signal_of(user_fd);
    const pid_t recipient = owner->pid != 0 ? owner->pid : context->notify->fd_owner.pid;
    enum harm harm = HARMLESS;

    if (signal == 0)
        return HARMLESS;
    if (owner->type == F_OWNER_PGRP || !proc_thread_lives_on(recipient))
        return is_handled(recipient, signal) ? HARMLESS : DEADLY;
    if (owner->type == F_OWNER_TID)
        return harm_to(recipient, signal);
    if (is_unknown(proc_find(recipient, "task", would_die_of, &(struct question){signal, &harm})))
        harm = DEADLY;
    return harm != HARMLESS && proc_find(recipient, "task", waits_for, &signal) >= 0 ? HARMLESS
                                                                                     : harm;
}
