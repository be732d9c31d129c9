/* The event API's state: initialisation, options, and the indices of events. */
#include "events/events.h"

#include <stdlib.h>
#include <string.h>

#define MAX_INDICES 1024 /* PAPI has ten bits for an index */
#define MAX_LISTED  512

/* libpfm 3 exported this call, though no header declared it. */
void pfm_init_syscalls(void);

static atomic_bool initialised;
static atomic_bool verbose;

/* The events after the model's. Slots fill from the start and stay full, so readers need no lock.
 */
static const struct event *_Atomic others[MAX_INDICES];
static unsigned listed_others;

const struct model *events_model(void)
{
    return initialised ? model_in_use() : NULL;
}

FILE *events_verbose_stream(void)
{
    const char *variable = secure_getenv("LIBPFM_VERBOSE");

    if (variable != NULL ? variable[0] < '1' || variable[0] > '9' : !verbose)
        return NULL;
    return secure_getenv("LIBPFM_DEBUG_STDOUT") != NULL ? stdout : stderr;
}

static bool can_be_counted(const struct event *event)
{
    struct translation translation;

    translate_selection(&(struct selection){.event = event}, event->name, &translation);
    return translation.verdict != VERDICT_REFUSED && !translation.is_fallback;
}

/* The host's events are listed when an index first needs them, since that starts libpfm4. */
static int list_host_events(void)
{
    const struct table *model = table_of_model(model_in_use());
    unsigned count = 0;

    resource_error_forget();
    for (size_t i = 0; i < PERF_NAME_COUNT; i++)
        if (can_be_counted(&PERF_NAMES[i].event))
            others[count++] = &PERF_NAMES[i].event;

    const struct table *native = table_of_host(0);
    for (unsigned i = 0; i < native->count && count < MAX_LISTED; i++)
        if (table_find(model, native->events[i].name, strlen(native->events[i].name)) == NULL)
            others[count++] = &native->events[i];

    const int result = resource_error_check();
    while (result < 0 && count > 0)
        others[--count] = NULL;
    listed_others = count;
    return result;
}

static bool has_list(void)
{
    static struct once once;

    return once_until_done(&once, list_host_events) == 0;
}

int count_listed_events(unsigned *count)
{
    if (!has_list())
        return PFMLIB_ERR_NOMEM;
    *count = table_of_model(events_model())->count + listed_others;
    return PFMLIB_SUCCESS;
}

const struct event *event_at(unsigned index)
{
    const struct table *table = table_of_model(events_model());

    if (index < table->count)
        return &table->events[index];
    return index < MAX_INDICES && has_list() ? others[index - table->count] : NULL;
}

int index_of(const struct event *event, unsigned *index)
{
    const struct table *table = table_of_model(events_model());

    if (event->table == table) {
        *index = (unsigned)(event - table->events);
        return PFMLIB_SUCCESS;
    }
    if (!has_list())
        return PFMLIB_ERR_NOMEM;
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

EXPORTED pfm_err_t pfm_initialize(void)
{
    const struct model *model = NULL;
    int result = model_current(&model);

    if (result == 0)
        result = translation_prepare();
    if (result < 0)
        return result == -ENOMEM ? PFMLIB_ERR_NOMEM : PFMLIB_ERR_NOTSUPP;
    initialised = true;
    return PFMLIB_SUCCESS;
}

/* libpfm 3 looked up the system call numbers here. pfmcompat's calls need none. */
EXPORTED void pfm_init_syscalls(void)
{
}

EXPORTED pfm_err_t pfm_force_pmu(int type)
{
    const struct model *model = model_of_type(type);

    if (model == NULL || model_force(model) < 0)
        return PFMLIB_ERR_NOTSUPP;
    return pfm_initialize();
}

EXPORTED pfm_err_t pfm_set_options(pfmlib_options_t *options)
{
    if (options == NULL)
        return PFMLIB_ERR_INVAL;
    verbose = options->pfm_verbose;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_version(unsigned int *version)
{
    if (version == NULL)
        return PFMLIB_ERR_INVAL;
    *version = PFMLIB_VERSION;
    return PFMLIB_SUCCESS;
}

/* Scripts match libpfm 3's wording, so the wording is part of the interface. */
EXPORTED char *pfm_strerror(int code)
{
    static char *const MESSAGES[] = {
        [PFMLIB_SUCCESS] = "success",
        [-PFMLIB_ERR_NOTSUPP] = "not supported",
        [-PFMLIB_ERR_INVAL] = "invalid parameters",
        [-PFMLIB_ERR_NOINIT] = "pfmlib not initialized",
        [-PFMLIB_ERR_NOTFOUND] = "event not found",
        [-PFMLIB_ERR_NOASSIGN] = "cannot assign events to counters",
        [-PFMLIB_ERR_FULL] = "buffer is full or too small",
        [-PFMLIB_ERR_EVTMANY] = "event used more than once",
        [-PFMLIB_ERR_MAGIC] = "invalid model specific magic number",
        [-PFMLIB_ERR_FEATCOMB] = "invalid combination of model specific features",
        [-PFMLIB_ERR_EVTSET] = "incompatible event sets",
        [-PFMLIB_ERR_EVTINCOMP] = "incompatible events combination",
        [-PFMLIB_ERR_TOOMANY] = "too many events or unit masks",
        [-PFMLIB_ERR_IRRTOOBIG] = "code range too big",
        [-PFMLIB_ERR_IRREMPTY] = "empty code range",
        [-PFMLIB_ERR_IRRINVAL] = "invalid code range",
        [-PFMLIB_ERR_IRRTOOMANY] = "too many code ranges",
        [-PFMLIB_ERR_DRRINVAL] = "invalid data range",
        [-PFMLIB_ERR_DRRTOOMANY] = "too many data ranges",
        [-PFMLIB_ERR_BADHOST] = "not supported by host cpu",
        [-PFMLIB_ERR_IRRALIGN] = "code range is not bundle-aligned",
        [-PFMLIB_ERR_IRRFLAGS] = "code range requires some flags in rr_flags",
        [-PFMLIB_ERR_UMASK] = "invalid or missing unit mask",
        [-PFMLIB_ERR_NOMEM] = "out of memory",
    };

    return code <= 0 && code > -(int)COUNT_OF(MESSAGES) ? MESSAGES[-code] : "unknown error code";
}
