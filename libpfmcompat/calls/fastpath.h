/* What the two files of the fast path share. */
#pragma once

#include "calls/library.h"
#include "engine/fastpath.h"
#include "kernel/user_read.h"

/*
 * The snapshot that serves this thread for `fd`, or NULL. It holds while its sequence stays, which
 * has none of the bits in `unwanted`.
 */
static ALWAYS_INLINE struct snapshot *fastpath_find(int fd, unsigned long unwanted,
                                                    unsigned long *sequence)
{
    if (UNLIKELY((unsigned)fd >= CACHED_FDS))
        return NULL;

    const struct cached_fd *cached = &process_cache.fds[(unsigned)fd];
    struct snapshot *snapshot = cached->snapshot;
    if (UNLIKELY(snapshot == NULL))
        return NULL;
    *sequence = snapshot->sequence;
    return LIKELY((*sequence & (SNAPSHOT_WITHDRAWN | unwanted)) == 0) &&
                   LIKELY(snapshot->id == cached->id) && LIKELY(snapshot->tid == known_tid)
               ? snapshot
               : NULL;
}

/*
 * Whether the thread may change the snapshot. It lowers `readers` afterwards in either case. A call
 * that this handler has interrupted may be filling the other accumulator.
 */
static ALWAYS_INLINE bool fastpath_begin_change(struct snapshot *snapshot, unsigned long sequence)
{
    return LIKELY(snapshot->readers++ == 0) && LIKELY(snapshot->sequence == sequence);
}

/* The sequence after a change that fills the other accumulator. */
static ALWAYS_INLINE unsigned long fastpath_following(unsigned long sequence)
{
    return ((sequence ^ SNAPSHOT_SECOND_ACCUMULATOR) | SNAPSHOT_CHANGED) + SNAPSHOT_STEP;
}

/* A pinned group that has lost its counters reads as end of file. */
static inline bool ask_kernel(struct snapshot *snapshot, struct group_reading *reading)
{
    if (snapshot->awaits_pages && ++snapshot->kernel_reads >= READS_WORTH_PAGES)
        return false;
    return kernel_read_group(snapshot->leader, reading) > 0 &&
           reading->enabled - reading->running <= snapshot->time_missed;
}

static ALWAYS_INLINE bool read_from_pages(const struct snapshot *snapshot, size_t members,
                                          struct group_reading *reading)
{
    struct user_times times;

    if (UNLIKELY(!user_read_timed(snapshot->pages[0], &reading->counts[0], &times)))
        return false;
    reading->enabled = times.enabled;
    reading->running = times.running;
    for (size_t place = 1; place < members; place++) {
        if (UNLIKELY(!user_read_count(snapshot->pages[place], &reading->counts[place])))
            return false;
    }
    return times.enabled - times.running <= snapshot->time_missed;
}

/* Starts or stops a context, and clears the sequence's bits in `cleared`. */
static ALWAYS_INLINE bool fastpath_toggle(struct snapshot *snapshot, unsigned long sequence,
                                          bool started, unsigned long cleared, bool may_use_kernel)
{
    const unsigned long following = fastpath_following(sequence) & ~cleared;
    const struct accumulator *current = accumulator_of(snapshot, sequence);
    struct accumulator *next = accumulator_of(snapshot, following);

    if (UNLIKELY(current->started == started) ||
        !(LIKELY(read_from_pages(snapshot, (size_t)current->net.members, &next->latest)) ||
          (may_use_kernel && ask_kernel(snapshot, &next->latest))))
        return false;
    next->started = started;
    reading_sum(&next->net, &current->net, &next->latest, started ? UINT64_MAX : 1);
    return atomic_compare_exchange_strong(&snapshot->sequence, &sequence, following);
}

/* reload.c: false if the engine must make the call. */
bool reload_start(int fd);
bool reload_call(unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS]);
