/* The atom model: Intel's first Atom, Bonnell. */
#include "pmu/models/models.h"

#include <perfmon/pfmlib_intel_atom.h>

// clang-format off
static const struct model_register PMCS[] = {
    INTEL_SELECT(0, INTEL_3_RESERVED), INTEL_SELECT(1, INTEL_3_RESERVED),
    FIXED_CONTROL(0xfffffffffffff888), PEBS_ENABLE(0xfffffffffffffffe),
};
static const struct model_register PMDS[] = {INTEL_COUNTER(0, 40), INTEL_COUNTER(1, 40), ALL_FIXED_COUNTERS(40)};

static const struct old_event EVENTS[] = {
    CORE_2_EVENTS,
    {DECODED, "MACRO_INSTS:ALL_DECODED", 0x03aa, NULL},
    {MICRO_OPS, "UOPS_RETIRED:ANY", 0x10c2, NULL},
    {BRANCHES, "BR_INST_RETIRED:ANY1", 0x0fc4, NULL},
    {BRANCH_MISSES, "BR_INST_RETIRED:MISPRED", 0x0ac4, NULL},
    {LOADS, "L1D_CACHE:LD", 0x2140, NULL},
    {STORES, "L1D_CACHE:ST", 0x2240, NULL},
    {L1I_FETCHES, "ICACHE:ACCESSES", 0x0380, NULL},
    {L1I_MISSES, "ICACHE:MISSES", 0x0280, NULL},
    {LOAD_L2_HITS, "MEM_LOAD_RETIRED:L2_HIT", 0x01cb, NULL},
    {LOAD_L2_MISSES, "MEM_LOAD_RETIRED:L2_MISS", 0x02cb, OLD_L2_IS_LAST},
    {LOAD_TLB_MISSES, "MEM_LOAD_RETIRED:DTLB_MISS", 0x04cb, NULL},
    {DTLB_WALKS, "DATA_TLB_MISSES:DTLB_MISS", 0x0708, NULL},
    {ITLB_WALKS, "ITLB:MISSES", 0x0282, NULL},
    {SSE_ARITHMETIC, "SIMD_INST_RETIRED:ANY", 0x1fc7, "the old event counted moves and integer instructions too"},
    {X87_OPERATIONS, "X87_COMP_OPS_EXE:ANY_AR", 0x8110, NULL},
    {0},
};

/* libpfm4 gives these bus events the cache's masks in place of the agent's. */
#define BUS_EVENTS(X) \
    X("SNOOP_STALL_DRV") X("BUS_TRANS_BURST") X("BUS_TRANS_IO") X("BUS_TRANS_RFO") \
    X("BUS_TRANS_MEM") X("BUS_TRANS_PWR") X("BUS_TRANS_INVAL") X("BUS_TRANS_WB") \
    X("BUS_TRANS_DEF") X("BUS_TRANS_ANY")
#define AGENT_MASKS(event) \
    {event, "THIS_AGENT", "This agent", 0, false}, {event, "ALL_AGENTS", "Any agent on the bus", 0x2000, false},
#define CACHE_MASKS(event) event ":ANY " event ":PREFETCH "

static const struct mask_fix FIXES[] = {
    BUS_EVENTS(AGENT_MASKS)
    {"HW_INT_RCV", NULL, NULL, 0xc8, false},
    {0},
};
// clang-format on

static struct model_input read_input(const void *argument, unsigned event)
{
    const pfmlib_intel_atom_input_param_t *input = argument;
    const pfmlib_intel_atom_counter_t *counter = &input->pfp_intel_atom_counters[event];

    return (struct model_input){counter->cnt_mask, counter->flags};
}

const struct model atom_model = {
    .name = "atom",
    .libpfm_name = "Intel Atom",
    .kernel_name = "Intel Atom",
    .type = PFMLIB_INTEL_ATOM_PMU,
    .force = "39",
    .table = "atom",
    .counters = 2,
    INTEL_MODEL,
    .input_flags = {SELECT_INVERT, SELECT_EDGE, SELECT_ANY},
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .paired = {{ALL_FLOPS, "SIMD_INST_RETIRED:ANY", 0x1fc7, FOR_FP_OPS}, {0x8110}},
    .mask_fixes = FIXES,
    .later_names = " INSTRUCTION_RETIRED LLC_REFERENCES LLC_MISSES " BUS_EVENTS(CACHE_MASKS),
    .read_input = read_input,
};
