/* What a report from a wait call, or an exec, means for the contexts on that process. */
#include "engine/counting.h"
#include "engine/hold.h"
#include "engine/loading.h"
#include "engine/table.h"
#include "support/lock.h"
#include "support/proc.h"

static bool any_blocks(pid_t pid)
{
    FOR_EACH_LINK (link, table_on_process(pid)) {
        const struct context *context = OWNER_OF(link, struct context, by_process);
        if (context->target.pid == pid && has_flag(context, PFM_FL_NOTIFY_BLOCK))
            return true;
    }
    return false;
}

/* True if the context had stopped its target. */
static bool bring_up_to_date(struct context *context)
{
    context_enter(context);
    loading_follow_target(context, true);
    if (has_buffer(context))
        counting_update(context);

    const bool has_stopped = context->hold.stopped;
    context_leave(context);
    return has_stopped;
}

/* A tracer is told of single threads, so `pid` may be one. */
static bool update_contexts(pid_t pid)
{
    bool has_stopped = false;

    FOR_EACH_LINK (link, table_on_process(pid)) {
        struct context *context = OWNER_OF(link, struct context, by_process);
        if (context->target.pid == pid)
            has_stopped |= bring_up_to_date(context);
    }
    FOR_EACH_LINK (link, table_on_target(pid, -1)) {
        struct context *context = OWNER_OF(link, struct context, by_target);
        if (context->target.tid == pid && context->target.pid != pid)
            bring_up_to_date(context);
    }
    return has_stopped;
}

bool engine_after_wait(pid_t pid, enum wait_report report)
{
    if (table_count() == 0 && !hold_has_continued(pid))
        return false;

    sigset_t mask;
    struct thread_status status = {0};
    engine_lock(&mask);
    /* First: if this shows a stop of ours, its sample is in the ring by now. */
    const bool may_be_ours = report == WAIT_REPORT_SIGSTOP &&
                             (hold_has_continued(pid) || any_blocks(pid)) &&
                             proc_thread_status(pid, &status) == 0;
    const bool was_continued = hold_has_continued(pid);
    const bool has_stopped = update_contexts(pid);

    /* A tracer must hear of every stop, since it alone can end it. */
    const bool is_hidden = report == WAIT_REPORT_CONTINUED
                               ? was_continued
                               : may_be_ours && status.state != 't' &&
                                     (has_stopped || (was_continued && status.state != 'T'));
    if (!is_hidden && status.state != 't')
        hold_forget_continued(pid);
    engine_unlock(&mask);
    return is_hidden;
}

bool engine_before_exec(pid_t tid)
{
    bool has_context = false;
    sigset_t mask;

    engine_lock(&mask);
    FOR_EACH_LINK (link, table_on_target(tid, -1)) {
        struct context *context = OWNER_OF(link, struct context, by_target);
        if (context->target.tid != tid)
            continue;
        has_context = true;
        context_enter(context);
        counting_update(context);
        context_leave(context);
    }
    engine_unlock(&mask);
    return has_context;
}
