#include "engine/overflow.h"

#include "engine/buffer.h"
#include "engine/group.h"
#include "engine/messages.h"
#include "engine/resets.h"
#include "engine/sets.h"
#include "support/log.h"

/* The kernel also samples between overflows: at a divisor, or until a new period is in force. */
static bool ends_period(struct set *set, unsigned pmd)
{
    const struct counter *counter = counter_of(set, pmd);

    /* A clock's timer drifts against its count, and may fire a little before the overflow. */
    return has_bit(set->overdue, pmd) ||
           (counter->kind == HOST_EVENT_CLOCK && can_overflow(counter->value) &&
            -counter->value <= *period_of(set->group, pmd) / 2);
}

static regmask notifying(struct set *set, regmask pmds)
{
    FOR_EACH_BIT (pmd, pmds) {
        if ((counter_of(set, pmd)->flags & PFM_REGFL_OVFL_NOTIFY) == 0)
            pmds &= ~BIT(pmd);
    }
    return pmds;
}

static regmask with_their_reset_pmds(struct set *set, regmask pmds)
{
    regmask all = pmds;

    FOR_EACH_BIT (pmd, pmds)
        all |= counter_of(set, pmd)->reset_pmds;
    return all;
}

static void count_towards_switch(struct context *context, struct set *set, regmask pmds)
{
    if ((set->flags & PFM_SETFL_OVFL_SWITCH) == 0)
        return;
    FOR_EACH_BIT (pmd, pmds) {
        struct counter *counter = counter_of(set, pmd);
        if (counter->switch_left > 0 && --counter->switch_left == 0)
            context->switch_due = true;
    }
}

/* Leaves counters that have overflowed to wait, with what came after, for a later reset. */
static void defer_resets(struct set *set, regmask pmds)
{
    FOR_EACH_BIT (pmd, pmds & ~set->overdue) {
        struct counter *counter = counter_of(set, pmd);
        if (counter->kind == HOST_EVENT_CLOCK && can_overflow(counter->value))
            counter->value = 0;
    }
    set->overdue &= ~pmds;
    set->reset_list |= with_their_reset_pmds(set, pmds);
}

static void notify(struct context *context, regmask pmds)
{
    context->last_overflow.msg_ovfl_pmds[0] = pmds;
    if (!messages_notify(context, &context->last_overflow))
        return;
    context->credits++;
    context->hold.wanted = has_flag(context, PFM_FL_NOTIFY_BLOCK);
}

static void mask(struct context *context, struct set *set, regmask pmds,
                 const struct sample *sample)
{
    context->state = CONTEXT_MASKED;
    context->running = NULL;
    context->masked_by_buffer = has_buffer(context);
    context->last_overflow = (pfarg_ovfl_msg_t){
        .msg_type = PFM_MSG_OVFL,
        .msg_ovfl_pid = sample->pid,
        .msg_active_set = set->id,
        .msg_ovfl_cpu = (uint16_t)sample->cpu,
        .msg_ovfl_tid = sample->tid,
        .msg_ovfl_ip = sample->ip,
    };
    if (notifying(set, pmds) != 0)
        notify(context, pmds);
    else
        log_warn("%s, and PMD %u lacks PFM_REGFL_OVFL_NOTIFY: the context has stopped counting, "
                 "and the program is not told",
                 has_buffer(context) ? "the sampling buffer is full" : "a counter has overflowed",
                 next_bit(pmds, 0));
}

/* PAPI looks only at a message's lowest bit, so each counter that notifies gets its own. */
static void overflow_without_buffer(struct context *context, struct set *set, regmask pmds,
                                    const struct sample *sample)
{
    const regmask notifiers = notifying(set, pmds);

    set->unannounced = notifiers & (notifiers - 1);
    set->overdue &= ~set->unannounced;
    set->overflowed = pmds & ~set->unannounced;
    defer_resets(set, set->overflowed);
    if (notifiers != 0 || !context->switch_due)
        mask(context, set, set->overflowed, sample);
}

static void count_lost(struct context *context, uint64_t overflows)
{
    if (overflows > 0)
        buffer_count_lost(&context->buffer, overflows);
}

static void overflow_into_buffer(struct context *context, struct set *set, regmask pmds,
                                 const struct sample *sample)
{
    bool full = false;

    set->overflowed = pmds;
    FOR_EACH_BIT (pmd, pmds)
        full |= buffer_record(&context->buffer, set, pmd, sample);
    if (!full && !context->switch_due) {
        resets_apply(set, with_their_reset_pmds(set, pmds) & ~pmds, RESET_SHORT);
        FOR_EACH_BIT (pmd, pmds)
            count_lost(context, resets_roll_over(set, pmd));
        return;
    }
    overflow_count_lost(context, set, false);
    defer_resets(set, pmds);
    if (full)
        mask(context, set, pmds, sample);
}

void overflow_take_sample(struct context *context, struct set *set, unsigned pmd,
                          const struct sample *sample)
{
    if (!ends_period(set, pmd))
        return;

    const regmask together = has_buffer(context) ? set->group->twins[pmd_slots[pmd]] : set->counted;
    const regmask pmds = BIT(pmd) | (set->overdue & together);
    /* An overflow starts a new list, unless it has slipped in before a switch that is late. */
    if (!context->switch_due)
        set->reset_list = 0;
    count_towards_switch(context, set, pmds);
    if (has_buffer(context))
        overflow_into_buffer(context, set, pmds, sample);
    else
        overflow_without_buffer(context, set, pmds, sample);
}

void overflow_count_lost(struct context *context, struct set *set, bool is_final)
{
    if (!has_buffer(context))
        return;
    FOR_EACH_BIT (pmd, set->overdue & set->group->shape.sampled) {
        struct counter *counter = counter_of(set, pmd);
        if (is_final) {
            count_lost(context, 1 + resets_roll_over(set, pmd));
        } else if (can_overflow(counter->short_reset) && counter->last_reset != 0 &&
                   counter->short_reset - counter->last_reset <= counter->random_mask) {
            count_lost(context, counter->value / -counter->last_reset);
            counter->value %= -counter->last_reset;
        }
    }
}

static void announce_next(struct context *context, struct set *set)
{
    set->overflowed = BIT(next_bit(set->unannounced, 0));
    set->unannounced &= ~set->overflowed;
    set->reset_list |= with_their_reset_pmds(set, set->overflowed);
    notify(context, set->overflowed);
}

void overflow_unmask(struct context *context)
{
    struct set *set = context->active;

    context->credits = 0;
    context->hold.wanted = false;
    if (context->switch_due && set->unannounced == 0) {
        sets_enter(context, sets_following(context, set), RESET_LONG);
    } else {
        resets_apply(set, set->reset_list, RESET_LONG);
        set->reset_list = 0;
    }
    if (set->unannounced != 0)
        announce_next(context, set);
    else
        context->state = CONTEXT_LOADED;
}
