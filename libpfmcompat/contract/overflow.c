/*
 * Counts what the target has done, and applies perfmon2's rules to each overflow: record an entry,
 * reset, switch sets or mask. The result does not depend on how late a record arrives.
 */
#include "contract/contract.h"

#include "support/log.h"
#include "support/sys.h"

/* AMD's IBS counts in sixteens. It rounds a period down, and again the rest of one after a pause.
 */
#define HARDWARE_ROUNDING 30

static ALWAYS_INLINE void count(struct context *context, struct set *set,
                                const struct record *record)
{
    context->time += record->time;
    set->time += record->time;
    set->duration += record->time;
    set->time_left -= record->time < set->time_left ? record->time : set->time_left;
    FOR_EACH_BIT (pmd, set->counted) {
        struct counter *counter = counter_of(set, pmd);
        const uint64_t gain = record->counts[counter->source];

        counter->total += gain;
        if (__builtin_add_overflow(counter->value, gain, &counter->value))
            set->overdue |= BIT(pmd);
    }
}

/* The kernel's periods have run on through events that the PMDs leave out. */
static void drop(struct set *set, const struct record *record)
{
    FOR_EACH_BIT (pmd, samplers_of(set))
        set->rearm |= record->counts[counter_of(set, pmd)->source] != 0 ? BIT(pmd) : 0;
}

/* The kernel also samples between overflows, where its step divides the period. */
static bool ends_period(const struct context *context, struct set *set, unsigned pmd)
{
    const struct counter *counter = counter_of(set, pmd);
    uint64_t earliest = counter->step / 2;

    if (has_bit(set->overdue, pmd))
        return true;
    /* A clock's timer drifts against its count, and a period that is off step has no own sample. */
    if (counter->is_sum)
        earliest = 0;
    else if (counter->kind != HOST_EVENT_CLOCK &&
             !(has_buffer(context) && has_bit(set->off_step, pmd)))
        earliest = is_exact(counter) || earliest < HARDWARE_ROUNDING ? 0 : HARDWARE_ROUNDING;
    return can_overflow(counter->value) && -counter->value <= earliest;
}

/* How far past an overflow a count must be to show that the overflow's sample was dropped. */
static uint64_t sample_horizon(struct set *set, unsigned pmd)
{
    const struct counter *counter = counter_of(set, pmd);

    /* A new step starts afresh on each core type, however much of the earlier one had passed. */
    if (has_bit(set->off_step, pmd))
        return (counter->step + counter->earlier_step) *
               (set->is_split && counter->kind == HOST_EVENT_HARDWARE ? PMU_MAX_CORE_TYPES : 1);
    return counter->step - (counter->kind == HOST_EVENT_CLOCK ? counter->step / 8 : 0);
}

/* Counts as lost each overflow that lies `horizon` events back or more. */
static void count_lost(struct context *context, struct set *set, unsigned pmd, uint64_t horizon)
{
    struct counter *counter = counter_of(set, pmd);

    while (has_bit(set->overdue, pmd) && counter->value >= horizon) {
        uint64_t lost = 1;

        period_follow_on(context, set, pmd, RESET_SHORT);
        if (has_bit(set->overdue, pmd) && counter->value >= horizon) {
            const uint64_t more = (counter->value - horizon) / -counter->last_reset;
            counter->value -= more * -counter->last_reset;
            lost += more;
        }
        buffer_count_lost(&context->buffer, lost);
    }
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
    FOR_EACH_BIT (pmd, (set->flags & PFM_SETFL_OVFL_SWITCH) != 0 ? pmds : 0) {
        struct counter *counter = counter_of(set, pmd);
        if (counter->switch_left > 0 && --counter->switch_left == 0)
            context->switch_due = true;
    }
}

/* Leaves counters that have overflowed to wait, with their residue, for a later reset. */
static void defer_resets(struct set *set, regmask pmds)
{
    FOR_EACH_BIT (pmd, pmds & ~set->overdue)
        counter_of(set, pmd)->value = 0; /* the sample came a little early */
    set->overdue &= ~pmds;
    set->residual |= pmds;
}

static void drop_backlog(struct context *context)
{
    if (context->backlog.was_added_to)
        drop(context->active, &context->backlog.sum);
    context->backlog.is_open = false;
    backlog_clear(&context->backlog);
}

/* The backlog is open until overflow_notified has said whether perfmon2 would have kept it. */
static void mask(struct context *context, struct set *set, const struct sample *sample)
{
    context->state = CONTEXT_MASKED;
    context->masked_by_buffer = has_buffer(context);
    context->last_sample = *sample;
    context->last_sample.payload = NULL;
    context->backlog.is_open = true;
    context->message_due = notifying(set, set->overflowed) != 0;
    if (context->message_due || follows(context))
        return;
    drop_backlog(context);
    log_warn("%s, and PMD %u lacks PFM_REGFL_OVFL_NOTIFY: the context has stopped counting, and "
             "the program is not told",
             has_buffer(context) ? "the sampling buffer is full" : "a counter has overflowed",
             next_bit(set->overflowed, 0));
}

/* PAPI looks only at a message's lowest bit, so each counter that notifies gets its own message. */
static void overflow_without_buffer(struct context *context, struct set *set, regmask pmds,
                                    const struct sample *sample)
{
    const regmask notifiers = notifying(set, pmds);

    set->unannounced = notifiers & (notifiers - 1);
    set->overflowed = pmds & ~set->unannounced;
    set->reset_list |= with_their_reset_pmds(set, set->overflowed);
    defer_resets(set, pmds);
    if (notifiers != 0 || !context->switch_due)
        mask(context, set, sample);
}

static void overflow_into_buffer(struct context *context, struct set *set, regmask pmds,
                                 const struct sample *sample)
{
    regmask to_reset = pmds;
    bool is_full = false;

    /* The entry gives the period that really ends at this sample. */
    FOR_EACH_BIT (pmd, pmds & (set->off_step | ~set->overdue)) {
        if (!has_bit(set->off_step, pmd) && counter_of(set, pmd)->kind == HOST_EVENT_CLOCK)
            continue; /* a clock's early sample is made up for by a late one */
        counter_of(set, pmd)->last_reset -= counter_of(set, pmd)->value;
        counter_of(set, pmd)->value = 0;
    }
    set->overflowed = pmds;
    FOR_EACH_BIT (pmd, pmds) {
        is_full |= buffer_record(&context->buffer, set, pmd, sample);
        to_reset |= counter_of(set, pmd)->reset_pmds;
    }
    if (!is_full && !context->switch_due) {
        period_reset(context, set, to_reset & ~pmds, RESET_SHORT);
        FOR_EACH_BIT (pmd, pmds)
            period_follow_on(context, set, pmd, RESET_SHORT);
        return;
    }
    set->reset_list |= to_reset;
    defer_resets(set, pmds);
    if (is_full)
        mask(context, set, sample);
}

static ALWAYS_INLINE void overflow(struct context *context, struct set *set, regmask pmds,
                                   const struct sample *sample)
{
    /* An overflow starts a new reset list, unless it comes before a switch that is late. */
    if (!context->switch_due)
        set->reset_list = 0;
    count_towards_switch(context, set, pmds);
    if (has_buffer(context))
        overflow_into_buffer(context, set, pmds, sample);
    else
        overflow_without_buffer(context, set, pmds, sample);
}

/* Each followed thread ends its own periods. The PMD keeps the events that no entry stands for. */
static void take_followed_sample(struct context *context, struct set *set,
                                 const struct record *record)
{
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        if (counter_of(set, pmd)->source != record->source)
            continue;

        const bool is_full = buffer_record(&context->buffer, set, pmd, &record->sample);
        set->overflowed = BIT(pmd);
        period_follow_on(context, set, pmd, RESET_SHORT);
        if (is_full)
            mask(context, set, &record->sample);
    }
}

/* An overflow of IBS means that its registers are new, so only its own sample can be one. */
static regmask overdue_counters(const struct set *set)
{
    return set->overdue & ~set->named;
}

static void take_sample(struct context *context, struct set *set, const struct record *record)
{
    regmask pmds = 0;

    /* A set that waits for a late switch goes on sampling. */
    if (context->switch_due && has_buffer(context))
        period_reset_listed(context, set, RESET_SHORT, true);
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        if (counter_of(set, pmd)->source != record->source)
            continue;
        /* No horizon is as near as half a step. */
        if (counter_of(set, pmd)->value >= counter_of(set, pmd)->step / 2 && has_buffer(context))
            count_lost(context, set, pmd, sample_horizon(set, pmd));
        pmds |= ends_period(context, set, pmd) ? BIT(pmd) : 0;
    }
    if (pmds != 0)
        overflow(context, set, pmds | (has_buffer(context) ? 0 : overdue_counters(set)),
                 &record->sample);
}

static void switch_if_due(struct context *context)
{
    if (context->state == CONTEXT_LOADED && sets_switch_is_due(context) &&
        sets_can_switch_alone(context))
        sets_enter(context, sets_following(context, context->active), RESET_SHORT);
}

static void apply(struct context *context, const struct record *record)
{
    count(context, context->active, record);
    if (context->active->named != 0 && record->source != NO_SOURCE)
        latched_take(context->active, record->source, record->sample.payload);
    if (record->source != NO_SOURCE && follows(context))
        take_followed_sample(context, context->active, record);
    else if (record->source != NO_SOURCE)
        take_sample(context, context->active, record);
    switch_if_due(context);
}

void overflow_take(struct context *context, const struct record *record)
{
    if (context->state != CONTEXT_MASKED)
        apply(context, record);
    else if (context->backlog.is_open)
        backlog_add(&context->backlog, record);
    else
        drop(context->active, record);
}

static void count_all_lost(struct context *context, enum missing missing)
{
    struct set *set = context->active;

    FOR_EACH_BIT (pmd, has_buffer(context) ? set->overdue & samplers_of(set) : 0) {
        const struct counter *counter = counter_of(set, pmd);
        const uint64_t horizon = sample_horizon(set, pmd);

        /* A stop only delays the sample that ends a period which is off step. */
        if (missing == MISSING_STOPPED && has_bit(set->off_step, pmd) &&
            counter->kind == HOST_EVENT_HARDWARE && counter->value < horizon)
            period_lengthen(set, pmd);
        else
            count_lost(context, set, pmd, missing == MISSING_LATE ? horizon : 0);
    }
}

void overflow_count_lost(struct context *context, enum missing missing)
{
    const bool is_final = missing != MISSING_LATE;

    /* The backlog may hold the samples that a masked context is waiting for. */
    if (context->state != CONTEXT_LOADED) {
        if (missing > context->backlog.missing)
            context->backlog.missing = missing;
        return;
    }
    /* Followed threads' unfinished periods add up too, so those count only after a loss. */
    if (is_final || !follows(context))
        count_all_lost(context, missing);

    /* Each core type or term has its own period under way, so their sum can overflow with no
     * sample. */
    struct set *set = context->active;
    if (is_final && set->is_split && !has_buffer(context) && (set->overdue & samplers_of(set)) != 0)
        overflow(context, set, set->overdue, &context->last_sample);
}

bool overflow_may_mask(const struct context *context)
{
    return context->state == CONTEXT_LOADED &&
           (!has_buffer(context) || buffer_is_full_after(&context->buffer, 1));
}

pfarg_ovfl_msg_t overflow_message(const struct context *context)
{
    const struct sample *sample = &context->last_sample;

    return (pfarg_ovfl_msg_t){
        .msg_type = PFM_MSG_OVFL,
        .msg_ovfl_pid = sample->pid,
        .msg_active_set = context->active->id,
        .msg_ovfl_cpu = (uint16_t)sample->cpu,
        .msg_ovfl_tid = sample->tid,
        .msg_ovfl_ip = sample->ip,
        .msg_ovfl_pmds = {context->active->overflowed},
    };
}

void overflow_notified(struct context *context, bool was_sent, bool reaches_target)
{
    context->message_due = false;
    context->pending_restarts += was_sent;
    context->block_wanted = was_sent && has_flag(context, PFM_FL_NOTIFY_BLOCK);
    if ((!was_sent || !reaches_target) && !follows(context))
        drop_backlog(context);
}

static void announce_next(struct context *context, struct set *set)
{
    set->overflowed = BIT(next_bit(set->unannounced, 0));
    set->unannounced &= ~set->overflowed;
    set->reset_list |= with_their_reset_pmds(set, set->overflowed);
    context->message_due = true;
}

static void replay(struct context *context)
{
    struct set *set = context->active;
    struct record record;

    /* A residue of a whole period is an overflow whose own sample the kernel has dropped. */
    if (!has_buffer(context) && (overdue_counters(set) & samplers_of(set)) != 0) {
        latched_take(set, NO_SOURCE, NULL);
        overflow(context, set, overdue_counters(set), &context->last_sample);
        switch_if_due(context);
    }
    while (context->state == CONTEXT_LOADED && backlog_take(&context->backlog, &record))
        apply(context, &record);
    buffer_publish(&context->buffer);
    if (context->state != CONTEXT_LOADED)
        return;
    if (context->backlog.missing != MISSING_LATE)
        count_all_lost(context, context->backlog.missing);
    context->backlog.missing = MISSING_LATE;
    context->backlog.is_open = false;
}

void overflow_unmask(struct context *context)
{
    struct set *set = context->active;
    bool switches = context->switch_due && set->unannounced == 0;

    context->pending_restarts = 0;
    context->block_wanted = false;
    context->backlog.is_shown = false;
    /*
     * The backlog was counted by the outgoing set's events, so their entries come first. It gives
     * no further message: on perfmon2 the set had been left by then.
     */
    if (switches && !sets_can_switch_alone(context) &&
        (switches = context->backlog.samples == 0 || !has_buffer(context)))
        overflow_flush_backlog(context);

    if (switches)
        sets_enter(context, sets_following(context, set), RESET_LONG);
    else
        period_reset_listed(context, set, RESET_LONG, context->backlog.is_open || set->is_split);
    if (set->unannounced != 0) {
        announce_next(context, set);
        return;
    }
    context->state = CONTEXT_LOADED;
    replay(context);
}

/* The kernel may have dropped the samples of overflows that came after the mask. */
static bool has_overflowed_again(struct set *set)
{
    FOR_EACH_BIT (pmd, set->residual) {
        const struct counter *counter = counter_of(set, pmd);
        if (can_overflow(counter->long_reset) && counter->value >= -counter->long_reset)
            return true;
    }
    return (set->overdue & samplers_of(set)) != 0;
}

void overflow_flush_backlog(struct context *context)
{
    if (backlog_is_empty(&context->backlog))
        return;
    count(context, context->active, &context->backlog.sum);
    if (has_buffer(context) &&
        (context->backlog.samples > 0 || has_overflowed_again(context->active))) {
        period_reset_listed(context, context->active, RESET_LONG, true);
        count_all_lost(context, MISSING_DROPPED);
    }
    backlog_clear(&context->backlog);
}

/* The count is by the short reset value, as where samples are really lost. */
static uint64_t overflows_in_backlog(const struct context *context, unsigned pmd)
{
    struct set *set = context->active;
    const struct counter *counter = counter_of(set, pmd);
    const bool awaits_reset = has_bit(set->residual, pmd);
    const uint64_t start = awaits_reset ? counter->long_reset : counter->value;
    const uint64_t gain =
        context->backlog.sum.counts[counter->source] + (awaits_reset ? counter->value : 0);

    if (!can_overflow(start) || gain < -start)
        return 0;
    return 1 + (can_overflow(counter->short_reset) ? (gain + start) / -counter->short_reset : 0);
}

void overflow_show_unreplayed(struct context *context)
{
    const bool is_shown = (context->backlog.is_shown || context->target.was_waited_for) &&
                          context->backlog.samples > 0 && has_buffer(context) && !follows(context);

    if (!is_shown && context->buffer.unreplayed == 0)
        return;
    context->buffer.unreplayed = 0;
    FOR_EACH_BIT (pmd, is_shown ? samplers_of(context->active) : 0)
        context->buffer.unreplayed += overflows_in_backlog(context, pmd);
    buffer_publish(&context->buffer);
}
