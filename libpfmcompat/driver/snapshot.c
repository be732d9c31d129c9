#include "engine/snapshot.h"

#include "engine/group.h"
#include "engine/reading.h"
#include "support/log.h"

#include <string.h>

const struct accumulator *snapshot_withdraw(struct context *context)
{
    /* Sequentially consistent, so that either a reader sees this or group_close sees the reader. */
    const unsigned sequence = atomic_fetch_or(&context->snapshot.sequence, SNAPSHOT_WITHDRAWN);

    return (sequence & (SNAPSHOT_WITHDRAWN | SNAPSHOT_TOGGLED)) == SNAPSHOT_TOGGLED
               ? accumulator_of(&context->snapshot, sequence)
               : NULL;
}

static bool can_be_published(const struct context *context)
{
    if (context->state != CONTEXT_LOADED || !context->target.in_this_process ||
        !is_self_loaded(context) || context->retired != NULL || log_is_tracing())
        return false;

    const struct group *group = context->active->group;
    /* Only one group at a time is guarded against readers. */
    if (context->published != NULL && context->published != group && context->snapshot.readers != 0)
        return false;
    return group != NULL && group->shape.sampled == 0 && group->lane_count == 1;
}

static void start_accumulator(struct accumulator *accumulator, const struct group *group,
                              bool started)
{
    const struct lane *lane = &group->lanes[0];

    accumulator->started = started;
    accumulator->net = (struct group_reading){.members = group->member_count};
    if (started)
        return;
    accumulator->net.enabled = lane->enabled;
    accumulator->net.running = lane->running;
    for (unsigned place = 0; place < group->member_count; place++)
        accumulator->net.counts[place] = lane->members[place].count;
}

void snapshot_publish(struct context *context)
{
    if (!can_be_published(context))
        return;

    struct snapshot *snapshot = &context->snapshot;
    struct set *set = context->active;
    const struct group *group = set->group;
    const struct lane *lane = &group->lanes[0];
    const unsigned sequence =
        (snapshot->sequence & ~(SNAPSHOT_WITHDRAWN | SNAPSHOT_TOGGLED)) + SNAPSHOT_STEP;
    const regmask moving = group->is_on ? group->shape.counted : 0;

    snapshot->id = context->id;
    snapshot->tid = context->target.tid;
    snapshot->leader = group->is_on ? lane->members[0].fd : -1;
    snapshot->leader_page = group->has_pages ? lane->members[0].page : NULL;
    snapshot->may_toggle = group->is_on && (set->flags & PFM_SETFL_TIME_SWITCH) == 0 &&
                           context->started == (context->running != NULL);
    snapshot->set = set->id;
    snapshot->time_missed = group->hardware && (set->counted & ~set->told_partial) != 0
                                ? lane->enabled - lane->running
                                : UINT64_MAX;
    memset(snapshot->readable, 0, sizeof(snapshot->readable));
    memset(snapshot->counters, 0, sizeof(snapshot->counters));
    FOR_EACH_BIT (pmd, set->used) {
        const struct counter *counter = counter_of(set, pmd);
        const struct member *member = &lane->members[place_of(group, pmd)];
        const bool moves = has_bit(moving, pmd);
        snapshot->counters[pmd_slots[pmd]] = (struct snapshot_counter){
            .offset = counter->value - (moves ? member->count : 0),
            .last_reset = counter->last_reset,
            .switch_left = counter->switch_left,
            .page = moves ? member->page : NULL,
            .place = moves ? (int)place_of(group, pmd) : -1,
        };
        if (reading_needs_no_word(set, pmd))
            snapshot->readable[pmd] = &snapshot->counters[pmd_slots[pmd]];
    }
    start_accumulator(accumulator_of(snapshot, sequence), group, context->running != NULL);
    context->published = group;
    atomic_store_explicit(&snapshot->sequence, sequence, memory_order_release);
}

void snapshot_show_pmcs(struct context *context, const pfarg_pmc_t *pmcs, size_t count)
{
    struct snapshot_pmcs *shown = &context->snapshot.pmcs;
    const bool shows = count > 0 && count <= PMU_MAX_REGISTERS && !log_is_tracing();

    shown->sequence |= 1;
    shown->id = shows ? context->id : 0;
    shown->count = count;
    for (size_t i = 0; shows && i < count; i++)
        memcpy(&shown->elements[i], &pmcs[i], sizeof(shown->elements[i]));
    shown->sequence++;
}
