/* The calls that lead from a name or a code to an event. */
#include "events/indices.h"
#include "events/state.h"
#include "pmu/lookup.h"
#include "pmu/select.h"
#include "pmu/tables.h"
#include "pmu/translation.h"
#include "support/sys.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

EXPORTED pfm_err_t pfm_find_full_event(const char *name, pfmlib_event_t *event)
{
    struct selection selection;

    REQUIRE(name != NULL && event != NULL);
    memset(event, 0, sizeof(*event));

    const enum lookup_result result = lookup(events_model(), name, &selection);
    if (result == LOOKUP_RESOURCE_ERROR)
        return PFMLIB_ERR_NOMEM;
    if (result != LOOKUP_FOUND)
        return result == LOOKUP_BAD_MASK ? PFMLIB_ERR_UMASK : PFMLIB_ERR_NOTFOUND;
    event->num_masks = selection.mask_count;
    memcpy(event->unit_masks, selection.masks, selection.mask_count * sizeof(*selection.masks));
    return index_of(selection.event, &event->event);
}

EXPORTED pfm_err_t pfm_find_event_byname(const char *name, unsigned int *event)
{
    struct selection selection;

    REQUIRE(name != NULL && event != NULL);
    for (unsigned i = 0, count = listed_event_count(); i < count; i++) {
        if (is_named(event_at(i)->name, name, strcspn(name, ":"))) {
            *event = i;
            return PFMLIB_SUCCESS;
        }
    }

    const enum lookup_result result = lookup(events_model(), name, &selection);
    if (result == LOOKUP_RESOURCE_ERROR)
        return PFMLIB_ERR_NOMEM;
    if (result == LOOKUP_NO_EVENT)
        return PFMLIB_ERR_NOTFOUND;
    return index_of(selection.event, event);
}

/* Only the model's events have codes that a program can know. */
static int find_code_from(unsigned first, int code, unsigned *event)
{
    for (unsigned i = first; i < table_of_model(events_model())->count; i++) {
        int its_code = 0;

        if (pfm_get_event_code(i, &its_code) == PFMLIB_SUCCESS && its_code == code) {
            *event = i;
            return PFMLIB_SUCCESS;
        }
    }
    return PFMLIB_ERR_NOTFOUND;
}

EXPORTED pfm_err_t pfm_find_event_bycode(int code, unsigned int *event)
{
    REQUIRE(event != NULL);
    return find_code_from(0, code, event);
}

EXPORTED pfm_err_t pfm_find_event_bycode_next(int code, unsigned int after, unsigned int *event)
{
    REQUIRE(event != NULL);
    return find_code_from(after + 1, code, event);
}

EXPORTED pfm_err_t pfm_find_event(const char *name_or_code, unsigned int *event)
{
    char *end = NULL;

    REQUIRE(name_or_code != NULL && event != NULL);
    if (!isdigit((unsigned char)name_or_code[0]))
        return pfm_find_event_byname(name_or_code, event);

    const unsigned long code = strtoul(name_or_code, &end, 0);
    REQUIRE(*end == '\0' && code <= INT_MAX);
    return find_code_from(0, (int)code, event);
}

EXPORTED pfm_err_t pfm_find_event_mask(unsigned int event, const char *name, unsigned int *mask)
{
    REQUIRE(event_at(event) != NULL && name != NULL && mask != NULL);

    const int found = event_find_mask(event_at(event), name, strlen(name));
    if (found < 0)
        return PFMLIB_ERR_UMASK;
    *mask = (unsigned)found;
    return PFMLIB_SUCCESS;
}

/* The caller asked for no event by name, so where there is none it gets a clock under its own. */
static int find_or_clock(const char *name, const char *clock, pfmlib_event_t *event)
{
    struct selection selection;
    struct translation translation;
    int result = pfm_find_full_event(name, event);

    if (result == PFMLIB_SUCCESS)
        result = selection_of_event(event, &selection);
    if (result != PFMLIB_SUCCESS)
        return result;
    translate_selection(&selection, name, &translation);
    if (translation.verdict != VERDICT_REFUSED)
        return PFMLIB_SUCCESS;
    notice_clock("this machine has no hardware PMU, so the cycle event is cpu-clock and the "
                 "instruction event is task-clock: ");
    return pfm_find_full_event(clock, event);
}

EXPORTED pfm_err_t pfm_get_cycle_event(pfmlib_event_t *event)
{
    REQUIRE(event != NULL);
    return find_or_clock(events_model()->is_intel ? "UNHALTED_CORE_CYCLES" : "CPU_CLK_UNHALTED",
                         "cpu-clock", event);
}

EXPORTED pfm_err_t pfm_get_inst_retired_event(pfmlib_event_t *event)
{
    REQUIRE(event != NULL);
    return find_or_clock(events_model()->is_intel ? "INSTRUCTIONS_RETIRED" : "RETIRED_INSTRUCTIONS",
                         "task-clock", event);
}
