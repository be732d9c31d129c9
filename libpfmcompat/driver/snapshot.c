/* Publishes and withdraws the snapshot that the fast path reads. */
#include "driver/snapshot.h"

#include "driver/state.h"
#include "kernel/user_read.h"
#include "support/log.h"

#include <string.h>

struct snapshot *_Atomic snapshot_chunks[(1 << CONTEXT_SLOT_BITS) / SNAPSHOTS_A_CHUNK];

/* These stand in for NULL, and spare each read the tests for it. */
static const struct perf_event_mmap_page NO_PAGE;
static const struct snapshot_counter UNREADABLE = {.page = &NO_PAGE, .place = SNAPSHOT_UNREADABLE};

static struct snapshot *snapshot_of(context_id id)
{
    return snapshot_in(snapshot_chunks, id);
}

int snapshot_prepare(const struct context *context)
{
    struct snapshot *_Atomic *chunk = &snapshot_chunks[context->slot / SNAPSHOTS_A_CHUNK];

    if (*chunk == NULL)
        *chunk = sys_map_memory(SNAPSHOTS_A_CHUNK * sizeof(**chunk));
    if (*chunk == NULL)
        return log_error(ENOMEM, "there is no memory for another context: raise ulimit -v");

    struct snapshot *snapshot = snapshot_of(context->id);
    snapshot->sequence |= SNAPSHOT_WITHDRAWN;
    for (size_t pmd = 0; pmd < REGMASK_BITS && snapshot->by_pmd[pmd] == NULL; pmd++)
        snapshot->by_pmd[pmd] = &UNREADABLE;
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
    const unsigned long sequence = atomic_fetch_or(&snapshot->sequence, SNAPSHOT_WITHDRAWN);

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

static void publish_counters(struct snapshot *snapshot, struct set *set)
{
    const regmask readable = set->used & ~set->invalid.pmds & pmu_registers()->pmds;
    const regmask moving = set->events->is_on ? set->counted : 0;

    FOR_EACH_BIT (pmd, snapshot->readable & ~readable)
        snapshot->by_pmd[pmd] = &UNREADABLE;
    snapshot->readable = readable;
    FOR_EACH_BIT (pmd, readable) {
        const struct counter *counter = counter_of(set, pmd);
        const bool moves = has_bit(moving, pmd);
        struct snapshot_counter *shown = &snapshot->counters[pmd_slots[pmd]];

        shown->offset = counter->value - (moves ? set->events->groups->counts[counter->source] : 0);
        shown->last_reset = counter->last_reset;
        shown->switch_left = counter->switch_left;
        shown->page = moves ? snapshot->pages[counter->source] : &NO_PAGE;
        shown->place = moves ? (size_t)counter->source : SNAPSHOT_STILL;
        /* A reader that has yet to notice the withdrawal must not find an earlier page here. */
        __atomic_store_n(&snapshot->by_pmd[pmd], shown, __ATOMIC_RELEASE);
    }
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
    const unsigned long sequence =
        (snapshot->sequence & ~(SNAPSHOT_WITHDRAWN | SNAPSHOT_TOGGLED)) + SNAPSHOT_STEP;

    snapshot->id = context->id;
    snapshot->tid = context->target.tid;
    snapshot->leader = events->is_on ? group->members[0].fd : -1;
    for (unsigned place = 0; place < group->member_count; place++) {
        const struct perf_event_mmap_page *page = group->members[place].page;
        snapshot->pages[place] =
            events->is_on && events->has_pages && user_read_is_offered(page) ? page : &NO_PAGE;
    }
    snapshot->may_toggle =
        events->is_on && !is_timed(set) && context->started == driver->is_counting;
    snapshot->first_pmd = (uint32_t)set->id << 16;
    snapshot->time_missed = events->hardware ? group->enabled - group->running : UINT64_MAX;
    publish_counters(snapshot, set);
    start_accumulator(accumulator_of(snapshot, sequence), group, driver->is_counting);
    driver->published = events;
    atomic_store_explicit(&snapshot->sequence, sequence, memory_order_release);
}
