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
    const context_id id = process_cached_context(fd);
    if (UNLIKELY(id == 0))
        return NULL;

    struct snapshot *snapshot = engine_snapshot(id);
    *sequence = snapshot->sequence;
    return LIKELY((*sequence & (SNAPSHOT_WITHDRAWN | unwanted)) == 0) &&
                   LIKELY(snapshot->id == id) && LIKELY(snapshot->tid == process_tid)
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

/* fastpath.c: starts or stops a context, and clears the sequence's bits in `cleared`. */
bool fastpath_toggle(struct snapshot *snapshot, unsigned long sequence, bool started,
                     unsigned long cleared);

/* reload.c: a call of version 2, or false if the engine must make it. A start has no argument. */
bool reload_call(unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS]);
