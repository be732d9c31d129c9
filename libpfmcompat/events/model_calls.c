/* The calls that belong to one model. */
#include "events/indices.h"
#include "events/state.h"
#include "support/sys.h"

#include <perfmon/pfmlib_core.h>
#include <perfmon/pfmlib_intel_atom.h>
#include <perfmon/pfmlib_intel_nhm.h>
#include <string.h>

/* Exported by libpfm 3, though no header declared it. */
int pfm_amd64_get_event_umask(unsigned int event, unsigned long *mask);

static bool is_precise_on(enum model_id model, const pfmlib_event_t *event)
{
    struct selection selection;

    if (events_model() == NULL || event == NULL ||
        selection_of_event(event, &selection) != PFMLIB_SUCCESS || selection.event->table == NULL ||
        selection.event->table->model != &MODELS[model])
        return false;
    for (unsigned i = 0; i < selection.mask_count; i++)
        if (!selection.event->masks[selection.masks[i]].is_precise)
            return false;
    return selection.mask_count > 0 || selection.event->is_precise;
}

EXPORTED int pfm_core_is_pebs(pfmlib_event_t *event)
{
    return is_precise_on(MODEL_CORE, event);
}

EXPORTED int pfm_nhm_is_pebs(pfmlib_event_t *event)
{
    return is_precise_on(MODEL_NEHALEM, event);
}

EXPORTED int pfm_nhm_is_uncore(pfmlib_event_t *event)
{
    (void)event;
    return false;
}

EXPORTED int pfm_intel_atom_has_pebs(pfmlib_event_t *event)
{
    (void)event;
    return false;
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
