/*
 * For each generic event, the events of today's CPUs that count the same thing. After naming
 * another vendor's event here, run scripts/vendor-events, which finds its code on each CPU.
 */
#include "pmu/generic_events.h"

#include "pmu/host.h"

// clang-format off
#define EXACT(hosts, formula)            {hosts, formula, NULL, NULL}
#define NEAR(hosts, formula, note)       {hosts, formula, note, NULL}
/* The label stands in messages for a formula that is too long to read. */
#define LONG(hosts, label, formula, note) {hosts, formula, note, label}

#define EVENT(text, ...)     {text, (const struct equivalent[]){__VA_ARGS__, {0}}, false}
#define MICRO_OP(text, ...)  {text, (const struct equivalent[]){__VA_ARGS__, {0}}, true}

#define ZEN_L2_DATA   "l2_request_g1.rd_blk_l|rd_blk_x|ls_rd_blk_c_s|?change_to_x"
#define ZEN_L2_LOADS  "l2_request_g1.rd_blk_l|ls_rd_blk_c_s"
#define ZEN_L2_STORES "l2_request_g1.rd_blk_x|?change_to_x"
#define ZEN_L2_HITS   "l2_cache_req_stat.ls_rd_blk_l_hit_s|ls_rd_blk_l_hit_x|ls_rd_blk_cs"
#define ZEN_L2_MISSES "l2_cache_req_stat.ic_dc_miss_in_l2"
#define ZEN_FLOPS     "fp_ret_sse_avx_ops."
#define ZEN_1_ADDS    "sp_add_sub_flops|dp_add_sub_flops"
#define ZEN_1_MULS    "sp_mult_flops|dp_mult_flops"
#define ZEN_1_FMAS    "sp_mult_add_flops|dp_mult_add_flops"
#define ZEN_2_FILLS   "ls_refills_from_sys."
#define ZEN_3_FAR     "ext_cache_local|mem_io_local|ext_cache_remote|mem_io_remote"
#define ZEN_4_FAR     "near_cache|dram_io_near|far_cache|dram_io_far"

/* Intel's event for floating point has a unit mask for each precision and width. */
#define S32  "SCALAR_SINGLE"
#define S128 "128B_PACKED_SINGLE"
#define S256 "256B_PACKED_SINGLE"
#define S512 "512B_PACKED_SINGLE"
#define D64  "SCALAR_DOUBLE"
#define D128 "128B_PACKED_DOUBLE"
#define D256 "256B_PACKED_DOUBLE"
#define D512 "512B_PACKED_DOUBLE"
#define INTEL_OPS(note) \
    LONG(ON_INTEL & ~ON_SKYLAKE, "FP_ARITH_INST_RETIRED (weighted by elements)", OPS_UP_TO_512("FP_ARITH_INST_RETIRED."), note), \
    LONG(ON_INTEL, "FP_ARITH_INST_RETIRED (weighted by elements)", OPS_IN_FOUR("FP_ARITH_INST_RETIRED."), note), \
    INTEL_FP("weighted by elements", OPS_UP_TO_256, note)
#define INTEL_FP(label, formula, note) \
    LONG(ON_INTEL, "FP_ARITH_INST_RETIRED (" label ")", formula("FP_ARITH_INST_RETIRED."), note), \
    LONG(ON_INTEL, "FP_ARITH_OPS_RETIRED (" label ")", formula("FP_ARITH_OPS_RETIRED."), note)

#define OPS_UP_TO_256(e) e S32 "|" D64 " + 2*" e D128 " + 4*" e S128 "|" D256 " + 8*" e S256
#define OPS_UP_TO_512(e) OPS_UP_TO_256(e) "|" D512 " + 16*" e S512
/* The same five weights come out of four counters, which is all that some CPUs have. */
#define OPS_IN_FOUR(e) \
    "2*" e S32 "|" D64 "|" D128 "|" S512 " + 5*" e S128 "|" D256 "|" S512 \
    " + 9*" e S256 "|" D512 "|" S512 " - " e S32 "|" D64 "|" S128 "|" D256 "|" S256 "|" D512
#define SINGLE_OPS(e)  e S32 " + 4*" e S128 " + 8*" e S256 " + 16*" e "?" S512
#define DOUBLE_OPS(e)  e D64 " + 2*" e D128 " + 4*" e D256 " + 8*" e "?" D512
#define SCALAR(e)      e S32 "|" D64
#define SCALAR_S(e)    e S32
#define SCALAR_D(e)    e D64
#define PACKED(e)      e S128 "|" D128 "|" S256 "|" D256 "|?" S512 "|?" D512
#define ANY_WIDTH(e)   PACKED(e) "|" S32 "|" D64
#define NO_ARITHMETIC(e) "no " ANY_WIDTH(e)
/* These count what the same arithmetic took in instructions of 128 bits. */
#define WIDE_S(e)      " + 2*" e S256 " + 4*" e "?" S512
#define WIDE_D(e)      " + 2*" e D256 " + 4*" e "?" D512
#define WIDE(e)        " + 2*" e S256 "|" D256 " + 4*" e "?" S512 "|?" D512
#define SSE_ALL(e)     e S32 "|" D64 "|" S128 "|" D128 WIDE(e)
#define SSE_S(e)       e S32 "|" S128 WIDE_S(e)
#define SSE_D(e)       e D64 "|" D128 WIDE_D(e)
#define SSE_VECTOR(e)  e S128 "|" D128 WIDE(e)
#define SSE_VECTOR_S(e) e S128 WIDE_S(e)
#define SSE_VECTOR_D(e) e D128 WIDE_D(e)

/* Intel has spelt its off-core events in several ways. */
#define OFF_CORE_EVENTS(id, text, request) \
    [OFF_CORE_##id] = EVENT("Demand " text " that missed L2", \
        NEAR(ON_INTEL, "OCR." request ".ANY_RESPONSE", L1_PREFETCH), \
        NEAR(ON_INTEL, "OFFCORE_RESPONSE." request ".ANY_RESPONSE", L1_PREFETCH)), \
    [OFF_CORE_##id##_L3] = EVENT("Demand " text " served by L3 or a neighbouring core", \
        NEAR(ON_INTEL, "OCR." request ".L3_HIT", L1_PREFETCH), \
        NEAR(ON_INTEL, "OFFCORE_RESPONSE." request ".L3_HIT.ANY_SNOOP", L1_PREFETCH)), \
    [OFF_CORE_##id##_LOCAL] = EVENT("Demand " text " served by local memory", \
        NEAR(ON_INTEL, "OCR." request ".LOCAL_DRAM", L1_PREFETCH), \
        NEAR(ON_INTEL, "OFFCORE_RESPONSE." request ".L3_MISS_LOCAL_DRAM.ANY_SNOOP", L1_PREFETCH), \
        NEAR(ON_INTEL, "OFFCORE_RESPONSE." request ".L3_MISS_LOCAL_DRAM.SNOOP_MISS_OR_NO_FWD", L1_PREFETCH), \
        NEAR(ON_HYBRID_P_CORE | ON_GRACEMONT, "OCR." request ".DRAM", L1_PREFETCH) ZEN_##id("mem_io_local", "dram_io_near")), \
    [OFF_CORE_##id##_REMOTE] = EVENT("Demand " text " served by remote memory", \
        NEAR(ON_INTEL, "OCR." request ".REMOTE_DRAM", L1_PREFETCH), \
        NEAR(ON_INTEL, "OFFCORE_RESPONSE." request ".L3_MISS_REMOTE_DRAM.SNOOP_MISS_OR_NO_FWD", L1_PREFETCH) \
        ZEN_##id("mem_io_remote", "dram_io_far"))
#define ZEN_READS(zen_3, later) , \
    NEAR(ON_ZEN, "ls_dmnd_fills_from_sys." zen_3, WITH_STORES), NEAR(ON_ZEN, "ls_dmnd_fills_from_sys." later, WITH_STORES)
#define ZEN_RFOS(zen_3, later)
#define ZEN_FETCHES(zen_3, later)

#define OWN_MICRO_OPS  "each CPU splits instructions into micro-ops in its own way"
#define PER_MICRO_OP   "it counts micro-ops, not instructions"
#define DISPATCHED     "it counts micro-ops as they are dispatched, speculative ones too"
#define SOFT_PREFETCH  "prefetch instructions count too"
#define NEAR_ONLY      "far branches and interrupts are left out"
#define UNCHECKED      "it is the kernel's choice of event for this CPU"
#define OWN_STAGE      "each CPU measures it at another stage"
#define OWN_RESOURCES  "each CPU has other resources to wait for"
#define SLOTS          "it counts lost dispatch slots, divided by the core's width"
#define RETIRED_ONLY   "it counts retired instructions that access memory"
#define NO_SPECULATION "speculative accesses are left out"
#define OP_CACHE       "code that runs from the micro-op cache is not fetched, and fetches differ in width"
#define OWN_PREFETCH   "CPUs differ in whether prefetches count"
#define L1_PREFETCH    "CPUs differ in whether L1 prefetches count"
#define NO_PREFETCH    "the L2 cache's own prefetches are left out"
#define LOADS_ONLY     "only retired loads count"
#define WITH_STORES    "it counts lines filled for stores too"
#define MERGED         "a miss that joins another for the same line is left out"
#define FAR_FILLS      "it counts lines that reach L1 from memory or another core complex"
#define WRITE_BACKS    "write-backs from the L1 cache count too"
#define OWN_REQUESTS   "each CPU has its own kinds of request"
#define ABANDONED      "walks that were abandoned are left out"
#define FMA_TWICE      "an AVX instruction counts once whatever its width, and a fused multiply-add twice"
#define AS_SSE         "an AVX instruction counts once for each 128 bits, and a fused multiply-add twice as often"
#define DIVISIONS      "divisions, square roots, minima and maxima count too"
#define MINIMA         "minima and maxima count too"
#define NO_FMA         "fused multiply-adds are left out"
#define ANY_FP_OP      "it counts micro-ops, AVX ones too, and also shuffles, logic and (from Zen 5) moves"
#define NONE_RETIRES   "it counts cycles in which no operation retires, even if one is under way"
#define X87_ARITHMETIC "only additions, multiplications, divisions and square roots count"

const struct generic_event GENERIC_EVENTS[GENERIC_EVENT_COUNT] = {
    [CYCLES] = EVENT("Core cycles", EXACT(ON_ALL, "cycles")),
    [REFERENCE_CYCLES] = EVENT("Cycles at the nominal frequency",
        EXACT(ON_ZEN, "ls_not_halted_p0_cyc.p0_freq_cyc"),
        EXACT(ON_X86, "ref-cycles")),
    [BUS_CYCLES] = EVENT("Cycles of the bus or base clock",
        NEAR(ON_INTEL, "bus-cycles", "that clock's rate differs between CPUs")),
    [INSTRUCTIONS] = EVENT("Retired instructions", EXACT(ON_ALL, "instructions")),
    [DECODED] = EVENT("Decoded instructions",
        NEAR(ON_ZEN, "de_dis_uops_from_decoder", DISPATCHED),
        NEAR(ON_ZEN, "de_src_op_disp.all", DISPATCHED),
        NEAR(ON_INTEL, "UOPS_ISSUED.ANY", DISPATCHED),
        NEAR(ON_ARM, "inst_spec", "it counts operations as they are issued")),
    [MICRO_OPS] = MICRO_OP("Retired micro-ops",
        NEAR(ON_ZEN, "ex_ret_cops", OWN_MICRO_OPS),
        NEAR(ON_ZEN, "ex_ret_ops", OWN_MICRO_OPS),
        NEAR(ON_INTEL, "UOPS_RETIRED.RETIRE_SLOTS", OWN_MICRO_OPS),
        NEAR(ON_INTEL, "UOPS_RETIRED.SLOTS", OWN_MICRO_OPS),
        NEAR(ON_INTEL, "UOPS_RETIRED.ALL", OWN_MICRO_OPS),
        NEAR(ON_ARM, "op_retired", OWN_MICRO_OPS)),
    [ISSUED_MICRO_OPS] = MICRO_OP("Micro-ops issued by the front end",
        NEAR(ON_ZEN, "de_dis_uops_from_decoder", OWN_MICRO_OPS),
        NEAR(ON_ZEN, "de_src_op_disp.all", OWN_MICRO_OPS),
        NEAR(ON_INTEL, "UOPS_ISSUED.ANY", OWN_MICRO_OPS)),
    [EXECUTED_MICRO_OPS] = MICRO_OP("Micro-ops sent to the execution units",
        NEAR(ON_INTEL, "UOPS_EXECUTED.THREAD", OWN_MICRO_OPS)),
    [MICROCODE_OPS] = MICRO_OP("Micro-ops from the microcode sequencer",
        NEAR(ON_INTEL, "IDQ.MS_UOPS", OWN_MICRO_OPS)),
    [LOADS] = EVENT("Retired loads",
        NEAR(ON_ZEN, "ls_dispatch.ld_dispatch|ld_st_dispatch", DISPATCHED),
        NEAR(ON_ZEN, "ls_dispatch.pure_ld|ld_st", DISPATCHED),
        EXACT(ON_LION_COVE, "MEM_INST_RETIRED.ALL_LOADS"),
        NEAR(ON_INTEL, "MEM_INST_RETIRED.ALL_LOADS", SOFT_PREFETCH),
        NEAR(ON_INTEL, "MEM_UOPS_RETIRED.ALL_LOADS", PER_MICRO_OP),
        NEAR(ON_OTHER_INTEL, "L1-dcache-loads", PER_MICRO_OP),
        NEAR(ON_ARM, "ld_retired", SOFT_PREFETCH)),
    [STORES] = EVENT("Retired stores",
        NEAR(ON_ZEN, "ls_dispatch.store_dispatch|ld_st_dispatch", DISPATCHED),
        NEAR(ON_ZEN, "ls_dispatch.pure_st|ld_st", DISPATCHED),
        EXACT(ON_INTEL, "MEM_INST_RETIRED.ALL_STORES"),
        NEAR(ON_INTEL, "MEM_UOPS_RETIRED.ALL_STORES", PER_MICRO_OP),
        NEAR(ON_OTHER_INTEL, "L1-dcache-stores", PER_MICRO_OP),
        EXACT(ON_ARM, "st_retired")),
    [NO_MEMORY_ACCESS] = EVENT("Retired instructions that neither load nor store",
        NEAR(ON_INTEL, "INST_RETIRED.ANY_P - MEM_INST_RETIRED.ANY", "prefetch instructions are left out")),
    [INTERRUPTS] = EVENT("Hardware interrupts",
        EXACT(ON_ZEN, "ls_int_taken"),
        EXACT(ON_INTEL, "HW_INTERRUPTS.RECEIVED")),
    /* Older kernels give every Zen the stall events of Zen 1 under perf's names. */
    [FRONT_END_STALLS] = EVENT("Cycles with nothing to dispatch",
        NEAR(ON_OLD_AMD | ON_ZEN_1 | ON_ARM, "stalled-cycles-frontend", OWN_STAGE),
        NEAR(ON_ZEN, "de_dis_uop_queue_empty_di0", OWN_STAGE),
        NEAR(ON_ZEN, "de_op_queue_empty", OWN_STAGE),
        NEAR(ON_INTEL, "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", OWN_STAGE),
        NEAR(ON_INTEL, "IDQ_BUBBLES.STARVATION_CYCLES", OWN_STAGE)),
    [BACK_END_STALLS] = EVENT("Cycles in which dispatch waits for a resource",
        NEAR(ON_OLD_AMD | ON_ARM, "stalled-cycles-backend", OWN_RESOURCES),
        NEAR(ON_ZEN_4, "de_no_dispatch_per_slot.backend_stalls / 6", SLOTS),
        NEAR(ON_ZEN_5 | ON_ZEN_6, "de_no_dispatch_per_slot.backend_stalls / 8", SLOTS),
        NEAR(ON_INTEL, "RESOURCE_STALLS.ANY", OWN_RESOURCES),
        NEAR(ON_ICE_LAKE, "TOPDOWN.BACKEND_BOUND_SLOTS / 5", SLOTS),
        NEAR(ON_SAPPHIRE_RAPIDS | ON_GOLDEN_COVE, "TOPDOWN.BACKEND_BOUND_SLOTS / 6", SLOTS),
        NEAR(ON_LION_COVE, "TOPDOWN.BACKEND_BOUND_SLOTS / 8", SLOTS),
        NEAR(ON_GRACEMONT, "TOPDOWN_BE_BOUND.ALL / 5", SLOTS),
        NEAR(ON_CRESTMONT, "TOPDOWN_BE_BOUND.ALL_P / 6", SLOTS),
        NEAR(ON_SKYMONT, "TOPDOWN_BE_BOUND.ALL_P / 8", SLOTS)),
    [PREFIX_STALLS] = EVENT("Cycles in which a length-changing prefix stalls decoding",
        EXACT(ON_INTEL, "DECODE.LCP"),
        EXACT(ON_INTEL, "ILD_STALL.LCP")),
    [DIVIDER_BUSY] = EVENT("Cycles in which the divider is busy",
        EXACT(ON_INTEL, "ARITH.DIV_ACTIVE"),
        EXACT(ON_INTEL, "ARITH.DIVIDER_ACTIVE"),
        EXACT(ON_INTEL, "ARITH.FPU_DIV_ACTIVE")),
    [BLOCKED_LOADS] = EVENT("Loads that wait for an overlapping store",
        NEAR(ON_INTEL, "LD_BLOCKS.STORE_FORWARD", "each CPU can forward other stores, and aliased addresses are left out")),

    /* Without br_retired, an Arm core's "branches" may be the taken branches alone. */
    [BRANCHES] = EVENT("Retired branches",
        EXACT(ON_X86, "branches"),
        EXACT(ON_ARM, "br_retired"),
        NEAR(ON_OTHER, "branches", UNCHECKED)),
    [BRANCH_MISSES] = EVENT("Retired mispredicted branches",
        EXACT(ON_X86, "branch-misses"),
        EXACT(ON_ARM, "br_mis_pred_retired"),
        NEAR(ON_ARM, "branch-misses", "speculative branches count too"),
        NEAR(ON_OTHER, "branch-misses", UNCHECKED)),
    [TAKEN] = EVENT("Retired taken branches",
        EXACT(ON_ZEN, "ex_ret_brn_tkn"),
        NEAR(ON_INTEL, "BR_INST_RETIRED.NEAR_TAKEN", NEAR_ONLY)),
    [TAKEN_MISSES] = EVENT("Retired taken branches, mispredicted",
        EXACT(ON_ZEN, "ex_ret_brn_tkn_misp"),
        NEAR(ON_INTEL, "BR_MISP_RETIRED.NEAR_TAKEN", NEAR_ONLY)),
    [NOT_TAKEN] = EVENT("Retired branches, not taken",
        EXACT(ON_ZEN, "ex_ret_brn - ex_ret_brn_tkn"),
        EXACT(ON_INTEL, "BR_INST_RETIRED.NOT_TAKEN"),
        EXACT(ON_INTEL, "BR_INST_RETIRED.COND_NTAKEN"),
        EXACT(ON_INTEL, "BR_INST_RETIRED.COND - BR_INST_RETIRED.COND_TAKEN")),
    [CONDITIONAL] = EVENT("Retired conditional branches",
        EXACT(ON_ZEN, "ex_ret_cond"),
        EXACT(ON_ZEN, "ex_ret_brn_cond"),
        EXACT(ON_INTEL, "BR_INST_RETIRED.CONDITIONAL"),
        EXACT(ON_INTEL, "BR_INST_RETIRED.COND")),
    [CONDITIONAL_MISSES] = EVENT("Retired conditional branches, mispredicted",
        EXACT(ON_ZEN, "ex_ret_cond_misp"),
        EXACT(ON_ZEN, "ex_ret_msprd_brnch_instr_dir_msmtch"),
        EXACT(ON_ZEN, "ex_ret_brn_cond_misp"),
        EXACT(ON_INTEL, "BR_MISP_RETIRED.CONDITIONAL"),
        EXACT(ON_INTEL, "BR_MISP_RETIRED.COND")),
    [JUMPS] = EVENT("Retired branches other than calls and returns",
        NEAR(ON_INTEL, "BR_INST_RETIRED.ALL_BRANCHES - BR_INST_RETIRED.NEAR_CALL - BR_INST_RETIRED.NEAR_RETURN",
             "far branches count too")),
    [DIRECT_JUMPS] = EVENT("Executed unconditional direct jumps",
        EXACT(ON_INTEL, "BR_INST_EXEC.ALL_DIRECT_JMP"),
        NEAR(ON_INTEL, "BR_INST_RETIRED.NEAR_DIRECT_JMP", "only retired jumps count")),
    [INDIRECT_JUMPS] = EVENT("Executed indirect jumps",
        EXACT(ON_INTEL, "BR_INST_EXEC.TAKEN_INDIRECT_JUMP_NON_CALL_RET"),
        NEAR(ON_INTEL, "BR_INST_RETIRED.NEAR_INDIRECT_JMP", "only retired jumps count")),
    [CALLS] = EVENT("Retired near calls", EXACT(ON_INTEL, "BR_INST_RETIRED.NEAR_CALL")),
    [DIRECT_CALLS] = EVENT("Executed direct calls",
        EXACT(ON_INTEL, "BR_INST_EXEC.ALL_DIRECT_NEAR_CALL"),
        NEAR(ON_INTEL, "BR_INST_RETIRED.REL_CALL", "only retired calls count"),
        NEAR(ON_INTEL, "BR_INST_RETIRED.NEAR_DIRECT_CALL", "only retired calls count")),
    [INDIRECT_CALLS] = EVENT("Executed indirect calls",
        EXACT(ON_INTEL, "BR_INST_EXEC.TAKEN_INDIRECT_NEAR_CALL"),
        NEAR(ON_INTEL, "BR_INST_RETIRED.INDIRECT_CALL", "only retired calls count"),
        NEAR(ON_INTEL, "BR_INST_RETIRED.NEAR_INDIRECT_CALL", "only retired calls count")),
    [RETURNS] = EVENT("Retired near returns",
        EXACT(ON_ZEN, "ex_ret_near_ret"),
        EXACT(ON_INTEL, "BR_INST_RETIRED.NEAR_RETURN"),
        EXACT(ON_ARM, "br_return_retired")),
    [RETURN_MISSES] = EVENT("Retired near returns, mispredicted",
        EXACT(ON_ZEN, "ex_ret_near_ret_mispred"),
        EXACT(ON_INTEL, "BR_MISP_RETIRED.RET"),
        EXACT(ON_INTEL, "BR_MISP_RETIRED.RETURN"),
        EXACT(ON_INTEL, "BR_MISP_RETIRED.NEAR_RETURN")),
    [INDIRECT_MISSES] = EVENT("Retired indirect branches, mispredicted",
        NEAR(ON_ZEN, "ex_ret_brn_ind_misp", "those that are corrected before execution may be left out"),
        EXACT(ON_INTEL, "BR_MISP_RETIRED.INDIRECT"),
        EXACT(ON_INTEL, "BR_MISP_RETIRED.NEAR_INDIRECT")),
    [FAR_BRANCHES] = EVENT("Retired far transfers",
        EXACT(ON_ZEN, "ex_ret_brn_far"),
        EXACT(ON_INTEL, "BR_INST_RETIRED.FAR_BRANCH")),

    [L1D_ACCESSES] = EVENT("Accesses to the L1 data cache",
        NEAR(ON_OLD_AMD, "L1-dcache-loads", "accesses differ in width"),
        NEAR(ON_ZEN, "ls_dispatch.all", DISPATCHED),
        NEAR(ON_ZEN, "ls_dispatch.ld_dispatch|store_dispatch|ld_st_dispatch", DISPATCHED),
        NEAR(ON_INTEL, "MEM_INST_RETIRED.ANY", RETIRED_ONLY),
        NEAR(ON_INTEL, "MEM_UOPS_RETIRED.ALL_LOADS|ALL_STORES", NO_SPECULATION),
        NEAR(ON_ARM, "l1d_cache", "page-table walks count too, and prefetches do not")),
    [L1D_FILLS] = EVENT("Lines brought into the L1 data cache",
        NEAR(ON_ZEN_1 | ON_ZEN_2, ZEN_L2_DATA, "it counts requests to L2, also those that only make a line writable"),
        EXACT(ON_ZEN, "ls_any_fills_from_sys.all"),
        LONG(ON_ZEN, "ls_any_fills_from_sys (all)", "ls_any_fills_from_sys.lcl_l2|int_cache|" ZEN_3_FAR, NULL),
        EXACT(ON_INTEL, "L1D.L1_REPLACEMENT"),
        EXACT(ON_INTEL, "L1D.REPLACEMENT"),
        NEAR(ON_E_CORE, "MEM_LOAD_UOPS_RETIRED.L1_MISS", LOADS_ONLY),
        NEAR(ON_OLD_AMD | ON_OTHER_INTEL, "L1-dcache-load-misses",
             "it is the kernel's choice of miss event for this CPU, which may leave out stores"),
        NEAR(ON_ARM, "l1d_cache_refill", "prefetches and stores of a whole line are left out")),
    /* On Zen, the kernel's L1-icache events have used codes that AMD says count wrongly. */
    [L1I_FETCHES] = EVENT("Fetches from the L1 instruction cache",
        NEAR(ON_OLD_AMD | ON_ARM, "L1-icache-loads", "fetches differ in width"),
        NEAR(ON_ZEN, "ic_tag_hit_miss.all_instruction_cache_accesses", OP_CACHE),
        NEAR(ON_INTEL, "ICACHE.ACCESSES", "fetches differ in width"),
        NEAR(ON_INTEL, "ICACHE.HIT|MISSES", OP_CACHE),
        NEAR(ON_INTEL, "ICACHE_64B.IFTAG_HIT|IFTAG_MISS", OP_CACHE)),
    [L1I_HITS] = EVENT("Hits in the L1 instruction cache",
        NEAR(ON_ZEN, "ic_tag_hit_miss.instruction_cache_hit", OP_CACHE),
        NEAR(ON_INTEL, "ICACHE.HIT", OP_CACHE),
        NEAR(ON_INTEL, "ICACHE_64B.IFTAG_HIT", OP_CACHE),
        NEAR(ON_INTEL, "ICACHE.ACCESSES - ICACHE.MISSES", "fetches differ in width")),
    [L1I_MISSES] = EVENT("Misses in the L1 instruction cache",
        NEAR(ON_ZEN, "l2_request_g1.cacheable_ic_read", OWN_PREFETCH),
        NEAR(ON_OLD_AMD | ON_INTEL | ON_ARM, "L1-icache-load-misses", OWN_PREFETCH)),
    [L2_CODE_REQUESTS] = EVENT("L2 requests for code",
        EXACT(ON_ZEN, "l2_request_g1.cacheable_ic_read"),
        EXACT(ON_INTEL, "L2_RQSTS.ALL_CODE_RD"),
        EXACT(ON_INTEL, "L2_REQUEST.DEMAND_CODE_RD"),
        NEAR(ON_E_CORE, "ICACHE.MISSES", "it counts misses in the L1 instruction cache"),
        EXACT(ON_ARM, "l2i_cache")),
    [L2_CODE_HITS] = EVENT("L2 hits for code",
        EXACT(ON_ZEN, "ic_cache_fill_l2"),
        EXACT(ON_INTEL, "L2_RQSTS.CODE_RD_HIT"),
        EXACT(ON_INTEL, "L2_REQUEST.DEMAND_CODE_RD_HIT")),
    [L2_CODE_MISSES] = EVENT("L2 misses for code",
        EXACT(ON_ZEN, "l2_cache_req_stat.ic_fill_miss"),
        NEAR(SPAN(SAPPHIRE_RAPIDS, LION_COVE), "L2_RQSTS.CODE_RD_MISS", MERGED),
        EXACT(ON_INTEL, "L2_RQSTS.CODE_RD_MISS"),
        EXACT(ON_INTEL, "L2_REQUEST.DEMAND_CODE_RD_MISS"),
        EXACT(ON_ARM, "l2i_cache_refill")),
    /* From here on, what the L1 cache asks for includes its prefetches. */
    [L2_DATA_REQUESTS] = EVENT("L2 requests from the L1 data cache",
        EXACT(ON_ZEN, ZEN_L2_DATA),
        NEAR(ON_INTEL, "L2_RQSTS.ALL_DEMAND_DATA_RD|ALL_RFO", L1_PREFETCH),
        NEAR(ON_LION_COVE, "L2_RQSTS.ALL_DEMAND_DATA_RD|RFO_HIT|RFO_MISS", L1_PREFETCH),
        NEAR(ON_INTEL, "L2_REQUEST.DEMAND_DATA_RD|DEMAND_RFO", L1_PREFETCH),
        NEAR(ON_E_CORE, "MEM_LOAD_UOPS_RETIRED.L1_MISS", LOADS_ONLY)),
    [L2_DATA_MISSES] = EVENT("L2 misses from the L1 data cache",
        EXACT(ON_ZEN, "l2_cache_req_stat.ls_rd_blk_c"),
        NEAR(ON_INTEL, "L2_RQSTS.DEMAND_DATA_RD_MISS|RFO_MISS", L1_PREFETCH),
        NEAR(ON_SANDY_BRIDGE, "L2_RQSTS.ALL_DEMAND_DATA_RD|RFO_MISS - L2_RQSTS.DEMAND_DATA_RD_HIT", L1_PREFETCH),
        NEAR(ON_INTEL, "L2_REQUEST.DEMAND_DATA_RD_MISS|DEMAND_RFO_MISS", L1_PREFETCH),
        NEAR(ON_E_CORE, "MEM_LOAD_UOPS_RETIRED.L2_MISS", LOADS_ONLY)),
    [L2_LOADS] = EVENT("L2 requests by loads",
        EXACT(ON_ZEN, ZEN_L2_LOADS),
        EXACT(SPAN(SANDY_BRIDGE, ICE_LAKE), "L2_RQSTS.ALL_DEMAND_DATA_RD"),
        NEAR(ON_INTEL, "L2_RQSTS.ALL_DEMAND_DATA_RD", L1_PREFETCH),
        NEAR(ON_INTEL, "L2_REQUEST.DEMAND_DATA_RD", L1_PREFETCH),
        NEAR(ON_E_CORE, "MEM_LOAD_UOPS_RETIRED.L1_MISS", LOADS_ONLY)),
    [L2_LOAD_HITS] = EVENT("L2 hits by loads",
        EXACT(ON_ZEN, ZEN_L2_HITS),
        EXACT(SPAN(SANDY_BRIDGE, ICE_LAKE), "L2_RQSTS.DEMAND_DATA_RD_HIT"),
        NEAR(ON_INTEL, "L2_RQSTS.DEMAND_DATA_RD_HIT", L1_PREFETCH),
        NEAR(ON_INTEL, "L2_REQUEST.DEMAND_DATA_RD_HIT", L1_PREFETCH),
        NEAR(ON_E_CORE, "MEM_LOAD_UOPS_RETIRED.L2_HIT", LOADS_ONLY)),
    [L2_LOAD_MISSES] = EVENT("L2 misses by loads",
        LONG(ON_ZEN, "l2_request_g1 (loads) - l2_cache_req_stat (load hits)", ZEN_L2_LOADS " - " ZEN_L2_HITS, NULL),
        EXACT(ON_SANDY_BRIDGE, "L2_RQSTS.ALL_DEMAND_DATA_RD - L2_RQSTS.DEMAND_DATA_RD_HIT"),
        EXACT(SPAN(HASWELL, ICE_LAKE), "L2_RQSTS.DEMAND_DATA_RD_MISS"),
        NEAR(ON_INTEL, "L2_RQSTS.DEMAND_DATA_RD_MISS", L1_PREFETCH),
        NEAR(ON_INTEL, "L2_REQUEST.DEMAND_DATA_RD_MISS", L1_PREFETCH),
        NEAR(ON_E_CORE, "MEM_LOAD_UOPS_RETIRED.L2_MISS", LOADS_ONLY)),
    [L2_STORES] = EVENT("L2 requests for ownership",
        EXACT(ON_ZEN, ZEN_L2_STORES),
        EXACT(ON_INTEL, "L2_RQSTS.ALL_RFO"),
        NEAR(ON_LION_COVE, "L2_RQSTS.RFO_HIT|RFO_MISS", MERGED),
        EXACT(ON_INTEL, "L2_REQUEST.DEMAND_RFO")),
    [L2_STORE_HITS] = EVENT("L2 hits for ownership",
        EXACT(ON_ZEN, "l2_cache_req_stat.ls_rd_blk_x"),
        EXACT(ON_INTEL, "L2_RQSTS.RFO_HIT"),
        EXACT(ON_INTEL, "L2_REQUEST.DEMAND_RFO_HIT")),
    [L2_STORE_MISSES] = EVENT("L2 misses for ownership",
        EXACT(ON_ZEN, ZEN_L2_STORES " - l2_cache_req_stat.ls_rd_blk_x"),
        NEAR(SPAN(SAPPHIRE_RAPIDS, LION_COVE), "L2_RQSTS.RFO_MISS", MERGED),
        EXACT(ON_INTEL, "L2_RQSTS.RFO_MISS"),
        EXACT(ON_INTEL, "L2_REQUEST.DEMAND_RFO_MISS")),
    [L2_DEMAND_REQUESTS] = EVENT("L2 requests from both L1 caches",
        EXACT(ON_ZEN, ZEN_L2_DATA "|cacheable_ic_read"),
        NEAR(ON_INTEL, "L2_RQSTS.ALL_DEMAND_DATA_RD|ALL_RFO|ALL_CODE_RD", L1_PREFETCH),
        NEAR(ON_LION_COVE, "L2_RQSTS.ALL_DEMAND_DATA_RD|RFO_HIT|RFO_MISS|ALL_CODE_RD", L1_PREFETCH),
        NEAR(ON_INTEL, "L2_REQUEST.DEMAND_DATA_RD|DEMAND_RFO|DEMAND_CODE_RD", L1_PREFETCH),
        NEAR(ON_E_CORE, "L2_REQUEST.HIT|MISS", OWN_PREFETCH),
        NEAR(ON_ARM, "l2d_cache", WRITE_BACKS)),
    [L2_DEMAND_MISSES] = EVENT("L2 misses from both L1 caches",
        EXACT(ON_ZEN, ZEN_L2_MISSES),
        NEAR(ON_INTEL, "L2_RQSTS.DEMAND_DATA_RD_MISS|RFO_MISS|CODE_RD_MISS", L1_PREFETCH),
        NEAR(ON_SANDY_BRIDGE, "L2_RQSTS.ALL_DEMAND_DATA_RD|RFO_MISS|CODE_RD_MISS - L2_RQSTS.DEMAND_DATA_RD_HIT", L1_PREFETCH),
        NEAR(ON_INTEL, "L2_REQUEST.DEMAND_DATA_RD_MISS|DEMAND_RFO_MISS|DEMAND_CODE_RD_MISS", L1_PREFETCH),
        NEAR(ON_E_CORE, "L2_REQUEST.MISS", OWN_PREFETCH),
        NEAR(ON_ARM, "l2d_cache_refill", OWN_PREFETCH)),
    [L2_PREFETCHES] = EVENT("L2 requests by its prefetchers",
        EXACT(ON_ZEN, "l2_request_g1.?l2_hw_pf|?l2_hwpf"),
        NEAR(ON_INTEL, "L2_RQSTS.ALL_PF", "L1 and software prefetches may count too"),
        NEAR(ON_INTEL, "L2_RQSTS.ALL_HWPF", "L1 prefetches may count too"),
        NEAR(ON_INTEL, "L2_REQUEST.HWPF", "L1 prefetches may count too")),
    /* Ice Lake's server has only the demand requests, and PAPI would subtract all fills from them. */
    [L2_REQUESTS] = EVENT("All L2 requests",
        NEAR(ON_ZEN, "l2_request_g1.all", OWN_REQUESTS),
        NEAR(ON_ZEN, "l2_request_g1.all_no_prefetch|l2_hw_pf|prefetch_l2_cmd", OWN_REQUESTS),
        EXACT(ON_INTEL, "L2_RQSTS.REFERENCES"),
        EXACT(ON_SANDY_BRIDGE, "L2_RQSTS.ALL_DEMAND_DATA_RD|ALL_RFO|ALL_CODE_RD|ALL_PF"),
        NEAR(ON_E_CORE, "L2_REQUEST.HIT|MISS", OWN_REQUESTS),
        NEAR(ON_ARM, "l2d_cache", WRITE_BACKS)),
    [L2_MISSES] = EVENT("All L2 misses",
        NEAR(ON_ZEN, ZEN_L2_MISSES, NO_PREFETCH),
        NEAR(SPAN(SAPPHIRE_RAPIDS, LION_COVE), "L2_RQSTS.MISS", MERGED),
        EXACT(ON_INTEL, "L2_RQSTS.MISS"),
        NEAR(ON_INTEL, "L2_RQSTS.ALL_DEMAND_MISS", NO_PREFETCH),
        NEAR(ON_E_CORE, "L2_REQUEST.MISS", OWN_REQUESTS),
        NEAR(ON_ARM, "l2d_cache_refill", OWN_PREFETCH)),
    [L2_FILLS] = EVENT("Lines brought into the L2 cache",
        EXACT(ON_ZEN, "l2_fill_rsp_src.all"),
        NEAR(ON_ZEN, ZEN_L2_MISSES, NO_PREFETCH),
        EXACT(ON_INTEL, "L2_LINES_IN.ALL"),
        NEAR(ON_ARM, "l2d_cache_refill", OWN_PREFETCH)),
    /*
     * The kernel's cache-references and cache-misses are about L2 on AMD, and about L1 on Arm.
     * Arm's ll_cache_rd counts only the hits where the last level is outside the cluster.
     */
    [LLC_REFERENCES] = EVENT("Requests to the last-level cache",
        NEAR(ON_ZEN, ZEN_L2_MISSES, "it counts misses in L2, without its own prefetches"),
        NEAR(ON_INTEL, "cache-references", OWN_PREFETCH)),
    [LLC_MISSES] = EVENT("Misses in the last-level cache",
        LONG(ON_ZEN, "ls_refills_from_sys (far)", ZEN_2_FILLS "ls_mabresp_lcl_dram|ls_mabresp_rmt_cache|ls_mabresp_rmt_dram",
             FAR_FILLS ", without prefetches"),
        LONG(ON_ZEN, "ls_any_fills_from_sys (far)", "ls_any_fills_from_sys." ZEN_3_FAR, FAR_FILLS),
        LONG(ON_ZEN, "ls_any_fills_from_sys (far)", "ls_any_fills_from_sys." ZEN_4_FAR, FAR_FILLS),
        NEAR(ON_INTEL, "cache-misses", OWN_PREFETCH),
        NEAR(ON_ARM, "ll_cache_miss_rd", "only reads count, and the system's set-up says which cache is last")),

    [LOAD_L1_MISSES] = EVENT("Retired loads that missed L1",
        EXACT(ON_INTEL, "MEM_LOAD_RETIRED.L1_MISS"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_RETIRED.L1_MISS", PER_MICRO_OP)),
    [LOAD_L2_HITS] = EVENT("Retired loads that hit L2",
        NEAR(ON_ZEN, ZEN_2_FILLS "ls_mabresp_lcl_l2", WITH_STORES),
        NEAR(ON_ZEN, "ls_dmnd_fills_from_sys.?lcl_l2|?local_l2", WITH_STORES),
        EXACT(ON_INTEL, "MEM_LOAD_RETIRED.L2_HIT"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_RETIRED.L2_HIT", PER_MICRO_OP)),
    [LOAD_L2_MISSES] = EVENT("Retired loads that missed L2",
        EXACT(ON_INTEL, "MEM_LOAD_RETIRED.L2_MISS"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_RETIRED.L2_MISS", PER_MICRO_OP)),
    [LOAD_L3_UNSHARED] = EVENT("Retired loads that hit L3 with no snoop",
        EXACT(ON_INTEL, "MEM_LOAD_L3_HIT_RETIRED.XSNP_NONE"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_NONE", PER_MICRO_OP)),
    [LOAD_OTHER_CORE] = EVENT("Retired loads that found the line in another core",
        EXACT(ON_INTEL, "MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD|XSNP_FWD|?XSNP_HITM"),
        EXACT(ON_INTEL, "MEM_LOAD_L3_HIT_RETIRED.XSNP_HIT|XSNP_HITM"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_HIT|XSNP_HITM", PER_MICRO_OP)),
    [LOAD_OTHER_CORE_MODIFIED] = EVENT("Retired loads that found the line modified in another core",
        EXACT(ON_INTEL, "MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM"),
        NEAR(ON_INTEL, "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD", "clean lines that the other core forwards may count too"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_L3_HIT_RETIRED.XSNP_HITM", PER_MICRO_OP)),
    [L3_LOAD_MISSES] = EVENT("Retired loads that missed L3",
        LONG(ON_ZEN, "ls_refills_from_sys (far)", ZEN_2_FILLS "ls_mabresp_lcl_dram|ls_mabresp_rmt_cache|ls_mabresp_rmt_dram", WITH_STORES),
        LONG(ON_ZEN, "ls_dmnd_fills_from_sys (far)", "ls_dmnd_fills_from_sys." ZEN_3_FAR, WITH_STORES),
        LONG(ON_ZEN, "ls_dmnd_fills_from_sys (far)", "ls_dmnd_fills_from_sys." ZEN_4_FAR, WITH_STORES),
        EXACT(ON_INTEL, "MEM_LOAD_RETIRED.L3_MISS"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_RETIRED.L3_MISS", PER_MICRO_OP),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_RETIRED.LLC_MISS", PER_MICRO_OP),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_RETIRED.DRAM_HIT", PER_MICRO_OP)),
    [LOAD_LOCAL_MEMORY] = EVENT("Retired loads served by local memory",
        NEAR(ON_ZEN, ZEN_2_FILLS "ls_mabresp_lcl_dram", WITH_STORES),
        NEAR(ON_ZEN, "ls_dmnd_fills_from_sys.?mem_io_local|?dram_io_near", WITH_STORES),
        EXACT(ON_INTEL, "MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM", PER_MICRO_OP)),
    [LOAD_REMOTE_MEMORY] = EVENT("Retired loads served by remote memory",
        NEAR(ON_ZEN, ZEN_2_FILLS "ls_mabresp_rmt_dram", WITH_STORES),
        NEAR(ON_ZEN, "ls_dmnd_fills_from_sys.?mem_io_remote|?dram_io_far", WITH_STORES),
        EXACT(ON_INTEL, "MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM"),
        NEAR(ON_INTEL, "MEM_LOAD_UOPS_L3_MISS_RETIRED.REMOTE_DRAM", PER_MICRO_OP)),
    [LOAD_REMOTE_CACHE] = EVENT("Retired loads served by a clean line in another package",
        NEAR(ON_INTEL, "MEM_LOAD_L3_MISS_RETIRED.REMOTE_FWD", "lines whose home is remote count too")),
    OFF_CORE_EVENTS(READS, "data reads", "DEMAND_DATA_RD"),
    OFF_CORE_EVENTS(RFOS, "requests for ownership", "DEMAND_RFO"),
    OFF_CORE_EVENTS(FETCHES, "code reads", "DEMAND_CODE_RD"),

    [DTLB_WALKS] = EVENT("Data accesses that missed every TLB",
        EXACT(ON_AMD, "dTLB-load-misses"),
        NEAR(ON_INTEL, "DTLB_LOAD_MISSES.WALK_COMPLETED + DTLB_STORE_MISSES.WALK_COMPLETED", ABANDONED),
        NEAR(ON_OTHER_INTEL, "dTLB-load-misses", "stores are left out, and so may be walks that were abandoned"),
        EXACT(ON_ARM, "dtlb_walk")),
    [DTLB_LOAD_WALKS] = EVENT("Completed page walks for loads",
        NEAR(ON_AMD, "dTLB-load-misses", "walks for stores, and abandoned walks, count too"),
        EXACT(ON_INTEL, "DTLB_LOAD_MISSES.WALK_COMPLETED")),
    [LOAD_TLB_MISSES] = EVENT("Retired loads that missed every TLB",
        EXACT(ON_INTEL, "MEM_INST_RETIRED.STLB_MISS_LOADS"),
        NEAR(ON_INTEL, "MEM_UOPS_RETIRED.STLB_MISS_LOADS", PER_MICRO_OP)),
    /* On E-cores, the kernel's iTLB-load-misses has the code of another event. */
    [ITLB_WALKS] = EVENT("Fetches that missed every TLB",
        EXACT(ON_AMD, "iTLB-load-misses"),
        NEAR(ON_INTEL, "ITLB_MISSES.WALK_COMPLETED", ABANDONED),
        NEAR(ON_OTHER_INTEL, "iTLB-load-misses", "walks that were abandoned may be left out"),
        EXACT(ON_ARM, "itlb_walk")),
    [RETIRED_ITLB_MISSES] = EVENT("Retired instructions that missed the instruction TLB",
        EXACT(ON_INTEL, "FRONTEND_RETIRED.ITLB_MISS")),

    /* An operation is one element of a vector, and a fused multiply-add is two. */
    [ALL_FLOPS] = EVENT("Floating-point operations",
        EXACT(ON_ZEN_1, ZEN_FLOPS "all"),
        LONG(ON_ZEN, ZEN_FLOPS "all", ZEN_FLOPS "add_sub_flops|mult_flops|div_flops|mac_flops", NULL),
        INTEL_OPS(MINIMA),
        EXACT(ON_INTEL, "FP_FLOPS_RETIRED.ALL")),
    [SINGLE_FLOPS] = EVENT("Single-precision operations",
        LONG(ON_ZEN, ZEN_FLOPS "sp_*", ZEN_FLOPS "sp_add_sub_flops|sp_mult_flops|sp_div_flops|sp_mult_add_flops", NULL),
        LONG(ON_ZEN, ZEN_FLOPS "*_single_flops", ZEN_FLOPS "scalar_single_flops|all + " ZEN_FLOPS "packed_single_flops|all", NULL),
        INTEL_FP("single, weighted by elements", SINGLE_OPS, MINIMA),
        EXACT(ON_INTEL, "FP_FLOPS_RETIRED.FP32")),
    [DOUBLE_FLOPS] = EVENT("Double-precision operations",
        LONG(ON_ZEN, ZEN_FLOPS "dp_*", ZEN_FLOPS "dp_add_sub_flops|dp_mult_flops|dp_div_flops|dp_mult_add_flops", NULL),
        LONG(ON_ZEN, ZEN_FLOPS "*_double_flops", ZEN_FLOPS "scalar_double_flops|all + " ZEN_FLOPS "packed_double_flops|all", NULL),
        INTEL_FP("double, weighted by elements", DOUBLE_OPS, MINIMA),
        EXACT(ON_INTEL, "FP_FLOPS_RETIRED.FP64")),
    [FLOPS] = EVENT("Floating-point additions and multiplications",
        LONG(ON_ZEN, "fp_ret_sse_avx_ops (no divisions)", ZEN_FLOPS ZEN_1_ADDS "|" ZEN_1_MULS "|" ZEN_1_FMAS, NULL),
        EXACT(ON_ZEN, ZEN_FLOPS "add_sub_flops|mult_flops|mac_flops"),
        INTEL_OPS(DIVISIONS),
        NEAR(ON_INTEL, "FP_FLOPS_RETIRED.ALL", DIVISIONS)),
    [ADD_FLOPS] = EVENT("Floating-point additions",
        NEAR(ON_ZEN, ZEN_FLOPS ZEN_1_ADDS, NO_FMA),
        NEAR(ON_ZEN, ZEN_FLOPS "add_sub_flops", NO_FMA)),
    [MULTIPLY_FLOPS] = EVENT("Floating-point multiplications",
        NEAR(ON_ZEN, ZEN_FLOPS ZEN_1_MULS, NO_FMA),
        NEAR(ON_ZEN, ZEN_FLOPS "mult_flops", NO_FMA)),
    [ADD_AND_FMA_FLOPS] = EVENT("Operations in additions and fused multiply-adds",
        EXACT(ON_ZEN, ZEN_FLOPS ZEN_1_ADDS "|" ZEN_1_FMAS),
        EXACT(ON_ZEN, ZEN_FLOPS "add_sub_flops|mac_flops")),
    [MULTIPLY_AND_FMA_FLOPS] = EVENT("Operations in multiplications and fused multiply-adds",
        EXACT(ON_ZEN, ZEN_FLOPS ZEN_1_MULS "|" ZEN_1_FMAS),
        EXACT(ON_ZEN, ZEN_FLOPS "mult_flops|mac_flops")),
    [DIVIDE_FLOPS] = EVENT("Floating-point divisions and square roots",
        EXACT(ON_ZEN, ZEN_FLOPS "sp_div_flops|dp_div_flops"),
        EXACT(ON_ZEN, ZEN_FLOPS "div_flops")),

    [FP_INSTRUCTIONS] = EVENT("Floating-point instructions",
        NEAR(ON_ZEN, "fp_ops_retired_by_type.all", ANY_FP_OP),
        NEAR(ON_ZEN, "fp_ops_ret_by_type.all", ANY_FP_OP),
        NEAR(ON_ZEN, "ex_ret_mmx_fp_instr.sse_instr", "every SSE and AVX instruction counts, moves and integer ones too"),
        INTEL_FP("all", ANY_WIDTH, FMA_TWICE),
        NEAR(ON_INTEL, "FP_INST_RETIRED.ALL", "an AVX instruction counts once whatever its width")),
    [FP_SCALAR] = EVENT("Scalar floating-point instructions",
        NEAR(ON_ZEN, "fp_ops_retired_by_type.scalar_all", ANY_FP_OP),
        NEAR(ON_ZEN, "fp_ops_ret_by_type.scalar_all", ANY_FP_OP),
        INTEL_FP("scalar", SCALAR, FMA_TWICE),
        EXACT(ON_INTEL, "FP_INST_RETIRED.32B_SP|64B_DP")),
    [FP_SCALAR_SINGLE] = EVENT("Scalar single-precision instructions",
        INTEL_FP("scalar single", SCALAR_S, FMA_TWICE),
        EXACT(ON_INTEL, "FP_INST_RETIRED.32B_SP")),
    [FP_SCALAR_DOUBLE] = EVENT("Scalar double-precision instructions",
        INTEL_FP("scalar double", SCALAR_D, FMA_TWICE),
        EXACT(ON_INTEL, "FP_INST_RETIRED.64B_DP")),
    [FP_PACKED] = EVENT("Packed floating-point instructions",
        NEAR(ON_ZEN, "fp_ops_retired_by_type.vector_all", ANY_FP_OP),
        NEAR(ON_ZEN, "fp_ops_ret_by_type.vector_all", ANY_FP_OP),
        INTEL_FP("packed", PACKED, FMA_TWICE)),

    /* Programs multiply these by 2 or 4 to get operations, which needs a fixed width. */
    [SSE_ARITHMETIC] = EVENT("Floating-point arithmetic, in instructions of up to 128 bits",
        LONG(ON_ZEN_1, ZEN_FLOPS "all", ZEN_FLOPS "all", "it counts operations: each element of a vector"),
        LONG(ON_ZEN, ZEN_FLOPS "all", ZEN_FLOPS "add_sub_flops|mult_flops|div_flops|mac_flops", "it counts operations: each element of a vector"),
        INTEL_FP("weighted by width", SSE_ALL, AS_SSE)),
    [SSE_SINGLE] = EVENT("The same, of single precision", INTEL_FP("single, weighted by width", SSE_S, AS_SSE)),
    [SSE_DOUBLE] = EVENT("The same, of double precision", INTEL_FP("double, weighted by width", SSE_D, AS_SSE)),
    [SSE_PACKED] = EVENT("Packed arithmetic, in instructions of 128 bits",
        NEAR(ON_ZEN, "fp_ops_retired_by_type.vector_all", ANY_FP_OP),
        NEAR(ON_ZEN, "fp_ops_ret_by_type.vector_all", ANY_FP_OP),
        INTEL_FP("packed, weighted by width", SSE_VECTOR, AS_SSE)),
    [SSE_PACKED_SINGLE] = EVENT("Packed single-precision arithmetic, in instructions of 128 bits",
        INTEL_FP("packed single, weighted by width", SSE_VECTOR_S, AS_SSE)),
    [SSE_PACKED_DOUBLE] = EVENT("Packed double-precision arithmetic, in instructions of 128 bits",
        INTEL_FP("packed double, weighted by width", SSE_VECTOR_D, AS_SSE)),

    /* K8 counted the cycles in which no operation retired, and later chips those with none under way. */
    [FPU_IDLE] = EVENT("Cycles in which the floating-point unit is idle",
        NEAR(ON_ZEN, "fp_sched_empty", "it looks at the scheduler, which loads bypass"),
        LONG(ON_ZEN, "ex_ret_mmx_fp_instr (cycles with none)", "no ex_ret_mmx_fp_instr.x87_instr|mmx_instr|sse_instr", NONE_RETIRES),
        LONG(ON_ZEN, "fp_ops_retired_by_width (cycles with none)", "no fp_ops_retired_by_width.all", NONE_RETIRES),
        LONG(ON_ZEN, "fp_ops_ret_by_width (cycles with none)", "no fp_ops_ret_by_width.all", NONE_RETIRES),
        INTEL_FP("cycles with none", NO_ARITHMETIC, NONE_RETIRES ", and x87 instructions and moves go unseen")),
    [SSE_INSTRUCTIONS] = EVENT("Retired SSE instructions",
        NEAR(ON_ZEN, "ex_ret_mmx_fp_instr.?sse_instr|?sse", "AVX counts too"),
        LONG(ON_ZEN, "fp_ops_retired_by_width (SSE and AVX)",
             "fp_ops_retired_by_width.scalar_uops_retired|pack_128_uops_retired|pack_256_uops_retired|pack_512_uops_retired",
             "it counts micro-ops, AVX ones too"),
        NEAR(ON_ZEN, "fp_ops_ret_by_width.scalar|pack_128|pack_256|pack_512", "it counts micro-ops, AVX ones too"),
        INTEL_FP("packed", PACKED, "only packed floating-point arithmetic counts, AVX too, and a fused multiply-add twice")),
    [SSE_INTEGER] = EVENT("Retired SSE integer instructions",
        NEAR(ON_ZEN, "sse_avx_ops_retired.sse_avx_all", "it counts micro-ops, AVX ones too"),
        NEAR(ON_ZEN, "fp_sse_avx_ops_ret.sse_avx_all", "it counts micro-ops, AVX ones too")),
    [X87_INSTRUCTIONS] = EVENT("Retired x87 instructions",
        EXACT(ON_ZEN, "ex_ret_mmx_fp_instr.?x87_instr|?x87"),
        NEAR(ON_ZEN, "fp_ops_retired_by_width.x87_uops_retired", PER_MICRO_OP),
        NEAR(ON_ZEN, "fp_ops_ret_by_width.x87", PER_MICRO_OP)),
    [X87_OPERATIONS] = EVENT("Retired x87 computations",
        NEAR(ON_ZEN, "fp_retx87_fp_ops.all", X87_ARITHMETIC),
        NEAR(ON_ZEN, "fp_ret_x87_fp_ops.all", X87_ARITHMETIC),
        NEAR(ON_ZEN, "ex_ret_mmx_fp_instr.x87_instr", "x87 loads, stores and moves count too"),
        NEAR(ON_INTEL, "INST_RETIRED.X87", "x87 micro-ops within microcode count too"),
        NEAR(ON_INTEL, "UOPS_EXECUTED.X87", "x87 micro-ops of every kind count, speculative ones too"),
        NEAR(ON_INTEL, "UOPS_RETIRED.X87", "x87 micro-ops of every kind count")),
};
// clang-format on
