/* Sets up mem-loads and mem-stores on Intel's PEBS or AMD's IBS, from sysfs as perf mem does. */
#include "pmu/translation.h"

#include <string.h>

#define IBS           "ibs_op"
#define LEAST_LATENCY 30   /* cycles: perf mem's default */
#define MOST_PRECISE  2    /* level 3 takes one particular counter, and refuses short periods */
#define IDLE_LEADER   0xc0 /* instructions, for which every Intel core has a fixed counter */
#define USE_FAULTS    "; page-faults gives data addresses on any machine"

static bool can_sample(const struct kernel_event *event)
{
    return host()->forbidden || host_try_sampling(event, -1) == 0;
}

static bool resolve_pebs(struct host_event *event, unsigned core_type)
{
    const char *pmu = host()->cores[core_type].name;
    struct kernel_event *form = &event->on[core_type];
    struct kernel_event leader = {0};

    if (!sysfs_event_read(pmu, event->name, form))
        return false;
    if (strcmp(event->name, "mem-loads") == 0) {
        sysfs_event_set(pmu, "ldlat", LEAST_LATENCY, form);
        if (sysfs_event_read(pmu, "mem-loads-aux", &leader))
            event->leader_config[core_type] = leader.config;
    }
    for (form->precise_ip = MOST_PRECISE; form->precise_ip > 0; form->precise_ip--)
        if (can_sample(form))
            return true;
    return false;
}

/* The core types' groups must have the same members, so all get a leader if any needs it. */
static void even_out_leaders(struct host_event *event)
{
    bool is_needed = false;

    for (unsigned i = 0; i < event->core_types; i++)
        is_needed |= event->leader_config[i] != 0;
    for (unsigned i = 0; is_needed && i < event->core_types; i++)
        if (event->leader_config[i] == 0)
            event->leader_config[i] = IDLE_LEADER;
}

static void resolve_ibs(uint32_t type, struct translation *translation)
{
    struct kernel_event *form = &translation->event.on[0];

    translation->event.name = IBS;
    translation->verdict = VERDICT_APPROXIMATE;
    translation->note = "IBS counts cycles and samples micro-ops of every kind, so look at each "
                        "entry's operation";
    form->type = type;
    form->own_pmu = true;
    translation->has_no_filter = !sysfs_event_set(IBS, "swfilt", 1, form);
    form->kernel = translation->has_no_filter;
    if (translation->has_no_filter && !host()->kernel_allowed && !host()->forbidden)
        translation_refuse(translation,
                           "this kernel's IBS always samples kernel mode too: give the "
                           "program CAP_PERFMON, or use a kernel with ibs_op/format/swfilt");
    else if (can_sample(form))
        return;
    else if (host_try_sampling(form, 0) == 0)
        translation->more_note = "this kernel samples IBS only in a system-wide context";
    else
        translation_refuse(translation,
                           "before Linux 6.2, IBS samples only whole CPUs, which needs "
                           "CAP_PERFMON" USE_FAULTS);
}

void memory_event_resolve(struct translation *translation)
{
    struct host_event *event = &translation->event;
    char type[16];

    if (host_read_pmu_file(IBS, "type", type, sizeof(type))) {
        resolve_ibs((uint32_t)text_number(type, 10), translation);
        return;
    }
    for (unsigned i = 0; i < event->core_types; i++)
        if (!resolve_pebs(event, i))
            translation_refuse(translation, "this machine offers neither PEBS nor IBS" USE_FAULTS);
    even_out_leaders(event);
}
