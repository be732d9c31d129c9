/* The core model: Intel's Core 2. */
#include "pmu/models/models.h"

#include <perfmon/pfmlib_core.h>

// clang-format off
#define WITH_PREFETCH  "the old event counted the L2 cache's own prefetches too"
#define OLD_L2_IS_LAST "the old event was about L2, which is no longer the last level"

static const struct model_register PMCS[] = {
    INTEL_SELECT(0, INTEL_2_RESERVED), INTEL_SELECT(1, INTEL_2_RESERVED),
    FIXED_CONTROL(0xfffffffffffffccc), PEBS_ENABLE(0xfffffffffffffffe),
};
static const struct model_register PMDS[] = {INTEL_COUNTER(0, 40), INTEL_COUNTER(1, 40), ALL_FIXED_COUNTERS(40)};

static const struct old_event EVENTS[] = {
    INTEL_FIXED_EVENTS,
    {BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, NULL},
    {BRANCH_MISSES, "MISPREDICTED_BRANCH_RETIRED", 0xc5, NULL},
    {BUS_CYCLES, "CPU_CLK_UNHALTED:BUS", 0x013c, NULL},
    {LOADS, "INST_RETIRED:LOADS", 0x01c0, NULL},
    {STORES, "INST_RETIRED:STORES", 0x02c0, NULL},
    {DECODED, "MACRO_INSTS:DECODED", 0x01aa, NULL},
    {MICRO_OPS, "UOPS_RETIRED:ANY", 0x0fc2, NULL},
    {INTERRUPTS, "HW_INT_RCV", 0xc8, NULL},
    {BACK_END_STALLS, "RESOURCE_STALLS:ANY", 0x1fdc, NULL},
    {TAKEN, "BR_INST_RETIRED:TAKEN", 0x0cc4, NULL},
    {NOT_TAKEN, "BR_INST_RETIRED:PRED_NOT_TAKEN:MISPRED_NOT_TAKEN", 0x03c4, NULL},
    {TAKEN_MISSES, "BR_INST_RETIRED:MISPRED_TAKEN", 0x08c4, NULL},
    {BRANCHES, "BR_INST_EXEC", 0x88, SPECULATIVE},
    {BRANCH_MISSES, "BR_MISSP_EXEC", 0x89, SPECULATIVE},
    {CONDITIONAL, "BR_CND_EXEC", 0x8b, SPECULATIVE},
    {CONDITIONAL_MISSES, "BR_CND_MISSP_EXEC", 0x8c, SPECULATIVE},
    {CALLS, "BR_CALL_EXEC", 0x92, SPECULATIVE},
    {RETURNS, "BR_RET_EXEC", 0x8f, SPECULATIVE},
    {L1D_ACCESSES, "L1D_ALL_REF", 0x0143, NULL},
    {L1D_FILLS, "L1D_REPL", 0x0f45, NULL},
    {L1I_FETCHES, "L1I_READS", 0x80, NULL},
    {L1I_MISSES, "L1I_MISSES", 0x81, NULL},
    /* PAPI counts L1 misses with the first of the next two. */
    {L2_DEMAND_REQUESTS, "LAST_LEVEL_CACHE_REFERENCES", 0x4f2e, OLD_L2_IS_LAST},
    {L2_DEMAND_MISSES, "LAST_LEVEL_CACHE_MISSES", 0x412e, OLD_L2_IS_LAST},
    {L2_REQUESTS, "L2_RQSTS:SELF:ANY:MESI", 0x7f2e, NULL},
    {L2_CODE_REQUESTS, "L2_IFETCH:SELF:MESI", 0x4f28, NULL},
    {L2_LOADS, "L2_LD:SELF:MESI", 0x4f29, NULL},
    {L2_LOADS, "L2_LD:SELF:ANY:MESI", 0x7f29, WITH_PREFETCH},
    {L2_STORES, "L2_ST:SELF:MESI", 0x4f2a, NULL},
    {L2_FILLS, "L2_LINES_IN:SELF:ANY", 0x7024, NULL},
    {L2_CODE_MISSES, "BUS_TRANS_IFETCH:SELF", 0x4068, OLD_L2_IS_LAST},
    {L2_STORE_MISSES, "BUS_TRANS_RFO:SELF", 0x4066, OLD_L2_IS_LAST},
    {DTLB_WALKS, "DTLB_MISSES:ANY", 0x0108, NULL},
    {ITLB_WALKS, "ITLB:MISSES", 0x1282, NULL},
    {FP_INSTRUCTIONS, "FP_COMP_OPS_EXE", 0x10, "the old event counted micro-ops, x87 and speculative ones too"},
    {FP_PACKED_SINGLE, "SIMD_COMP_INST_RETIRED:PACKED_SINGLE", 0x01ca, NULL},
    {FP_SCALAR_SINGLE, "SIMD_COMP_INST_RETIRED:SCALAR_SINGLE", 0x02ca, NULL},
    {FP_PACKED_DOUBLE, "SIMD_COMP_INST_RETIRED:PACKED_DOUBLE", 0x04ca, NULL},
    {FP_SCALAR_DOUBLE, "SIMD_COMP_INST_RETIRED:SCALAR_DOUBLE", 0x08ca, NULL},
    {SSE_INTEGER, "SIMD_INST_RETIRED:VECTOR", 0x10c7, NULL},
    {0},
};
// clang-format on

static struct model_input read_input(const void *argument, unsigned event)
{
    const pfmlib_core_input_param_t *input = argument;
    const pfmlib_core_counter_t *counter = &input->pfp_core_counters[event];

    return (struct model_input){counter->cnt_mask, counter->flags,
                                input->pfp_core_pebs.pebs_used != 0 ? "PEBS" : NULL};
}

const struct model core_model = {
    .name = "core",
    .libpfm_name = "Intel Core",
    .kernel_name = "Intel Core",
    .type = PFMLIB_CORE_PMU,
    .force = "36",
    .table = "core",
    .counters = 2,
    INTEL_MODEL,
    .constraints = {{0x1, {0x10, 0x14, 0x18, 0xa1, 0xcb}}, {0x2, {0x11, 0x12, 0x13, 0x19}}},
    .mask_fixes = {{"CPU_CLK_UNHALTED", "REF", "Cycles at the nominal frequency", 0x300, false}},
    .default_masks = {{0xc000, "SELF"}, {0x0f00, "MESI"}},
    .input_flags = {SELECT_INVERT, SELECT_EDGE},
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .read_input = read_input,
};
