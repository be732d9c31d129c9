/* For each generic event, the events of today's CPUs that count the same thing. */
#include "pmu/generic_events.h"

#include "pmu/host.h"

// clang-format off
#define EXACT(hosts, event, code)      {hosts, event, code, NULL}
#define NEAR(hosts, event, code, note) {hosts, event, code, note}

#define FROM_ZEN(n)    SPAN(ZEN_##n, ZEN_5)
#define ON_BIG_CORE    SPAN(HASWELL, GOLDEN_COVE)
#define ON_INTEL_FP    SPAN(BROADWELL, GOLDEN_COVE)
#define ZEN_L2_REQUEST "REQUESTS_TO_L2_GROUP1:"
#define ZEN_L2_RESULT  "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:"
#define ZEN_L2_DATA    "RD_BLK_L+RD_BLK_X+LS_RD_BLK_C_S"
#define ZEN_L2_MISSES  ZEN_L2_RESULT "IC_FILL_MISS+LS_RD_BLK_C"
#define ZEN_FLOPS      "RETIRED_SSE_AVX_FLOPS:"
#define ZEN_1_FLOPS    "RETIRED_SSE_AVX_OPERATIONS:"
#define BOTH(kind)     "SP_" kind "_FLOPS+DP_" kind "_FLOPS"
#define EVERY(size)    size "_ADD_SUB_FLOPS+" size "_MULT_FLOPS+" size "_DIV_FLOPS+" size "_MULT_ADD_FLOPS"
#define ZEN_FP_OPS     "RETIRED_FP_OPS_BY_TYPE:"
#define INTEL_FP       "FP_ARITH_INST_RETIRED:"
#define PACKED(type)   "128B_PACKED_" type "+256B_PACKED_" type "+512B_PACKED_" type
#define INTEL_NO_OPS   "IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE"

#define OWN_MICRO_OPS  "each CPU splits instructions into micro-ops in its own way"
#define PER_MICRO_OP   "it counts micro-ops, not instructions"
#define DISPATCHED     "it counts micro-ops as they are dispatched, speculative ones too"
#define SOFT_PREFETCH  "prefetch instructions count too"
#define NEAR_ONLY      "far branches and interrupts are left out"
#define UNCHECKED      "it is the kernel's choice of event for this CPU"
#define OWN_STAGE      "each CPU measures it at another stage"
#define OWN_RESOURCES  "each CPU has other resources to wait for"
#define RETIRED_ONLY   "it counts retired instructions that access memory"
#define NO_SPECULATION "speculative accesses are left out"
#define OP_CACHE       "code that runs from the micro-op cache is not fetched, and fetches differ in width"
#define OWN_PREFETCH   "CPUs differ in whether prefetches count"
#define L1_PREFETCH    "CPUs differ in whether L1 prefetches count"
#define NO_PREFETCH    "the L2 cache's own prefetches are left out"
#define WRITE_BACKS    "write-backs from the L1 cache count too"
#define OWN_REQUESTS   "each CPU has its own kinds of request"
#define FMA_TWICE      "an AVX instruction counts once whatever its width, and a fused multiply-add twice"
#define NO_FMA         "fused multiply-adds are left out"
#define ANY_FP_OP      "it counts micro-ops, AVX ones too, and also shuffles, logic and (on Zen 5) moves"
#define X87_ARITHMETIC "only additions, multiplications, divisions and square roots count"

/* The codes are the vendors': libpfm4 lacks newer CPUs, and a bit of some masks for L2 hits. */
const struct generic_event GENERIC_EVENTS[GENERIC_EVENT_COUNT] = {
    [CYCLES] = {"Core cycles", {EXACT(ON_ALL, "cycles", BY_NAME)}},
    [REFERENCE_CYCLES] = {"Cycles at the nominal frequency", {EXACT(ON_X86, "ref-cycles", BY_NAME)}},
    [BUS_CYCLES] = {"Cycles of the bus or base clock", {
        NEAR(ON_INTEL, "bus-cycles", BY_NAME, "that clock's rate differs between CPUs")}},
    [INSTRUCTIONS] = {"Retired instructions", {EXACT(ON_ALL, "instructions", BY_NAME)}},
    [DECODED] = {"Decoded instructions", {
        NEAR(ON_ARM, "inst_spec", BY_NAME, "it counts operations as they are issued")}},
    [MICRO_OPS] = {"Retired micro-ops", {
        NEAR(SPAN(ZEN_1, ZEN_2), "RETIRED_UOPS", 0xc1, OWN_MICRO_OPS),
        NEAR(FROM_ZEN(3), "RETIRED_OPS", 0xc1, OWN_MICRO_OPS),
        NEAR(SPAN(HASWELL, SKYLAKE), "UOPS_RETIRED:RETIRE_SLOTS", 0x02c2, OWN_MICRO_OPS),
        NEAR(SPAN(ICE_LAKE, LION_COVE), "UOPS_RETIRED:SLOTS", 0x02c2, OWN_MICRO_OPS),
        NEAR(ON_E_CORE, "UOPS_RETIRED:ALL", 0xc2, OWN_MICRO_OPS),
        NEAR(ON_ARM, "op_retired", BY_NAME, OWN_MICRO_OPS)}},
    [LOADS] = {"Retired loads", {
        NEAR(ON_ZEN, "LS_DISPATCH:LD_DISPATCH+LD_ST_DISPATCH", 0x0529, DISPATCHED),
        NEAR(SPAN(SKYLAKE, GOLDEN_COVE), "MEM_INST_RETIRED:ALL_LOADS", 0x81d0, SOFT_PREFETCH),
        EXACT(ON_LION_COVE, "MEM_INST_RETIRED:ALL_LOADS", 0x81d0),
        NEAR(ON_INTEL, "L1-dcache-loads", BY_NAME, PER_MICRO_OP),
        NEAR(ON_ARM, "ld_retired", BY_NAME, SOFT_PREFETCH)}},
    [STORES] = {"Retired stores", {
        NEAR(ON_ZEN, "LS_DISPATCH:STORE_DISPATCH+LD_ST_DISPATCH", 0x0629, DISPATCHED),
        EXACT(SPAN(SKYLAKE, LION_COVE), "MEM_INST_RETIRED:ALL_STORES", 0x82d0),
        NEAR(ON_INTEL, "L1-dcache-stores", BY_NAME, PER_MICRO_OP),
        EXACT(ON_ARM, "st_retired", BY_NAME)}},
    [INTERRUPTS] = {"Hardware interrupts", {
        EXACT(FROM_ZEN(2), "INTERRUPT_TAKEN", 0x2c),
        EXACT(ON_SKYLAKE | ON_SAPPHIRE_RAPIDS, "HW_INTERRUPTS:RECEIVED", 0x01cb)}},
    /* Older kernels give every Zen the generic stall events of Zen 1. */
    [FRONT_END_STALLS] = {"Cycles with nothing to dispatch", {
        NEAR(ON_OLD_AMD | ON_ZEN_1 | ON_ARM, "stalled-cycles-frontend", BY_NAME, OWN_STAGE),
        NEAR(SPAN(ZEN_2, ZEN_3), "UOPS_QUEUE_EMPTY", 0xa9, OWN_STAGE),
        NEAR(FROM_ZEN(4), "OPS_QUEUE_EMPTY", 0xa9, OWN_STAGE),
        NEAR(SPAN(HASWELL, SKYLAKE), INTEL_NO_OPS, 0x400019c, OWN_STAGE),
        NEAR(ON_ICE_LAKE, INTEL_NO_OPS, 0x500019c, OWN_STAGE),
        NEAR(SPAN(SAPPHIRE_RAPIDS, GOLDEN_COVE), INTEL_NO_OPS, 0x600019c, OWN_STAGE)}},
    [BACK_END_STALLS] = {"Cycles in which dispatch waits for a resource", {
        NEAR(ON_OLD_AMD | ON_ARM, "stalled-cycles-backend", BY_NAME, OWN_RESOURCES),
        NEAR(SPAN(HASWELL, SKYLAKE), "RESOURCE_STALLS:ANY", 0x01a2, OWN_RESOURCES)}},

    /* Without br_retired, an Arm core's "branches" may be the taken ones alone. */
    [BRANCHES] = {"Retired branches", {
        EXACT(ON_X86, "branches", BY_NAME),
        EXACT(ON_ARM, "br_retired", BY_NAME),
        NEAR(ON_OTHER, "branches", BY_NAME, UNCHECKED)}},
    [BRANCH_MISSES] = {"Retired mispredicted branches", {
        EXACT(ON_X86, "branch-misses", BY_NAME),
        EXACT(ON_ARM, "br_mis_pred_retired", BY_NAME),
        NEAR(ON_ARM, "branch-misses", BY_NAME, "speculative branches count too"),
        NEAR(ON_OTHER, "branch-misses", BY_NAME, UNCHECKED)}},
    [TAKEN] = {"Retired taken branches", {
        EXACT(ON_ZEN, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", 0xc4),
        NEAR(SPAN(HASWELL, LION_COVE), "BR_INST_RETIRED:NEAR_TAKEN", 0x20c4, NEAR_ONLY),
        NEAR(ON_E_CORE, "BR_INST_RETIRED:NEAR_TAKEN", 0xc0c4, NEAR_ONLY)}},
    [TAKEN_MISSES] = {"Retired taken branches, mispredicted", {
        EXACT(ON_ZEN, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc5),
        NEAR(SPAN(HASWELL, LION_COVE), "BR_MISP_RETIRED:NEAR_TAKEN", 0x20c5, NEAR_ONLY),
        NEAR(ON_E_CORE, "BR_MISP_RETIRED:NEAR_TAKEN", 0x80c5, NEAR_ONLY)}},
    [NOT_TAKEN] = {"Retired branches, not taken", {
        EXACT(SPAN(HASWELL, SKYLAKE), "BR_INST_RETIRED:NOT_TAKEN", 0x10c4),
        EXACT(SPAN(ICE_LAKE, GOLDEN_COVE), "BR_INST_RETIRED:COND_NTAKEN", 0x10c4)}},
    /* Lion Cove's codes for conditional branches need a second mask, which an older kernel would drop. */
    [CONDITIONAL] = {"Retired conditional branches", {
        EXACT(ON_ZEN, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS", 0xd1),
        EXACT(SPAN(HASWELL, SKYLAKE), "BR_INST_RETIRED:CONDITIONAL", 0x01c4),
        EXACT(SPAN(ICE_LAKE, GOLDEN_COVE), "BR_INST_RETIRED:COND", 0x11c4),
        EXACT(ON_E_CORE, "BR_INST_RETIRED:COND", 0x7ec4)}},
    [CONDITIONAL_MISSES] = {"Retired conditional branches, mispredicted", {
        EXACT(ON_ZEN_2, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xd2),
        EXACT(FROM_ZEN(3), "RETIRED_BRANCH_MISPREDICTED_DIRECTION_MISMATCH", 0x1000000c7),
        EXACT(SPAN(HASWELL, SKYLAKE), "BR_MISP_RETIRED:CONDITIONAL", 0x01c5),
        EXACT(SPAN(ICE_LAKE, GOLDEN_COVE), "BR_MISP_RETIRED:COND", 0x11c5),
        EXACT(ON_E_CORE, "BR_MISP_RETIRED:COND", 0x7ec5)}},
    [DIRECT_JUMPS] = {"Executed unconditional direct jumps", {
        EXACT(SPAN(HASWELL, BROADWELL), "BR_INST_EXEC:ALL_DIRECT_JMP", 0xc288)}},
    [CALLS] = {"Retired near calls", {
        EXACT(SPAN(HASWELL, LION_COVE), "BR_INST_RETIRED:NEAR_CALL", 0x02c4),
        EXACT(ON_E_CORE, "BR_INST_RETIRED:NEAR_CALL", 0xf9c4)}},
    [RETURNS] = {"Retired near returns", {
        EXACT(ON_ZEN, "RETIRED_NEAR_RETURNS", 0xc8),
        EXACT(SPAN(HASWELL, LION_COVE), "BR_INST_RETIRED:NEAR_RETURN", 0x08c4),
        EXACT(ON_E_CORE, "BR_INST_RETIRED:NEAR_RETURN", 0xf7c4),
        EXACT(ON_ARM, "br_return_retired", BY_NAME)}},
    [RETURN_MISSES] = {"Retired near returns, mispredicted", {
        EXACT(ON_ZEN, "RETIRED_NEAR_RETURNS_MISPREDICTED", 0xc9),
        EXACT(SPAN(BROADWELL, LION_COVE), "BR_MISP_RETIRED:RET", 0x08c5),
        EXACT(ON_E_CORE, "BR_MISP_RETIRED:RETURN", 0xf7c5)}},
    [INDIRECT_MISSES] = {"Retired indirect branches, mispredicted", {
        NEAR(ON_ZEN, "RETIRED_INDIRECT_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xca,
             "those that are corrected before execution may be left out"),
        EXACT(SPAN(ICE_LAKE, LION_COVE), "BR_MISP_RETIRED:INDIRECT", 0x80c5),
        EXACT(ON_E_CORE, "BR_MISP_RETIRED:INDIRECT", 0xebc5)}},
    [FAR_BRANCHES] = {"Retired far transfers", {
        EXACT(ON_ZEN, "RETIRED_FAR_CONTROL_TRANSFERS", 0xc6),
        EXACT(SPAN(HASWELL, LION_COVE), "BR_INST_RETIRED:FAR_BRANCH", 0x40c4),
        EXACT(ON_E_CORE, "BR_INST_RETIRED:FAR_BRANCH", 0xbfc4)}},

    [L1D_ACCESSES] = {"Accesses to the L1 data cache", {
        NEAR(ON_OLD_AMD, "L1-dcache-loads", BY_NAME, "accesses differ in width"),
        NEAR(ON_ZEN, "LS_DISPATCH:LD_DISPATCH+STORE_DISPATCH+LD_ST_DISPATCH", 0x0729, DISPATCHED),
        NEAR(SPAN(HASWELL, BROADWELL) | ON_E_CORE, "MEM_UOPS_RETIRED:ALL_LOADS+ALL_STORES", 0x83d0, NO_SPECULATION),
        NEAR(SPAN(SKYLAKE, GOLDEN_COVE), "MEM_INST_RETIRED:ANY", 0x83d0, RETIRED_ONLY),
        NEAR(ON_LION_COVE, "MEM_INST_RETIRED:ANY", 0x87d0, RETIRED_ONLY),
        NEAR(ON_ARM, "l1d_cache", BY_NAME, "page-table walks count too, and prefetches do not")}},
    [L1D_FILLS] = {"Lines brought into the L1 data cache", {
        NEAR(SPAN(ZEN_1, ZEN_2), ZEN_L2_REQUEST ZEN_L2_DATA "+CHANGE_TO_X", 0xe860,
             "it counts requests to L2, also those that only make a line writable"),
        EXACT(ON_ZEN_3, "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:ALL", 0x5f44),
        EXACT(FROM_ZEN(4), "ANY_DATA_CACHE_FILLS_FROM_SYSTEM:ALL", 0xff44),
        EXACT(ON_BIG_CORE, "L1D:REPLACEMENT", 0x0151),
        NEAR(ON_OLD_AMD | ON_OTHER_INTEL, "L1-dcache-load-misses", BY_NAME,
             "it is the kernel's choice of miss event for this CPU, which may leave out stores"),
        NEAR(ON_ARM, "l1d_cache_refill", BY_NAME, "prefetches and stores of a whole line are left out")}},
    /* On Zen, the kernel's L1-icache events have used codes that AMD says count wrongly. */
    [L1I_FETCHES] = {"Fetches from the L1 instruction cache", {
        NEAR(ON_OLD_AMD | ON_ARM, "L1-icache-loads", BY_NAME, "fetches differ in width"),
        NEAR(FROM_ZEN(3), "IC_TAG_HIT_MISS:ALL_IC_ACCESS", 0x100001f8e, OP_CACHE),
        NEAR(SPAN(HASWELL, BROADWELL), "ICACHE:HIT+MISSES", 0x0380, OP_CACHE),
        NEAR(SPAN(SKYLAKE, ICE_LAKE), "ICACHE_64B:IFTAG_HIT+IFTAG_MISS", 0x0383, OP_CACHE)}},
    [L1I_HITS] = {"Hits in the L1 instruction cache", {
        NEAR(FROM_ZEN(3), "IC_TAG_HIT_MISS:IC_HIT", 0x10000078e, OP_CACHE),
        NEAR(SPAN(HASWELL, BROADWELL), "ICACHE:HIT", 0x0180, OP_CACHE),
        NEAR(SPAN(SKYLAKE, ICE_LAKE), "ICACHE_64B:IFTAG_HIT", 0x0183, OP_CACHE)}},
    [L1I_MISSES] = {"Misses in the L1 instruction cache", {
        NEAR(ON_ZEN, ZEN_L2_REQUEST "CACHEABLE_IC_READ", 0x1060, OWN_PREFETCH),
        NEAR(ON_OLD_AMD | ON_INTEL | ON_ARM, "L1-icache-load-misses", BY_NAME, OWN_PREFETCH)}},
    [L2_CODE_REQUESTS] = {"L2 requests for code", {
        EXACT(ON_ZEN, ZEN_L2_REQUEST "CACHEABLE_IC_READ", 0x1060),
        EXACT(ON_BIG_CORE, "L2_RQSTS:ALL_CODE_RD", 0xe424),
        EXACT(ON_ARM, "l2i_cache", BY_NAME)}},
    [L2_CODE_HITS] = {"L2 hits for code", {
        EXACT(ON_ZEN, "INSTRUCTION_CACHE_REFILLS_FROM_L2", 0x82),
        EXACT(ON_BIG_CORE, "L2_RQSTS:CODE_RD_HIT", 0xc424)}},
    [L2_CODE_MISSES] = {"L2 misses for code", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "IC_FILL_MISS", 0x0164),
        EXACT(ON_BIG_CORE, "L2_RQSTS:CODE_RD_MISS", 0x2424),
        EXACT(ON_ARM, "l2i_cache_refill", BY_NAME)}},
    /* From here on, what the L1 cache asks for includes its prefetches. */
    [L2_DATA_REQUESTS] = {"L2 requests from the L1 data cache", {
        EXACT(SPAN(ZEN_1, ZEN_4), ZEN_L2_REQUEST ZEN_L2_DATA "+CHANGE_TO_X", 0xe860),
        EXACT(ON_ZEN_5, ZEN_L2_REQUEST ZEN_L2_DATA, 0xe060),
        NEAR(ON_BIG_CORE, "L2_RQSTS:ALL_DEMAND_DATA_RD+ALL_RFO", 0xe324, L1_PREFETCH)}},
    [L2_DATA_MISSES] = {"L2 misses from the L1 data cache", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "LS_RD_BLK_C", 0x0864),
        NEAR(ON_BIG_CORE, "L2_RQSTS:DEMAND_DATA_RD_MISS+RFO_MISS", 0x2324, L1_PREFETCH)}},
    [L2_LOADS] = {"L2 requests by loads", {
        EXACT(ON_ZEN, ZEN_L2_REQUEST "RD_BLK_L+LS_RD_BLK_C_S", 0xa060),
        EXACT(SPAN(HASWELL, ICE_LAKE), "L2_RQSTS:ALL_DEMAND_DATA_RD", 0xe124),
        NEAR(SPAN(SAPPHIRE_RAPIDS, GOLDEN_COVE), "L2_RQSTS:ALL_DEMAND_DATA_RD", 0xe124, L1_PREFETCH)}},
    [L2_LOAD_HITS] = {"L2 hits by loads", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "LS_RD_BLK_L_HIT_S+LS_RD_BLK_L_HIT_X+LS_RD_BLK_C_S", 0xe064),
        EXACT(SPAN(HASWELL, ICE_LAKE), "L2_RQSTS:DEMAND_DATA_RD_HIT", 0xc124),
        NEAR(SPAN(SAPPHIRE_RAPIDS, GOLDEN_COVE), "L2_RQSTS:DEMAND_DATA_RD_HIT", 0xc124, L1_PREFETCH)}},
    [L2_LOAD_MISSES] = {"L2 misses by loads", {
        EXACT(SPAN(HASWELL, ICE_LAKE), "L2_RQSTS:DEMAND_DATA_RD_MISS", 0x2124),
        NEAR(SPAN(SAPPHIRE_RAPIDS, GOLDEN_COVE), "L2_RQSTS:DEMAND_DATA_RD_MISS", 0x2124, L1_PREFETCH)}},
    [L2_STORES] = {"L2 requests for ownership", {
        EXACT(SPAN(ZEN_1, ZEN_4), ZEN_L2_REQUEST "RD_BLK_X+CHANGE_TO_X", 0x4860),
        EXACT(ON_ZEN_5, ZEN_L2_REQUEST "RD_BLK_X", 0x4060),
        EXACT(ON_BIG_CORE, "L2_RQSTS:ALL_RFO", 0xe224)}},
    [L2_STORE_HITS] = {"L2 hits for ownership", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "LS_RD_BLK_X", 0x1064),
        EXACT(ON_BIG_CORE, "L2_RQSTS:RFO_HIT", 0xc224)}},
    [L2_STORE_MISSES] = {"L2 misses for ownership", {EXACT(ON_BIG_CORE, "L2_RQSTS:RFO_MISS", 0x2224)}},
    [L2_DEMAND_REQUESTS] = {"L2 requests from both L1 caches", {
        EXACT(SPAN(ZEN_1, ZEN_4), ZEN_L2_REQUEST ZEN_L2_DATA "+CHANGE_TO_X+CACHEABLE_IC_READ", 0xf860),
        EXACT(ON_ZEN_5, ZEN_L2_REQUEST ZEN_L2_DATA "+CACHEABLE_IC_READ", 0xf060),
        NEAR(ON_BIG_CORE, "L2_RQSTS:ALL_DEMAND_DATA_RD+ALL_RFO+ALL_CODE_RD", 0xe724, L1_PREFETCH),
        NEAR(ON_ARM, "l2d_cache", BY_NAME, WRITE_BACKS)}},
    [L2_DEMAND_MISSES] = {"L2 misses from both L1 caches", {
        EXACT(ON_ZEN, ZEN_L2_MISSES, 0x0964),
        NEAR(ON_BIG_CORE, "L2_RQSTS:ALL_DEMAND_MISS", 0x2724, L1_PREFETCH),
        NEAR(ON_ARM, "l2d_cache_refill", BY_NAME, OWN_PREFETCH)}},
    [L2_PREFETCHES] = {"L2 requests by its prefetchers", {
        EXACT(ON_ZEN, ZEN_L2_REQUEST "L2_HW_PF", 0x0260),
        NEAR(SPAN(HASWELL, SKYLAKE), "L2_RQSTS:ALL_PF", 0xf824, "L1 and software prefetches may count too"),
        NEAR(SPAN(SAPPHIRE_RAPIDS, GOLDEN_COVE), "L2_RQSTS:ALL_HWPF", 0xf024, "L1 prefetches may count too")}},
    /* Ice Lake has only the demand requests, and PAPI would subtract all fills from them. */
    [L2_REQUESTS] = {"All L2 requests", {
        NEAR(SPAN(ZEN_1, ZEN_4), ZEN_L2_REQUEST "ALL", 0xff60, OWN_REQUESTS),
        NEAR(ON_ZEN_5, ZEN_L2_REQUEST "ALL", 0xf760, OWN_REQUESTS),
        EXACT(ON_BIG_CORE & ~ON_ICE_LAKE, "L2_RQSTS:REFERENCES", 0xff24),
        NEAR(ON_ARM, "l2d_cache", BY_NAME, WRITE_BACKS)}},
    [L2_MISSES] = {"All L2 misses", {
        NEAR(ON_ZEN, ZEN_L2_MISSES, 0x0964, NO_PREFETCH),
        EXACT(ON_BIG_CORE & ~ON_ICE_LAKE, "L2_RQSTS:MISS", 0x3f24),
        NEAR(ON_ICE_LAKE, "L2_RQSTS:ALL_DEMAND_MISS", 0x2724, NO_PREFETCH),
        NEAR(ON_ARM, "l2d_cache_refill", BY_NAME, OWN_PREFETCH)}},
    [L2_FILLS] = {"Lines brought into the L2 cache", {
        NEAR(SPAN(ZEN_1, ZEN_4), ZEN_L2_MISSES, 0x0964, NO_PREFETCH),
        EXACT(ON_ZEN_5, "L2_FILL_RESPONSE_SRC:ALL", 0x10000de65),
        EXACT(SPAN(HASWELL, BROADWELL), "L2_LINES_IN:ALL", 0x07f1),
        EXACT(SPAN(SKYLAKE, ICE_LAKE), "L2_LINES_IN:ALL", 0x1ff1),
        EXACT(SPAN(SAPPHIRE_RAPIDS, GOLDEN_COVE), "L2_LINES_IN:ALL", 0x1f25),
        NEAR(ON_ARM, "l2d_cache_refill", BY_NAME, OWN_PREFETCH)}},
    /*
     * The kernel's cache-references and cache-misses are about L2 on AMD, and about L1 on Arm.
     * Arm's ll_cache_rd counts only the hits where the last level is outside the cluster.
     */
    [LLC_REFERENCES] = {"Requests to the last-level cache", {
        NEAR(ON_ZEN, ZEN_L2_MISSES, 0x0964, "it counts misses in L2, without its own prefetches"),
        NEAR(ON_INTEL, "cache-references", BY_NAME, OWN_PREFETCH)}},
    [LLC_MISSES] = {"Misses in the last-level cache", {
        NEAR(ON_INTEL, "cache-misses", BY_NAME, OWN_PREFETCH),
        NEAR(ON_ARM, "ll_cache_miss_rd", BY_NAME, "only reads count, and the system's set-up says which cache is last")}},
    [L3_LOAD_MISSES] = {"Retired loads that missed L3", {
        NEAR(SPAN(HASWELL, BROADWELL), "MEM_LOAD_UOPS_RETIRED:L3_MISS", 0x20d1, PER_MICRO_OP),
        EXACT(SPAN(SKYLAKE, GOLDEN_COVE), "MEM_LOAD_RETIRED:L3_MISS", 0x20d1)}},
    [DTLB_WALKS] = {"Data accesses that missed every TLB", {
        EXACT(ON_AMD, "dTLB-load-misses", BY_NAME),
        NEAR(ON_INTEL, "dTLB-load-misses", BY_NAME, "stores are left out, and so may be walks that were abandoned"),
        EXACT(ON_ARM, "dtlb_walk", BY_NAME)}},
    [ITLB_WALKS] = {"Fetches that missed every TLB", {
        EXACT(ON_AMD, "iTLB-load-misses", BY_NAME),
        NEAR(ON_INTEL, "iTLB-load-misses", BY_NAME, "walks that were abandoned may be left out"),
        EXACT(ON_ARM, "itlb_walk", BY_NAME)}},

    /* An operation is one element of a vector, and a fused multiply-add is two. */
    [ALL_FLOPS] = {"Floating-point operations", {
        EXACT(ON_ZEN_1, ZEN_1_FLOPS "ALL", 0xff03),
        EXACT(FROM_ZEN(2), ZEN_FLOPS "ADD_SUB_FLOPS+MULT_FLOPS+DIV_FLOPS+MAC_FLOPS", 0x0f03)}},
    [SINGLE_FLOPS] = {"Single-precision operations", {EXACT(ON_ZEN_1, ZEN_1_FLOPS EVERY("SP"), 0x0f03)}},
    [DOUBLE_FLOPS] = {"Double-precision operations", {EXACT(ON_ZEN_1, ZEN_1_FLOPS EVERY("DP"), 0xf003)}},
    [FLOPS] = {"Floating-point additions and multiplications", {
        EXACT(ON_ZEN_1, ZEN_1_FLOPS BOTH("ADD_SUB") "+" BOTH("MULT") "+" BOTH("MULT_ADD"), 0xbb03),
        EXACT(FROM_ZEN(2), ZEN_FLOPS "ADD_SUB_FLOPS+MULT_FLOPS+MAC_FLOPS", 0x0b03)}},
    [ADD_FLOPS] = {"Floating-point additions", {
        NEAR(ON_ZEN_1, ZEN_1_FLOPS BOTH("ADD_SUB"), 0x1103, NO_FMA),
        NEAR(FROM_ZEN(2), ZEN_FLOPS "ADD_SUB_FLOPS", 0x0103, NO_FMA)}},
    [MULTIPLY_FLOPS] = {"Floating-point multiplications", {
        NEAR(ON_ZEN_1, ZEN_1_FLOPS BOTH("MULT"), 0x2203, NO_FMA),
        NEAR(FROM_ZEN(2), ZEN_FLOPS "MULT_FLOPS", 0x0203, NO_FMA)}},
    [DIVIDE_FLOPS] = {"Floating-point divisions and square roots", {
        EXACT(ON_ZEN_1, ZEN_1_FLOPS BOTH("DIV"), 0x4403),
        EXACT(FROM_ZEN(2), ZEN_FLOPS "DIV_FLOPS", 0x0403)}},
    [FP_INSTRUCTIONS] = {"SSE floating-point instructions", {
        NEAR(FROM_ZEN(4), ZEN_FP_OPS "SCALAR_ALL+VECTOR_ALL", 0xff0a, ANY_FP_OP),
        NEAR(ON_INTEL_FP, INTEL_FP "SCALAR_SINGLE+SCALAR_DOUBLE+" PACKED("SINGLE") "+" PACKED("DOUBLE"), 0xffc7, FMA_TWICE)}},
    [FP_SINGLE] = {"Single-precision instructions", {
        NEAR(ON_INTEL_FP, INTEL_FP "SCALAR_SINGLE+" PACKED("SINGLE"), 0xaac7, FMA_TWICE)}},
    [FP_DOUBLE] = {"Double-precision instructions", {
        NEAR(ON_INTEL_FP, INTEL_FP "SCALAR_DOUBLE+" PACKED("DOUBLE"), 0x55c7, FMA_TWICE)}},
    [FP_SCALAR] = {"Scalar floating-point instructions", {
        NEAR(FROM_ZEN(4), ZEN_FP_OPS "SCALAR_ALL", 0x0f0a, ANY_FP_OP),
        NEAR(ON_INTEL_FP, INTEL_FP "SCALAR_SINGLE+SCALAR_DOUBLE", 0x03c7, FMA_TWICE)}},
    [FP_PACKED] = {"Packed floating-point instructions", {
        NEAR(FROM_ZEN(4), ZEN_FP_OPS "VECTOR_ALL", 0xf00a, ANY_FP_OP),
        NEAR(ON_INTEL_FP, INTEL_FP PACKED("SINGLE") "+" PACKED("DOUBLE"), 0xfcc7, FMA_TWICE)}},
    [FP_SCALAR_SINGLE] = {"Scalar single-precision instructions", {
        NEAR(ON_INTEL_FP, INTEL_FP "SCALAR_SINGLE", 0x02c7, FMA_TWICE)}},
    [FP_SCALAR_DOUBLE] = {"Scalar double-precision instructions", {
        NEAR(ON_INTEL_FP, INTEL_FP "SCALAR_DOUBLE", 0x01c7, FMA_TWICE)}},
    [FP_PACKED_SINGLE] = {"Packed single-precision instructions", {
        NEAR(ON_INTEL_FP, INTEL_FP PACKED("SINGLE"), 0xa8c7, FMA_TWICE)}},
    [FP_PACKED_DOUBLE] = {"Packed double-precision instructions", {
        NEAR(ON_INTEL_FP, INTEL_FP PACKED("DOUBLE"), 0x54c7, FMA_TWICE)}},
    [FPU_IDLE] = {"Cycles in which the floating-point unit is empty", {
        NEAR(ON_ZEN_1, "FP_SCHEDULER_EMPTY", 0x01, "it looks at the scheduler, which loads bypass")}},
    [SSE_INSTRUCTIONS] = {"Retired SSE instructions", {
        NEAR(ON_ZEN, "RETIRED_MMX_FP_INSTRUCTIONS:SSE_INSTR", 0x04cb, "AVX counts too")}},
    [SSE_INTEGER] = {"Retired SSE integer instructions", {
        NEAR(FROM_ZEN(4), "RETIRED_INT_OPS:SSE_AVX_ALL", 0xf00b, "it counts micro-ops, AVX ones too")}},
    [X87_INSTRUCTIONS] = {"Retired x87 instructions", {
        EXACT(ON_ZEN, "RETIRED_MMX_FP_INSTRUCTIONS:X87_INSTR", 0x01cb)}},
    [X87_OPERATIONS] = {"Retired x87 computations", {
        NEAR(ON_ZEN_1, "RETIRED_X87_FLOATING_POINT_OPERATIONS:ADD_SUB_OPS+MUL_OPS+DIV_SQR_R_OPS", 0x0702, X87_ARITHMETIC),
        NEAR(FROM_ZEN(4), "RETIRED_X87_FP_OPS:ADD_SUB_OPS+MUL_OPS+DIV_SQRT_OPS", 0x0702, X87_ARITHMETIC),
        NEAR(SPAN(HASWELL, BROADWELL), "INST_RETIRED:X87", 0x02c0, "x87 micro-ops within microcode count too"),
        NEAR(SPAN(SKYLAKE, GOLDEN_COVE), "UOPS_EXECUTED:X87", 0x10b1, "x87 micro-ops of every kind count, speculative ones too")}},
};

// clang-format on
