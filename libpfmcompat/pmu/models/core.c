/* The core model: Intel's Core 2. */
#include "pmu/models/models.h"

#include <perfmon/pfmlib_core.h>

// clang-format off
static const struct model_register PMCS[] = {
    INTEL_SELECT(0, INTEL_2_RESERVED), INTEL_SELECT(1, INTEL_2_RESERVED),
    FIXED_CONTROL(0xfffffffffffffccc), PEBS_ENABLE(0xfffffffffffffffe),
};
static const struct model_register PMDS[] = {INTEL_COUNTER(0, 40), INTEL_COUNTER(1, 40), ALL_FIXED_COUNTERS(40)};

#define OLD_TOTAL "the old event counted micro-ops, x87 and speculative ones too"

/* PAPI_SP_OPS and PAPI_DP_OPS add the packed instructions' other elements themselves. */
#define PAIRED {{SSE_ARITHMETIC, "FP_COMP_OPS_EXE", 0x10, OLD_TOTAL}, {0x01ca, 0x04ca}}

static const struct old_event EVENTS[] = {
    CORE_2_EVENTS,
    {LOADS, "INST_RETIRED:LOADS", 0x01c0, NULL},
    {STORES, "INST_RETIRED:STORES", 0x02c0, NULL},
    {DECODED, "MACRO_INSTS:DECODED", 0x01aa, NULL},
    {MICRO_OPS, "UOPS_RETIRED:ANY", 0x0fc2, NULL},
    {BACK_END_STALLS, "RESOURCE_STALLS:ANY", 0x1fdc, NULL},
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
    {DTLB_WALKS, "DTLB_MISSES:ANY", 0x0108, NULL},
    {ITLB_WALKS, "ITLB:MISSES", 0x1282, NULL},
    {ALL_FLOPS, "FP_COMP_OPS_EXE", 0x10, "it counts operations, for PAPI_FP_OPS, where " OLD_TOTAL},
    {NO_MEMORY_ACCESS, "INST_RETIRED:OTHER", 0x04c0, NULL},
    {EXECUTED_MICRO_OPS, "RS_UOPS_DISPATCHED", 0xa0, NULL},
    {PREFIX_STALLS, "ILD_STALL", 0x87, NULL},
    {BLOCKED_LOADS, "LOAD_BLOCK:OVERLAP_STORE", 0x0803, NULL},
    {LOAD_L1_MISSES, "MEM_LOAD_RETIRED:L1D_LINE_MISS", 0x02cb, NULL},
    {LOAD_L2_MISSES, "MEM_LOAD_RETIRED:L2_LINE_MISS", 0x08cb, OLD_L2_IS_LAST},
    {LOAD_TLB_MISSES, "MEM_LOAD_RETIRED:DTLB_MISS", 0x10cb, NULL},
    {RETIRED_ITLB_MISSES, "ITLB_MISS_RETIRED", 0xc9, NULL},
    {0},
};

static const struct mask_fix FIXES[] = {
    {"CPU_CLK_UNHALTED", "REF", "Cycles at the nominal frequency", 0x300, false},
    {0},
};
// clang-format on

static struct model_input read_input(const void *argument, unsigned event)
{
    const pfmlib_core_input_param_t *input = argument;
    const pfmlib_core_counter_t *counter = &input->pfp_core_counters[event];

    return (struct model_input){counter->cnt_mask, counter->flags};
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
    .mask_fixes = FIXES,
    .default_masks = {{0xc000, "SELF"}, {0x0f00, "MESI"}},
    .input_flags = {SELECT_INVERT, SELECT_EDGE},
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .paired = PAIRED,
    .later_names = " INSTRUCTION_RETIRED LLC_REFERENCES LLC_MISSES :EXCL_PREFETCH ",
    .read_input = read_input,
};
