#include "engine/relay.h"

#include "engine/counting.h"
#include "engine/group.h"
#include "engine/table.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/sys.h"

#include <limits.h>

/* Ignored by default, so a stray one is harmless; not real-time, so they cannot flood a queue. */
static const int CANDIDATES[] = {SIGURG, SIGWINCH};

static atomic_int releases;

/* True if the thread must wait for a restart. */
static bool serve_thread(pid_t tid)
{
    bool must_wait = false;

    FOR_EACH_LINK (link, table_on_target(tid, -1)) {
        struct context *context = OWNER_OF(link, struct context, by_target);
        if (context->target.tid != tid)
            continue;
        context_enter(context);
        counting_take_samples(context);
        context->relay_is_due = false;
        context->hold.parked = context->hold.wanted;
        context_leave(context);
        must_wait |= context->hold.parked;
    }
    return must_wait;
}

static void relay(int signal)
{
    const int saved_errno = errno;
    const pid_t tid = gettid();

    (void)signal;
    for (;;) {
        engine_lock_blocked();
        const bool must_wait = serve_thread(tid);
        const int seen = releases;
        engine_unlock_blocked();
        if (!must_wait)
            break;
        futex_wait(&releases, seen);
    }
    errno = saved_errno;
}

static __sighandler_t handler_of(int signal)
{
    struct sigaction action = {.sa_handler = SIG_ERR};

    sigaction(signal, NULL, &action);
    return action.sa_handler;
}

int relay_signal(void)
{
    for (size_t i = 0; i < COUNT_OF(CANDIDATES); i++) {
        const __sighandler_t handler = handler_of(CANDIDATES[i]);
        if (handler == relay)
            return CANDIDATES[i];
        if (handler != SIG_DFL)
            continue;

        /* No SA_ONSTACK: a program's alternate stack may be too small for us. */
        struct sigaction action = {.sa_handler = relay, .sa_flags = SA_RESTART};
        sigfillset(&action.sa_mask);
        if (sigaction(CANDIDATES[i], &action, NULL) == 0)
            return CANDIDATES[i];
    }
    log_warn("the program has taken both SIGURG and SIGWINCH, so overflows are notified late, with "
             "their right counts, and PFM_FL_NOTIFY_BLOCK cannot hold a thread of this process");
    return 0;
}

void relay_warn_if_blocked(const struct context *context, const sigset_t *mask)
{
    if (context->running == NULL || !context->target.in_this_process)
        return;

    const struct group *group = context->running->group;
    const int signal = group->sample_signal != 0 ? group->sample_signal : group->gate_signal;
    if (signal != 0 && sigismember(mask, signal) == 1)
        log_warn(
            "while the monitored thread blocks %s, its overflows are notified late, with their "
            "right counts",
            signal == SIGURG ? "SIGURG" : "SIGWINCH");
}

void relay_summon_if_due(struct context *context, int signal)
{
    if (context->relay_is_due && signal != 0)
        SYS(tgkill, context->target.pid, context->target.tid, signal);
    context->relay_is_due = false;
}

void relay_release(struct context *context)
{
    if (!context->hold.parked)
        return;
    context->hold.parked = false;
    releases++;
    futex_wake(&releases, INT_MAX);
}

void relay_uninstall(void)
{
    for (size_t i = 0; i < COUNT_OF(CANDIDATES); i++) {
        if (handler_of(CANDIDATES[i]) == relay)
            sigaction(CANDIDATES[i], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}
