/* Finds the precise form of an old event, for the formats pebs and pebs_core. */
#include "pmu/precise.h"

#include "pmu/translation.h"
#include "support/sys.h"

#include <errno.h>

/* Like the old records, this level gives the address after the instruction. */
#define AFTER_THE_INSTRUCTION 1
#define LATENCY_FIELD         UINT64_C(0xffff)

/* These cores take records for a few events alone, and the kernel accepts the others in silence. */
#define ON_FEW_EVENTS  SPAN(SANDY_BRIDGE, SKYLAKE)
#define NOT_TAKEN_CODE 0x10c4

/* The engine's lock guards these two. */
static struct translation load_latency;
static bool has_load_latency;

bool pebs_has_latency(void)
{
    return model_in_use()->load_latency_event != 0;
}

bool pebs_is_load_latency(uint64_t select)
{
    return pebs_has_latency() &&
           (select & (TOKEN_BITS | SELECT_CODE)) == model_in_use()->load_latency_event;
}

int pebs_check(void)
{
    char level[16];
    bool has_pebs = host()->vendor == HOST_VENDOR_INTEL && host()->has_pmu;

    if (model_pmc(model_in_use(), PEBS_PMC) == NULL)
        return log_error(EINVAL,
                         "the %s PMU has no PEBS: set PFMCOMPAT_PMU to core, atom, nehalem or "
                         "westmere",
                         model_in_use()->name);
    resource_error_forget();
    for (unsigned type = 0; has_pebs && type < host()->core_types; type++)
        has_pebs = host_read_pmu_file(host()->cores[type].name, "caps/max_precise", level,
                                      sizeof(level)) &&
                   text_number(level, 10) >= AFTER_THE_INSTRUCTION;

    const int result = resource_error_check();
    if (result < 0 || has_pebs)
        return result;
    return log_error(EINVAL, "this machine lacks PEBS, which needs an Intel CPU and is seldom "
                             "passed on to a virtual machine: sample with the default format");
}

static void find_load_latency(struct translation *translation)
{
    if (!host_listed_resolve("mem-loads", NULL, translation))
        translation_refuse(translation, "this CPU cannot measure the latency of loads");
}

int pebs_prepare(void)
{
    int result = pebs_check();

    if (result < 0 || !pebs_has_latency() || has_load_latency)
        return result;
    find_load_latency(&load_latency);
    result = resource_error_check();
    has_load_latency = result == 0 && load_latency.verdict != VERDICT_REFUSED;
    return result;
}

bool pebs_latency_event(uint64_t select, struct host_event *event)
{
    if (!has_load_latency)
        return false;

    struct translation translation = load_latency;
    translation_set_modes(select, &translation);
    *event = translation.event;
    return true;
}

/* Changes a form into the one that a core of ON_FEW_EVENTS samples precisely, if there is one. */
static bool choose_precise_code(const struct core_type *core, struct kernel_event *form)
{
    static const uint16_t CODES[] = {
        [PERF_COUNT_HW_INSTRUCTIONS] = 0x01c0,
        [PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 0x04c4,
        [PERF_COUNT_HW_BRANCH_MISSES] = 0x04c5,
    };

    if (form->type == PERF_TYPE_HARDWARE && form->config < COUNT_OF(CODES)) {
        form->type = core->type;
        form->config = CODES[form->config];
    }
    if (form->type != core->type || (form->config & SELECT_CONDITION) != 0)
        return false;

    /* Retired micro-ops, branches, front-end events and memory accesses. */
    const uint64_t event = form->config & SELECT_EVENT;
    return form->config == CODES[PERF_COUNT_HW_INSTRUCTIONS] || event == 0xc2 || event == 0xcd ||
           (event >= 0xc4 && event <= 0xc6 && (form->config & SELECT_MASKS) != 0 &&
            form->config != NOT_TAKEN_CODE) ||
           (event >= 0xd0 && event <= 0xd3);
}

static void translate_load_latency(uint64_t select, uint64_t latency,
                                   struct translation *translation)
{
    find_load_latency(translation);
    if (translation->verdict == VERDICT_REFUSED)
        return;
    translation_set_modes(select, translation);
    for (struct kernel_event *form = translation->event.on;
         form < translation->event.on + translation->event.core_types; form++)
        form->config1 = (form->config1 & ~LATENCY_FIELD) | latency;
    if ((select & (SELECT_CONDITION | SELECT_SCOPE)) != 0)
        translation_refuse(translation, "load latency takes no threshold, invert, edge or "
                                        "any-thread setting; clear them");
    else if (latency < PEBS_LEAST_LATENCY || latency > PEBS_MOST_LATENCY)
        translation_refuse(translation, "load latency needs its bit in PMC17, and in PMC18 a "
                                        "threshold from 3 to 65535 cycles (ld_lat_thres)");
}

int pebs_event(uint64_t select, uint64_t latency, struct host_event *event)
{
    struct translation translation = {0};
    char storage[128];
    struct text name = TEXT_IN(storage);

    if (pebs_is_load_latency(select))
        translate_load_latency(select, latency, &translation);
    else
        select_translate(model_in_use(), select, &translation);
    *event = translation.event;
    for (unsigned type = 0; translation.verdict != VERDICT_REFUSED && type < event->core_types;
         type++) {
        const struct core_type *core = &host()->cores[type];

        event->on[type].precise_ip = has_bit(event->lacking, type) ? 0 : AFTER_THE_INSTRUCTION;
        if (event->kind != HOST_EVENT_HARDWARE || ((core->known.kind & ON_FEW_EVENTS) != 0 &&
                                                   !choose_precise_code(core, &event->on[type])))
            translation_refuse(&translation, "this CPU takes no precise records of the event that "
                                             "stands for it; sample it with the default format");
    }
    if (translation.verdict != VERDICT_REFUSED)
        return 0;
    select_name(model_in_use(), select, &name);
    return log_error(EINVAL, "%s cannot be sampled with PEBS: %s", storage, translation.note);
}
