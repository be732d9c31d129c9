/* The calls that lead from a name or a code to an event. */
#include "events/events.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int lookup_failure(int result)
{
    return result == -ENOENT ? PFMLIB_ERR_NOTFOUND : PFMLIB_ERR_NOMEM;
}

EXPORTED pfm_err_t pfm_find_full_event(const char *name, pfmlib_event_t *event)
{
    struct selection selection;

    REQUIRE(name != NULL && event != NULL);
    memset(event, 0, sizeof(*event));

    const int result = lookup(events_model(), name, &selection);
    if (result < 0)
        return result == -EINVAL ? PFMLIB_ERR_UMASK : lookup_failure(result);
    event->num_masks = selection.mask_count;
    memcpy(event->unit_masks, selection.masks, selection.mask_count * sizeof(*selection.masks));
    return index_of(selection.event, &event->event);
}

EXPORTED pfm_err_t pfm_find_event_byname(const char *name, unsigned int *event)
{
    struct selection selection;

    REQUIRE(name != NULL && event != NULL);

    /* The masks are ignored, so a listed event wins over another model's that has them. */
    const size_t length = strcspn(name, ":");
    selection.event = table_find(table_of_model(events_model()), name, length);
    if (selection.event == NULL && perf_name_find(name, length) == NULL)
        selection.event = table_find(table_of_host(0), name, length);
    if (selection.event != NULL)
        return index_of(selection.event, event);

    const int result = lookup(events_model(), name, &selection);
    return result == 0 || result == -EINVAL ? index_of(selection.event, event)
                                            : lookup_failure(result);
}

/* Only the model's events have codes that a program can know. */
EXPORTED pfm_err_t pfm_find_event_bycode_next(int code, unsigned int after, unsigned int *event)
{
    REQUIRE(event != NULL);
    for (unsigned i = after + 1; i < table_of_model(events_model())->count; i++) {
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
    return pfm_find_event_bycode_next(code, UINT_MAX, event); /* the next index is 0 */
}

EXPORTED pfm_err_t pfm_find_event(const char *name_or_code, unsigned int *event)
{
    char *end = NULL;

    REQUIRE(name_or_code != NULL && event != NULL);
    if (!isdigit((unsigned char)name_or_code[0]))
        return pfm_find_event_byname(name_or_code, event);

    const unsigned long code = strtoul(name_or_code, &end, 0);
    REQUIRE(*end == '\0' && code <= INT_MAX);
    return pfm_find_event_bycode((int)code, event);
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

/* The caller named no event, so where the PMU has none, it gets a clock under the clock's name. */
static int find_or_clock(enum generic_id generic, const char *clock, pfmlib_event_t *event)
{
    struct translation translation;

    REQUIRE(event != NULL);

    const struct old_event *old = events_model()->events;
    while (old->generic != generic)
        old++;
    translate_code(events_model(), old->code, &translation);
    if (translation.resource_error != 0)
        return PFMLIB_ERR_NOMEM;
    if (translation.verdict != VERDICT_REFUSED)
        return pfm_find_full_event(old->name, event);
    notice_clock("this machine has no hardware PMU, so the cycle event is cpu-clock and the "
                 "instruction event is task-clock: ");
    return pfm_find_full_event(clock, event);
}

EXPORTED pfm_err_t pfm_get_cycle_event(pfmlib_event_t *event)
{
    return find_or_clock(CYCLES, "cpu-clock", event);
}

EXPORTED pfm_err_t pfm_get_inst_retired_event(pfmlib_event_t *event)
{
    return find_or_clock(INSTRUCTIONS, "task-clock", event);
}
