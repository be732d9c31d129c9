/* Publishes the snapshot that the fast path reads. */
#include "driver/snapshot.h"

#include "driver/state.h"
#include "kernel/user_read.h"
#include "notify/notify.h"
#include "support/log.h"

#include <string.h>

#define SNAPSHOTS_A_CHUNK 256

static struct snapshot *_Atomic snapshot_chunks[(1 << CONTEXT_SLOT_BITS) / SNAPSHOTS_A_CHUNK];

/* These stand in for NULL, and spare each read the tests for it. */
static const struct perf_event_mmap_page NO_PAGE;
static const struct snapshot_counter UNREADABLE = {.page = &NO_PAGE, .place = SNAPSHOT_UNREADABLE};

struct snapshot *snapshot_of(context_id id)
{
    const size_t slot = id % (1 << CONTEXT_SLOT_BITS);

    return snapshot_chunks[slot / SNAPSHOTS_A_CHUNK] + slot % SNAPSHOTS_A_CHUNK;
}

struct snapshot *snapshot_prepare(const struct context *context)
{
    struct snapshot *_Atomic *chunk = &snapshot_chunks[context->slot / SNAPSHOTS_A_CHUNK];

    if (*chunk == NULL)
        *chunk = sys_map_memory(SNAPSHOTS_A_CHUNK * sizeof(**chunk));
    if (*chunk == NULL) {
        log_error(ENOMEM, "there is no memory for another context: raise ulimit -v");
        return NULL;
    }

    struct snapshot *snapshot = snapshot_of(context->id);
    snapshot->sequence |= SNAPSHOT_WITHDRAWN;
    snapshot->kernel_reads = 0;
    snapshot->loads = 0;
    snapshot->is_turning = false;
    for (size_t pmd = 0; pmd < REGMASK_BITS && snapshot->by_pmd[pmd] == NULL; pmd++)
        snapshot->by_pmd[pmd] = &UNREADABLE;
    return snapshot;
}

bool snapshot_is_read_often(const struct context *context)
{
    return context->driver->snapshot->kernel_reads >= READS_WORTH_PAGES;
}

bool snapshot_has_readers(const struct context *context)
{
    return context->driver->snapshot->readers != 0;
}

void driver_forget_snapshot(struct context *context)
{
    snapshot_of(context->id)->sequence |= SNAPSHOT_WITHDRAWN;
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
    accumulator->latest = (struct group_reading){
        .members = group->member_count, .enabled = group->enabled, .running = group->running};
    /* In a plain group that does not sample, a member's place is its source. */
    memcpy(accumulator->latest.counts, group->counts, sizeof(group->counts));
    reading_sum(&accumulator->net, &accumulator->latest, &accumulator->latest,
                started ? UINT64_MAX : 0);
}

static void publish_counters(struct snapshot *snapshot, struct set *set)
{
    const regmask readable = set->used & ~set->invalid.pmds & pmu_registers()->pmds;

    FOR_EACH_BIT (pmd, snapshot->readable & ~readable)
        snapshot->by_pmd[pmd] = &UNREADABLE;
    snapshot->readable = readable;
    FOR_EACH_BIT (pmd, readable) {
        const struct counter *counter = counter_of(set, pmd);
        const bool moves = has_bit(set->counted, pmd);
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

/* Whether the program measures over and over, and a reload has nothing else to see to. */
static bool may_be_reloaded(const struct context *context)
{
    const struct set *set = context->active;
    const bool repeats =
        (set->runs > 1 && context->ever_started) || context->driver->attachments->anchor < 0;

    return repeats && context->set_count == 1 && set->flags == 0 && set->invalid.pmds == 0 &&
           !set->events->has_breakpoint && !has_buffer(context) &&
           !has_flag(context, PFM_FL_NOTIFY_BLOCK) && !context->notify->has_messages;
}

/* PMDs that share an event can be rewound together only if they were written together. */
static bool publish_writes(struct snapshot *snapshot, struct set *set)
{
    const struct group *group = set->events->groups;
    uint64_t places = 0;

    snapshot->written_pmcs = set->written_pmcs;
    FOR_EACH_BIT (pmc, set->written_pmcs)
        snapshot->pmcs[pmc] = *pmc_as_written(set, pmc);
    snapshot->at_write = (struct group_reading){.members = group->member_count};
    FOR_EACH_BIT (pmd, set->used) {
        const struct counter *counter = counter_of(set, pmd);
        if (counter->does_more_than_count)
            return false;
        if (!has_bit(set->counted, pmd)) {
            if (counter->value != counter->last_reset)
                return false;
            continue;
        }

        const uint64_t at_write =
            group->counts[counter->source] - (counter->value - counter->last_reset);
        if (has_bit(places, (unsigned)counter->source) &&
            snapshot->at_write.counts[counter->source] != at_write)
            return false;
        snapshot->at_write.counts[counter->source] = at_write;
        places |= BIT(counter->source);
    }
    return true;
}

void snapshot_publish(struct context *context)
{
    if (!can_be_published(context))
        return;

    struct driver_state *driver = context->driver;
    struct snapshot *snapshot = driver->snapshot;
    struct set *set = context->active;
    struct events *events = set->events;
    const struct group *group = events->groups;
    const unsigned long sequence =
        ((snapshot->sequence & ~(SNAPSHOT_SECOND_ACCUMULATOR - 1)) + SNAPSHOT_STEP) |
        (events->is_on ? 0 : SNAPSHOT_OFF);

    snapshot->awaits_pages = events->awaits_pages;
    /* Other threads read these two, to learn that the snapshot is not for them. */
    if (snapshot->id != context->id || snapshot->tid != context->target.tid) {
        snapshot->id = context->id;
        snapshot->tid = context->target.tid;
    }
    snapshot->leader = group->members[0].fd;
    for (unsigned place = 0; place < group->member_count; place++) {
        const struct perf_event_mmap_page *page = group->members[place].page;
        snapshot->pages[place] = events->has_pages && user_read_is_offered(page) ? page : &NO_PAGE;
    }
    snapshot->may_toggle = !is_timed(set) && context->started == driver->is_counting;
    snapshot->may_reload =
        snapshot->may_toggle && may_be_reloaded(context) && publish_writes(snapshot, set);
    snapshot->holds_counters = events->hardware;
    snapshot->first_register = (uint32_t)set->id << 16;
    snapshot->time_missed = events->hardware ? group->enabled - group->running : UINT64_MAX;
    publish_counters(snapshot, set);
    start_accumulator(accumulator_of(snapshot, sequence), group, driver->is_counting);
    driver->published = events;
    atomic_store_explicit(&snapshot->sequence, sequence, memory_order_release);
}
