/* Books the host's counters for the events of a set, by the rules of the kernel's x86 drivers. */
#include "pmu/host.h"
#include "pmu/model.h"

#define ZEN_FLOPS_EVENT 0x03
#define LOW_COUNTERS    4

/* The bit of the Intel fixed counter that is free for the event, or 0. The watchdog takes cycles.
 */
static unsigned fixed_counter_for(uint32_t kernel_type, uint64_t whole_config)
{
    const bool is_raw = kernel_type != PERF_TYPE_HARDWARE;
    const uint64_t config = is_raw ? whole_config : whole_config & UINT32_MAX;

    if (kernel_type == PERF_TYPE_HW_CACHE)
        return 0;
    if (config == (is_raw ? CODE_INSTRUCTIONS : PERF_COUNT_HW_INSTRUCTIONS))
        return 0x1;
    if (config == (is_raw ? CODE_CORE_CYCLES : PERF_COUNT_HW_CPU_CYCLES))
        return host()->watchdog ? 0 : 0x2;
    return config == (is_raw ? CODE_REFERENCE_CYCLES : PERF_COUNT_HW_REF_CPU_CYCLES) ? 0x4 : 0;
}

/* From Ice Lake to Meteor Lake, the cache, TLB and load events have only the first four counters.
 */
static bool needs_low_counter(unsigned kind, uint64_t config)
{
    const uint64_t code = config & SELECT_EVENT;

    return (kind & SPAN(ICE_LAKE, GOLDEN_COVE)) != 0 && code != 0x2e && code != 0x3c &&
           ((code > 0 && code < 0x90 && (kind != ON_ICE_LAKE || code != 0x0e)) ||
            (code >= 0xd0 && code < 0xe0));
}

static void add_term(struct counter_use *use, const struct core_type *core, unsigned type,
                     uint32_t kernel_type, uint64_t config, bool may_be_fixed)
{
    const unsigned kind = core->known.kind;
    const bool is_raw = kernel_type == core->type;

    if ((kind & ON_INTEL) == 0) {
        const bool is_pair = is_raw && (kind & ON_ZEN) != 0 &&
                             (config & (SELECT_EVENT | SELECT_EVENT_HIGH)) == ZEN_FLOPS_EVENT;
        use->general[type] += is_pair ? 2 : 1;
        return;
    }

    const unsigned fixed =
        may_be_fixed ? fixed_counter_for(kernel_type, config) & ~use->fixed[type] : 0;
    use->fixed[type] |= fixed;
    use->general[type] += fixed == 0;
    use->low[type] += is_raw && needs_low_counter(kind, config);
}

static void add_event(struct counter_use *use, const struct host_event *event,
                      const struct core_type *cores, unsigned type, bool may_be_fixed)
{
    const struct host_sum *sum = &event->sums[type];
    const struct kernel_event *form = &event->on[type];

    if (event->kind != HOST_EVENT_HARDWARE ||
        !(form->type == cores[type].type || form->type == PERF_TYPE_HARDWARE ||
          form->type == PERF_TYPE_HW_CACHE))
        return;
    use->general[type] += event->leader_config[type] != 0;
    for (unsigned term = 0; term == 0 || term < sum->terms; term++)
        add_term(use, &cores[type], type, form->type,
                 sum->terms > 0 ? sum->term[term].config : form->config, may_be_fixed);
}

unsigned counters_cost(const struct host_event *event)
{
    const struct core_type *cores = host()->cores;
    struct counter_use use = {0};
    unsigned cost = 0;

    for (unsigned type = 0; type < event->core_types; type++) {
        add_event(&use, event, cores, type, false);
        cost = use.general[type] > cost ? use.general[type] : cost;
    }
    return cost;
}

/* With no counter free, the load will say why, and that is the better explanation. */
bool counters_take(struct counter_use *use, const struct host_event *event)
{
    const struct host *machine = host();
    struct counter_use after = *use;

    for (unsigned type = 0; machine->counters > 0 && type < event->core_types; type++) {
        add_event(&after, event, machine->cores, type, true);
        if (after.general[type] > machine->cores[type].counters || after.low[type] > LOW_COUNTERS)
            return false;
    }
    *use = after;
    return true;
}
