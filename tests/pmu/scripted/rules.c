/* What Linux checks when an event is opened. */
#include "state.h"

#include <errno.h>

#define IBS_SOFTWARE_FILTER 0x1 /* in config2 */
#define MEM_LOADS           0x01cd
#define MEM_LOADS_AUX       0x8203

static bool is_permitted(const struct event *event)
{
    const int highest_level = event->tid == -1 ? 0 : !event->attr.exclude_kernel ? 1 : 2;

    /* Debian's levels above 2 do not yield to CAP_PERFMON. */
    return (script.machine.capable && script.machine.paranoid <= 2) ||
           script.machine.paranoid <= highest_level;
}

bool is_ibs(const struct event *event)
{
    return event->attr.type == SCRIPTED_IBS_TYPE && script_file("ibs_op/type") != NULL;
}

static int check_ibs(const struct perf_event_attr *attr)
{
    const bool can_filter =
        script_file("ibs_op/format/swfilt") != NULL && (attr->config2 & IBS_SOFTWARE_FILTER) != 0;

    if (!can_filter && (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv))
        return -EINVAL;
    return attr->sample_period == 0 ? -EINVAL : 0;
}

/* A generic event with no PMU type in its upper half goes to the first core type. */
static int choose_core(struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    const bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    const uint32_t named = is_generic ? (uint32_t)(attr->config >> 32) : attr->type;

    for (unsigned i = 0; i < script.machine.core_types; i++) {
        const struct scripted_core *core = &script.machine.cores[i];

        if (core->type != (is_generic && named == 0 ? PERF_TYPE_RAW : named))
            continue;
        if (attr->type == PERF_TYPE_HARDWARE && (core->lacks >> (attr->config & 31) & 1) != 0)
            return -ENOENT;
        if (event->cpu >= 0 && (unsigned)event->cpu % script.machine.core_types != i)
            return -ENOENT;
        /* The kernel cannot check a group on a PMU that has no CPU online. */
        if (core->type == SCRIPTED_ATOM_TYPE && *script_file("cpu_atom/cpus") == '\0')
            return -ENOMEM;
        event->core = (int)i;
        return 0;
    }
    return -ENOENT;
}

bool is_period_refused(const struct event *event, uint64_t period)
{
    return period >> 63 != 0 || (event->core != NO_CORE && period < script.machine.least_period);
}

static bool lacks_its_leader(const struct event *event)
{
    return event->core == 0 && event->attr.config == MEM_LOADS && event->attr.precise_ip > 0 &&
           (event->attr.sample_type & PERF_SAMPLE_DATA_SRC) != 0 &&
           (script_file("cpu/events/mem-loads-aux") ||
            script_file("cpu_core/events/mem-loads-aux")) &&
           event->leader->attr.config != MEM_LOADS_AUX;
}

int check_event(struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;

    if (!is_permitted(event))
        return -EACCES;
    if (event->leader->tid != event->tid || event->leader->cpu != event->cpu)
        return -EINVAL;
    if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT)
        return 0;
    if (is_ibs(event))
        return event->tid != -1 && script_file(SCRIPTED_IBS_FOR_CPUS_ONLY) != NULL
                   ? -EINVAL
                   : check_ibs(attr);

    const int result = choose_core(event);
    if (result < 0)
        return result;
    if (attr->precise_ip > script.machine.max_precise_ip ||
        (attr->sample_period != 0 && script.machine.cannot_sample))
        return -EOPNOTSUPP;
    if (attr->sample_period != 0 ? is_period_refused(event, attr->sample_period)
                                 : attr->precise_ip > 0)
        return -EINVAL;
    if (lacks_its_leader(event))
        return -ENODATA;
    return group_could_fit(event->leader) ? 0 : -EINVAL;
}
