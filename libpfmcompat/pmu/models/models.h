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
// clang-format on
