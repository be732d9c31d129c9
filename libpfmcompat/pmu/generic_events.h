/* Generic events: the things that old events count, stated apart from any CPU. */
#pragma once

#include <stdint.h>

#define MAX_EQUIVALENTS 6

/* Stands in place of a code where perf knows the event by name, or sysfs lists it. */
#define BY_NAME 0

enum generic_id {
    CYCLES,
    REFERENCE_CYCLES,
    BUS_CYCLES,
    INSTRUCTIONS,
    DECODED,
    MICRO_OPS,
    LOADS,
    STORES,
    INTERRUPTS,
    FRONT_END_STALLS,
    BACK_END_STALLS,

    BRANCHES,
    BRANCH_MISSES,
    TAKEN,
    TAKEN_MISSES,
    NOT_TAKEN,
    CONDITIONAL,
    CONDITIONAL_MISSES,
    DIRECT_JUMPS,
    CALLS,
    RETURNS,
    RETURN_MISSES,
    INDIRECT_MISSES,
    FAR_BRANCHES,

    L1D_ACCESSES,
    L1D_FILLS,
    L1I_FETCHES,
    L1I_HITS,
    L1I_MISSES,
    L2_CODE_REQUESTS,
    L2_CODE_HITS,
    L2_CODE_MISSES,
    L2_DATA_REQUESTS,
    L2_DATA_MISSES,
    L2_LOADS,
    L2_LOAD_HITS,
    L2_LOAD_MISSES,
    L2_STORES,
    L2_STORE_HITS,
    L2_STORE_MISSES,
    L2_DEMAND_REQUESTS,
    L2_DEMAND_MISSES,
    L2_PREFETCHES,
    L2_REQUESTS,
    L2_MISSES,
    L2_FILLS,
    LLC_REFERENCES,
    LLC_MISSES,
    L3_LOAD_MISSES,
    DTLB_WALKS,
    ITLB_WALKS,

    ALL_FLOPS,
    SINGLE_FLOPS,
    DOUBLE_FLOPS,
    FLOPS,
    ADD_FLOPS,
    MULTIPLY_FLOPS,
    DIVIDE_FLOPS,
    FP_INSTRUCTIONS,
    FP_SINGLE,
    FP_DOUBLE,
    FP_SCALAR,
    FP_PACKED,
    FP_SCALAR_SINGLE,
    FP_SCALAR_DOUBLE,
    FP_PACKED_SINGLE,
    FP_PACKED_DOUBLE,
    FPU_IDLE,
    SSE_INSTRUCTIONS,
    SSE_INTEGER,
    X87_INSTRUCTIONS,
    X87_OPERATIONS,
    GENERIC_EVENT_COUNT
};

struct equivalent {
    unsigned hosts; /* kinds of core */
    const char *event;
    uint64_t code;    /* the event's bits in an event select, or BY_NAME */
    const char *note; /* how the event differs from the generic one, or NULL */
};

struct generic_event {
    const char *description;
    /* A core uses the first equivalent that it can count. The list ends with a NULL event. */
    struct equivalent equivalents[MAX_EQUIVALENTS + 1];
};

extern const struct generic_event GENERIC_EVENTS[GENERIC_EVENT_COUNT];
