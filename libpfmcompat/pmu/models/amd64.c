/* The amd64 model: AMD's family 10h. */
#include "pmu/models/amd.h"

// clang-format off
#define SELECT(n)  AMD_SELECT(n, 0xc0010000 + (n), 0xfffffcf000300000)
#define COUNTER(n) AMD_COUNTER(n, 0xc0010004 + (n))

#define SSE_OPS      "RETIRED_SSE_OPERATIONS:"
#define NOT_ELEMENTS "the old event counted micro-ops, not a vector's elements"
#define EVERY_CORE   "the old event counted the requests of every core in the package"

static const struct model_register PMCS[] = {SELECT(0), SELECT(1), SELECT(2), SELECT(3)};
static const struct model_register PMDS[] = {COUNTER(0), COUNTER(1), COUNTER(2), COUNTER(3)};

static const struct old_event EVENTS[] = {
    AMD_EVENTS,
    {L1D_FILLS, "DATA_CACHE_MISSES", 0x41, MISSED_ACCESS},
    /* Family 10h prefetches into L1, so "all" has nothing of an L2 prefetcher's. */
    {L2_DEMAND_REQUESTS, "REQUESTS_TO_L2:ALL", 0x3f7d, OLD_L2_KINDS},
    {L2_DEMAND_MISSES, "L2_CACHE_MISS:ALL", 0x0f7e, OLD_L2_KINDS},
    {LLC_REFERENCES, "READ_REQUEST_TO_L3_CACHE:ANY_READ", 0x4000007e0, EVERY_CORE},
    {LLC_REFERENCES, "READ_REQUEST_TO_L3_CACHE:ANY_READ:ALL_CORES", 0x40000f7e0, EVERY_CORE},
    {LLC_MISSES, "L3_CACHE_MISSES:ANY_READ", 0x4000007e1, EVERY_CORE},
    {LLC_MISSES, "L3_CACHE_MISSES:ANY_READ:ALL_CORES", 0x40000f7e1, EVERY_CORE},
    {ADD_FLOPS, "DISPATCHED_FPU:OPS_ADD", 0x0100, OLD_FPU_PIPE},
    {MULTIPLY_FLOPS, "DISPATCHED_FPU:OPS_MULTIPLY", 0x0200, OLD_FPU_PIPE},
    {FLOPS, "DISPATCHED_FPU:OPS_ADD:OPS_MULTIPLY", 0x0300, OLD_FPU_PIPE},
    {DTLB_WALKS, "L1_DTLB_AND_L2_DTLB_MISS:ALL", 0x0746, NULL},
    {ITLB_WALKS, "L1_ITLB_MISS_AND_L2_ITLB_MISS:ALL", 0x0385, NULL},
    {X87_INSTRUCTIONS, "RETIRED_MMX_AND_FP_INSTRUCTIONS:X87", 0x01cb, NULL},
    {SSE_INSTRUCTIONS, "RETIRED_MMX_AND_FP_INSTRUCTIONS:PACKED_SSE_AND_SSE2", 0x04cb, NULL},
    {FP_INSTRUCTIONS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS", 0x1b03,
     "the old event counted micro-ops, and no divisions"},
    /* PAPI_SP_OPS and PAPI_DP_OPS are these two, although they lack OP_TYPE. */
    {SINGLE_FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:SINGLE_DIV_OPS", 0x0703, NOT_ELEMENTS},
    {DOUBLE_FLOPS, SSE_OPS "DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS:DOUBLE_DIV_OPS", 0x3803, NOT_ELEMENTS},
    {FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS:OP_TYPE", 0x5b03, NULL},
    {ADD_FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:DOUBLE_ADD_SUB_OPS:OP_TYPE", 0x4903, NULL},
    {MULTIPLY_FLOPS, SSE_OPS "SINGLE_MUL_OPS:DOUBLE_MUL_OPS:OP_TYPE", 0x5203, NULL},
    {DIVIDE_FLOPS, SSE_OPS "SINGLE_DIV_OPS:DOUBLE_DIV_OPS:OP_TYPE", 0x6403, NULL},
    {SINGLE_FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:SINGLE_DIV_OPS:OP_TYPE", 0x4703, NULL},
    {DOUBLE_FLOPS, SSE_OPS "DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS:DOUBLE_DIV_OPS:OP_TYPE", 0x7803, NULL},
    {ALL_FLOPS, SSE_OPS "ALL", 0x7f03, NULL},
    {FPU_IDLE, "CYCLES_NO_FPU_OPS_RETIRED", 0x01, NULL},
    {0},
};

/* libpfm4 leaves out the bit that chooses the sublink. */
#define LINK(n) {"HYPERTRANSPORT_LINK" #n, "ALL", "All sub-events selected", 0xbf00, false}
static const struct mask_fix FIXES[] = {LINK(0), LINK(1), LINK(2), LINK(3), {0}};
// clang-format on

const struct model amd64_model = {
    .name = "amd64",
    .libpfm_name = "AMD64 (Family 10h RevB, Barcelona)",
    .family = 0x10,
    .force = "16",
    .table = "amd64_fam10h_barcelona",
    /* Versions of libpfm 3 differ by two in how they number the IBS registers. */
    .absent_pmcs = {{4, 7, IBS}},
    .absent_pmds = {{4, 15, IBS}},
    .input_flags = {SELECT_INVERT, SELECT_EDGE, SELECT_GUEST, SELECT_HOST},
    .counters = 4,
    AMD_MODEL,
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .mask_fixes = FIXES,
};
