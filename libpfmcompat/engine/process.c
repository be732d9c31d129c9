/* Acts on what the program does besides its perfmon calls: wait, exec, ptrace and sigaction. */
#include "engine/ops.h"

#include "support/lock.h"
#include "support/loop.h"

#include <unistd.h>

/* A monitor that has waited for its target may read the counts or the buffer with no restart. */
static void bring_up_to_date(struct context *context)
{
    driver_enter(context);
    driver_note_call(context);
    teardown_follow_target(context, true);
    if (has_buffer(context))
        driver_update(context);
    context->target.was_waited_for = context->target.has_ended;
    context->backlog.is_shown |= context->target.has_ended && context->backlog.is_open;
    teardown_leave(context);
}

/* Calls `visit` for each context on the thread, and returns whether there was one. */
static bool visit_thread(pid_t tid, void (*visit)(struct context *context))
{
    bool has_context = false;
    sigset_t mask;

    if (table_count() == 0)
        return false;
    engine_lock(&mask);
    FOR_EACH_LINK (link, table_on_target(tid, -1)) {
        struct context *context = OWNER_OF(link, struct context, by_target);
        has_context |= context->target.tid == tid;
        if (context->target.tid == tid)
            visit(context);
    }
    engine_unlock(&mask);
    return has_context;
}

bool engine_after_wait(pid_t pid)
{
    sigset_t mask;

    /* A tracer is told of single threads, so `pid` may be one that leads no process. */
    visit_thread(pid, bring_up_to_date);
    if (table_count() > 0) {
        engine_lock(&mask);
        FOR_EACH_LINK (link, table_on_process(pid)) {
            struct context *context = OWNER_OF(link, struct context, by_process);
            if (context->target.pid == pid && context->target.tid != pid)
                bring_up_to_date(context);
        }
        engine_unlock(&mask);
    }
    return driver_claim_tracer(pid);
}

static void update(struct context *context)
{
    driver_enter(context);
    driver_update_before_exit(context);
    teardown_leave(context);
}

bool engine_catch_up_with_thread(pid_t tid)
{
    return visit_thread(tid, update);
}

void engine_before_ptrace(pid_t tid)
{
    visit_thread(tid, driver_yield_block);
}

/* A child of vfork shares the engine's memory, and has no service thread. */
bool engine_suspend_service(void)
{
    if (loop_thread() == 0 || table_process() != getpid())
        return false;
    loop_suspend();
    return true;
}

/* The new thread has a new id, which other processes and the quiet rings' signals must learn. */
void engine_resume_service(void)
{
    sigset_t mask;

    engine_lock(&mask);
    loop_resume();
    table_for_each(watch_mark);
    driver_wake_quiet(true);
    engine_unlock(&mask);
}

static void review(struct context *context)
{
    if (context->active->sampled == 0)
        return;
    driver_enter(context);
    driver_collect(context);
    signal_review_if_sampling(context);
    teardown_leave(context);
}

void engine_before_signal_setup(void)
{
    sigset_t mask;

    if (table_count() == 0 || table_process() != getpid())
        return;
    engine_lock(&mask);
    mute_end_all();
    engine_unlock(&mask);
}

static void send_what_is_due(struct context *context)
{
    if (!signal_interrupts(context))
        return;
    driver_enter(context);
    driver_note_call(context);
    driver_collect(context);
    teardown_leave(context);
}

void engine_before_handler_removal(void)
{
    if (table_count() > 0 && !handler_is_installing() && table_process() == getpid())
        visit_thread(gettid(), send_what_is_due);
}

void engine_review_signals(void)
{
    if (table_count() > 0 && !handler_is_installing() && table_process() == getpid())
        visit_thread(gettid(), review);
}

bool engine_wraps_signal(int signal)
{
    return handler_is_wrapped(signal);
}

static int signal_given_up;

static void stop_raising(struct context *context)
{
    if (context->notify->signal != signal_given_up)
        return;
    context->notify->signal = 0;
    driver_enter(context);
    driver_collect(context);
    teardown_leave(context);
}

static void stop_raising_if_blocked(struct context *context)
{
    const int signal = context->notify->signal;

    if (!handler_is_wrapped(signal) || !engine_lock_holder_blocks(signal))
        return;
    handler_drop_pending(signal);
    signal_given_up = signal;
    stop_raising(context);
}

void engine_before_signal_wait(void)
{
    if (table_count() > 0 && table_process() == getpid())
        visit_thread(gettid(), stop_raising_if_blocked);
}

int engine_sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    const struct sigaction given = action != NULL ? *action : (struct sigaction){0};
    struct sigaction before;
    sigset_t mask;

    engine_lock(&mask);
    if (action != NULL && !handler_can_be_wrapped(&given)) {
        signal_given_up = signal;
        table_for_each(stop_raising);
    }
    const int result = handler_exchange(signal, action != NULL ? &given : NULL, &before);
    engine_unlock(&mask);
    if (old != NULL)
        *old = before;
    return result;
}
