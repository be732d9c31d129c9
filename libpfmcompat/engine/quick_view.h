/*
 * What a thread needs to read its own counting-only context without the lock. The engine makes the
 * sequence odd before it changes the context, and even again once the view is true. A view's memory
 * is never unmapped or put to another use, so a reader may hold one whose context has ended.
 */
#pragma once

#include "engine/engine.h"
#include "pmu/pmu.h"

#include <stdatomic.h>

struct quick_counter {
    uint64_t offset; /* the PMD's value, less perf's count if `place` is not negative */
    uint64_t last_reset;
    uint64_t switch_left;
    const struct perf_event_mmap_page *page;
    int place; /* in a reading of the group */
};

struct quick_view {
    atomic_uint sequence;
    /* Raised before the sequence is read. While it is not 0, `leader` and the pages stay open. */
    atomic_int readers;
    context_id id;
    pid_t tid;  /* the only thread that may use it; 0 for none */
    int leader; /* -1 while nothing counts */
    const struct perf_event_mmap_page *leader_page; /* NULL unless every counter has a page */
    uint16_t set;
    uint32_t readable; /* PMDs */
    /* Time enabled less time running. If it has grown, the engine must judge the counts. */
    uint64_t time_missed;
    struct quick_counter counters[PMU_MAX_REGISTERS];
};

/* Where each available PMD is in an array of counters. */
extern uint8_t pmd_slots[32];

/* Takes no lock. The view may be a later context's: compare its id. */
struct quick_view *engine_quick_view(context_id id);
