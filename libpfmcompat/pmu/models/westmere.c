/* The westmere model: Nehalem's successor, with a second off-core register. */
#include "pmu/models/nehalem.h"

// clang-format off
static const struct model_register PMCS[] = {NEHALEM_PMCS, OFF_CORE_PMC(31, "OFFCORE_RSP1", 0x1a7)};
static const struct model_register PMDS[] = {NEHALEM_PMDS};

static const struct old_event EVENTS[] = {
    NEHALEM_EVENTS,
    {BRANCH_MISSES, "MISPREDICTED_BRANCH_RETIRED", 0xc5, NULL},
    {BRANCH_MISSES, "BR_MISP_RETIRED:ALL_BRANCHES", 0x04c5, NULL},
    {CONDITIONAL_MISSES, "BR_MISP_RETIRED:CONDITIONAL", 0x01c5, NULL},
    {LLC_MISSES, "L3_LAT_CACHE:MISS", 0x012e, NULL},
    {LLC_REFERENCES, "L3_LAT_CACHE:REFERENCE", 0x022e, NULL},
    {MICROCODE_OPS, "UOPS_DECODED:MS", 0x02d1, NULL},
    {BLOCKED_LOADS, "LOAD_BLOCK:OVERLAP_STORE", 0x0203, NULL},
    {LOAD_LOCAL_MEMORY, "MEM_UNCORE_RETIRED:LOCAL_DRAM", 0x100f, NULL},
    {LOAD_REMOTE_MEMORY, "MEM_UNCORE_RETIRED:REMOTE_DRAM", 0x200f, NULL},
    OFF_CORE_REGISTER("OFFCORE_RESPONSE_1", 0x01bb),
    {0},
};

static const struct mask_fix FIXES[] = {
    {"BRANCH_INSTRUCTIONS_RETIRED", NULL, NULL, 0xc4, false},
    {"BR_MISP_RETIRED", "ALL_BRANCHES", "Retired mispredicted branches", 0x400, true},
    {"INST_RETIRED", "ANY_P", "Retired instructions", 0, true},
    {"L3_LAT_CACHE", "MISS", "Misses in the last-level cache", 0x100, false},
    {"L3_LAT_CACHE", "REFERENCE", "Requests to the last-level cache", 0x200, false},
    {"UOPS_RETIRED", "TOTAL_CYCLES", "Cycles in which micro-ops retire", 0x1000100, true},
    RESPONSE_FIXES("OFFCORE_RESPONSE_0"),
    RESPONSE_FIXES("OFFCORE_RESPONSE_1"),
    {0},
};
// clang-format on

const struct model westmere_model = {
    .name = "westmere",
    .libpfm_name = "Intel Westmere",
    .kernel_name = "Intel Westmere",
    .type = PFMLIB_INTEL_WSM_PMU,
    .force = "41",
    .table = "wsm",
    .constraints = {{0x1, {0x60, 0xb3}}, {0x3, {0x4c, 0x51, 0x63}}},
    .keeps_any_thread = true,
    .off_core = {{0xb7, 19}, {0xbb, 31}},
    NEHALEM_MODEL,
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .later_names = NEHALEM_LATER_NAMES
    "UOPS_DECODED:MS INST_RETIRED:ANY LONGEST_LAT_CACHE LSD:INACTIVE "
    "DTLB_LOAD_MISSES:LARGE_WALK_COMPLETED DTLB_MISSES:PDE_MISS ITLB_MISSES:STLB_HIT "
    ":ANY_READ_NOT_EMPTY :READ_DATA_NOT_EMPTY :READ_CODE_NOT_EMPTY :RFO_NOT_EMPTY :LLC_MISS "
    ":LLC_UNSHARED_HIT OFFCORE_RESPONSE_1:ANY_RFO :LOCAL_CACHE ",
    .mask_fixes = FIXES,
};
