/*
 * What a thread needs to read, stop and start its own counting-only context without the lock. The
 * engine withdraws the view before it changes the context, and publishes it once it is true again.
 * A view's memory is never unmapped or put to another use, so a thread may hold one whose context
 * has ended.
 */
#pragma once

#include "engine/engine.h"
#include "kernel/ring.h"
#include "pmu/pmu.h"

#include <stdatomic.h>

/* The low bits of the sequence. */
#define VIEW_WITHDRAWN    1U
#define VIEW_SECOND_TALLY 2U
#define VIEW_TOGGLED      4U /* the tally has a stop or start that the engine has not seen */
#define VIEW_STEP         8U

struct quick_counter {
    uint64_t offset; /* the PMD's value, less its tallied count if `place` is not negative */
    uint64_t last_reset;
    uint64_t switch_left;
    const struct perf_event_mmap_page *page;
    int place; /* in a reading of the group */
};

/*
 * The events run on through a stop. A tallied count leaves out what they counted meanwhile: it is
 * `net`, plus the event's present count if `started`.
 */
struct quick_tally {
    bool started;
    struct group_reading net;
    struct group_reading latest; /* at the last stop or start */
};

/* The PMC write that is in force. PAPI repeats it at every start, and that changes nothing. */
struct quick_pmcs {
    atomic_uint sequence; /* odd while the rest changes */
    context_id id;        /* 0 for none */
    size_t count;
    pfarg_pmr_t elements[PMU_MAX_REGISTERS]; /* how each pfarg_pmc_t began */
};

struct quick_view {
    atomic_uint sequence;
    /* Raised before the sequence is read. While it is not 0, `leader` and the pages stay open. */
    atomic_int readers;
    context_id id;
    pid_t tid;                                      /* the only thread that may use it */
    int leader;                                     /* -1 while the events are off */
    const struct perf_event_mmap_page *leader_page; /* NULL unless every counter has a page */
    bool may_toggle;
    uint16_t set;
    /* Time enabled less time running. If it has grown, the engine must judge the counts. */
    uint64_t time_missed;
    struct quick_counter counters[PMU_MAX_REGISTERS];
    /* By PMD; NULL for one that the engine must read. */
    const struct quick_counter *readable[32];
    /* The engine writes only the current one. The thread fills the other, and makes it current. */
    struct quick_tally tallies[2];
    struct quick_pmcs pmcs; /* for any thread, in any state */
};

static inline struct quick_tally *tally_of(struct quick_view *view, unsigned sequence)
{
    return (sequence & VIEW_SECOND_TALLY) != 0 ? &view->tallies[1] : &view->tallies[0];
}

/* Where each available PMD is in an array of counters. */
extern uint8_t pmd_slots[32];

/* Takes no lock. The view may be a later context's: compare its id. */
struct quick_view *engine_quick_view(context_id id);

/* Adds `sign` times a reading to `sum`. */
static inline void reading_add(struct group_reading *sum, const struct group_reading *reading,
                               uint64_t sign)
{
    sum->enabled += sign * reading->enabled;
    sum->running += sign * reading->running;
    for (size_t place = 0; place < sum->members && place < RING_MAX_MEMBERS; place++)
        sum->counts[place] += sign * reading->counts[place];
}
