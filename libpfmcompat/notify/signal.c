#include "engine/recipient.h"

#include "engine/service.h"
#include "support/log.h"
#include "support/proc.h"
#include "support/sys.h"

#include <signal.h>

#define LIBC_SIGNALS (SIGNAL_BIT(32) | SIGNAL_BIT(33))

/* As we do under the lock and libc does round a spawn: for a moment, and so no protection. */
static bool blocks_everything(const struct thread_status *status)
{
    const uint64_t never_blocked = SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | LIBC_SIGNALS;

    return (status->blocked | never_blocked) == UINT64_MAX;
}

/* What cannot be seen must be taken for deadly. */
static bool is_unknown(int result)
{
    if (sys_is_resource_error(result))
        log_warn("a context's message raises no signal, since a look at who would get it gave %s",
                 text_errno(-result));
    return sys_is_resource_error(result);
}

static bool would_die_of(int tid, const void *signal)
{
    const uint64_t bit = SIGNAL_BIT(*(const int *)signal);
    struct thread_status status;

    if (tid == service_thread())
        return false;

    const int result = proc_thread_status(tid, &status);
    if (result < 0)
        return is_unknown(result);
    if (proc_has_exited(&status) || (status.handled & bit) != 0)
        return false;
    return (status.blocked & bit) != 0 ? blocks_everything(&status) : !proc_awaits_signal(tid);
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

    return !is_unknown(result) && result == 0 && (status.handled & SIGNAL_BIT(signal)) != 0;
}

bool recipient_survives_signal(const struct context *context, int program_end,
                               const struct f_owner_ex *owner)
{
    const int chosen = SYS_INT(fcntl, program_end, F_GETSIG);
    const int signal = chosen > 0 ? chosen : SIGIO;
    const pid_t recipient = owner->pid != 0 ? owner->pid : context->holder.pid;

    if ((SYS(fcntl, program_end, F_GETFL) & O_ASYNC) == 0)
        return true;
    if (owner->type == F_OWNER_PGRP || !proc_thread_lives_on(recipient))
        return is_handled(recipient, signal);
    if (owner->type == F_OWNER_TID)
        return !would_die_of(recipient, &signal);

    const int victim = proc_find(recipient, "task", would_die_of, &signal);
    return (victim < 0 && !is_unknown(victim)) ||
           proc_find(recipient, "task", waits_for, &signal) >= 0;
}
