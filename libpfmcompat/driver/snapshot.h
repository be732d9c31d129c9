/*
 * What a thread needs to read, stop, start and reload its own counting-only context without the
 * lock. The driver withdraws the snapshot before the context changes, and publishes it once it is
 * true again. A snapshot's memory is never unmapped or put to another use, so a thread may hold the
 * snapshot of a context that has ended.
 */
#pragma once

#include "kernel/ring.h"
#include "proto/call.h"

#include <stdatomic.h>

/* The low bits of the sequence. */
#define SNAPSHOT_WITHDRAWN          1UL
#define SNAPSHOT_CHANGED            2UL /* by the thread, in a way that the engine has not seen */
#define SNAPSHOT_OFF                4UL /* the events are */
#define SNAPSHOT_UNLOADED           8UL
#define SNAPSHOT_REWOUND            16UL /* every PMD has been written with its earlier value again */
#define SNAPSHOT_SECOND_ACCUMULATOR 256UL /* also that accumulator's distance from the first */
#define SNAPSHOT_STEP               512UL

/* In place of a place, for a PMD that stands still and for a PMD that only the engine can read. */
#define SNAPSHOT_STILL      RING_MAX_MEMBERS
#define SNAPSHOT_UNREADABLE (RING_MAX_MEMBERS + 1)

/* Mapping a group's pages costs about as much as this many reads through the kernel. */
#define READS_WORTH_PAGES 32

struct snapshot_counter {
    uint64_t offset; /* the PMD's value, less the accumulated count at `place` */
    uint64_t last_reset;
    uint64_t switch_left;
    const struct perf_event_mmap_page *page; /* never NULL; it may name no hardware counter */
    size_t place;                            /* in a reading of the group */
};

/*
 * The events run on through a stop. An accumulated count leaves out what they counted meanwhile: it
 * is `net`, plus the event's present count if `started`.
 */
struct accumulator {
    struct group_reading net;
    struct group_reading latest; /* at the last stop or start */
    bool started;
} __attribute__((aligned(16)));

_Static_assert(sizeof(struct accumulator) == SNAPSHOT_SECOND_ACCUMULATOR, "see accumulator_of");

struct snapshot {
    atomic_ulong sequence;
    /* Raised before the sequence is read. While it is not 0, `leader` and the pages stay open. */
    atomic_int readers;
    context_id id;
    pid_t tid; /* the only thread that may use the snapshot */
    int leader;
    bool may_toggle;
    bool awaits_pages;
    unsigned kernel_reads;   /* while it does */
    uint32_t first_register; /* of the active set: its number above a register number of 0 */
    /* Time enabled less time running. If it has grown, the engine must judge the counts. */
    uint64_t time_missed;
    const struct perf_event_mmap_page *pages[RING_MAX_MEMBERS]; /* by place; as a counter's */
    struct snapshot_counter counters[MAX_COUNTERS];
    regmask readable;
    const struct snapshot_counter *by_pmd[REGMASK_BITS]; /* never NULL */

    /* For calls/reload.c. */
    bool may_reload;
    bool holds_counters;
    atomic_bool is_turning;        /* the events may not be as SNAPSHOT_OFF says */
    atomic_uint loads;             /* that the engine has not seen */
    struct group_reading at_write; /* the accumulated reading when the PMDs were written */
    regmask written_pmcs;
    uint64_t pmcs[REGMASK_BITS]; /* as the program wrote them */

    /* The driver writes only the current accumulator. The thread fills the other, and swaps. */
    struct accumulator accumulators[2];
};

static inline struct accumulator *accumulator_of(struct snapshot *snapshot, unsigned long sequence)
{
    return (void *)((char *)snapshot->accumulators + (sequence & SNAPSHOT_SECOND_ACCUMULATOR));
}

/* The number of an element's PMC or PMD. It is out of range for any set but the active one. */
static inline uint32_t snapshot_register(const struct snapshot *snapshot, const void *element)
{
    const pfarg_pmr_t *start = element;

    return ((uint32_t)start->reg_set << 16 | start->reg_num) - snapshot->first_register;
}

struct snapshot *snapshot_of(context_id id);

/* Gives `base` plus `sign` times a reading. `sum` may be `base`. */
static inline void reading_sum(struct group_reading *sum, const struct group_reading *base,
                               const struct group_reading *reading, uint64_t sign)
{
    const size_t members = (size_t)base->members;

    sum->members = members;
    sum->enabled = base->enabled + sign * reading->enabled;
    sum->running = base->running + sign * reading->running;
    for (size_t place = 0; place < members; place++)
        sum->counts[place] = base->counts[place] + sign * reading->counts[place];
}
