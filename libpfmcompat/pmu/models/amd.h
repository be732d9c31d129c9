/* The parts that AMD's models share. */
#pragma once

#include "pmu/models/models.h"

#include <perfmon/pfmlib_amd64.h>

// clang-format off
#define AMD_SELECT(n, address, reserved) {n, 64, "PERFSEL" #n, address, SELECT_INTERRUPT, reserved}
#define AMD_COUNTER(n, address)          {n, 47, "PERFCTR" #n, address, 0, 0xffff000000000000}

#define AMD_MODEL \
    .kernel_name = "AMD64", .type = PFMLIB_AMD64_PMU, .libpfm_width = 48, .max_threshold = 3, \
    .read_input = read_amd_input

#define IBS            "instruction-based sampling (IBS), which this machine lacks: it needs an AMD CPU, and is seldom passed on to a virtual machine"
#define NO_L1_PREFETCH "the old event left out the L1 cache's hardware prefetches"
#define OLD_L2_KINDS   "the old event counted TLB walks and other kinds of request too"
#define MISSED_ACCESS  "the old event counted accesses that missed, not lines"
#define OLD_FPU_PIPE   "the old event counted a pipe's micro-ops, speculative ones too, not a vector's elements"

#define AMD_EVENTS \
    {CYCLES, "CPU_CLK_UNHALTED", 0x76, NULL}, \
    {INSTRUCTIONS, "RETIRED_INSTRUCTIONS", 0xc0, NULL}, \
    {MICRO_OPS, "RETIRED_UOPS", 0xc1, NULL}, \
    {BRANCHES, "RETIRED_BRANCH_INSTRUCTIONS", 0xc2, NULL}, \
    {BRANCH_MISSES, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", 0xc3, NULL}, \
    {TAKEN, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", 0xc4, NULL}, \
    {TAKEN_MISSES, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED", 0xc5, NULL}, \
    {FAR_BRANCHES, "RETIRED_FAR_CONTROL_TRANSFERS", 0xc6, NULL}, \
    {RETURNS, "RETIRED_NEAR_RETURNS", 0xc8, NULL}, \
    {RETURN_MISSES, "RETIRED_NEAR_RETURNS_MISPREDICTED", 0xc9, NULL}, \
    {INDIRECT_MISSES, "RETIRED_INDIRECT_BRANCHES_MISPREDICTED", 0xca, NULL}, \
    {INTERRUPTS, "INTERRUPTS_TAKEN", 0xcf, NULL}, \
    {FRONT_END_STALLS, "DECODER_EMPTY", 0xd0, NULL}, \
    {BACK_END_STALLS, "DISPATCH_STALLS", 0xd1, NULL}, \
    {L1D_ACCESSES, "DATA_CACHE_ACCESSES", 0x40, NULL}, \
    {L1I_FETCHES, "INSTRUCTION_CACHE_FETCHES", 0x80, NULL}, \
    {L1I_MISSES, "INSTRUCTION_CACHE_MISSES", 0x81, NULL}, \
    {L2_CODE_HITS, "INSTRUCTION_CACHE_REFILLS_FROM_L2", 0x82, NULL}, \
    {L2_CODE_MISSES, "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM", 0x83, NULL}, \
    {L2_CODE_REQUESTS, "REQUESTS_TO_L2:INSTRUCTIONS", 0x017d, NULL}, \
    {L2_DATA_REQUESTS, "REQUESTS_TO_L2:DATA", 0x027d, NO_L1_PREFETCH}, \
    {L2_DEMAND_REQUESTS, "REQUESTS_TO_L2:INSTRUCTIONS:DATA", 0x037d, NO_L1_PREFETCH}, \
    {L2_CODE_MISSES, "L2_CACHE_MISS:INSTRUCTIONS", 0x017e, NULL}, \
    {L2_DATA_MISSES, "L2_CACHE_MISS:DATA", 0x027e, NO_L1_PREFETCH}, \
    {L2_DEMAND_MISSES, "L2_CACHE_MISS:INSTRUCTIONS:DATA", 0x037e, NO_L1_PREFETCH}
// clang-format on

static inline struct model_input read_amd_input(const void *argument, unsigned event)
{
    const pfmlib_amd64_input_param_t *input = argument;
    const pfmlib_amd64_counter_t *counter = &input->pfp_amd64_counters[event];

    return (struct model_input){counter->cnt_mask, counter->flags};
}
