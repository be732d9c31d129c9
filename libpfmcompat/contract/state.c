/* Moves a context between its states when a set is defined, and at a load, an unload and a restart.
 */
#include "contract/contract.h"

#include "support/log.h"

#include <errno.h>

int state_set_flags(struct context *context, uint32_t flags)
{
    if (context->state != CONTEXT_UNLOADED)
        return log_error(EBUSY, "the flags of a loaded context cannot change: unload it first");
    if ((flags & PFM_FL_SYSTEM_WIDE) != 0 && (flags & PFM_FL_NOTIFY_BLOCK) != 0)
        return log_error(EINVAL, "a system-wide context cannot have PFM_FL_NOTIFY_BLOCK: a CPU "
                                 "cannot be made to wait");
    context->flags = flags;
    return 0;
}

void state_define_set(struct context *context, struct set *set, const pfarg_setdesc_t *description)
{
    set->flags = description->set_flags;
    set->timeout = (set->flags & PFM_SETFL_TIME_SWITCH) != 0 ? description->set_timeout : 0;
    set->time_left = 0;
    set->runs = 0;
    set->duration = 0;
    registers_clear_pmcs(set);
    if (context->active == NULL)
        context->active = set;
    if (set == context->active && context->state != CONTEXT_UNLOADED) {
        sets_renew_slice(set);
        set->runs = 1;
    }
}

void state_load(struct context *context, struct set *first)
{
    for (size_t i = 0; i < context->set_count; i++)
        context->sets[i]->overflowed = 0;
    sets_select(context, first);
    first->runs++;
    context->state = CONTEXT_LOADED;
    list_add(table_on_target(context->target.tid, context->target.cpu), &context->by_target);
    list_add(table_on_process(context->target.pid), &context->by_process);
}

void state_unload(struct context *context)
{
    overflow_flush_backlog(context);
    for (size_t i = 0; i < context->set_count; i++) {
        struct set *set = context->sets[i];
        set->rearm |= set->overdue | set->residual;
        set->overdue = set->residual = set->unannounced = 0;
    }
    context->state = CONTEXT_UNLOADED;
    context->started = false;
    context->message_due = false;
    context->block_wanted = false;
    context->pending_restarts = 0;
    context->backlog.is_open = context->backlog.is_shown = false;
    list_remove(&context->by_target);
    list_remove(&context->by_process);
}

bool state_restart_early(struct context *context)
{
    if (!has_flag(context, PFMC_FL_RELAXED) || !has_buffer(context) ||
        context->state == CONTEXT_MASKED)
        return false;
    /* Old readers take the buffer for stale unless hdr_overflows has risen. */
    context->buffer.header.hdr_overflows++;
    buffer_empty(&context->buffer);
    return true;
}

int state_check_restart(const struct context *context)
{
    if (has_flag(context, PFMC_FL_RELAXED) || context->pending_restarts > 0)
        return 0;
    if (context->state == CONTEXT_UNLOADED)
        return set_error(EBUSY, "pfm_restart: the context is not loaded%s",
                         context->target.has_ended ? ", since its target has exited" : "");
    if (context->state == CONTEXT_LOADED && context->buffer.header.hdr_count > 0)
        return log_error(
            EBUSY, "pfm_restart before the buffer is full is refused, as on perfmon2: "
                   "if the program expects it to empty the buffer, set PFMCOMPAT_MODE=relaxed");
    return set_error(EBUSY, "pfm_restart: no overflow has been notified; with "
                            "PFMCOMPAT_MODE=relaxed it succeeds at any time");
}

void state_restart(struct context *context)
{
    if (has_buffer(context))
        buffer_empty(&context->buffer);
    if (context->state == CONTEXT_MASKED)
        overflow_unmask(context);
    else if (!has_buffer(context))
        period_restart_all(context);
}

bool state_can_unmask(const struct context *context)
{
    return context->state == CONTEXT_MASKED && context->masked_by_buffer &&
           !buffer_is_full_after(&context->buffer, 0);
}
