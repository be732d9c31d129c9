/* Generic events: the things that old events count, stated apart from any CPU. */
#pragma once

#include <stdbool.h>

enum generic_id {
    CYCLES,
    REFERENCE_CYCLES,
    BUS_CYCLES,
    INSTRUCTIONS,
    DECODED,
    MICRO_OPS,
    ISSUED_MICRO_OPS,
    EXECUTED_MICRO_OPS,
    MICROCODE_OPS,
    LOADS,
    STORES,
    NO_MEMORY_ACCESS,
    INTERRUPTS,
    FRONT_END_STALLS,
    BACK_END_STALLS,
    PREFIX_STALLS,
    DIVIDER_BUSY,
    BLOCKED_LOADS,

    BRANCHES,
    BRANCH_MISSES,
    TAKEN,
    TAKEN_MISSES,
    NOT_TAKEN,
    CONDITIONAL,
    CONDITIONAL_MISSES,
    JUMPS,
    DIRECT_JUMPS,
    INDIRECT_JUMPS,
    CALLS,
    DIRECT_CALLS,
    INDIRECT_CALLS,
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

    LOAD_L1_MISSES,
    LOAD_L2_HITS,
    LOAD_L2_MISSES,
    LOAD_L3_UNSHARED,
    LOAD_OTHER_CORE,
    LOAD_OTHER_CORE_MODIFIED,
    L3_LOAD_MISSES,
    LOAD_LOCAL_MEMORY,
    LOAD_REMOTE_MEMORY,
    LOAD_REMOTE_CACHE,
    OFF_CORE_READS,
    OFF_CORE_READS_L3,
    OFF_CORE_READS_LOCAL,
    OFF_CORE_READS_REMOTE,
    OFF_CORE_RFOS,
    OFF_CORE_RFOS_L3,
    OFF_CORE_RFOS_LOCAL,
    OFF_CORE_RFOS_REMOTE,
    OFF_CORE_FETCHES,
    OFF_CORE_FETCHES_L3,
    OFF_CORE_FETCHES_LOCAL,
    OFF_CORE_FETCHES_REMOTE,

    DTLB_WALKS,
    DTLB_LOAD_WALKS,
    LOAD_TLB_MISSES,
    ITLB_WALKS,
    RETIRED_ITLB_MISSES,

    ALL_FLOPS,
    SINGLE_FLOPS,
    DOUBLE_FLOPS,
    FLOPS,
    ADD_FLOPS,
    MULTIPLY_FLOPS,
    ADD_AND_FMA_FLOPS,
    MULTIPLY_AND_FMA_FLOPS,
    DIVIDE_FLOPS,

    FP_INSTRUCTIONS,
    FP_SCALAR,
    FP_SCALAR_SINGLE,
    FP_SCALAR_DOUBLE,
    FP_PACKED,

    SSE_ARITHMETIC,
    SSE_SINGLE,
    SSE_DOUBLE,
    SSE_PACKED,
    SSE_PACKED_SINGLE,
    SSE_PACKED_DOUBLE,

    FPU_IDLE,
    SSE_INSTRUCTIONS,
    SSE_INTEGER,
    X87_INSTRUCTIONS,
    X87_OPERATIONS,
    GENERIC_EVENT_COUNT
};

/*
 * A formula is one of perf's names, on Arm a name that sysfs lists, or a sum of the vendor's events
 * such as "2*EVENT.A|B - OTHER.C|?D / 6". A bar joins unit masks, and a mask with a question mark
 * is left out on a CPU that lacks it. The divisor applies to the whole sum. "no EVENT" counts the
 * cycles in which the event does not occur.
 */
struct equivalent {
    unsigned hosts; /* kinds of core */
    const char *formula;
    const char *note;  /* how the count differs from the generic event, or NULL */
    const char *label; /* a shorter name for messages, or NULL */
};

struct generic_event {
    const char *description;
    /* A core uses the first equivalent that it can count. The list ends with a NULL formula. */
    const struct equivalent *equivalents;
    /* "Cycles with none" and "with some" keep their meaning, although the count is approximate. */
    bool takes_threshold;
};

extern const struct generic_event GENERIC_EVENTS[GENERIC_EVENT_COUNT];
