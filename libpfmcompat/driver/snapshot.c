/* Publishes and withdraws the snapshot that the fast path reads. */
#include "driver/snapshot.h"

#include "driver/state.h"
#include "support/log.h"

#include <string.h>

struct snapshot *_Atomic snapshot_chunks[(1 << CONTEXT_SLOT_BITS) / SNAPSHOTS_A_CHUNK];

int snapshot_prepare(const struct context *context)
{
    struct snapshot *_Atomic *chunk = &snapshot_chunks[context->slot / SNAPSHOTS_A_CHUNK];

    if (*chunk == NULL && (*chunk = sys_map_memory(SNAPSHOTS_A_CHUNK * sizeof(**chunk))) == NULL)
        return log_error(ENOMEM, "there is no memory for another context: raise ulimit -v");
    snapshot_of(context->id)->sequence |= SNAPSHOT_WITHDRAWN;
    return 0;
}

bool snapshot_has_readers(const struct context *context)
{
    return snapshot_of(context->id)->readers != 0;
}

const struct accumulator *snapshot_withdraw(const struct context *context)
{
    struct snapshot *snapshot = snapshot_of(context->id);
    /* Sequentially consistent, so that a reader sees this or group_detach sees the reader. */
    const unsigned sequence = atomic_fetch_or(&snapshot->sequence, SNAPSHOT_WITHDRAWN);

    return (sequence & (SNAPSHOT_WITHDRAWN | SNAPSHOT_TOGGLED)) == SNAPSHOT_TOGGLED
               ? accumulator_of(snapshot, sequence)
               : NULL;
}

void driver_forget_snapshot(struct context *context)
{
    snapshot_withdraw(context);
    snapshot_of(context->id)->readers = 0;
}

static bool can_be_published(const struct context *context)
{
    const struct driver_state *driver = context->driver;

    if (context->state != CONTEXT_LOADED || context->target.locality != LOCALITY_SELF ||
        driver->retired != NULL || log_is_tracing())
        return false;

    const struct events *events = context->active->events;
    /* Only one set's events at a time are guarded against readers. */
    if (driver->published != NULL && driver->published != events && snapshot_has_readers(context))
        return false;
    return events != NULL && events->sampled == 0 && events->is_plain;
}

static void start_accumulator(struct accumulator *accumulator, const struct group *group,
                              bool started)
{
    accumulator->started = started;
    accumulator->net = (struct group_reading){.members = group->member_count};
    if (started)
        return;
    accumulator->net.enabled = group->enabled;
    accumulator->net.running = group->running;
    /* In a plain group that does not sample, a member's place is its source. */
    memcpy(accumulator->net.counts, group->counts, sizeof(group->counts));
}

void snapshot_publish(struct context *context)
{
    if (!can_be_published(context))
        return;

    struct driver_state *driver = context->driver;
    struct snapshot *snapshot = snapshot_of(context->id);
    struct set *set = context->active;
    const struct events *events = set->events;
    const struct group *group = events->groups;
    const unsigned sequence =
        (snapshot->sequence & ~(SNAPSHOT_WITHDRAWN | SNAPSHOT_TOGGLED)) + SNAPSHOT_STEP;
    const regmask moving = events->is_on ? set->counted : 0;

    snapshot->id = context->id;
    snapshot->tid = context->target.tid;
    snapshot->leader = events->is_on ? group->members[0].fd : -1;
    snapshot->leader_page = events->has_pages ? group->members[0].page : NULL;
    snapshot->may_toggle = events->is_on && !is_timed(set) && context->started == driver->is_counting;
    snapshot->set = set->id;
    snapshot->time_missed = events->hardware ? group->enabled - group->running : UINT64_MAX;
    FOR_EACH_BIT (pmd, pmu_registers()->pmds) {
        const struct counter *counter = counter_of(set, pmd);
        const bool moves = has_bit(moving, pmd);

        snapshot->counters[pmd_slots[pmd]] = (struct snapshot_counter){
            .offset = counter->value - (moves ? group->counts[counter->source] : 0),
            .last_reset = counter->last_reset,
            .switch_left = counter->switch_left,
            .page = moves ? group->members[counter->source].page : NULL,
            .place = moves ? counter->source : -1,
        };
        snapshot->readable[pmd] = has_bit(set->used & ~set->invalid.pmds, pmd)
                                      ? &snapshot->counters[pmd_slots[pmd]]
                                      : NULL;
    }
    start_accumulator(accumulator_of(snapshot, sequence), group, driver->is_counting);
    driver->published = events;
    atomic_store_explicit(&snapshot->sequence, sequence, memory_order_release);
}
