/* Finds an event by name: in a model, then in the other old models, then among the host's. */
#include "pmu/translation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HOST_PREFIX "host::"
#define SHOWN       128 /* bytes of a bad name */

/* A host event that no table lists, such as a breakpoint. */
struct unlisted {
    struct event event;
    struct unlisted *next;
    char name[];
};

static struct unlisted *_Atomic unlisted_events;

static const struct event *remember(const char *name)
{
    const size_t size = strlen(name) + 1;

    for (const struct unlisted *each = unlisted_events; each != NULL; each = each->next)
        if (text_casecmp(each->name, name) == 0)
            return &each->event;

    struct unlisted *added = calloc(1, sizeof(*added) + size);
    if (added == NULL) {
        resource_error_note(-ENOMEM);
        return NULL;
    }
    memcpy(added->name, name, size);
    added->event = (struct event){.name = added->name, .description = "An event of this host"};
    while (!atomic_compare_exchange_weak(&unlisted_events, &added->next, added))
        continue;
    return &added->event;
}

/* The state of one search. A bad mask is blamed on the first event that bears the name. */
struct search {
    const char *name;
    const struct event *first_named;
};

static bool find_in(const struct table *table, struct search *search, struct selection *selection)
{
    const bool is_found = table_select(table, search->name, selection);

    if (search->first_named == NULL)
        search->first_named = selection->event;
    return is_found && (selection->mask_count > 0 || selection->event->mask_count == 0);
}

static bool find_on_host(struct search *search, struct selection *selection)
{
    const char *name = search->name;
    const size_t length = strcspn(name, ":");
    const struct perf_name *perf = perf_name_find(name, length);
    struct translation translation;

    if (perf != NULL) {
        *selection = (struct selection){.event = search->first_named = &perf->event};
        return name[length] == '\0';
    }
    if (find_in(table_of_host(0), search, selection))
        return true;
    /* libpfm4 has default masks. Its modifiers are for PFMCOMPAT_MAP: libpfm 3 knew none. */
    if (selection->event != NULL)
        return name[length] == '\0' && host_event_resolve(name, &translation);
    if (!host_event_resolve(name, &translation))
        return false;
    selection->event = remember(name);
    return selection->event != NULL;
}

/* Another model's event must not hide the host's event of that name, unless the user mapped it. */
static bool find_anywhere(const struct model *model, struct search *search,
                          struct selection *selection)
{
    struct selection second_best = {0};

    if (find_in(table_of_model(model), search, selection))
        return true;
    if (search->first_named != NULL && strchr(search->name, ':') == NULL)
        return false;
    for (size_t i = 0; i < MODEL_COUNT; i++) {
        if (MODELS[i] == model || !find_in(&MODEL_TABLES[i], search, selection))
            continue;
        if (map_for_code(MODELS[i], selection_code(selection)) != NULL)
            return true;
        if (second_best.event == NULL)
            second_best = *selection;
    }
    if (find_on_host(search, selection))
        return true;
    *selection = second_best;
    return second_best.event != NULL;
}

int trim_name(const char *name, char bare[MAX_NAME_LENGTH + 1])
{
    name += strspn(name, TEXT_BLANKS);

    size_t length = strnlen(name, MAX_NAME_LENGTH + 1);
    if (length > MAX_NAME_LENGTH)
        return log_error(EINVAL, "an event's name may have %d bytes at most", MAX_NAME_LENGTH);
    length = text_trimmed_length(name, length);
    memcpy(bare, name, length);
    bare[length] = '\0';
    return 0;
}

int lookup(const struct model *model, const char *name, struct selection *selection)
{
    char bare[MAX_NAME_LENGTH + 1];
    struct search search = {.name = bare};

    *selection = (struct selection){0};
    if (trim_name(name, bare) < 0)
        return -ENOENT;
    if (text_ncasecmp(bare, HOST_PREFIX, strlen(HOST_PREFIX)) == 0)
        search.name += strlen(HOST_PREFIX);
    resource_error_forget();

    const bool is_found = search.name == bare ? find_anywhere(model, &search, selection)
                                              : find_on_host(&search, selection);
    const int result = resource_error_check();
    if (result < 0 || is_found)
        return result;

    *selection = (struct selection){.event = search.first_named};
    if (search.first_named == NULL)
        return set_error(ENOENT, "there is no event '%.*s': see 'pfminfo events'%s", SHOWN, bare,
                         host()->has_pmu && table_of_host(0)->count == 0
                             ? "; this build's libpfm4 does not know this CPU, so give the CPU's "
                               "own events as rCODE"
                             : "");
    return set_error(EINVAL, "'%.*s' has a missing or unknown unit mask: see 'pfminfo events %s'",
                     SHOWN, bare, search.first_named->name);
}
