#include "engine/counting.h"

#include "engine/arming.h"
#include "engine/group.h"
#include "engine/hold.h"
#include "engine/overflow.h"
#include "engine/relay.h"
#include "engine/resets.h"
#include "engine/sets.h"
#include "engine/snapshot.h"
#include "engine/table.h"
#include "engine/target.h"
#include "engine/timer.h"
#include "support/log.h"

#include <errno.h>
#include <signal.h>

/* Readings can arrive out of order: a sample may be older than the latest read(). */
static uint64_t advance(uint64_t *latest, uint64_t seen)
{
    const uint64_t gain = seen > *latest ? seen - *latest : 0;

    *latest += gain;
    return gain;
}

static void absorb_times(struct context *context, struct set *set, unsigned lane_number,
                         const struct group_reading *reading)
{
    struct lane *lane = &set->group->lanes[lane_number];
    uint64_t enabled = advance(&lane->enabled, reading->enabled);
    uint64_t running = advance(&lane->running, reading->running);

    if (set != context->running)
        return;
    if (!set->group->hardware)
        running = enabled;
    if (lane_number > 0) /* the lanes are all enabled together, and take turns to run */
        enabled = 0;
    context->time_enabled += enabled;
    set->time_active += enabled;
    set->time_running += running;
    set->duration += running;
    set->time_left -= enabled < set->time_left ? enabled : set->time_left;
}

/* Adds what is new in a reading to the set's registers, or discards it if the set is at rest. */
static void absorb(struct context *context, struct set *set, unsigned lane_number,
                   const struct group_reading *reading)
{
    struct group *group = set->group;

    absorb_times(context, set, lane_number, reading);
    FOR_EACH_BIT (pmd, group->shape.counted) {
        const unsigned place = place_of(group, pmd);
        const uint64_t gain =
            advance(&group->lanes[lane_number].members[place].count, reading->counts[place]);
        uint64_t *value = &counter_of(set, pmd)->value;
        if (set != context->running)
            set->rearm |= gain != 0 ? BIT(pmd) : 0;
        else if (__builtin_add_overflow(*value, gain, value))
            set->overdue |= BIT(pmd);
    }
}

static void take_counter_sample(struct context *context, struct set *set, unsigned lane,
                                unsigned pmd, struct sample *sample)
{
    const struct group *group = set->group;
    uint64_t *counts = sample->reading.counts;

    /* The kernel counts one occurrence for each event in turn, and samples on the way. */
    FOR_EACH_BIT (twin, group->twins[pmd_slots[pmd]])
        counts[place_of(group, twin)] = counts[place_of(group, pmd)];
    absorb(context, set, lane, &sample->reading);
    overflow_take_sample(context, set, pmd, sample);
}

static void note_gate(struct context *context, struct group *group)
{
    group->gate_fired = true;
    context->hold.stopped |= group->gate_signal == SIGSTOP;
}

static void take_sample(struct context *context, struct set *set, struct sample *sample)
{
    struct group *group = set->group;

    if (sample->reading.members != group->member_count)
        return;
    for (unsigned lane = 0; lane < group->lane_count; lane++) {
        const struct member *members = group->lanes[lane].members;
        if (group->shape.gate && members[group->gate_place].id == sample->id)
            note_gate(context, group);
        FOR_EACH_BIT (pmd, group->shape.sampled) {
            if (members[place_of(group, pmd)].id != sample->id)
                continue;
            context->hold.stopped |= group->sample_signal == SIGSTOP;
            context->relay_is_due |= group->sample_signal != 0 && context->target.in_this_process;
            if (set == context->running)
                take_counter_sample(context, set, lane, pmd, sample);
        }
    }
}

void counting_take_samples(struct context *context)
{
    struct ring *ring = &context->target.ring;
    if (!ring_begin(ring))
        return;

    struct set *set = context->enabled;
    const bool memory = set != NULL && set->group->shape.memory;
    struct sample sample;
    for (enum ring_item item; (item = ring_next(ring, memory, &sample)) != RING_END;) {
        if (item == RING_SAMPLE && set != NULL) {
            take_sample(context, set, &sample);
        } else if (item == RING_THROTTLE && context->running != NULL) {
            context->throttles++;
            log_warn(
                "the kernel paused the counters for sampling too fast, so counts and samples "
                "are too low: lengthen the period, or raise kernel.perf_event_max_sample_rate");
        }
    }
    if (ring->overran && context->running != NULL) {
        context->may_have_lost = true;
        /*
         * The gate's sample may be among the dropped. Arming it again costs a running target
         * events, so the tick takes its place unless it has to hold the target.
         */
        if (context->running->group->shape.gate && has_flag(context, PFM_FL_NOTIFY_BLOCK))
            note_gate(context, context->running->group);
    }
}

static void spoil(struct set *set, int error)
{
    set->spoiled = set->counted;
    set->spoiled_by = -error;
}

static void absorb_skew(struct set *set, const struct group_reading *readings, bool counts)
{
    for (unsigned number = 1; number < set->group->lane_count; number++) {
        struct lane *lane = &set->group->lanes[number];
        const int64_t lag = (int64_t)(readings[0].enabled - readings[number].enabled);
        if (counts && lag > lane->lag)
            set->time_skew += (uint64_t)(lag - lane->lag);
        lane->lag = lag;
    }
}

/* Reads first: every sample older than the reading is then in the ring, and is taken before it. */
static int read_counters(struct context *context, struct set *set)
{
    struct group *group = set->group;
    struct group_reading readings[PMU_MAX_CORE_TYPES];

    for (unsigned lane = 0; lane < group->lane_count; lane++) {
        const int result = group_read(group, lane, &readings[lane]);
        if (result < 0)
            return result;
    }
    counting_take_samples(context);
    for (unsigned lane = 0; lane < group->lane_count; lane++)
        absorb(context, set, lane, &readings[lane]);
    absorb_skew(set, readings, set == context->running);
    group->is_settled = !group->is_on;
    return 0;
}

void counting_update(struct context *context)
{
    struct set *set = context->running;
    if (set == NULL)
        return;

    const int result = read_counters(context, set);
    if (result < 0)
        spoil(set, result);
    if (set == context->running)
        overflow_count_lost(context, set, !set->group->is_on || context->may_have_lost);
    context->may_have_lost = false;
}

/*
 * A thread that only counts itself stops and starts by snapshots, which is cheaper. Events that
 * take no counter and no trap run on even through an unload.
 */
static bool may_stay_on(const struct context *context, const struct set *set)
{
    return set->group->shape.sampled == 0 && set == context->active &&
           (context->state == CONTEXT_LOADED ||
            (context->state == CONTEXT_UNLOADED && !set->group->is_costly)) &&
           context->target.in_this_process && is_self_loaded(context);
}

void counting_turn_off(struct context *context)
{
    struct set *set = context->enabled;
    if (set == NULL)
        return;

    const int result = group_turn(set->group, false);
    counting_update(context);
    counting_take_samples(context);
    relay_summon_if_due(context, set->group->sample_signal);
    context->running = NULL;
    context->enabled = NULL;
    resets_retune(set);
    if (result < 0)
        group_close(context, set);
}

void counting_pause(struct context *context)
{
    if (context->enabled != NULL && !may_stay_on(context, context->enabled)) {
        counting_turn_off(context);
        return;
    }
    counting_update(context);
    context->running = NULL;
}

/* Events that another context has left on would compete for the counters. */
static void turn_off_neighbours(const struct context *context)
{
    FOR_EACH_LINK (link, table_on_target(context->target.tid, context->target.cpu)) {
        struct context *other = OWNER_OF(link, struct context, by_target);
        if (other == context || other->state != CONTEXT_LOADED)
            continue;
        context_enter(other);
        if (other->running == NULL)
            counting_turn_off(other);
        snapshot_publish(other);
    }
}

static int start_group(struct context *context, struct set *set)
{
    int result = arming_open(context, set);
    if (result < 0)
        return result;

    struct group *group = set->group;
    if (!group->is_settled && (result = read_counters(context, set)) < 0)
        return result;
    if (group->is_on)
        return 0;
    if ((result = arming_arm(context, set)) < 0)
        return result;
    if (group->hardware)
        turn_off_neighbours(context);
    if ((result = group_turn(group, true)) < 0)
        group_close(context, set);
    return result;
}

int counting_resume(struct context *context)
{
    struct set *set = context->active;

    if (context->running != NULL)
        return 0;
    if (context->enabled != NULL && !may_stay_on(context, context->enabled))
        counting_turn_off(context);

    const int result = start_group(context, set);
    if (result < 0)
        return result == -ESRCH ? 0 : result; /* the exit is about to be noticed */
    context->running = set;
    context->enabled = set;
    timer_plan_check(context);
    return 0;
}

static void switch_if_due(struct context *context)
{
    struct set *set = context->active;
    const bool timed_out = (set->flags & PFM_SETFL_TIME_SWITCH) != 0 && set->time_left == 0;

    if (!context->switch_due && !timed_out)
        return;
    /* A lone set that only counts has nothing to change, and so loses no event. */
    if (context->set_count > 1 || set->reset_list != 0)
        counting_turn_off(context);
    if (context->state == CONTEXT_MASKED)
        return;
    if (context->open_groups > MAX_OPEN_GROUPS)
        group_close(context, set);
    sets_enter(context, sets_following(context, set), RESET_SHORT);
    timer_plan_check(context);
}

static bool must_rearm(const struct set *set)
{
    return (set->rearm & set->group->shape.sampled) != 0 || set->retune != 0 ||
           set->group->gate_fired;
}

static bool should_count(const struct context *context)
{
    return context->state == CONTEXT_LOADED && context->started;
}

void context_enter(struct context *context)
{
    const struct accumulator *accumulator = snapshot_withdraw(context);
    if (accumulator == NULL)
        return;

    struct group_reading accumulated = accumulator->net;
    reading_add(&accumulated, &accumulator->latest, accumulator->started);
    context->running = context->active;
    absorb(context, context->active, 0, &accumulated);
    context->running = NULL;
    absorb(context, context->active, 0, &accumulator->latest);
    context->started = accumulator->started;
    context->running = accumulator->started ? context->active : NULL;
}

int context_leave(struct context *context)
{
    int result = 0;

    if (should_count(context))
        switch_if_due(context);
    if (context->running == NULL || !should_count(context) || must_rearm(context->running))
        counting_pause(context);
    /* The pause may have taken the sample that masks. */
    if (should_count(context) && (result = counting_resume(context)) < 0)
        spoil(context->active, result);
    hold_follow(context);
    timer_follow(context);
    group_reclaim(context, false);
    snapshot_publish(context);
    return result;
}
