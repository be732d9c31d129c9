#include "engine/arming.h"

#include "engine/buffer.h"
#include "engine/group.h"
#include "engine/relay.h"
#include "engine/ring_share.h"
#include "support/log.h"
#include "support/sys.h"

#include <signal.h>

/*
 * The kernel holds one period, and a running target cannot be given another exactly. Where a first
 * period differs, sampling at a common divisor is exact; this bounds the samples thrown away.
 */
#define MAX_OVERSAMPLING 10
/* Some CPUs refuse shorter periods. */
#define HARDWARE_RETRY 128

static regmask pmds_to_sample(struct set *set)
{
    regmask sampled = set->counted & set->overdue;

    FOR_EACH_BIT (pmd, set->counted) {
        const struct counter *counter = counter_of(set, pmd);
        if (can_overflow(counter->value | counter->long_reset | counter->short_reset))
            sampled |= BIT(pmd);
    }
    return sampled;
}

/* Whether each sample needs more than to be copied into the buffer. */
static bool each_sample_acts(const struct context *context, struct set *set, regmask sampled)
{
    if (!has_buffer(context) || (set->flags & PFM_SETFL_OVFL_SWITCH) != 0)
        return true;
    FOR_EACH_BIT (pmd, sampled) {
        const struct counter *counter = counter_of(set, pmd);
        if (is_random(counter) || (counter->reset_pmds & sampled & ~BIT(pmd)) != 0)
            return true;
    }
    return false;
}

static unsigned hardware_events(struct set *set)
{
    unsigned count = 0;

    FOR_EACH_BIT (pmd, set->counted)
        count += counter_of(set, pmd)->kind == HOST_EVENT_HARDWARE;
    return count;
}

static bool stops_target(const struct context *context)
{
    return has_flag(context, PFM_FL_NOTIFY_BLOCK) && !context->target.in_this_process;
}

static bool can_have_gate(const struct context *context, struct set *set, regmask sampled)
{
    if (bit_count(sampled) != 1 || set->gate_refused || each_sample_acts(context, set, sampled))
        return false;

    const struct counter *counter = counter_of(set, next_bit(sampled, 0));
    if (counter->kind == HOST_EVENT_HARDWARE &&
        (counter->precise || hardware_events(set) >= pmu_registers()->hardware_counters))
        return false;
    /* A clock's gate may fall in the kernel and be dropped, and the target would run on. */
    if (has_flag(context, PFM_FL_NOTIFY_BLOCK))
        return counter->kind != HOST_EVENT_CLOCK;
    return context->target.in_this_process && (counter->flags & PFM_REGFL_OVFL_NOTIFY) != 0;
}

static struct group_shape shape_for(const struct context *context, struct set *set)
{
    struct group_shape shape = {.counted = set->counted, .sampled = pmds_to_sample(set)};

    if (shape.sampled == 0) {
        shape.pages = context->target.in_this_process && is_self_loaded(context) &&
                      set->counted != 0 && hardware_events(set) == bit_count(set->counted);
        return shape;
    }
    shape.gate = can_have_gate(context, set, shape.sampled);
    shape.memory = context->buffer.request.format == BUFFER_MEM;
    shape.wakes = stops_target(context) ||
                  (!context->target.in_this_process &&
                   (!has_buffer(context) || (set->flags & PFM_SETFL_OVFL_SWITCH) != 0));
    return shape;
}

static bool same_shape(const struct group_shape *a, const struct group_shape *b)
{
    return a->counted == b->counted && a->sampled == b->sampled && a->gate == b->gate &&
           a->wakes == b->wakes && a->memory == b->memory && a->pages == b->pages;
}

int arming_open(struct context *context, struct set *set)
{
    struct group_shape shape = shape_for(context, set);
    int result = shape.sampled != 0 ? ring_share_map(context) : 0;

    if (result < 0 || (set->group != NULL && same_shape(&set->group->shape, &shape)))
        return result;
    group_close(context, set);
    result = group_open(context, set, &shape);
    if (result < 0 && shape.gate && set->gate_refused) {
        shape.gate = false;
        result = group_open(context, set, &shape);
    }
    return result;
}

static uint64_t retry_distance(const struct counter *counter)
{
    if (counter->kind == HOST_EVENT_CLOCK)
        return CLOCK_RETRY_NS;
    return counter->kind == HOST_EVENT_HARDWARE ? HARDWARE_RETRY : 1;
}

static uint64_t distance_of(uint64_t value)
{
    return can_overflow(value) && -value < PERIOD_NEVER ? -value : PERIOD_NEVER;
}

static uint64_t distance_to_sample(struct set *set, unsigned pmd)
{
    const struct counter *counter = counter_of(set, pmd);

    return has_bit(set->overdue, pmd) ? retry_distance(counter) : distance_of(counter->value);
}

/* Whether the period that the kernel is about to have is not the one that follows a sample. */
static bool period_will_change(struct set *set, unsigned pmd)
{
    const uint64_t period =
        has_bit(set->rearm, pmd) ? distance_to_sample(set, pmd) : *period_of(set->group, pmd);

    return period != PERIOD_NEVER && period != distance_of(counter_of(set, pmd)->short_reset);
}

/* A signal for each sample would interrupt system calls if kernel mode is counted. */
static bool relay_helps(const struct context *context, struct set *set)
{
    const struct group_shape *shape = &set->group->shape;
    bool acts = each_sample_acts(context, set, shape->sampled);
    bool user_only = true;

    FOR_EACH_BIT (pmd, shape->sampled) {
        acts |= period_will_change(set, pmd);
        user_only &= counter_of(set, pmd)->user_only;
    }
    if (has_flag(context, PFM_FL_NOTIFY_BLOCK))
        return acts || !shape->gate;
    return !has_buffer(context) || (acts && user_only);
}

static int direct_signals(struct context *context, struct set *set)
{
    struct group *group = set->group;
    const pid_t tid = context->target.tid;
    int signal = 0;
    bool each = false;
    int result = 0;

    if (stops_target(context)) {
        signal = SIGSTOP;
        each = !group->shape.gate;
    } else if (context->target.in_this_process) {
        each = relay_helps(context, set);
        signal = each || group->shape.gate ? relay_signal() : 0;
    }
    group->is_prompt = signal == SIGSTOP || (each && signal != 0);

    const int sample_signal = each ? signal : 0;
    if (sample_signal != group->sample_signal) {
        FOR_EACH_BIT (pmd, group->shape.sampled) {
            if ((result = group_signal(group, place_of(group, pmd), tid, sample_signal)) < 0)
                return result;
        }
        group->sample_signal = sample_signal;
    }
    if (group->shape.gate && signal != group->gate_signal &&
        (result = group_signal(group, group->gate_place, tid, signal)) == 0)
        group->gate_signal = signal;
    return result;
}

bool arming_period_serves(struct group *group, uint64_t kernel_period, uint64_t period)
{
    return period % kernel_period == 0 &&
           period / kernel_period <= (group->is_prompt ? 1 : MAX_OVERSAMPLING);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static int arm_counter(const struct context *context, struct set *set, unsigned pmd)
{
    struct group *group = set->group;
    const struct counter *counter = counter_of(set, pmd);
    const uint64_t following = distance_of(counter->short_reset);
    uint64_t period = distance_to_sample(set, pmd);

    if (has_buffer(context) && counter->kind != HOST_EVENT_CLOCK && period != PERIOD_NEVER &&
        following != PERIOD_NEVER && !is_random(counter)) {
        const uint64_t divisor = common_divisor(period, following);
        if (arming_period_serves(group, divisor, following) && divisor >= retry_distance(counter))
            period = divisor;
    }

    int result = group_set_period(group, place_of(group, pmd), period);
    /* The last few events of a longer period: the overflow comes late, as if by skid. */
    if (result == -EINVAL && period < HARDWARE_RETRY && following >= HARDWARE_RETRY) {
        period = HARDWARE_RETRY;
        result = group_set_period(group, place_of(group, pmd), period);
    }
    if (result < 0)
        return log_error(-result,
                         "the kernel refused a period of %lu events for PMD %u with %s: this CPU "
                         "needs a longer one",
                         period, pmd, text_errno(-result));
    *period_of(group, pmd) = period;
    set->rearm &= ~BIT(pmd);
    return 0;
}

/* The gate may fire early, as when the buffer has been emptied since; it is then armed again. */
static int arm_gate(const struct context *context, struct set *set)
{
    struct group *group = set->group;
    const unsigned pmd = next_bit(group->shape.sampled, 0);
    const struct counter *counter = counter_of(set, pmd);
    const uint64_t room = buffer_room(&context->buffer, counter->smpl_pmds);
    uint64_t distance = distance_to_sample(set, pmd);
    uint64_t further;

    if (room > 1 && !(group->is_prompt && period_will_change(set, pmd))) {
        if (__builtin_mul_overflow(room - 1, distance_of(counter->short_reset), &further) ||
            further > PERIOD_NEVER - distance)
            further = PERIOD_NEVER - distance;
        distance += further;
    }
    group->gate_fired = false;

    int result = group_set_period(group, group->gate_place, distance);
    if (result == -EINVAL)
        result = group_set_period(group, group->gate_place, distance + HARDWARE_RETRY);
    return result < 0 ? log_error(-result, "the kernel refused the period that fills the buffer")
                      : 0;
}

int arming_arm(struct context *context, struct set *set)
{
    struct group *group = set->group;
    int result = 0;

    if (group->shape.sampled != 0 && (result = group_direct_samples(group, &context->target)) == 0)
        result = direct_signals(context, set);
    set->rearm &= group->shape.sampled;
    for (unsigned pmd; result == 0 && (pmd = next_bit(set->rearm, 0)) < REGMASK_BITS;)
        result = arm_counter(context, set, pmd);
    return result == 0 && group->shape.gate ? arm_gate(context, set) : result;
}
