#include "pmu/lookup.h"

#include "pmu/host_events.h"
#include "pmu/perf_names.h"
#include "pmu/shortage.h"
#include "pmu/tables.h"
#include "pmu/translation.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
        if (strcasecmp(each->name, name) == 0)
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

/* The state of one search. The first event that bears the name is what a bad mask is blamed on. */
struct search {
    const char *name;
    const struct event *namesake;
};

static bool find_in(const struct table *table, struct search *search, struct selection *selection)
{
    const size_t length = strcspn(search->name, ":");

    *selection = (struct selection){.event = table_find(table, search->name, length)};
    if (selection->event == NULL)
        return false;
    if (search->namesake == NULL)
        search->namesake = selection->event;
    if (search->name[length] == ':')
        return selection_add_masks(selection, search->name + length + 1);
    return selection->event->mask_count == 0;
}

static bool find_on_host(struct search *search, struct selection *selection)
{
    const char *name = search->name;
    const size_t length = strcspn(name, ":");
    const struct perf_name *perf = perf_name_find(name, length);
    struct translation translation;

    if (perf != NULL) {
        *selection = (struct selection){.event = search->namesake = &perf->event};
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

static bool is_mapped(const struct selection *selection)
{
    struct translation translation;

    translate_code(selection->event->table->model, selection_code(selection), &translation);
    return translation.verdict == VERDICT_MAPPED && !translation.is_fallback;
}

/* Another model's namesake must not hide the host's own event, unless the user mapped it. */
static bool find_anywhere(const struct model *model, struct search *search,
                          struct selection *selection)
{
    struct selection second_best = {0};

    if (find_in(table_of_model(model), search, selection))
        return true;
    if (search->namesake != NULL && strchr(search->name, ':') == NULL)
        return false;
    for (const struct model *other = MODELS; other < MODELS + MODEL_COUNT; other++) {
        if (other == model || !find_in(table_of_model(other), search, selection))
            continue;
        if (is_mapped(selection))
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

enum lookup_result lookup(const struct model *model, const char *name, struct selection *selection)
{
    char bare[MAX_NAME_LENGTH + 1];
    struct search search = {.name = bare};

    *selection = (struct selection){0};
    if (trim_name(name, bare) < 0)
        return LOOKUP_NO_EVENT;
    if (strncasecmp(bare, HOST_PREFIX, strlen(HOST_PREFIX)) == 0)
        search.name += strlen(HOST_PREFIX);
    resource_error_forget();

    const bool is_found = search.name == bare ? find_anywhere(model, &search, selection)
                                              : find_on_host(&search, selection);
    if (resource_error_check() < 0)
        return LOOKUP_RESOURCE_ERROR;
    if (is_found)
        return LOOKUP_FOUND;

    *selection = (struct selection){.event = search.namesake};
    if (search.namesake == NULL) {
        set_error(EINVAL, "there is no event '%.*s': see 'pfminfo events'", SHOWN, bare);
        return LOOKUP_NO_EVENT;
    }
    set_error(EINVAL, "'%.*s' has a missing or unknown unit mask: see 'pfminfo events %s'", SHOWN,
              bare, search.namesake->name);
    return LOOKUP_BAD_MASK;
}
