#include "events/indices.h"

#include "events/state.h"
#include "pmu/perf_names.h"
#include "pmu/tables.h"
#include "pmu/translation.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define MAX_INDICES 1024 /* PAPI has ten bits for one */
#define MAX_LISTED  512

/* The events after the model's. Filled from the start and never emptied, so it needs no lock. */
static const struct event *_Atomic others[MAX_INDICES];
static unsigned listed_others;

static bool can_be_counted(const struct event *event)
{
    struct translation translation;

    translate_selection(&(struct selection){.event = event}, event->name, &translation);
    return translation.verdict != VERDICT_REFUSED && !translation.is_fallback;
}

static void list_host_events(void)
{
    const struct table *native = table_of_host(0);
    const struct model *model = NULL;

    model_current(&model);
    for (size_t i = 0; i < PERF_NAME_COUNT; i++)
        if (can_be_counted(&PERF_NAMES[i].event))
            others[listed_others++] = &PERF_NAMES[i].event;
    for (unsigned i = 0; i < native->count && listed_others < MAX_LISTED; i++) {
        const char *name = native->events[i].name;

        if (table_find(table_of_model(model), name, strlen(name)) == NULL)
            others[listed_others++] = &native->events[i];
    }
}

void indices_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, list_host_events);
}

unsigned listed_event_count(void)
{
    return table_of_model(events_model())->count + listed_others;
}

const struct event *event_at(unsigned index)
{
    const struct table *table = table_of_model(events_model());

    if (index < table->count)
        return &table->events[index];
    return index < MAX_INDICES ? others[index - table->count] : NULL;
}

int index_of(const struct event *event, unsigned *index)
{
    const struct table *table = table_of_model(events_model());

    if (event->table == table) {
        *index = (unsigned)(event - table->events);
        return PFMLIB_SUCCESS;
    }
    for (unsigned i = table->count; i < MAX_INDICES; i++) {
        const struct event *held = NULL;

        if (atomic_compare_exchange_strong(&others[i - table->count], &held, event) ||
            held == event) {
            *index = i;
            return PFMLIB_SUCCESS;
        }
    }
    log_error(ENOSPC, "a process can look up %d different events at most", MAX_INDICES);
    return PFMLIB_ERR_FULL;
}

int selection_of_event(const pfmlib_event_t *event, struct selection *selection)
{
    *selection = (struct selection){.event = event_at(event->event)};
    if (selection->event == NULL)
        return PFMLIB_ERR_INVAL;
    /* The host's events may have default masks. */
    if (event->num_masks > MAX_SELECTED_MASKS ||
        (event->num_masks == 0 && selection->event->mask_count > 0 &&
         selection->event->table->model != NULL))
        return PFMLIB_ERR_UMASK;

    for (unsigned i = 0; i < event->num_masks; i++) {
        if (event->unit_masks[i] >= selection->event->mask_count)
            return PFMLIB_ERR_UMASK;
        selection->masks[selection->mask_count++] = event->unit_masks[i];
    }
    return PFMLIB_SUCCESS;
}
