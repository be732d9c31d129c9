/* The k8 model: AMD's first Opteron and Athlon 64, in revision F. */
#include "pmu/models/amd.h"

// clang-format off
#define SELECT(n)  AMD_SELECT(n, 0xc0010000 + (n), 0xffffffff00300000)
#define COUNTER(n) AMD_COUNTER(n, 0xc0010004 + (n))

#define FP_KINDS "RETIRED_MMX_AND_FP_INSTRUCTIONS:"

static const struct model_register PMCS[] = {SELECT(0), SELECT(1), SELECT(2), SELECT(3)};
static const struct model_register PMDS[] = {COUNTER(0), COUNTER(1), COUNTER(2), COUNTER(3)};

static const struct old_event EVENTS[] = {
    AMD_EVENTS,
    {L1D_FILLS, "DATA_CACHE_MISSES", 0x41, MISSED_ACCESS},
    {L2_DEMAND_REQUESTS, "REQUESTS_TO_L2:ALL", 0x1f7d, OLD_L2_KINDS},
    {L2_DEMAND_MISSES, "L2_CACHE_MISS:ALL", 0x077e, OLD_L2_KINDS},
    {DTLB_WALKS, "L1_DTLB_AND_L2_DTLB_MISS", 0x46, NULL},
    {ITLB_WALKS, "L1_ITLB_MISS_AND_L2_ITLB_MISS", 0x85, NULL},
    {ADD_FLOPS, "DISPATCHED_FPU:OPS_ADD", 0x0100, OLD_FPU_PIPE},
    {MULTIPLY_FLOPS, "DISPATCHED_FPU:OPS_MULTIPLY", 0x0200, OLD_FPU_PIPE},
    {FLOPS, "DISPATCHED_FPU:OPS_ADD:OPS_MULTIPLY", 0x0300, OLD_FPU_PIPE},
    {X87_INSTRUCTIONS, FP_KINDS "X87", 0x01cb, NULL},
    {FP_PACKED, FP_KINDS "PACKED_SSE_AND_SSE2", 0x04cb, WITH_MOVES},
    {FP_SCALAR, FP_KINDS "SCALAR_SSE_AND_SSE2", 0x08cb, WITH_MOVES},
    {FP_INSTRUCTIONS, FP_KINDS "X87:PACKED_SSE_AND_SSE2:SCALAR_SSE_AND_SSE2", 0x0dcb,
     "the old event counted moves and x87 instructions too"},
    {FPU_IDLE, "CYCLES_NO_FPU_OPS_RETIRED", 0x01, NULL},
    {0},
};
// clang-format on

const struct model k8_model = {
    .name = "k8",
    .libpfm_name = "AMD64 (K8 RevF)",
    .family = 0xf,
    .force = "16,15,65,2",
    .table = "amd64_k8_revf",
    .input_flags = {SELECT_INVERT, SELECT_EDGE},
    .counters = 4,
    AMD_MODEL,
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
};
