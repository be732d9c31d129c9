/* The parts that Nehalem and Westmere share. */
#pragma once

#include "pmu/models/models.h"

#include <perfmon/pfmlib_intel_nhm.h>

// clang-format off
#define LBR       "branch records (LBR), which this machine lacks: they need an Intel CPU or Zen 4, and are seldom passed on to a virtual machine"
#define UNCORE    "uncore events, which pfmcompat does not offer"
#define EXECUTED  "the old event counted micro-ops, speculative ones too"
#define COMPLETED "the old event left out walks that were abandoned"

#define OFF_CORE_PMC(n, name, address) {n, 64, name, address, 0, 0xffffffffffff0000}
#define NEHALEM_PMCS \
    INTEL_SELECT(0, INTEL_3_RESERVED), INTEL_SELECT(1, INTEL_3_RESERVED), \
    INTEL_SELECT(2, INTEL_3_RESERVED), INTEL_SELECT(3, INTEL_3_RESERVED), \
    FIXED_CONTROL(0xfffffffffffff888), PEBS_ENABLE(0xfffffff0fffffff0), \
    {PEBS_LATENCY_PMC, 64, "PEBS_LDLAT", 0x3f6, 0, 0xffffffffffff0000}, \
    OFF_CORE_PMC(19, "OFFCORE_RSP0", 0x1a6), {LBR_PMC, 64, "LBR_SELECT", 0x1c8, 0, 0xfffffffffffffe00}
#define NEHALEM_PMDS \
    INTEL_COUNTER(0, 48), INTEL_COUNTER(1, 48), INTEL_COUNTER(2, 48), INTEL_COUNTER(3, 48), \
    ALL_FIXED_COUNTERS(48)

#define NEHALEM_MODEL \
    INTEL_MODEL, .counters = 4, .load_latency_event = 0x100b, .read_input = read_nehalem_input, \
    .input_flags = {SELECT_INVERT, SELECT_EDGE, SELECT_ANY}, \
    .paired = {{ALL_FLOPS, "FP_COMP_OPS_EXE:SSE_FP", 0x0410, FOR_FP_OPS}, {0x0110}}, \
    .absent_pmcs = {{20, 29, UNCORE}}, \
    .absent_pmds = {{20, 28, UNCORE}, {31, 63, LBR}}

/* Prefetches, write-backs and the results of snoops have no steady meaning on later CPUs. */
#define RESPONSE(code, value) ((code) | (uint64_t)(value) << SELECT_RESPONSE_SHIFT)
#define OFF_CORE_REQUEST(id, name, code, request) \
    {OFF_CORE_##id, name ":ANY_RESPONSE", RESPONSE(code, 0xf700 | (request)), NULL}, \
    {OFF_CORE_##id##_L3, name ":UNCORE_HIT:OTHER_CORE_HIT_SNP:OTHER_CORE_HITM", RESPONSE(code, 0x0700 | (request)), NULL}, \
    {OFF_CORE_##id##_LOCAL, name ":LOCAL_DRAM", RESPONSE(code, 0x4000 | (request)), NULL}, \
    {OFF_CORE_##id##_REMOTE, name ":REMOTE_DRAM", RESPONSE(code, 0x2000 | (request)), NULL}
#define OFF_CORE_REGISTER(name, code) \
    OFF_CORE_REQUEST(READS, name ":DMND_DATA_RD", code, 0x1), \
    OFF_CORE_REQUEST(RFOS, name ":DMND_RFO", code, 0x2), \
    OFF_CORE_REQUEST(FETCHES, name ":DMND_IFETCH", code, 0x4)

/* libpfm4 has other values for these responses. */
#define RESPONSE_FIXES(name) \
    {name, "ANY_RESPONSE", "Any response", RESPONSE(0, 0xf700), false}, \
    {name, "LOCAL_DRAM", "Served by local memory", RESPONSE(0, 0x4000), false}, \
    {name, "REMOTE_DRAM", "Served by remote memory", RESPONSE(0, 0x2000), false}

#define NEHALEM_LATER_NAMES \
    " CPU_CLK_UNHALTED:TOTAL_CYCLES :ANY_IFETCH :ANY_DATA :ANY_DATA_RD OFFCORE_RESPONSE_0:ANY_RFO " \
    ":REMOTE_CACHE_HITM :ANY_CACHE_DRAM :ANY_DRAM :ANY_LLC_MISS :LOCAL_CACHE_DRAM :REMOTE_CACHE_DRAM "

#define NEHALEM_EVENTS \
    INTEL_FIXED_EVENTS, \
    {BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, NULL}, \
    {LLC_REFERENCES, "LAST_LEVEL_CACHE_REFERENCES", 0x4f2e, NULL}, \
    {LLC_MISSES, "LAST_LEVEL_CACHE_MISSES", 0x412e, NULL}, \
    {BUS_CYCLES, "CPU_CLK_UNHALTED:REF_P", 0x013c, NULL}, \
    {LOADS, "MEM_INST_RETIRED:LOADS", 0x010b, NULL}, \
    {STORES, "MEM_INST_RETIRED:STORES", 0x020b, NULL}, \
    {DECODED, "MACRO_INSTS:DECODED", 0x01d0, NULL}, \
    {MICRO_OPS, "UOPS_RETIRED:ANY", 0x01c2, NULL}, \
    {BACK_END_STALLS, "RESOURCE_STALLS:ANY", 0x01a2, NULL}, \
    {CONDITIONAL, "BR_INST_RETIRED:CONDITIONAL", 0x01c4, NULL}, \
    {CALLS, "BR_INST_RETIRED:NEAR_CALL", 0x02c4, NULL}, \
    {BRANCHES, "BR_INST_EXEC:ANY", 0x7f88, SPECULATIVE}, \
    {TAKEN, "BR_INST_EXEC:TAKEN", 0x4088, SPECULATIVE}, \
    {CONDITIONAL, "BR_INST_EXEC:COND", 0x0188, SPECULATIVE}, \
    {DIRECT_JUMPS, "BR_INST_EXEC:DIRECT", 0x0288, NULL}, \
    {BRANCH_MISSES, "BR_MISP_EXEC:ANY", 0x7f89, SPECULATIVE}, \
    {CONDITIONAL_MISSES, "BR_MISP_EXEC:COND", 0x0189, SPECULATIVE}, \
    {L1D_FILLS, "L1D:REPL", 0x0151, NULL}, \
    {L1I_HITS, "L1I:HITS", 0x0180, NULL}, \
    {L1I_MISSES, "L1I:MISSES", 0x0280, NULL}, \
    {L1I_FETCHES, "L1I:READS", 0x0380, NULL}, \
    {L2_LOAD_HITS, "L2_RQSTS:LD_HIT", 0x0124, NULL}, \
    {L2_LOAD_MISSES, "L2_RQSTS:LD_MISS", 0x0224, NULL}, \
    {L2_LOADS, "L2_RQSTS:LOADS", 0x0324, NULL}, \
    {L2_STORE_HITS, "L2_RQSTS:RFO_HIT", 0x0424, NULL}, \
    {L2_STORE_MISSES, "L2_RQSTS:RFO_MISS", 0x0824, NULL}, \
    {L2_STORES, "L2_RQSTS:RFOS", 0x0c24, NULL}, \
    {L2_CODE_HITS, "L2_RQSTS:IFETCH_HIT", 0x1024, NULL}, \
    {L2_CODE_MISSES, "L2_RQSTS:IFETCH_MISS", 0x2024, NULL}, \
    {L2_CODE_REQUESTS, "L2_RQSTS:IFETCHES", 0x3024, NULL}, \
    {L2_MISSES, "L2_RQSTS:MISS", 0xaa24, NULL}, \
    {L2_PREFETCHES, "L2_RQSTS:PREFETCHES", 0xc024, NULL}, \
    {L2_REQUESTS, "L2_RQSTS:REFERENCES", 0xff24, NULL}, \
    {L2_STORES, "L2_WRITE:RFO_MESI", 0x0f27, "the old event left out prefetches for ownership"}, \
    {L2_FILLS, "L2_LINES_IN:ANY", 0x07f1, NULL}, \
    {L3_LOAD_MISSES, "MEM_LOAD_RETIRED:L3_MISS", 0x10cb, NULL}, \
    {DTLB_WALKS, "DTLB_MISSES:ANY", 0x0149, NULL}, \
    {ITLB_WALKS, "ITLB_MISSES:ANY", 0x0185, NULL}, \
    {X87_OPERATIONS, "INST_RETIRED:X87", 0x02c0, NULL}, \
    {X87_OPERATIONS, "FP_COMP_OPS_EXE:X87", 0x0110, EXECUTED}, \
    {SSE_ARITHMETIC, "FP_COMP_OPS_EXE:SSE_FP", 0x0410, EXECUTED}, \
    {SSE_PACKED, "FP_COMP_OPS_EXE:SSE_FP_PACKED", 0x1010, EXECUTED}, \
    {FP_SCALAR, "FP_COMP_OPS_EXE:SSE_FP_SCALAR", 0x2010, EXECUTED}, \
    {SSE_SINGLE, "FP_COMP_OPS_EXE:SSE_SINGLE_PRECISION", 0x4010, EXECUTED}, \
    {SSE_DOUBLE, "FP_COMP_OPS_EXE:SSE_DOUBLE_PRECISION", 0x8010, EXECUTED}, \
    {ISSUED_MICRO_OPS, "UOPS_ISSUED:ANY", 0x010e, NULL}, \
    {MICRO_OPS, "UOPS_RETIRED:RETIRE_SLOTS", 0x02c2, NULL}, \
    {PREFIX_STALLS, "ILD_STALL:LCP", 0x0187, NULL}, \
    {DIVIDER_BUSY, "ARITH:CYCLES_DIV_BUSY", 0x0114, NULL}, \
    {JUMPS, "BR_INST_EXEC:NON_CALLS", 0x0788, SPECULATIVE}, \
    {INDIRECT_JUMPS, "BR_INST_EXEC:INDIRECT_NON_CALL", 0x0488, NULL}, \
    {CALLS, "BR_INST_EXEC:NEAR_CALLS", 0x3088, SPECULATIVE}, \
    {DIRECT_CALLS, "BR_INST_EXEC:DIRECT_NEAR_CALL", 0x1088, NULL}, \
    {INDIRECT_CALLS, "BR_INST_EXEC:INDIRECT_NEAR_CALL", 0x2088, NULL}, \
    {RETURNS, "BR_INST_EXEC:RETURN_NEAR", 0x0888, SPECULATIVE}, \
    {LOAD_L2_HITS, "MEM_LOAD_RETIRED:L2_HIT", 0x02cb, NULL}, \
    {LOAD_L3_UNSHARED, "MEM_LOAD_RETIRED:L3_UNSHARED_HIT", 0x04cb, NULL}, \
    {LOAD_OTHER_CORE, "MEM_LOAD_RETIRED:OTHER_CORE_L2_HIT_HITM", 0x08cb, NULL}, \
    {LOAD_TLB_MISSES, "MEM_LOAD_RETIRED:DTLB_MISS", 0x80cb, NULL}, \
    {LOAD_OTHER_CORE_MODIFIED, "MEM_UNCORE_RETIRED:OTHER_CORE_L2_HITM", 0x020f, NULL}, \
    {LOAD_REMOTE_CACHE, "MEM_UNCORE_RETIRED:REMOTE_CACHE_LOCAL_HOME_HIT", 0x080f, NULL}, \
    {DTLB_WALKS, "DTLB_MISSES:WALK_COMPLETED", 0x0249, COMPLETED}, \
    {DTLB_LOAD_WALKS, "DTLB_LOAD_MISSES:WALK_COMPLETED", 0x0208, NULL}, \
    {ITLB_WALKS, "ITLB_MISSES:WALK_COMPLETED", 0x0285, COMPLETED}, \
    {RETIRED_ITLB_MISSES, "ITLB_MISS_RETIRED", 0x20c8, NULL}, \
    {SSE_PACKED_SINGLE, "SSEX_UOPS_RETIRED:PACKED_SINGLE", 0x01c7, WITH_MOVES}, \
    {FP_SCALAR_SINGLE, "SSEX_UOPS_RETIRED:SCALAR_SINGLE", 0x02c7, WITH_MOVES}, \
    {SSE_PACKED_DOUBLE, "SSEX_UOPS_RETIRED:PACKED_DOUBLE", 0x04c7, WITH_MOVES}, \
    {FP_SCALAR_DOUBLE, "SSEX_UOPS_RETIRED:SCALAR_DOUBLE", 0x08c7, WITH_MOVES}, \
    {SSE_INTEGER, "SSEX_UOPS_RETIRED:VECTOR_INTEGER", 0x10c7, OLD_MICRO_OPS}, \
    OFF_CORE_REGISTER("OFFCORE_RESPONSE_0", 0x01b7)
// clang-format on

static inline struct model_input read_nehalem_input(const void *argument, unsigned event)
{
    const pfmlib_nhm_input_param_t *input = argument;
    const pfmlib_nhm_counter_t *counter = &input->pfp_nhm_counters[event];

    return (struct model_input){counter->cnt_mask, counter->flags};
}
