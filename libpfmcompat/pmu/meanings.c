#include "pmu/meanings.h"

#include "pmu/tables.h"
#include "support/sys.h"

enum {
    CYCLES,
    REFERENCE_CYCLES,
    BUS_CYCLES,
    INSTRUCTIONS,
    DECODED,
    MICRO_OPS,
    LOADS,
    STORES,
    INTERRUPTS,
    FRONT_END_STALLS,
    BACK_END_STALLS,

    BRANCHES,
    BRANCH_MISSES,
    TAKEN,
    TAKEN_MISSES,
    NOT_TAKEN,
    CONDITIONAL,
    CONDITIONAL_MISSES,
    CALLS,
    RETURNS,
    RETURN_MISSES,
    INDIRECT_MISSES,
    FAR_BRANCHES,

    L1D_ACCESSES,
    L1D_FILLS,
    L1I_FETCHES,
    L1I_HITS,
    L1I_MISSES,
    L2_CODE_REQUESTS,
    L2_CODE_HITS,
    L2_CODE_MISSES,
    L2_DATA_REQUESTS,
    L2_DATA_MISSES,
    L2_LOADS,
    L2_LOAD_HITS,
    L2_LOAD_MISSES,
    L2_STORES,
    L2_STORE_HITS,
    L2_STORE_MISSES,
    L2_DEMAND_REQUESTS,
    L2_DEMAND_MISSES,
    L2_PREFETCHES,
    L2_REQUESTS,
    L2_MISSES,
    L2_FILLS,
    LLC_REFERENCES,
    LLC_MISSES,
    L3_LOAD_MISSES,
    DTLB_WALKS,
    ITLB_WALKS,

    FLOPS,
    ADD_FLOPS,
    MULTIPLY_FLOPS,
    DIVIDE_FLOPS,
    FP_INSTRUCTIONS,
    FP_SINGLE,
    FP_DOUBLE,
    FP_SCALAR,
    FP_PACKED,
    FP_SCALAR_SINGLE,
    FP_SCALAR_DOUBLE,
    FP_PACKED_SINGLE,
    FP_PACKED_DOUBLE,
    SSE_INSTRUCTIONS,
    X87_INSTRUCTIONS,
};

// clang-format off
#define EXACT(hosts, event)       {hosts, event, NULL}
#define NEAR(hosts, event, note)  {hosts, event, note}

#define ZEN_L2_REQUEST "REQUESTS_TO_L2_GROUP1:"
#define ZEN_L2_RESULT  "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:"
#define ZEN_L2_DATA    "RD_BLK_L+RD_BLK_X+LS_RD_BLK_C_S"
#define ZEN_FLOPS      "RETIRED_SSE_AVX_FLOPS:"
#define INTEL_FP       "FP_ARITH_INST_RETIRED:"
#define PACKED(type)   "128B_PACKED_" type "+256B_PACKED_" type "+512B_PACKED_" type

#define OWN_MICRO_OPS  "each CPU splits instructions into micro-ops in its own way"
#define PER_MICRO_OP   "it counts micro-ops, not instructions"
#define DISPATCHED     "it counts micro-ops as they are dispatched, speculative ones too"
#define NEAR_ONLY      "far branches and interrupts are left out"
#define OP_CACHE       "code that runs from the micro-op cache is not fetched, and fetches differ in width"
#define NO_PREFETCH    "the L2 cache's own prefetches are left out"
#define WRITE_BACKS    "write-backs from the L1 cache count too"
#define FMA_TWICE      "AVX counts too, and a fused multiply-add counts twice"
#define NO_FMA         "fused multiply-adds are left out"
#define READS_ONLY     "only reads count"
#define OWN_RESOURCES  "each CPU has other resources to wait for"

const struct meaning MEANINGS[] = {
    [CYCLES] = {"Core cycles", {EXACT(ON_ALL, "cycles")}},
    [REFERENCE_CYCLES] = {"Cycles at the nominal frequency", {EXACT(ON_X86, "ref-cycles")}},
    [BUS_CYCLES] = {"Cycles of the bus or base clock", {
        NEAR(ON_INTEL, "bus-cycles", "that clock's rate differs between CPUs")}},
    [INSTRUCTIONS] = {"Retired instructions", {
        EXACT(ON_ALL, "instructions")}},
    [DECODED] = {"Decoded instructions", {
        NEAR(ON_ARM, "inst_spec", "it counts operations as they are issued")}},
    [MICRO_OPS] = {"Retired micro-ops", {
        NEAR(ON_ZEN, "RETIRED_OPS", OWN_MICRO_OPS),
        NEAR(ON_ZEN, "RETIRED_UOPS", OWN_MICRO_OPS),
        NEAR(ON_INTEL_CORE, "UOPS_RETIRED:SLOTS", OWN_MICRO_OPS),
        NEAR(ON_INTEL_CORE, "UOPS_RETIRED:RETIRE_SLOTS", OWN_MICRO_OPS),
        NEAR(ON_ARM, "op_retired", OWN_MICRO_OPS)}},
    [LOADS] = {"Retired loads", {
        EXACT(ON_INTEL_CORE, "MEM_INST_RETIRED:ALL_LOADS"),
        NEAR(ON_INTEL, "L1-dcache-loads", PER_MICRO_OP),
        NEAR(ON_ZEN, "LS_DISPATCH:LD_DISPATCH+LD_ST_DISPATCH", DISPATCHED),
        EXACT(ON_ARM, "ld_retired")}},
    [STORES] = {"Retired stores", {
        EXACT(ON_INTEL_CORE, "MEM_INST_RETIRED:ALL_STORES"),
        NEAR(ON_INTEL, "L1-dcache-stores", PER_MICRO_OP),
        NEAR(ON_ZEN, "LS_DISPATCH:STORE_DISPATCH+LD_ST_DISPATCH", DISPATCHED),
        EXACT(ON_ARM, "st_retired")}},
    [INTERRUPTS] = {"Hardware interrupts", {
        EXACT(ON_ZEN, "INTERRUPT_TAKEN"),
        EXACT(ON_INTEL_CORE, "HW_INTERRUPTS:RECEIVED")}},
    [FRONT_END_STALLS] = {"Cycles with nothing to dispatch", {
        NEAR(ON_AMD | ON_ARM, "stalled-cycles-frontend", "each CPU measures it at another stage")}},
    [BACK_END_STALLS] = {"Cycles in which dispatch waits for a resource", {
        NEAR(ON_INTEL_CORE, "RESOURCE_STALLS:ANY", OWN_RESOURCES),
        NEAR(ON_ARM, "stalled-cycles-backend", OWN_RESOURCES)}},

    [BRANCHES] = {"Retired branches", {
        EXACT(ON_X86 | ON_OTHER, "branches"),
        EXACT(ON_ARM, "br_retired"),
        NEAR(ON_ARM, "branches", "branches that are not taken may be left out")}},
    [BRANCH_MISSES] = {"Retired mispredicted branches", {
        EXACT(ON_X86 | ON_OTHER, "branch-misses"),
        EXACT(ON_ARM, "br_mis_pred_retired"),
        NEAR(ON_ARM, "branch-misses", "speculative branches count too")}},
    [TAKEN] = {"Retired taken branches", {
        EXACT(ON_ZEN, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS"),
        NEAR(ON_INTEL_CORE, "BR_INST_RETIRED:NEAR_TAKEN", NEAR_ONLY)}},
    [TAKEN_MISSES] = {"Retired taken branches, mispredicted", {
        EXACT(ON_ZEN, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED"),
        EXACT(ON_INTEL_CORE, "BR_MISP_RETIRED:NEAR_TAKEN")}},
    [NOT_TAKEN] = {"Retired branches, not taken", {
        EXACT(ON_INTEL_CORE, "BR_INST_RETIRED:COND_NTAKEN"),
        EXACT(ON_INTEL_CORE, "BR_INST_RETIRED:NOT_TAKEN")}},
    [CONDITIONAL] = {"Retired conditional branches", {
        EXACT(ON_ZEN, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS"),
        EXACT(ON_INTEL_CORE, "BR_INST_RETIRED:COND")}},
    [CONDITIONAL_MISSES] = {"Retired conditional branches, mispredicted", {
        EXACT(ON_ZEN, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS_MISPREDICTED"),
        EXACT(ON_ZEN, "RETIRED_BRANCH_MISPREDICTED_DIRECTION_MISMATCH"),
        EXACT(ON_INTEL_CORE, "BR_MISP_RETIRED:COND")}},
    [CALLS] = {"Retired near calls", {EXACT(ON_INTEL_CORE, "BR_INST_RETIRED:NEAR_CALL")}},
    [RETURNS] = {"Retired near returns", {
        EXACT(ON_ZEN, "RETIRED_NEAR_RETURNS"),
        EXACT(ON_INTEL_CORE, "BR_INST_RETIRED:NEAR_RETURN"),
        EXACT(ON_ARM, "br_return_retired")}},
    [RETURN_MISSES] = {"Retired near returns, mispredicted", {
        EXACT(ON_ZEN, "RETIRED_NEAR_RETURNS_MISPREDICTED"),
        EXACT(ON_INTEL_CORE, "BR_MISP_RETIRED:RET")}},
    [INDIRECT_MISSES] = {"Retired indirect branches, mispredicted", {
        EXACT(ON_ZEN, "RETIRED_INDIRECT_BRANCH_INSTRUCTIONS_MISPREDICTED"),
        EXACT(ON_INTEL_CORE, "BR_MISP_RETIRED:INDIRECT")}},
    [FAR_BRANCHES] = {"Retired far transfers", {
        EXACT(ON_ZEN, "RETIRED_FAR_CONTROL_TRANSFERS"),
        EXACT(ON_INTEL_CORE, "BR_INST_RETIRED:FAR_BRANCH")}},

    [L1D_ACCESSES] = {"Accesses to the L1 data cache", {
        NEAR(ON_ZEN, "LS_DISPATCH:LD_DISPATCH+STORE_DISPATCH+LD_ST_DISPATCH", DISPATCHED),
        NEAR(ON_AMD, "L1-dcache-loads", "accesses differ in width"),
        NEAR(ON_INTEL_CORE, "MEM_INST_RETIRED:ANY", "it counts retired instructions that access memory"),
        NEAR(ON_INTEL_CORE, "MEM_UOPS_RETIRED:ALL_LOADS+ALL_STORES", "speculative accesses are left out"),
        EXACT(ON_ARM, "l1d_cache")}},
    [L1D_FILLS] = {"Lines brought into the L1 data cache", {
        EXACT(ON_INTEL_CORE, "L1D:REPLACEMENT"),
        EXACT(ON_ARM, "l1d_cache_refill"),
        NEAR(ON_X86, "L1-dcache-load-misses", "it is the kernel's choice of miss event for this CPU")}},
    [L1I_FETCHES] = {"Fetches from the L1 instruction cache", {
        NEAR(ON_ZEN, "IC_TAG_HIT_MISS:ALL_IC_ACCESS", OP_CACHE),
        NEAR(ON_AMD | ON_ARM, "L1-icache-loads", OP_CACHE),
        NEAR(ON_INTEL_CORE, "ICACHE_64B:IFTAG_HIT+IFTAG_MISS", OP_CACHE),
        NEAR(ON_INTEL_CORE, "ICACHE:HIT+MISSES", OP_CACHE)}},
    [L1I_HITS] = {"Hits in the L1 instruction cache", {
        NEAR(ON_ZEN, "IC_TAG_HIT_MISS:IC_HIT", OP_CACHE),
        NEAR(ON_INTEL_CORE, "ICACHE_64B:IFTAG_HIT", OP_CACHE),
        NEAR(ON_INTEL_CORE, "ICACHE:HIT", OP_CACHE)}},
    [L1I_MISSES] = {"Misses in the L1 instruction cache", {
        NEAR(ON_X86 | ON_ARM, "L1-icache-load-misses", "CPUs differ in whether prefetches count")}},
    [L2_CODE_REQUESTS] = {"L2 requests for code", {
        EXACT(ON_ZEN, ZEN_L2_REQUEST "CACHEABLE_IC_READ"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:ALL_CODE_RD"),
        EXACT(ON_ARM, "l2i_cache")}},
    [L2_CODE_HITS] = {"L2 hits for code", {
        EXACT(ON_ZEN, "INSTRUCTION_CACHE_REFILLS_FROM_L2"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:CODE_RD_HIT")}},
    [L2_CODE_MISSES] = {"L2 misses for code", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "IC_FILL_MISS"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:CODE_RD_MISS"),
        EXACT(ON_ARM, "l2i_cache_refill")}},
    [L2_DATA_REQUESTS] = {"L2 requests from the L1 data cache", {
        EXACT(ON_ZEN_1_TO_4, ZEN_L2_REQUEST ZEN_L2_DATA "+CHANGE_TO_X"),
        EXACT(ON_ZEN, ZEN_L2_REQUEST ZEN_L2_DATA),
        NEAR(ON_INTEL_CORE, "L2_RQSTS:ALL_DEMAND_DATA_RD+ALL_RFO", "CPUs differ in whether L1 prefetches count")}},
    [L2_DATA_MISSES] = {"L2 misses from the L1 data cache", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "LS_RD_BLK_C"),
        NEAR(ON_INTEL_CORE, "L2_RQSTS:DEMAND_DATA_RD_MISS+RFO_MISS", "CPUs differ in whether L1 prefetches count")}},
    [L2_LOADS] = {"L2 requests by loads", {
        EXACT(ON_ZEN, ZEN_L2_REQUEST "RD_BLK_L+LS_RD_BLK_C_S"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:ALL_DEMAND_DATA_RD")}},
    [L2_LOAD_HITS] = {"L2 hits by loads", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "LS_RD_BLK_L_HIT_S+LS_RD_BLK_L_HIT_X+LS_RD_BLK_C_S"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:DEMAND_DATA_RD_HIT")}},
    [L2_LOAD_MISSES] = {"L2 misses by loads", {EXACT(ON_INTEL_CORE, "L2_RQSTS:DEMAND_DATA_RD_MISS")}},
    [L2_STORES] = {"L2 requests for ownership", {
        EXACT(ON_ZEN_1_TO_4, ZEN_L2_REQUEST "RD_BLK_X+CHANGE_TO_X"),
        EXACT(ON_ZEN, ZEN_L2_REQUEST "RD_BLK_X"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:ALL_RFO")}},
    [L2_STORE_HITS] = {"L2 hits for ownership", {
        EXACT(ON_ZEN, ZEN_L2_RESULT "LS_RD_BLK_X"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:RFO_HIT")}},
    [L2_STORE_MISSES] = {"L2 misses for ownership", {EXACT(ON_INTEL_CORE, "L2_RQSTS:RFO_MISS")}},
    [L2_DEMAND_REQUESTS] = {"L2 requests from both L1 caches", {
        EXACT(ON_ZEN_1_TO_4, ZEN_L2_REQUEST ZEN_L2_DATA "+CHANGE_TO_X+CACHEABLE_IC_READ"),
        EXACT(ON_ZEN, ZEN_L2_REQUEST ZEN_L2_DATA "+CACHEABLE_IC_READ"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:ALL_DEMAND_REFERENCES"),
        NEAR(ON_ARM, "l2d_cache", WRITE_BACKS)}},
    [L2_DEMAND_MISSES] = {"L2 misses from both L1 caches", {
        EXACT(ON_ZEN, "cache-misses"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:ALL_DEMAND_MISS"),
        NEAR(ON_ARM, "l2d_cache_refill", "CPUs differ in whether prefetches count")}},
    [L2_PREFETCHES] = {"L2 requests by its prefetchers", {
        EXACT(ON_ZEN, ZEN_L2_REQUEST "L2_HW_PF"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:ALL_PF")}},
    [L2_REQUESTS] = {"All L2 requests", {
        NEAR(ON_ZEN, "cache-references", "each CPU has its own kinds of request"),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:REFERENCES"),
        NEAR(ON_INTEL_CORE, "L2_RQSTS:ALL_DEMAND_REFERENCES", NO_PREFETCH),
        NEAR(ON_ARM, "l2d_cache", WRITE_BACKS)}},
    [L2_MISSES] = {"All L2 misses", {
        NEAR(ON_ZEN, "cache-misses", NO_PREFETCH),
        EXACT(ON_INTEL_CORE, "L2_RQSTS:MISS"),
        NEAR(ON_INTEL_CORE, "L2_RQSTS:ALL_DEMAND_MISS", NO_PREFETCH),
        NEAR(ON_ARM, "l2d_cache_refill", "CPUs differ in whether prefetches count")}},
    [L2_FILLS] = {"Lines brought into the L2 cache", {
        NEAR(ON_ZEN, "cache-misses", NO_PREFETCH),
        EXACT(ON_INTEL_CORE, "L2_LINES_IN:ALL"),
        EXACT(ON_ARM, "l2d_cache_refill")}},
    /* The kernel's cache-references and cache-misses are about L2 on AMD, and about L1 on Arm. */
    [LLC_REFERENCES] = {"Requests to the last-level cache", {
        EXACT(ON_INTEL, "cache-references"),
        NEAR(ON_ZEN, "cache-misses", "it counts misses in L2, without its own prefetches"),
        NEAR(ON_ARM, "ll_cache_rd", READS_ONLY)}},
    [LLC_MISSES] = {"Misses in the last-level cache", {
        EXACT(ON_INTEL, "cache-misses"),
        NEAR(ON_ARM, "ll_cache_miss_rd", READS_ONLY)}},
    [L3_LOAD_MISSES] = {"Retired loads that missed L3", {
        EXACT(ON_INTEL_CORE, "MEM_LOAD_RETIRED:L3_MISS"),
        NEAR(ON_INTEL_CORE, "MEM_LOAD_UOPS_RETIRED:L3_MISS", PER_MICRO_OP)}},
    [DTLB_WALKS] = {"Data accesses that missed every TLB", {
        EXACT(ON_AMD, "dTLB-load-misses"),
        NEAR(ON_INTEL, "dTLB-load-misses", "stores are left out"),
        EXACT(ON_ARM, "dtlb_walk")}},
    [ITLB_WALKS] = {"Fetches that missed every TLB", {
        EXACT(ON_AMD, "iTLB-load-misses"),
        NEAR(ON_INTEL, "iTLB-load-misses", "walks that were abandoned may be left out"),
        EXACT(ON_ARM, "itlb_walk")}},

    [FLOPS] = {"Floating-point additions and multiplications", {
        EXACT(ON_ZEN, ZEN_FLOPS "ADD_SUB_FLOPS+MULT_FLOPS+MAC_FLOPS")}},
    [ADD_FLOPS] = {"Floating-point additions", {NEAR(ON_ZEN, ZEN_FLOPS "ADD_SUB_FLOPS", NO_FMA)}},
    [MULTIPLY_FLOPS] = {"Floating-point multiplications", {NEAR(ON_ZEN, ZEN_FLOPS "MULT_FLOPS", NO_FMA)}},
    [DIVIDE_FLOPS] = {"Floating-point divisions and square roots", {EXACT(ON_ZEN, ZEN_FLOPS "DIV_FLOPS")}},
    [FP_INSTRUCTIONS] = {"SSE floating-point instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP "SCALAR_SINGLE+SCALAR_DOUBLE+" PACKED("SINGLE") "+" PACKED("DOUBLE"), FMA_TWICE)}},
    [FP_SINGLE] = {"Single-precision instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP "SCALAR_SINGLE+" PACKED("SINGLE"), FMA_TWICE)}},
    [FP_DOUBLE] = {"Double-precision instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP "SCALAR_DOUBLE+" PACKED("DOUBLE"), FMA_TWICE)}},
    [FP_SCALAR] = {"Scalar floating-point instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP "SCALAR_SINGLE+SCALAR_DOUBLE", FMA_TWICE)}},
    [FP_PACKED] = {"Packed floating-point instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP PACKED("SINGLE") "+" PACKED("DOUBLE"), FMA_TWICE)}},
    [FP_SCALAR_SINGLE] = {"Scalar single-precision instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP "SCALAR_SINGLE", FMA_TWICE)}},
    [FP_SCALAR_DOUBLE] = {"Scalar double-precision instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP "SCALAR_DOUBLE", FMA_TWICE)}},
    [FP_PACKED_SINGLE] = {"Packed single-precision instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP PACKED("SINGLE"), FMA_TWICE)}},
    [FP_PACKED_DOUBLE] = {"Packed double-precision instructions", {
        NEAR(ON_INTEL_CORE, INTEL_FP PACKED("DOUBLE"), FMA_TWICE)}},
    [SSE_INSTRUCTIONS] = {"Retired SSE instructions", {
        NEAR(ON_ZEN, "RETIRED_MMX_FP_INSTRUCTIONS:SSE_INSTR", "AVX counts too")}},
    [X87_INSTRUCTIONS] = {"Retired x87 instructions", {
        EXACT(ON_ZEN, "RETIRED_MMX_FP_INSTRUCTIONS:X87_INSTR")}},
};

#define AMD64   (1U << MODEL_AMD64)
#define CORE    (1U << MODEL_CORE)
#define NEHALEM (1U << MODEL_NEHALEM)
#define ARCH    (1U << MODEL_ARCHITECTURAL)
#define INTEL   (CORE | NEHALEM | ARCH)

#define SSE_OPS          "RETIRED_SSE_OPERATIONS:"
#define SPECULATIVE      "the old event counted speculative ones too"
#define EXECUTED         "the old event counted micro-ops, speculative ones too"
#define WITH_PREFETCH    "the old event counted prefetches too"
#define OLD_L2_IS_LAST   "the old event was about L2, which is no longer the last level"
#define OLD_L2_KINDS     "the old event counted TLB walks and other kinds of request too"
#define OLD_MICRO_OPS    "the old event counted micro-ops"

const struct old_event OLD_EVENTS[] = {
    {AMD64, CYCLES, "CPU_CLK_UNHALTED", 0x76, NULL},
    {AMD64, INSTRUCTIONS, "RETIRED_INSTRUCTIONS", 0xc0, NULL},
    {AMD64, MICRO_OPS, "RETIRED_UOPS", 0xc1, NULL},
    {AMD64, BRANCHES, "RETIRED_BRANCH_INSTRUCTIONS", 0xc2, NULL},
    {AMD64, BRANCH_MISSES, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", 0xc3, NULL},
    {AMD64, TAKEN, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", 0xc4, NULL},
    {AMD64, TAKEN_MISSES, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc5, NULL},
    {AMD64, FAR_BRANCHES, "RETIRED_FAR_CONTROL_TRANSFERS", 0xc6, NULL},
    {AMD64, RETURNS, "RETIRED_NEAR_RETURNS", 0xc8, NULL},
    {AMD64, RETURN_MISSES, "RETIRED_NEAR_RETURNS_MISPREDICTED", 0xc9, NULL},
    {AMD64, INDIRECT_MISSES, "RETIRED_INDIRECT_BRANCHES_MISPREDICTED", 0xca, NULL},
    {AMD64, INTERRUPTS, "INTERRUPTS_TAKEN", 0xcf, NULL},
    {AMD64, FRONT_END_STALLS, "DECODER_EMPTY", 0xd0, NULL},
    {AMD64, BACK_END_STALLS, "DISPATCH_STALLS", 0xd1, NULL},
    {AMD64, L1D_ACCESSES, "DATA_CACHE_ACCESSES", 0x40, NULL},
    {AMD64, L1D_FILLS, "DATA_CACHE_MISSES", 0x41, "lines that the prefetcher brings count too"},
    {AMD64, L1I_FETCHES, "INSTRUCTION_CACHE_FETCHES", 0x80, NULL},
    {AMD64, L1I_MISSES, "INSTRUCTION_CACHE_MISSES", 0x81, NULL},
    {AMD64, L2_CODE_HITS, "INSTRUCTION_CACHE_REFILLS_FROM_L2", 0x82, NULL},
    {AMD64, L2_CODE_MISSES, "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM", 0x83, NULL},
    {AMD64, L2_CODE_REQUESTS, "REQUESTS_TO_L2:INSTRUCTIONS", 0x017d, NULL},
    {AMD64, L2_DATA_REQUESTS, "REQUESTS_TO_L2:DATA", 0x027d, NULL},
    {AMD64, L2_DEMAND_REQUESTS, "REQUESTS_TO_L2:INSTRUCTIONS:DATA", 0x037d, NULL},
    {AMD64, L2_REQUESTS, "REQUESTS_TO_L2:ALL", 0x3f7d, OLD_L2_KINDS},
    {AMD64, L2_CODE_MISSES, "L2_CACHE_MISS:INSTRUCTIONS", 0x017e, NULL},
    {AMD64, L2_DATA_MISSES, "L2_CACHE_MISS:DATA", 0x027e, NULL},
    {AMD64, L2_DEMAND_MISSES, "L2_CACHE_MISS:INSTRUCTIONS:DATA", 0x037e, NULL},
    {AMD64, L2_MISSES, "L2_CACHE_MISS:ALL", 0x0f7e, OLD_L2_KINDS},
    {AMD64, DTLB_WALKS, "L1_DTLB_AND_L2_DTLB_MISS:ALL", 0x0746, NULL},
    {AMD64, ITLB_WALKS, "L1_ITLB_MISS_AND_L2_ITLB_MISS:ALL", 0x0385, NULL},
    {AMD64, X87_INSTRUCTIONS, "RETIRED_MMX_AND_FP_INSTRUCTIONS:X87", 0x01cb, NULL},
    {AMD64, SSE_INSTRUCTIONS, "RETIRED_MMX_AND_FP_INSTRUCTIONS:PACKED_SSE_AND_SSE2", 0x04cb, NULL},
    {AMD64, FP_INSTRUCTIONS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS", 0x1b03,
     "the old event counted micro-ops, and no divisions"},
    {AMD64, FP_SINGLE, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:SINGLE_DIV_OPS", 0x0703, OLD_MICRO_OPS},
    {AMD64, FP_DOUBLE, SSE_OPS "DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS:DOUBLE_DIV_OPS", 0x3803, OLD_MICRO_OPS},
    {AMD64, FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:SINGLE_MUL_OPS:DOUBLE_ADD_SUB_OPS:DOUBLE_MUL_OPS:OP_TYPE", 0x5b03, NULL},
    {AMD64, ADD_FLOPS, SSE_OPS "SINGLE_ADD_SUB_OPS:DOUBLE_ADD_SUB_OPS:OP_TYPE", 0x4903, NULL},
    {AMD64, MULTIPLY_FLOPS, SSE_OPS "SINGLE_MUL_OPS:DOUBLE_MUL_OPS:OP_TYPE", 0x5203, NULL},
    {AMD64, DIVIDE_FLOPS, SSE_OPS "SINGLE_DIV_OPS:DOUBLE_DIV_OPS:OP_TYPE", 0x6403, NULL},

    {INTEL, CYCLES, "UNHALTED_CORE_CYCLES", CODE_CORE_CYCLES, NULL},
    {INTEL, INSTRUCTIONS, "INSTRUCTIONS_RETIRED", CODE_INSTRUCTIONS, NULL},
    {INTEL, REFERENCE_CYCLES, "UNHALTED_REFERENCE_CYCLES", CODE_REFERENCE_CYCLES, NULL},
    {INTEL, BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, NULL},
    {CORE | ARCH, BRANCH_MISSES, "MISPREDICTED_BRANCH_RETIRED", 0xc5, NULL},
    {NEHALEM | ARCH, LLC_REFERENCES, "LAST_LEVEL_CACHE_REFERENCES", 0x4f2e, NULL},
    {NEHALEM | ARCH, LLC_MISSES, "LAST_LEVEL_CACHE_MISSES", 0x412e, NULL},

    {CORE, BUS_CYCLES, "CPU_CLK_UNHALTED:BUS", 0x013c, NULL},
    {CORE, LOADS, "INST_RETIRED:LOADS", 0x01c0, NULL},
    {CORE, STORES, "INST_RETIRED:STORES", 0x02c0, NULL},
    {CORE, DECODED, "MACRO_INSTS:DECODED", 0x01aa, NULL},
    {CORE, MICRO_OPS, "UOPS_RETIRED:ANY", 0x0fc2, NULL},
    {CORE, INTERRUPTS, "HW_INT_RCV", 0xc8, NULL},
    {CORE, BACK_END_STALLS, "RESOURCE_STALLS:ANY", 0x1fdc, NULL},
    {CORE, TAKEN, "BR_INST_RETIRED:TAKEN", 0x0cc4, NULL},
    {CORE, NOT_TAKEN, "BR_INST_RETIRED:PRED_NOT_TAKEN:MISPRED_NOT_TAKEN", 0x03c4, NULL},
    {CORE, TAKEN_MISSES, "BR_INST_RETIRED:MISPRED_TAKEN", 0x08c4, NULL},
    {CORE, BRANCHES, "BR_INST_EXEC", 0x88, SPECULATIVE},
    {CORE, BRANCH_MISSES, "BR_MISSP_EXEC", 0x89, SPECULATIVE},
    {CORE, CONDITIONAL, "BR_CND_EXEC", 0x8b, SPECULATIVE},
    {CORE, CONDITIONAL_MISSES, "BR_CND_MISSP_EXEC", 0x8c, SPECULATIVE},
    {CORE, CALLS, "BR_CALL_EXEC", 0x92, SPECULATIVE},
    {CORE, RETURNS, "BR_RET_EXEC", 0x8f, SPECULATIVE},
    {CORE, L1D_ACCESSES, "L1D_ALL_REF", 0x0143, NULL},
    {CORE, L1D_FILLS, "L1D_REPL", 0x0f45, NULL},
    {CORE, L1I_FETCHES, "L1I_READS", 0x80, NULL},
    {CORE, L1I_MISSES, "L1I_MISSES", 0x81, NULL},
    /* PAPI counts L1 misses with the first of these. */
    {CORE, L2_DEMAND_REQUESTS, "LAST_LEVEL_CACHE_REFERENCES", 0x4f2e, OLD_L2_IS_LAST},
    {CORE, L2_DEMAND_MISSES, "LAST_LEVEL_CACHE_MISSES", 0x412e, OLD_L2_IS_LAST},
    {CORE, L2_REQUESTS, "L2_RQSTS:SELF:ANY:MESI", 0x7f2e, NULL},
    {CORE, L2_CODE_REQUESTS, "L2_IFETCH:SELF:MESI", 0x4f28, NULL},
    {CORE, L2_LOADS, "L2_LD:SELF:MESI", 0x4f29, NULL},
    {CORE, L2_LOADS, "L2_LD:SELF:ANY:MESI", 0x7f29, WITH_PREFETCH},
    {CORE, L2_STORES, "L2_ST:SELF:MESI", 0x4f2a, NULL},
    {CORE, L2_FILLS, "L2_LINES_IN:SELF:ANY", 0x7024, NULL},
    {CORE, L2_STORE_MISSES, "L2_M_LINES_IN:SELF", 0x4025, "the old event counted every line that became modified"},
    {CORE, L2_CODE_MISSES, "BUS_TRANS_IFETCH:SELF", 0x4068, OLD_L2_IS_LAST},
    {CORE, L2_STORE_MISSES, "BUS_TRANS_RFO:SELF", 0x4066, OLD_L2_IS_LAST},
    {CORE, DTLB_WALKS, "DTLB_MISSES:ANY", 0x0108, NULL},
    {CORE, ITLB_WALKS, "ITLB:MISSES", 0x1282, NULL},
    {CORE, FP_INSTRUCTIONS, "FP_COMP_OPS_EXE", 0x10, "the old event counted micro-ops, x87 and speculative ones too"},
    {CORE, FP_PACKED_SINGLE, "SIMD_COMP_INST_RETIRED:PACKED_SINGLE", 0x01ca, NULL},
    {CORE, FP_SCALAR_SINGLE, "SIMD_COMP_INST_RETIRED:SCALAR_SINGLE", 0x02ca, NULL},
    {CORE, FP_PACKED_DOUBLE, "SIMD_COMP_INST_RETIRED:PACKED_DOUBLE", 0x04ca, NULL},
    {CORE, FP_SCALAR_DOUBLE, "SIMD_COMP_INST_RETIRED:SCALAR_DOUBLE", 0x08ca, NULL},

    {NEHALEM, BUS_CYCLES, "CPU_CLK_UNHALTED:REF_P", 0x013c, NULL},
    {NEHALEM, LOADS, "MEM_INST_RETIRED:LOADS", 0x010b, NULL},
    {NEHALEM, STORES, "MEM_INST_RETIRED:STORES", 0x020b, NULL},
    {NEHALEM, DECODED, "MACRO_INSTS:DECODED", 0x01d0, NULL},
    {NEHALEM, MICRO_OPS, "UOPS_RETIRED:ANY", 0x01c2, NULL},
    {NEHALEM, BACK_END_STALLS, "RESOURCE_STALLS:ANY", 0x01a2, NULL},
    {NEHALEM, BRANCHES, "BR_INST_RETIRED:ALL_BRANCHES", 0x04c4, NULL},
    {NEHALEM, CONDITIONAL, "BR_INST_RETIRED:CONDITIONAL", 0x01c4, NULL},
    {NEHALEM, CALLS, "BR_INST_RETIRED:NEAR_CALL", 0x02c4, NULL},
    {NEHALEM, BRANCHES, "BR_INST_EXEC:ANY", 0x7f88, SPECULATIVE},
    {NEHALEM, TAKEN, "BR_INST_EXEC:TAKEN", 0x4088, SPECULATIVE},
    {NEHALEM, CONDITIONAL, "BR_INST_EXEC:COND", 0x0188, SPECULATIVE},
    {NEHALEM, BRANCH_MISSES, "BR_MISP_EXEC:ANY", 0x7f89, SPECULATIVE},
    {NEHALEM, CONDITIONAL_MISSES, "BR_MISP_EXEC:COND", 0x0189, SPECULATIVE},
    {NEHALEM, L1D_ACCESSES, "L1D_ALL_REF:ANY", 0x0143, NULL},
    {NEHALEM, LOADS, "L1D_CACHE_LD:MESI", 0x0f40, EXECUTED},
    {NEHALEM, STORES, "L1D_CACHE_ST:MESI", 0x0f41, OLD_MICRO_OPS},
    {NEHALEM, L1D_FILLS, "L1D:REPL", 0x0151, NULL},
    {NEHALEM, L1I_HITS, "L1I:HITS", 0x0180, NULL},
    {NEHALEM, L1I_MISSES, "L1I:MISSES", 0x0280, NULL},
    {NEHALEM, L1I_FETCHES, "L1I:READS", 0x0380, NULL},
    {NEHALEM, L2_LOAD_HITS, "L2_RQSTS:LD_HIT", 0x0124, NULL},
    {NEHALEM, L2_LOAD_MISSES, "L2_RQSTS:LD_MISS", 0x0224, NULL},
    {NEHALEM, L2_LOADS, "L2_RQSTS:LOADS", 0x0324, NULL},
    {NEHALEM, L2_STORE_HITS, "L2_RQSTS:RFO_HIT", 0x0424, NULL},
    {NEHALEM, L2_STORE_MISSES, "L2_RQSTS:RFO_MISS", 0x0824, NULL},
    {NEHALEM, L2_STORES, "L2_RQSTS:RFOS", 0x0c24, NULL},
    {NEHALEM, L2_CODE_HITS, "L2_RQSTS:IFETCH_HIT", 0x1024, NULL},
    {NEHALEM, L2_CODE_MISSES, "L2_RQSTS:IFETCH_MISS", 0x2024, NULL},
    {NEHALEM, L2_CODE_REQUESTS, "L2_RQSTS:IFETCHES", 0x3024, NULL},
    {NEHALEM, L2_MISSES, "L2_RQSTS:MISS", 0xaa24, NULL},
    {NEHALEM, L2_PREFETCHES, "L2_RQSTS:PREFETCHES", 0xc024, NULL},
    {NEHALEM, L2_REQUESTS, "L2_RQSTS:REFERENCES", 0xff24, NULL},
    {NEHALEM, L2_STORES, "L2_WRITE:RFO_MESI", 0x0f27, "the old event left out prefetches for ownership"},
    {NEHALEM, L2_FILLS, "L2_LINES_IN:ANY", 0x07f1, NULL},
    {NEHALEM, L3_LOAD_MISSES, "MEM_LOAD_RETIRED:L3_MISS", 0x10cb, NULL},
    {NEHALEM, DTLB_WALKS, "DTLB_MISSES:ANY", 0x0149, NULL},
    {NEHALEM, ITLB_WALKS, "ITLB_MISSES:ANY", 0x0185, NULL},
    {NEHALEM, X87_INSTRUCTIONS, "INST_RETIRED:X87", 0x02c0, NULL},
    {NEHALEM, FP_INSTRUCTIONS, "FP_COMP_OPS_EXE:SSE_FP", 0x0410, EXECUTED},
    {NEHALEM, FP_PACKED, "FP_COMP_OPS_EXE:SSE_FP_PACKED", 0x1010, EXECUTED},
    {NEHALEM, FP_SCALAR, "FP_COMP_OPS_EXE:SSE_FP_SCALAR", 0x2010, EXECUTED},
    {NEHALEM, FP_SINGLE, "FP_COMP_OPS_EXE:SSE_SINGLE_PRECISION", 0x4010, EXECUTED},
    {NEHALEM, FP_DOUBLE, "FP_COMP_OPS_EXE:SSE_DOUBLE_PRECISION", 0x8010, EXECUTED},
};
// clang-format on

const size_t MEANING_COUNT = COUNT_OF(MEANINGS);
const size_t OLD_EVENT_COUNT = COUNT_OF(OLD_EVENTS);
