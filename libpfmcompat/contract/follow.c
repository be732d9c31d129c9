/*
 * Refuses what PFMC_FL_FOLLOW cannot count exactly. Each thread has its own copy of a counter, with
 * its own period, and a copy that has been inherited can no longer be changed.
 */
#include "contract/contract.h"

#include "support/log.h"

#include <errno.h>

static const char *why_not_sampled(const struct context *context, const struct counter *counter)
{
    if (!has_buffer(context))
        return "one thread's overflow cannot mask the others: give the context a buffer";
    if (is_random(counter) || counter->has_first_period ||
        counter->short_reset != counter->long_reset)
        return "all threads must keep one period: make its value and both reset values the same, "
               "and not random";
    if ((counter->smpl_pmds | counter->reset_pmds) != 0)
        return "a sample knows nothing of the other threads' counts: record and reset no PMDs";
    return NULL;
}

int follow_check_load(struct context *context)
{
    struct set *set = context->sets[0];

    if (has_flag(context, PFM_FL_SYSTEM_WIDE | PFM_FL_NOTIFY_BLOCK))
        return log_error(EINVAL, "a context that follows a process can neither be system-wide nor "
                                 "block; it keeps its samples through a full buffer by itself");
    if (context->set_count > 1 ||
        (set->flags & (PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH)) != 0)
        return log_error(EINVAL,
                         "a context that follows a process cannot switch event sets, as its "
                         "threads would not switch together: count one set at a time");
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        const char *reason = why_not_sampled(context, counter_of(set, pmd));
        if (reason != NULL)
            return log_error(EINVAL, "PMD %u cannot overflow while following a process, since %s",
                             pmd, reason);
    }
    return 0;
}

int follow_check_change(const struct context *context)
{
    if (!follows(context) || context->state == CONTEXT_UNLOADED)
        return 0;
    return log_error(EBUSY, "the events and periods of a context that follows a process cannot "
                            "change, as new ones would miss its children: unload it first");
}
