/* The nehalem model: Intel's first Core i7. */
#include "pmu/models/models.h"

#include <perfmon/pfmlib_intel_nhm.h>

// clang-format off
#define LBR      "branch records (LBR)"
#define PEBS     "precise sampling (PEBS)"
#define UNCORE   "uncore events"
#define OFFCORE  "off-core response events"
#define EXECUTED "the old event counted micro-ops, speculative ones too"

static const struct model_register PMCS[] = {
    INTEL_SELECT(0, INTEL_3_RESERVED), INTEL_SELECT(1, INTEL_3_RESERVED),
    INTEL_SELECT(2, INTEL_3_RESERVED), INTEL_SELECT(3, INTEL_3_RESERVED),
    FIXED_CONTROL(0xfffffffffffff888), PEBS_ENABLE(0xfffffff0fffffff0),
};
static const struct model_register PMDS[] = {
    INTEL_COUNTER(0, 48), INTEL_COUNTER(1, 48), INTEL_COUNTER(2, 48), INTEL_COUNTER(3, 48),
    ALL_FIXED_COUNTERS(48),
};

static const struct old_event EVENTS[] = {
    INTEL_FIXED_EVENTS,
    {BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, NULL},
    {LLC_REFERENCES, "LAST_LEVEL_CACHE_REFERENCES", 0x4f2e, NULL},
    {LLC_MISSES, "LAST_LEVEL_CACHE_MISSES", 0x412e, NULL},
    {BUS_CYCLES, "CPU_CLK_UNHALTED:REF_P", 0x013c, NULL},
    {LOADS, "MEM_INST_RETIRED:LOADS", 0x010b, NULL},
    {STORES, "MEM_INST_RETIRED:STORES", 0x020b, NULL},
    {DECODED, "MACRO_INSTS:DECODED", 0x01d0, NULL},
    {MICRO_OPS, "UOPS_RETIRED:ANY", 0x01c2, NULL},
    {BACK_END_STALLS, "RESOURCE_STALLS:ANY", 0x01a2, NULL},
    {BRANCHES, "BR_INST_RETIRED:ALL_BRANCHES", 0x04c4, NULL},
    {CONDITIONAL, "BR_INST_RETIRED:CONDITIONAL", 0x01c4, NULL},
    {CALLS, "BR_INST_RETIRED:NEAR_CALL", 0x02c4, NULL},
    {BRANCHES, "BR_INST_EXEC:ANY", 0x7f88, SPECULATIVE},
    {TAKEN, "BR_INST_EXEC:TAKEN", 0x4088, SPECULATIVE},
    {CONDITIONAL, "BR_INST_EXEC:COND", 0x0188, SPECULATIVE},
    {DIRECT_JUMPS, "BR_INST_EXEC:DIRECT", 0x0288, NULL},
    {BRANCH_MISSES, "BR_MISP_EXEC:ANY", 0x7f89, SPECULATIVE},
    {CONDITIONAL_MISSES, "BR_MISP_EXEC:COND", 0x0189, SPECULATIVE},
    {L1D_ACCESSES, "L1D_ALL_REF:ANY", 0x0143, NULL},
    {LOADS, "L1D_CACHE_LD:MESI", 0x0f40, EXECUTED},
    {STORES, "L1D_CACHE_ST:MESI", 0x0f41, OLD_MICRO_OPS},
    {L1D_FILLS, "L1D:REPL", 0x0151, NULL},
    {L1I_HITS, "L1I:HITS", 0x0180, NULL},
    {L1I_MISSES, "L1I:MISSES", 0x0280, NULL},
    {L1I_FETCHES, "L1I:READS", 0x0380, NULL},
    {L2_LOAD_HITS, "L2_RQSTS:LD_HIT", 0x0124, NULL},
    {L2_LOAD_MISSES, "L2_RQSTS:LD_MISS", 0x0224, NULL},
    {L2_LOADS, "L2_RQSTS:LOADS", 0x0324, NULL},
    {L2_STORE_HITS, "L2_RQSTS:RFO_HIT", 0x0424, NULL},
    {L2_STORE_MISSES, "L2_RQSTS:RFO_MISS", 0x0824, NULL},
    {L2_STORES, "L2_RQSTS:RFOS", 0x0c24, NULL},
    {L2_CODE_HITS, "L2_RQSTS:IFETCH_HIT", 0x1024, NULL},
    {L2_CODE_MISSES, "L2_RQSTS:IFETCH_MISS", 0x2024, NULL},
    {L2_CODE_REQUESTS, "L2_RQSTS:IFETCHES", 0x3024, NULL},
    {L2_MISSES, "L2_RQSTS:MISS", 0xaa24, NULL},
    {L2_PREFETCHES, "L2_RQSTS:PREFETCHES", 0xc024, NULL},
    {L2_REQUESTS, "L2_RQSTS:REFERENCES", 0xff24, NULL},
    {L2_STORES, "L2_WRITE:RFO_MESI", 0x0f27, "the old event left out prefetches for ownership"},
    {L2_FILLS, "L2_LINES_IN:ANY", 0x07f1, NULL},
    {L3_LOAD_MISSES, "MEM_LOAD_RETIRED:L3_MISS", 0x10cb, NULL},
    {DTLB_WALKS, "DTLB_MISSES:ANY", 0x0149, NULL},
    {ITLB_WALKS, "ITLB_MISSES:ANY", 0x0185, NULL},
    {X87_OPERATIONS, "INST_RETIRED:X87", 0x02c0, NULL},
    {X87_OPERATIONS, "FP_COMP_OPS_EXE:X87", 0x0110, EXECUTED},
    {FP_INSTRUCTIONS, "FP_COMP_OPS_EXE:SSE_FP", 0x0410, EXECUTED},
    {FP_PACKED, "FP_COMP_OPS_EXE:SSE_FP_PACKED", 0x1010, EXECUTED},
    {FP_SCALAR, "FP_COMP_OPS_EXE:SSE_FP_SCALAR", 0x2010, EXECUTED},
    {FP_SINGLE, "FP_COMP_OPS_EXE:SSE_SINGLE_PRECISION", 0x4010, EXECUTED},
    {FP_DOUBLE, "FP_COMP_OPS_EXE:SSE_DOUBLE_PRECISION", 0x8010, EXECUTED},
    {0},
};
// clang-format on

static struct model_input read_input(const void *argument, unsigned event)
{
    const pfmlib_nhm_input_param_t *input = argument;
    const pfmlib_nhm_counter_t *counter = &input->pfp_nhm_counters[event];
    const char *lbr = input->pfp_nhm_lbr.lbr_used != 0 ? "LBR" : NULL;

    return (struct model_input){counter->cnt_mask, counter->flags,
                                input->pfp_nhm_pebs.pebs_used != 0 ? "PEBS" : lbr};
}

const struct model nehalem_model = {
    .name = "nehalem",
    .libpfm_name = "Intel Nehalem",
    .kernel_name = "Intel Nehalem",
    .type = PFMLIB_INTEL_NHM_PMU,
    .force = "40",
    .table = "nhm",
    .counters = 4,
    INTEL_MODEL,
    .absent_pmcs =
        {{18, 18, PEBS}, {19, 19, OFFCORE}, {20, 29, UNCORE}, {30, 30, LBR}, {31, 31, OFFCORE}},
    .absent_pmds = {{20, 28, UNCORE}, {31, 63, LBR}},
    .constraints = {{0x3, {0x40, 0x41, 0x42, 0x43, 0x4c, 0x4e, 0x51, 0x52, 0x53, 0x63}}},
    .mask_fixes = {{"BR_INST_RETIRED", "ALL_BRANCHES", "Retired branches", 0x400, true}},
    .off_core_event = 0xb7,
    .load_latency_event = 0x100b,
    .input_flags = {SELECT_INVERT, SELECT_EDGE, SELECT_ANY},
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .read_input = read_input,
};
