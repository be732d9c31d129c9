/* The nehalem model: Intel's first Core i7. */
#include "pmu/models/nehalem.h"

// clang-format off
static const struct model_register PMCS[] = {NEHALEM_PMCS};
static const struct model_register PMDS[] = {NEHALEM_PMDS};

static const struct old_event EVENTS[] = {
    NEHALEM_EVENTS,
    {BRANCHES, "BR_INST_RETIRED:ALL_BRANCHES", 0x04c4, NULL},
    {L1D_ACCESSES, "L1D_ALL_REF:ANY", 0x0143, NULL},
    {LOADS, "L1D_CACHE_LD:MESI", 0x0f40, EXECUTED},
    {STORES, "L1D_CACHE_ST:MESI", 0x0f41, OLD_MICRO_OPS},
    {MICROCODE_OPS, "UOPS_DECODED:MS", 0x02d1, NULL},
    {LOAD_REMOTE_MEMORY, "MEM_UNCORE_RETIRED:REMOTE_DRAM", 0x100f, NULL},
    {LOAD_LOCAL_MEMORY, "MEM_UNCORE_RETIRED:LOCAL_DRAM", 0x200f, NULL},
    {0},
};

static const struct mask_fix FIXES[] = {
    {"BR_INST_RETIRED", "ALL_BRANCHES", "Retired branches", 0x400, true},
    RESPONSE_FIXES("OFFCORE_RESPONSE_0"),
    {0},
};
// clang-format on

const struct model nehalem_model = {
    .name = "nehalem",
    .libpfm_name = "Intel Nehalem",
    .kernel_name = "Intel Nehalem",
    .type = PFMLIB_INTEL_NHM_PMU,
    .force = "40",
    .table = "nhm",
    .constraints = {{0x3, {0x40, 0x41, 0x42, 0x43, 0x4c, 0x4e, 0x51, 0x52, 0x53, 0x63}}},
    .off_core = {{0xb7, 19}},
    NEHALEM_MODEL,
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .later_names = NEHALEM_LATER_NAMES,
    .mask_fixes = FIXES,
};
