/* The probe of the event API. It needs libpfm.so.3, so the same binary runs on libpfm 3.10 itself.
 */
#include "probe.h"

#include <perfmon/pfmlib.h>

#define NAME_COUNT 9
#define PER_SET    3 /* what an Opteron has beside the NMI watchdog */

/* From all over the table of AMD's family 10h, with unit masks and without. */
static const char *const NAMES[NAME_COUNT] = {
    "RETIRED_INSTRUCTIONS",
    "CPU_CLK_UNHALTED",
    "DATA_CACHE_MISSES",
    "L2_CACHE_MISS:INSTRUCTIONS:DATA",
    "RETIRED_BRANCH_INSTRUCTIONS",
    "instruction_cache_misses",
    "REQUESTS_TO_L2:DATA",
    "RETIRED_NEAR_RETURNS",
    "DISPATCH_STALLS",
};

static pfmlib_input_param_t inputs[NAME_COUNT / PER_SET];
static pfmlib_output_param_t outputs[NAME_COUNT / PER_SET];

static void find_all(void)
{
    for (size_t i = 0; i < NAME_COUNT; i++)
        MUST(pfm_find_full_event(NAMES[i], &inputs[i / PER_SET].pfp_events[i % PER_SET]));
}

static void dispatch_all(void)
{
    for (size_t set = 0; set < NAME_COUNT / PER_SET; set++) {
        inputs[set].pfp_event_count = PER_SET;
        inputs[set].pfp_dfl_plm = PFM_PLM3;
        MUST(pfm_dispatch_events(&inputs[set], NULL, &outputs[set], NULL));
    }
}

static void check(void)
{
    find_all();
    dispatch_all();
    expect_between("the first select", outputs[0].pfp_pmcs[0].reg_value, 0x5100c0, 0x5100c0);
    expect_between("the fourth select", outputs[1].pfp_pmcs[0].reg_value, 0x51037e, 0x51037e);
}

static double first_events(void)
{
    const uint64_t start = instructions_so_far();

    MUST(pfm_initialize());
    check();
    return (double)(instructions_so_far() - start);
}

static double lookups(void)
{
    MUST(pfm_initialize());

    const double cost = instructions_per_call(find_all);
    check();
    return cost / NAME_COUNT;
}

static double dispatches(void)
{
    MUST(pfm_initialize());
    find_all();

    const double cost = instructions_per_call(dispatch_all);
    check();
    return cost * PER_SET / NAME_COUNT;
}

const struct work works[] = {
    {"first-events", first_events}, {"lookup", lookups}, {"dispatch", dispatches}, {0}};
