/* Reads, stops and starts a thread's own counters through their snapshot, with no lock. */
#include "calls/fastpath.h"

#include "calls/library.h"
#include "engine/fastpath.h"
#include "kernel/ring.h"
#include "kernel/user_read.h"

#include <string.h>

static inline bool is_unchanged(const struct snapshot *snapshot, unsigned sequence)
{
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&snapshot->sequence, memory_order_relaxed) == sequence;
}

static inline const struct snapshot_counter *counter_for(const struct snapshot *snapshot,
                                                         const pfarg_pmd_t *pmd)
{
    return pmd->reg_set == snapshot->set && pmd->reg_num < COUNT_OF(snapshot->readable)
               ? snapshot->readable[pmd->reg_num]
               : NULL;
}

static inline void fill(pfarg_pmd_t *pmd, const struct snapshot_counter *counter, uint64_t count)
{
    pmd->reg_value = counter->offset + count;
    pmd->reg_last_reset_val = counter->last_reset;
    pmd->reg_ovfl_switch_cnt = counter->switch_left;
}

static ALWAYS_INLINE bool read_pages(const struct snapshot *snapshot,
                                     const struct accumulator *accumulator, pfarg_pmd_t *pmds,
                                     int count)
{
    const uint64_t *net = accumulator->net.counts;
    pfarg_pmd_t *pmd = pmds;

    do {
        const struct snapshot_counter *counter = counter_for(snapshot, pmd);
        if (counter == NULL)
            return false;

        const struct perf_event_mmap_page *page = counter->page;
        const int place = counter->place;
        uint64_t value = 0;
        if (page != NULL && place >= 0) {
            if (!user_read_count(page, &value))
                return false;
            value += net[place];
        }
        fill(pmd, counter, value);
    } while (++pmd < pmds + count);
    return true;
}

static inline bool ask_kernel(const struct snapshot *snapshot, struct group_reading *reading)
{
    const ssize_t size = kernel_read_group(snapshot->leader, reading);

    return size > 0 && reading->enabled - reading->running <= snapshot->time_missed;
}

static __attribute__((noinline)) bool read_group(const struct snapshot *snapshot,
                                                 const struct accumulator *accumulator,
                                                 pfarg_pmd_t *pmds, int count)
{
    struct group_reading reading;
    const bool started = accumulator->started;

    if (started && !ask_kernel(snapshot, &reading))
        return false;
    for (pfarg_pmd_t *pmd = pmds; pmd < pmds + count; pmd++) {
        const struct snapshot_counter *counter = counter_for(snapshot, pmd);
        if (counter == NULL)
            return false;

        const int place = counter->place;
        fill(pmd, counter,
             place < 0 ? 0
                       : accumulator->net.counts[place] + (started ? reading.counts[place] : 0));
    }
    return true;
}

static inline bool is_mine(const struct snapshot *snapshot, context_id id)
{
    return snapshot->id == id && snapshot->tid == process_tid;
}

static ALWAYS_INLINE bool read_snapshot(struct snapshot *snapshot, context_id id, pfarg_pmd_t *pmds,
                                        int count)
{
    const unsigned sequence = snapshot->sequence;
    if ((sequence & SNAPSHOT_WITHDRAWN) != 0 || !is_mine(snapshot, id))
        return false;

    const struct accumulator *accumulator = accumulator_of(snapshot, sequence);
    const struct perf_event_mmap_page *leader_page = snapshot->leader_page;
    const bool is_read = leader_page != NULL && accumulator->started &&
                                 read_pages(snapshot, accumulator, pmds, count)
                             ? user_read_time_missed(leader_page) <= snapshot->time_missed
                             : read_group(snapshot, accumulator, pmds, count);
    return is_read && is_unchanged(snapshot, sequence);
}

int fastpath_read(int fd, pfarg_pmd_t *pmds, int count, read_call *ask_engine)
{
    const context_id id = process_cached_context(fd);
    if (id == 0 || (unsigned)count - 1 >= ARG_MEM_MAX / sizeof(*pmds))
        return ask_engine(fd, pmds, count);

    struct snapshot *snapshot = engine_snapshot(id);
    if (snapshot->tid != process_tid ||
        !pointers_trust((uintptr_t)pmds, (size_t)count * sizeof(*pmds)))
        return ask_engine(fd, pmds, count);

    snapshot->readers++;
    const bool is_read = read_snapshot(snapshot, id, pmds, count);
    snapshot->readers--;
    return is_read ? 0 : ask_engine(fd, pmds, count);
}

static bool read_from_pages(const struct snapshot *snapshot, struct group_reading *reading)
{
    const struct perf_event_mmap_page *leader_page = snapshot->leader_page;
    struct user_times times;

    if (leader_page == NULL || !user_read_timed(leader_page, &reading->counts[0], &times))
        return false;
    reading->enabled = times.enabled;
    reading->running = times.running;
    for (size_t slot = 0; slot < MAX_COUNTERS; slot++) {
        const struct perf_event_mmap_page *page = snapshot->counters[slot].page;
        const int place = snapshot->counters[slot].place;
        if (page != NULL && place > 0 && !user_read_count(page, &reading->counts[place]))
            return false;
    }
    return times.enabled - times.running <= snapshot->time_missed;
}

static bool toggle(struct snapshot *snapshot, unsigned sequence)
{
    const struct accumulator *current = accumulator_of(snapshot, sequence);
    const unsigned following =
        ((sequence ^ SNAPSHOT_SECOND_ACCUMULATOR) | SNAPSHOT_TOGGLED) + SNAPSHOT_STEP;
    struct accumulator *next = accumulator_of(snapshot, following);

    next->started = !current->started;
    next->net = current->net;
    if (!read_from_pages(snapshot, &next->latest) && !ask_kernel(snapshot, &next->latest))
        return false;
    reading_add(&next->net, &next->latest, next->started ? UINT64_MAX : 1);
    return atomic_compare_exchange_strong(&snapshot->sequence, &sequence, following);
}

bool fastpath_set_started(int fd, bool started)
{
    const context_id id = process_cached_context(fd);
    if (id == 0)
        return false;

    struct snapshot *snapshot = engine_snapshot(id);
    if (!is_mine(snapshot, id))
        return false;

    /* A call that this handler has interrupted may be filling the other accumulator. */
    const bool is_alone = snapshot->readers++ == 0;
    const unsigned sequence = snapshot->sequence;
    const bool is_done = is_alone && (sequence & SNAPSHOT_WITHDRAWN) == 0 &&
                         is_mine(snapshot, id) && snapshot->may_toggle &&
                         accumulator_of(snapshot, sequence)->started != started &&
                         toggle(snapshot, sequence);
    snapshot->readers--;
    return is_done;
}
