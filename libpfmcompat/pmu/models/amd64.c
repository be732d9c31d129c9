/* The amd64 model: AMD's family 10h. */
#include "pmu/models/models.h"

#include <perfmon/pfmlib_amd64.h>

// clang-format off
#define SELECT(n)  {n, 64, "PERFSEL" #n, 0xc0010000 + (n), SELECT_INTERRUPT, 0xfffffcf000300000}
#define COUNTER(n) {n, 47, "PERFCTR" #n, 0xc0010004 + (n), 0, 0xffff000000000000}

#define IBS            "instruction-based sampling (IBS)"
#define SSE_OPS        "RETIRED_SSE_OPERATIONS:"
#define NO_L1_PREFETCH "the old event left out the L1 cache's hardware prefetches"
#define OLD_L2_KINDS   "the old event counted TLB walks and other kinds of request too"

static const struct model_register PMCS[] = {SELECT(0), SELECT(1), SELECT(2), SELECT(3)};
static const struct model_register PMDS[] = {COUNTER(0), COUNTER(1), COUNTER(2), COUNTER(3)};

static const struct old_event EVENTS[] = {
    {CYCLES, "CPU_CLK_UNHALTED", 0x76, NULL},
    {INSTRUCTIONS, "RETIRED_INSTRUCTIONS", 0xc0, NULL},
    {MICRO_OPS, "RETIRED_UOPS", 0xc1, NULL},
    {BRANCHES, "RETIRED_BRANCH_INSTRUCTIONS", 0xc2, NULL},
    {BRANCH_MISSES, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", 0xc3, NULL},
    {TAKEN, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", 0xc4, NULL},
    {TAKEN_MISSES, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc5, NULL},
    {FAR_BRANCHES, "RETIRED_FAR_CONTROL_TRANSFERS", 0xc6, NULL},
    {RETURNS, "RETIRED_NEAR_RETURNS", 0xc8, NULL},
    {RETURN_MISSES, "RETIRED_NEAR_RETURNS_MISPREDICTED", 0xc9, NULL},
    {INDIRECT_MISSES, "RETIRED_INDIRECT_BRANCHES_MISPREDICTED", 0xca, NULL},
    {INTERRUPTS, "INTERRUPTS_TAKEN", 0xcf, NULL},
    {FRONT_END_STALLS, "DECODER_EMPTY", 0xd0, NULL},
    {BACK_END_STALLS, "DISPATCH_STALLS", 0xd1, NULL},
    {L1D_ACCESSES, "DATA_CACHE_ACCESSES", 0x40, NULL},
    {L1D_FILLS, "DATA_CACHE_MISSES", 0x41, "the old event counted accesses that missed, not lines"},
    {L1I_FETCHES, "INSTRUCTION_CACHE_FETCHES", 0x80, NULL},
    {L1I_MISSES, "INSTRUCTION_CACHE_MISSES", 0x81, NULL},
    {L2_CODE_HITS, "INSTRUCTION_CACHE_REFILLS_FROM_L2", 0x82, NULL},
    {L2_CODE_MISSES, "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM", 0x83, NULL},
    {L2_CODE_REQUESTS, "REQUESTS_TO_L2:INSTRUCTIONS", 0x017d, NULL},
    {L2_DATA_REQUESTS, "REQUESTS_TO_L2:DATA", 0x027d, NO_L1_PREFETCH},
    {L2_DEMAND_REQUESTS, "REQUESTS_TO_L2:INSTRUCTIONS:DATA", 0x037d, NO_L1_PREFETCH},
    /* Family 10h prefetches into L1, so "all" has nothing of an L2 prefetcher's. */
    {L2_DEMAND_REQUESTS, "REQUESTS_TO_L2:ALL", 0x3f7d, OLD_L2_KINDS},
    {L2_CODE_MISSES, "L2_CACHE_MISS:INSTRUCTIONS", 0x017e, NULL},
    {L2_DATA_MISSES, "L2_CACHE_MISS:DATA", 0x027e, NO_L1_PREFETCH},
    {L2_DEMAND_MISSES, "L2_CACHE_MISS:INSTRUCTIONS:DATA", 0x037e, NO_L1_PREFETCH},
    {L2_DEMAND_MISSES, "L2_CACHE_MISS:ALL", 0x0f7e, OLD_L2_KINDS},
    {DTLB_WALKS, "L1_DTLB_AND_L2_DTLB_MISS:ALL", 0x0746, NULL},
    {ITLB_WALKS, "L1_ITLB_MISS_AND_L2_ITLB_MISS:ALL", 0x0385, NULL},
    {X87_INSTRUCTIONS, "RETIRED_MMX_AND_FP_INSTRUCTIONS:X87", 0x01cb, NULL},
    {SSE_INSTRUCTIONS, "RETIRED_MMX_AND_FP_INSTRUCTIONS:PACKED_SSE_AND_SSE2", 0x04cb, NULL},
    {FP_INSTRUCTIONS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS", 0x1b03,
     "the old event counted micro-ops, and no divisions"},
    {FP_SINGLE, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:SINGLE_DIV_OPS", 0x0703, OLD_MICRO_OPS},
    {FP_DOUBLE, SSE_OPS "DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS:DOUBLE_DIV_OPS", 0x3803, OLD_MICRO_OPS},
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
// clang-format on

static struct model_input read_input(const void *argument, unsigned event)
{
    const pfmlib_amd64_input_param_t *input = argument;
    const pfmlib_amd64_counter_t *counter = &input->pfp_amd64_counters[event];
    const bool uses_ibs = input->flags & (PFMLIB_AMD64_USE_IBSFETCH | PFMLIB_AMD64_USE_IBSOP);

    return (struct model_input){counter->cnt_mask, counter->flags, uses_ibs ? "IBS" : NULL};
}

const struct model amd64_model = {
    .name = "amd64",
    .libpfm_name = "AMD64 (Family 10h RevB, Barcelona)",
    .kernel_name = "AMD64",
    .type = PFMLIB_AMD64_PMU,
    .family = 0x10,
    .force = "16",
    .table = "amd64_fam10h_barcelona",
    .counters = 4,
    .libpfm_width = 48,
    /* Versions of libpfm 3 differ by two in how they number the IBS registers. */
    .absent_pmcs = {{4, 7, IBS}},
    .absent_pmds = {{4, 15, IBS}},
    .input_flags = {SELECT_INVERT, SELECT_EDGE, SELECT_GUEST, SELECT_HOST},
    .max_threshold = 3,
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .read_input = read_input,
};
