/* The calls that describe the PMU model, and those that belong to one model. */
#include "events/events.h"

#include <perfmon/pfmlib_core.h>
#include <perfmon/pfmlib_intel_atom.h>
#include <perfmon/pfmlib_intel_nhm.h>
#include <string.h>

static int mask_of(const struct model_register *registers, size_t count, pfmlib_regmask_t *mask)
{
    *mask = (pfmlib_regmask_t){{0}};
    for (size_t i = 0; i < count; i++)
        pfm_regmask_set(mask, registers[i].number);
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_list_supported_pmus(int (*print)(const char *format, ...))
{
    if (print == NULL)
        return PFMLIB_ERR_INVAL;
    print("supported PMU models: ");
    for (size_t i = 0; i < MODEL_COUNT; i++)
        print("[%s] ", MODELS[i]->libpfm_name);
    print("\ndetected host PMU: %s\n",
          events_model() != NULL ? events_model()->libpfm_name : "not detected yet");
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_pmu_name_bytype(int type, char *name, size_t size)
{
    const struct model *model = model_of_type(type);

    if (model == NULL || name == NULL || size == 0)
        return PFMLIB_ERR_INVAL;
    snprintf(name, size, "%s", model->libpfm_name);
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_pmu_name(char *name, int size)
{
    REQUIRE(name != NULL && size > 0);
    model_note_asked();
    snprintf(name, (size_t)size, "%s", events_model()->libpfm_name);
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_pmu_type(int *type)
{
    REQUIRE(type != NULL);
    model_note_asked();
    *type = events_model()->type;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_is_pmu_supported(int type)
{
    REQUIRE(true);
    return model_of_type(type) != NULL ? PFMLIB_SUCCESS : PFMLIB_ERR_NOTSUPP;
}

EXPORTED pfm_err_t pfm_get_impl_pmcs(pfmlib_regmask_t *pmcs)
{
    REQUIRE(pmcs != NULL);
    return mask_of(events_model()->pmcs, events_model()->pmc_count, pmcs);
}

EXPORTED pfm_err_t pfm_get_impl_pmds(pfmlib_regmask_t *pmds)
{
    REQUIRE(pmds != NULL);
    return mask_of(events_model()->pmds, events_model()->pmd_count, pmds);
}

/* Every PMD of the models is a counter. */
EXPORTED pfm_err_t pfm_get_impl_counters(pfmlib_regmask_t *counters)
{
    return pfm_get_impl_pmds(counters);
}

EXPORTED pfm_err_t pfm_get_num_pmcs(unsigned int *count)
{
    REQUIRE(count != NULL);
    *count = (unsigned)events_model()->pmc_count;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_num_pmds(unsigned int *count)
{
    REQUIRE(count != NULL);
    *count = (unsigned)events_model()->pmd_count;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_num_counters(unsigned int *count)
{
    return pfm_get_num_pmds(count);
}

EXPORTED pfm_err_t pfm_get_hw_counter_width(unsigned int *width)
{
    REQUIRE(width != NULL);
    *width = events_model()->libpfm_width;
    return PFMLIB_SUCCESS;
}

/* libpfm 3 exported this call, though no header declared it. */
int pfm_amd64_get_event_umask(unsigned int event, unsigned long *mask);

static bool is_precise_on(const struct model *model, const pfmlib_event_t *event)
{
    struct selection selection;

    if (events_model() == NULL || event == NULL ||
        selection_of_event(event, &selection) != PFMLIB_SUCCESS ||
        model_of_event(selection.event) != model)
        return false;
    for (unsigned i = 0; i < selection.mask_count; i++)
        if (!selection.event->masks[selection.masks[i]].is_precise)
            return false;
    return selection.mask_count > 0 || selection.event->is_precise;
}

bool event_is_precise(const pfmlib_event_t *event)
{
    return is_precise_on(events_model(), event);
}

EXPORTED int pfm_core_is_pebs(pfmlib_event_t *event)
{
    return is_precise_on(&core_model, event);
}

EXPORTED int pfm_nhm_is_pebs(pfmlib_event_t *event)
{
    return is_precise_on(&nehalem_model, event) || is_precise_on(&westmere_model, event);
}

EXPORTED int pfm_nhm_is_uncore(pfmlib_event_t *event)
{
    (void)event;
    return false;
}

EXPORTED int pfm_intel_atom_has_pebs(pfmlib_event_t *event)
{
    return is_precise_on(&atom_model, event);
}

/* AMD's event codes have no mask built in. */
EXPORTED int pfm_amd64_get_event_umask(unsigned int event, unsigned long *mask)
{
    REQUIRE(event_at(event) != NULL && mask != NULL);
    *mask = 0;
    return PFMLIB_SUCCESS;
}

EXPORTED int pfm_nhm_data_src_desc(unsigned int source, char **description)
{
    static const char *const SOURCES[] = {
        "an L3 miss of unknown cause",
        "the L1 data cache",
        "a fill of the same line that was under way",
        "the L2 cache",
        "the L3 cache, with no snoop",
        "the L3 cache, after a snoop that found no modified copy",
        "a modified copy in another core of this package",
        "reserved",
        "a clean copy in another package's cache",
        "reserved",
        "local memory, into the shared state",
        "remote memory, into the shared state",
        "local memory, into the exclusive state",
        "remote memory, into the exclusive state",
        "reserved",
        "uncacheable memory",
    };

    if (source >= COUNT_OF(SOURCES) || description == NULL)
        return PFMLIB_ERR_INVAL;
    *description = strdup(SOURCES[source]);
    return *description != NULL ? PFMLIB_SUCCESS : PFMLIB_ERR_NOMEM;
}
