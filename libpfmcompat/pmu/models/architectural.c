/* The architectural model: the seven events that every Intel CPU since Core 2 has. */
#include "pmu/models/models.h"

#include <perfmon/pfmlib_gen_ia32.h>

// clang-format off
static const struct model_register PMCS[] = {
    INTEL_SELECT(0, INTEL_3_RESERVED), INTEL_SELECT(1, INTEL_3_RESERVED),
    FIXED_CONTROL(0xfffffffffffff888),
};
static const struct model_register PMDS[] = {INTEL_COUNTER(0, 40), INTEL_COUNTER(1, 40), ALL_FIXED_COUNTERS(40)};

static const struct old_event EVENTS[] = {
    INTEL_FIXED_EVENTS,
    {LLC_REFERENCES, "LAST_LEVEL_CACHE_REFERENCES", 0x4f2e, NULL},
    {LLC_MISSES, "LAST_LEVEL_CACHE_MISSES", 0x412e, NULL},
    {BRANCHES, "BRANCH_INSTRUCTIONS_RETIRED", 0xc4, NULL},
    {BRANCH_MISSES, "MISPREDICTED_BRANCH_RETIRED", 0xc5, NULL},
    {0},
};
// clang-format on

static struct model_input read_input(const void *argument, unsigned event)
{
    const pfmlib_gen_ia32_input_param_t *input = argument;
    const pfmlib_gen_ia32_counter_t *counter = &input->pfp_gen_ia32_counters[event];

    return (struct model_input){counter->cnt_mask, counter->flags};
}

const struct model architectural_model = {
    .name = "architectural",
    .libpfm_name = "Intel architectural PMU",
    .kernel_name = "Intel architectural",
    .type = PFMLIB_GEN_IA32_PMU,
    .force = "63",
    .counters = 2,
    INTEL_MODEL,
    .input_flags = {SELECT_INVERT, SELECT_EDGE, SELECT_ANY},
    REGISTERS(pmc, PMCS),
    REGISTERS(pmd, PMDS),
    .events = EVENTS,
    .read_input = read_input,
};
