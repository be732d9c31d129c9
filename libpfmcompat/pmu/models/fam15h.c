/* The fam15h model: AMD's Bulldozer, which has six counters. */
#include "pmu/models/amd.h"

// clang-format off
#define SELECT(n)  AMD_SELECT(n, 0xc0010200 + 2 * (n), 0xfffffcf000300000)
#define COUNTER(n) AMD_COUNTER(n, 0xc0010201 + 2 * (n))

#define SSE_OPS "RETIRED_SSE_OPS:"
#define FMA_OPS ":SINGLE_MUL_ADD_OPS:DOUBLE_MUL_ADD_OPS"

static const struct model_register PMCS[] = {SELECT(0), SELECT(1), SELECT(2), SELECT(3), SELECT(4), SELECT(5)};
static const struct model_register PMDS[] = {COUNTER(0), COUNTER(1), COUNTER(2), COUNTER(3), COUNTER(4), COUNTER(5)};

static const struct old_event EVENTS[] = {
    AMD_EVENTS,
    {L1D_FILLS, "DATA_CACHE_MISSES:DC_MISS_STREAMING_STORE", 0x0141, MISSED_ACCESS},
    {L1D_FILLS, "DATA_CACHE_MISSES:ALL", 0x0341, MISSED_ACCESS},
    {L2_REQUESTS, "REQUESTS_TO_L2:ALL", 0x5f7d, OLD_L2_KINDS},
    /* PAPI subtracts this from the demand requests. */
    {L2_DEMAND_MISSES, "L2_CACHE_MISS:ALL", 0x177e, OLD_L2_KINDS},
    {DTLB_WALKS, "UNIFIED_TLB_MISS:4K_DATA:2M_DATA:1GB_DATA", 0x0746, NULL},
    {ITLB_WALKS, "UNIFIED_TLB_MISS:4K_INST:2M_INST:1G_INST", 0x7046, NULL},
    {ITLB_WALKS, "L1_ITLB_MISS_AND_L2_ITLB_MISS:ALL", 0x0785, NULL},
    {X87_INSTRUCTIONS, "RETIRED_MMX_FP_INSTRUCTIONS:X87", 0x01cb, NULL},
    {SSE_INSTRUCTIONS, "RETIRED_MMX_FP_INSTRUCTIONS:SSE", 0x04cb, NULL},
    {ALL_FLOPS, SSE_OPS "ALL", 0xff03, NULL},
    {SINGLE_FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:SINGLE_DIV_OPS:SINGLE_MUL_ADD_OPS", 0x0f03, NULL},
    {DOUBLE_FLOPS, SSE_OPS "DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS:DOUBLE_DIV_OPS:DOUBLE_MUL_ADD_OPS", 0xf003, NULL},
    {ADD_AND_FMA_FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:DOUBLE_ADD_SUB_OPS" FMA_OPS, 0x9903, NULL},
    {MULTIPLY_AND_FMA_FLOPS, SSE_OPS "SINGLE_MUL_OPS:DOUBLE_MUL_OPS" FMA_OPS, 0xaa03, NULL},
    {DIVIDE_FLOPS, SSE_OPS "SINGLE_DIV_OPS:DOUBLE_DIV_OPS", 0x4403, NULL},
    {FPU_IDLE, "CYCLES_FPU_EMPTY", 0x01, NULL},
    {0},
};
// clang-format on

const struct model fam15h_model = {
    .name = "fam15h",
    .libpfm_name = "AMD64 (Family 15h RevB)",
    .family = 0x15,
    .force = "16,21,1,2",
    .table = "amd64_fam15h_interlagos",
    .absent_pmcs = {{6, 7, IBS}},
    .absent_pmds = {{6, 15, IBS}},
    .input_flags = {SELECT_INVERT, SELECT_EDGE, SELECT_GUEST, SELECT_HOST},
    .counters = 6,
    AMD_MODEL,
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
};
