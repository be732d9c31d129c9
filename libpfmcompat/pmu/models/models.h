/* The parts that several models' files share. */
#pragma once

#include "pmu/model.h"
#include "support/sys.h"

// clang-format off
#define REGISTERS(kind, array) .kind##s = (array), .kind##_count = COUNT_OF(array)

#define INTEL_2_RESERVED 0xffffffff00300000
#define INTEL_3_RESERVED 0xffffffff00100000 /* version 3 frees the any-thread bit */

#define INTEL_SELECT(n, reserved) {n, 64, "PERFEVTSEL" #n, 0x186 + (n), SELECT_INTERRUPT, reserved}
#define INTEL_COUNTER(n, bits)    {n, 31, "PMC" #n, 0xc1 + (n), 0, UINT64_MAX << (bits)}
#define FIXED_CONTROL(reserved)   {FIXED_PMC, 64, "FIXED_CTRL", 0x38d, 0x888, reserved}
#define PEBS_ENABLE(reserved)     {PEBS_PMC, 64, "PEBS_ENABLE", 0x3f1, 0, reserved}
#define FIXED_COUNTER(n, bits) \
    {FIXED_FIRST_PMD + (n), 31, "FIXED_CTR" #n, 0x309 + (n), 0, UINT64_MAX << (bits)}
#define ALL_FIXED_COUNTERS(bits) FIXED_COUNTER(0, bits), FIXED_COUNTER(1, bits), FIXED_COUNTER(2, bits)

/* The members of struct model that are the same for all of Intel's. */
#define INTEL_MODEL .has_fixed_counters = true, .libpfm_width = 32, .max_threshold = 255

#define INTEL_FIXED_EVENTS \
    {CYCLES, "UNHALTED_CORE_CYCLES", CODE_CORE_CYCLES, NULL}, \
    {INSTRUCTIONS, "INSTRUCTIONS_RETIRED", CODE_INSTRUCTIONS, NULL}, \
    {REFERENCE_CYCLES, "UNHALTED_REFERENCE_CYCLES", CODE_REFERENCE_CYCLES, NULL}

#define SPECULATIVE   "the old event counted speculative ones too"
#define OLD_MICRO_OPS "the old event counted micro-ops"
#define FOR_FP_OPS    "beside the x87 event it counts operations, since PAPI_FP_OPS adds the two"
#define WITH_MOVES    "the old event counted moves and shuffles too"

/* Core 2 and the Atom share these, and had no L3 cache. */
#define WITH_PREFETCH  "the old event counted the L2 cache's own prefetches too"
#define OLD_L2_IS_LAST "the old event was about L2, which is no longer the last level"
#define CORE_2_EVENTS \
    INTEL_FIXED_EVENTS, \
    {BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, NULL}, \
    {BRANCH_MISSES, "MISPREDICTED_BRANCH_RETIRED", 0xc5, NULL}, \
    {BUS_CYCLES, "CPU_CLK_UNHALTED:BUS", 0x013c, NULL}, \
    {INTERRUPTS, "HW_INT_RCV", 0xc8, NULL}, \
    {TAKEN, "BR_INST_RETIRED:TAKEN", 0x0cc4, NULL}, \
    {NOT_TAKEN, "BR_INST_RETIRED:PRED_NOT_TAKEN:MISPRED_NOT_TAKEN", 0x03c4, NULL}, \
    {TAKEN_MISSES, "BR_INST_RETIRED:MISPRED_TAKEN", 0x08c4, NULL}, \
    {L2_DEMAND_REQUESTS, "LAST_LEVEL_CACHE_REFERENCES", 0x4f2e, OLD_L2_IS_LAST}, \
    {L2_DEMAND_MISSES, "LAST_LEVEL_CACHE_MISSES", 0x412e, OLD_L2_IS_LAST}, \
    {L2_REQUESTS, "L2_RQSTS:SELF:ANY:MESI", 0x7f2e, NULL}, \
    {L2_CODE_REQUESTS, "L2_IFETCH:SELF:MESI", 0x4f28, NULL}, \
    {L2_LOADS, "L2_LD:SELF:MESI", 0x4f29, NULL}, \
    {L2_LOADS, "L2_LD:SELF:ANY:MESI", 0x7f29, WITH_PREFETCH}, \
    {L2_STORES, "L2_ST:SELF:MESI", 0x4f2a, NULL}, \
    {L2_FILLS, "L2_LINES_IN:SELF:ANY", 0x7024, NULL}, \
    {L2_CODE_MISSES, "BUS_TRANS_IFETCH:SELF", 0x4068, OLD_L2_IS_LAST}, \
    {L2_STORE_MISSES, "BUS_TRANS_RFO:SELF", 0x4066, OLD_L2_IS_LAST}, \
    {SSE_PACKED_SINGLE, "SIMD_COMP_INST_RETIRED:PACKED_SINGLE", 0x01ca, NULL}, \
    {FP_SCALAR_SINGLE, "SIMD_COMP_INST_RETIRED:SCALAR_SINGLE", 0x02ca, NULL}, \
    {SSE_PACKED_DOUBLE, "SIMD_COMP_INST_RETIRED:PACKED_DOUBLE", 0x04ca, NULL}, \
    {FP_SCALAR_DOUBLE, "SIMD_COMP_INST_RETIRED:SCALAR_DOUBLE", 0x08ca, NULL}, \
    {SSE_INTEGER, "SIMD_INST_RETIRED:VECTOR", 0x10c7, NULL}, \
    {FP_PACKED, "SIMD_COMP_INST_RETIRED:PACKED_SINGLE:PACKED_DOUBLE", 0x05ca, NULL}, \
    {DIVIDER_BUSY, "CYCLES_DIV_BUSY", 0x14, NULL}
// clang-format on
