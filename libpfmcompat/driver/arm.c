/*
 * Chooses the kernel's sampling periods. The kernel holds one period for each event, the step, and
 * a running target cannot be given another step at an exact count.
 */
#include "driver/state.h"

#include "notify/notify.h"
#include "support/lock.h"
#include "support/log.h"

/* A hardware counter samples at a divisor of its periods if that costs at most this many samples.
 */
#define MAX_OVERSAMPLING 10
/* Some CPUs refuse shorter periods. */
#define SHORTEST_HARDWARE_STEP 128
/* A short first period stands until it is changed, and a burst of interrupts would be throttled. */
#define SHORTEST_FIRST_STEP 4096
/* A change that comes later than this share of a period is too late to keep that period. */
#define LATE_SHARE 8
/* A random mask below this share of its period is narrow. */
#define NARROW_SHARE 64

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Events until the value overflows, or 0 for never. */
static uint64_t distance_of(uint64_t value)
{
    return can_overflow(value) && -value < PERIOD_NEVER ? -value : 0;
}

static regmask pmds_on(struct set *set, int source)
{
    regmask pmds = 0;

    FOR_EACH_BIT (pmd, samplers_of(set))
        pmds |= counter_of(set, pmd)->source == source ? BIT(pmd) : 0;
    return pmds;
}

static regmask reset_by_others(struct set *set)
{
    regmask pmds = 0;

    FOR_EACH_BIT (pmd, samplers_of(set))
        pmds |= counter_of(set, pmd)->reset_pmds & ~BIT(pmd);
    return pmds;
}

/*
 * An event that the kernel counts one by one is sampled at a divisor of every period that may
 * begin before it can be armed again. Each overflow then has its own sample, however late it is
 * taken.
 */
static uint64_t exact_step(const struct context *context, struct set *set, regmask pmds)
{
    const bool is_late = !context->driver->is_prompt;
    const bool resets_short =
        is_late && (has_buffer(context) || (set->flags & PFM_SETFL_OVFL_SWITCH) != 0);
    const bool resets_long = is_late && (has_flag(context, PFM_FL_NOTIFY_BLOCK) ||
                                         is_self_loaded(context) || signal_interrupts(context));
    uint64_t step = 0;

    if (set->events->users > 1 || (set->overdue & pmds) != 0 || context->state == CONTEXT_MASKED ||
        ((resets_short || resets_long) && (reset_by_others(set) & pmds) != 0))
        return 1;
    FOR_EACH_BIT (pmd, pmds) {
        const struct counter *counter = counter_of(set, pmd);
        if (is_random(counter) && (resets_short || resets_long))
            return 1;
        step = common_divisor(step, distance_of(counter->value));
        step = common_divisor(step, resets_short ? distance_of(counter->short_reset) : 0);
        step = common_divisor(step, resets_long ? distance_of(counter->long_reset) : 0);
    }
    return step != 0 ? step : PERIOD_NEVER;
}

/* The step for a period that has begun at a sample, while the target has run on. */
static uint64_t following_step(struct set *set, const struct counter *counter)
{
    const uint64_t period = distance_of(counter->last_reset);

    if (!is_random(counter))
        return period;
    if (distance_of(counter->value) >= period - period / LATE_SHARE)
        return distance_of(counter->value);
    /*
     * A new step lengthens the period in progress, so short periods are drawn less often. That
     * varies them more than a narrow mask would, for which a draw is seldom worth its cost.
     */
    const unsigned samples =
        counter->random_mask < period / NARROW_SHARE ? NARROW_SHARE : LATE_SHARE;
    return set->events->samples_since_arming >= samples ? period : 0;
}

/* The step for a hardware counter or a clock, or 0 to keep the present one. */
static uint64_t inexact_step(const struct context *context, struct set *set, unsigned pmd)
{
    const struct counter *counter = counter_of(set, pmd);
    const uint64_t distance =
        distance_of(context->state == CONTEXT_MASKED ? counter->long_reset : counter->value);

    /* A sum's terms divide the step among them, and the rest of a period may be tiny. */
    if (counter->is_sum && distance_of(counter->last_reset) != 0)
        return distance_of(counter->last_reset);
    if (!has_bit(set->overdue, pmd) && (distance == 0 || context->driver->is_prompt))
        return distance != 0 ? distance : PERIOD_NEVER;

    const bool is_clock = counter->kind == HOST_EVENT_CLOCK;
    const uint64_t following =
        distance_of(has_buffer(context) ? counter->short_reset : counter->long_reset);
    uint64_t shortest = is_clock ? CLOCK_RETRY_NS : SHORTEST_FIRST_STEP;

    /* The sample that is on its way ends a period that could as well have been drawn. */
    if (has_bit(set->overdue, pmd) && has_buffer(context) && set->events->is_on &&
        is_random(counter) && counter->step - following <= counter->random_mask)
        return 0;
    if (has_bit(set->overdue, pmd))
        return following != 0 && following < shortest ? following : shortest;
    if (distance == following)
        return distance;
    if (has_buffer(context) && set->events->is_on && has_bit(set->off_step, pmd))
        return following_step(set, counter);

    const uint64_t divisor = common_divisor(distance, following);
    if (has_buffer(context) && !is_clock && !is_random(counter) && following != 0 &&
        following / divisor <= MAX_OVERSAMPLING && divisor >= SHORTEST_HARDWARE_STEP)
        return divisor;
    if (following != 0 && following / LATE_SHARE < shortest)
        shortest = following / LATE_SHARE;
    return distance > shortest ? distance : shortest;
}

static int set_step(struct context *context, int source, regmask pmds, uint64_t step)
{
    struct events *events = context->active->events;
    const int result = group_set_period(events, source, step);

    FOR_EACH_BIT (pmd, result == 0 ? pmds : 0) {
        struct counter *counter = counter_of(context->active, pmd);
        /* A clock's missing sample was dropped in kernel mode, and belongs in hdr_lost. */
        const bool lengthens = events->is_on && counter->kind != HOST_EVENT_CLOCK;

        counter->earlier_step = lengthens && counter->step < PERIOD_NEVER ? counter->step : 0;
        counter->step = step;
    }
    events->samples_since_arming = 0;
    return result;
}

/* Whether another thread has been on a CPU since the counters were last read. */
static bool target_has_run(const struct context *context)
{
    const struct events *events = context->active->events;
    struct group_reading reading;

    return events->is_on && context->target.tid != engine_lock_holder() &&
           (group_read(events->groups, &reading) < 0 || reading.enabled != events->groups->enabled);
}

/* A step of 1 falls on every overflow, wherever a running target has got to. */
static int arm_exact(struct context *context, int source, regmask pmds)
{
    struct set *set = context->active;
    const uint64_t step = exact_step(context, set, pmds);

    set->off_step &= ~pmds;
    if (step == 1 && set->events->steps[source] == 1)
        return 0;

    const int result = set_step(context, source, pmds, step);
    return result == 0 && step != 1 && target_has_run(context) ? set_step(context, source, pmds, 1)
                                                               : result;
}

static int arm_inexact(struct context *context, int source, unsigned pmd)
{
    struct set *set = context->active;
    const struct counter *counter = counter_of(set, pmd);
    uint64_t step = inexact_step(context, set, pmd);
    if (step == 0)
        return 0;

    int result = set_step(context, source, BIT(pmd), step);
    /* The last few events of a longer period: the overflow comes late, as if by skid. */
    if (result == -EINVAL && step < SHORTEST_HARDWARE_STEP &&
        distance_of(counter->long_reset) - 1 >= SHORTEST_HARDWARE_STEP - 1)
        result = set_step(context, source, BIT(pmd), step = SHORTEST_HARDWARE_STEP);
    if (result == -EINVAL)
        return log_error(EINVAL,
                         "the kernel refused a period of %lu events for PMD %u with EINVAL: this "
                         "CPU needs a longer one",
                         step, pmd);
    if (distance_of(counter->value) % step != 0 || target_has_run(context))
        set->off_step |= BIT(pmd);
    else
        set->off_step &= ~BIT(pmd);
    return result;
}

/* A sample that raises a signal should be an overflow. */
static bool signals_too_often(const struct context *context, unsigned pmd)
{
    const struct counter *counter = counter_of(context->active, pmd);

    return context->driver->is_prompt && counter->value == counter->last_reset &&
           distance_of(counter->value) > counter->step &&
           pmds_on(context->active, counter->source) == BIT(pmd);
}

regmask arm_due(const struct context *context)
{
    struct set *set = context->active;
    regmask due = 0;

    FOR_EACH_BIT (pmd, follows(context) ? 0 : samplers_of(set)) {
        const struct counter *counter = counter_of(set, pmd);
        /* A masked context's periods are known only after the restart. */
        const bool is_loaded = context->state == CONTEXT_LOADED;

        if (counter->step == 0 ||
            (is_loaded && (has_bit(set->rearm, pmd) || signals_too_often(context, pmd))))
            due |= BIT(pmd);
    }
    return due;
}

int arm(struct context *context, regmask due)
{
    struct set *set = context->active;

    while (due != 0) {
        const unsigned pmd = next_bit(due, 0);
        const struct counter *counter = counter_of(set, pmd);
        const regmask pmds = is_exact(counter) ? pmds_on(set, counter->source) : BIT(pmd);
        const int result = is_exact(counter) ? arm_exact(context, counter->source, pmds)
                                             : arm_inexact(context, counter->source, pmd);
        if (result < 0 && result != -EINVAL)
            log_error(-result, "the kernel refused a period with %s", text_errno(-result));
        if (result < 0)
            return result;
        if (context->state == CONTEXT_LOADED)
            set->rearm &= ~pmds;
        due &= ~pmds;
    }
    return 0;
}

/* The kernel drops such a clock's samples in kernel mode. With a buffer they count as lost. */
regmask arm_clocks_at_risk(const struct context *context)
{
    struct set *set = context->active;
    regmask clocks = 0;

    FOR_EACH_BIT (pmd, has_buffer(context) ? 0 : samplers_of(set)) {
        const struct counter *counter = counter_of(set, pmd);
        if (counter->kind == HOST_EVENT_CLOCK && counter->user_only &&
            counter->step > CLOCK_RETRY_NS)
            clocks |= BIT(pmd);
    }
    return clocks;
}

void arm_overdue_clocks(struct context *context)
{
    context->active->rearm |= arm_clocks_at_risk(context) & context->active->overdue;
}
