/* Withdraws the snapshot, and takes in what the thread has done through the fast path. */
#include "driver/snapshot.h"
#include "driver/state.h"

/* Leaves the counters' part of `counted` with what has been counted since the PMDs were written. */
static void take_rewinding(struct context *context, struct group *group,
                           const struct snapshot *snapshot, const struct group_reading *latest,
                           struct group_reading *counted)
{
    collect_reading(context, group,
                    &(struct group_reading){.enabled = snapshot->at_write.enabled,
                                            .running = snapshot->at_write.running});
    registers_rewind(context, context->active);
    for (unsigned place = 0; place < group->member_count; place++) {
        const uint64_t since_write = counted->counts[place] - snapshot->at_write.counts[place];

        counted->counts[place] = latest->counts[place];
        group->counts[place] = latest->counts[place] - since_write;
    }
}

static void take_changes(struct context *context, struct snapshot *snapshot, unsigned long sequence)
{
    struct driver_state *driver = context->driver;
    struct events *events = driver->published;
    const struct accumulator *accumulator = accumulator_of(snapshot, sequence);
    struct group_reading counted = {0};

    reading_sum(&counted, &accumulator->net, &accumulator->latest, accumulator->started);
    driver->is_counting = true;
    if ((sequence & SNAPSHOT_REWOUND) != 0)
        take_rewinding(context, events->groups, snapshot, &accumulator->latest, &counted);
    collect_reading(context, events->groups, &counted);
    driver->is_counting = false;
    collect_reading(context, events->groups, &accumulator->latest);
    driver->is_counting = context->started = accumulator->started;
    context->ever_started |= accumulator->started || counted.enabled != 0;
    if (!snapshot->may_reload)
        return;

    events->is_on = (sequence & SNAPSHOT_OFF) == 0;
    events->is_settled = false;
    driver->enabled = events->is_on ? events : NULL;
    events->groups->has_lead = false;
    if ((sequence & SNAPSHOT_UNLOADED) != 0)
        state_unload(context);
}

void driver_enter(struct context *context)
{
    struct driver_state *driver = context->driver;
    struct snapshot *snapshot = driver->snapshot;
    /* Sequentially consistent, so that a reader sees this or group_detach sees the reader. */
    const unsigned long sequence = atomic_fetch_or(&snapshot->sequence, SNAPSHOT_WITHDRAWN);

    driver->is_fresh = false;
    if ((sequence & (SNAPSHOT_WITHDRAWN | SNAPSHOT_CHANGED)) == SNAPSHOT_CHANGED)
        take_changes(context, snapshot, sequence);
    if (snapshot->loads != 0)
        context->active->runs += atomic_exchange(&snapshot->loads, 0);
    if (snapshot->is_turning && driver->published != NULL) {
        snapshot->is_turning = snapshot_has_readers(context);
        kernel_turn_group(driver->published->groups->members[0].fd, driver->published->is_on);
        driver->published->is_settled = false;
    }
}

void driver_note_call(struct context *context)
{
    context->driver->delay_until = 0;
    context->driver->block.yielded_until = 0;
}
