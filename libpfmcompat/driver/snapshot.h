/*
 * What a thread needs to read, stop and start its own counting-only context without the lock. The
 * driver withdraws the snapshot before the context changes, and publishes it once it is true again.
 * A snapshot's memory is never unmapped or put to another use, so a thread may hold the snapshot of
 * a context that has ended.
 */
#pragma once

#include "proto/call.h"
#include "kernel/ring.h"

#include <stdatomic.h>

/* The low bits of the sequence. */
#define SNAPSHOT_WITHDRAWN          1U
#define SNAPSHOT_SECOND_ACCUMULATOR 2U
#define SNAPSHOT_TOGGLED            4U /* the accumulator has a stop or start that the engine has not seen */
#define SNAPSHOT_STEP               8U

struct snapshot_counter {
    uint64_t offset; /* the PMD's value, less its accumulated count if `place` is not negative */
    uint64_t last_reset;
    uint64_t switch_left;
    const struct perf_event_mmap_page *page;
    int place; /* in a reading of the group */
};

/*
 * The events run on through a stop. An accumulated count leaves out what they counted meanwhile: it
 * is `net`, plus the event's present count if `started`.
 */
struct accumulator {
    bool started;
    struct group_reading net;
    struct group_reading latest; /* at the last stop or start */
};

/* The PMC write that is in force. PAPI repeats it at every start, and that changes nothing. */
struct snapshot_pmcs {
    atomic_uint sequence; /* odd while the rest changes */
    context_id id;        /* 0 for none */
    size_t count;
    pfarg_pmr_t elements[MAX_COUNTERS]; /* how each pfarg_pmc_t began */
};

struct snapshot {
    atomic_uint sequence;
    /* Raised before the sequence is read. While it is not 0, `leader` and the pages stay open. */
    atomic_int readers;
    context_id id;
    pid_t tid;                                      /* the only thread that may use the snapshot */
    int leader;                                     /* -1 while the events are off */
    const struct perf_event_mmap_page *leader_page; /* NULL unless every counter has a page */
    bool may_toggle;
    uint16_t set;
    /* Time enabled less time running. If it has grown, the engine must judge the counts. */
    uint64_t time_missed;
    struct snapshot_counter counters[MAX_COUNTERS];
    /* By PMD; NULL for a PMD that the engine must read. */
    const struct snapshot_counter *readable[REGMASK_BITS];
    /* The driver writes only the current accumulator. The thread fills the other, and swaps. */
    struct accumulator accumulators[2];
};

static inline struct accumulator *accumulator_of(struct snapshot *snapshot, unsigned sequence)
{
    return (sequence & SNAPSHOT_SECOND_ACCUMULATOR) != 0 ? &snapshot->accumulators[1]
                                                         : &snapshot->accumulators[0];
}

#define SNAPSHOTS_A_CHUNK 256

extern struct snapshot *_Atomic snapshot_chunks[(1 << CONTEXT_SLOT_BITS) / SNAPSHOTS_A_CHUNK];

/* The snapshot may be a later context's, so the reader must compare its id. */
static inline struct snapshot *snapshot_of(context_id id)
{
    const size_t slot = id % (1 << CONTEXT_SLOT_BITS);

    return atomic_load_explicit(&snapshot_chunks[slot / SNAPSHOTS_A_CHUNK], memory_order_acquire) +
           slot % SNAPSHOTS_A_CHUNK;
}

/* Adds `sign` times a reading to `sum`. */
static inline void reading_add(struct group_reading *sum, const struct group_reading *reading,
                               uint64_t sign)
{
    sum->enabled += sign * reading->enabled;
    sum->running += sign * reading->running;
    for (size_t place = 0; place < sum->members && place < RING_MAX_MEMBERS; place++)
        sum->counts[place] += sign * reading->counts[place];
}
