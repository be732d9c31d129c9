#include "pmu/explain.h"

#include "pmu/lookup.h"
#include "pmu/generic_events.h"
#include "pmu/perf_names.h"
#include "pmu/select.h"
#include "pmu/tables.h"
#include "pmu/token.h"
#include "pmu/translation.h"
#include "proto/regmask.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define IN_USER_MODE (SELECT_USER | SELECT_INTERRUPT | SELECT_ENABLE)

struct visitor {
    void (*visit)(const struct explanation *, void *);
    void *data;
};

const char *verdict_name(enum verdict verdict)
{
    static const char *const NAMES[] = {"exact", "approximate", "native", "mapped", "refused"};

    return NAMES[verdict];
}

static const struct model *current_model(void)
{
    const struct model *model = NULL;

    model_current(&model);
    return model;
}

static void add_translation(const struct translation *translation, struct explanation *explanation)
{
    struct text counted = TEXT_IN(explanation->counted);
    struct text note = TEXT_IN(explanation->note);

    explanation->verdict = translation->verdict;
    if (translation->verdict != VERDICT_REFUSED)
        text_add(&counted, "%s", translation->event.name);
    translation_add_notes(translation, &note);
}

static const char *description_of(const struct selection *selection)
{
    const struct event *event = selection->event;
    const char *text = selection->mask_count == 1 ? event->masks[selection->masks[0]].description
                                                  : event->description;

    return text != NULL ? text : "";
}

static void explain_selection(const struct selection *selection, struct explanation *explanation)
{
    const struct table *table = selection->event->table;
    const struct model *model = table != NULL ? table->model : NULL;
    char name[MAX_NAME_LENGTH + 1];
    struct text whole = TEXT_IN(name);
    struct translation translation;

    *explanation = (struct explanation){
        .source = model != NULL ? model->name : "host",
        .description = description_of(selection),
        .pmc_value = model == current_model() ? selection_code(selection) | IN_USER_MODE : 0,
    };

    struct text shown = TEXT_IN(explanation->name);
    selection_name(selection, &shown);
    selection_name(selection, &whole);
    translate_selection(selection, name, &translation);
    add_translation(&translation, explanation);
}

static int explain_value(const char *digits, struct explanation *explanation)
{
    const struct model *model = current_model();
    char *end = NULL;
    struct selection selection;
    struct translation translation;

    errno = 0;
    uint64_t select = strtoull(digits, &end, 16);
    if (errno != 0 || end[strspn(end, TEXT_BLANKS)] != '\0')
        return set_error(EINVAL, "'%.*s' is not a hexadecimal value of 64 bits", 64, digits);
    if (!is_token(select))
        select &= ~model->pmcs[0].reserved;
    select = (select & ~SELECT_MODES) | IN_USER_MODE;

    const bool has_name =
        !is_token(select) && selection_of_code(table_of_model(model), select, &selection);
    *explanation = (struct explanation){
        .source = model->name,
        .description = has_name ? description_of(&selection) : "",
        .pmc_value = select,
    };

    struct text name = TEXT_IN(explanation->name);
    select_name(model, select, &name);
    select_translate(model, select, &translation);
    add_translation(&translation, explanation);
    return 0;
}

int explain_event(const char *name_or_value, struct explanation *explanation)
{
    struct selection selection;

    name_or_value += strspn(name_or_value, TEXT_BLANKS);
    if (strncasecmp(name_or_value, "0x", 2) == 0)
        return explain_value(name_or_value, explanation);
    if (lookup(current_model(), name_or_value, &selection) != LOOKUP_FOUND)
        return -EINVAL;
    explain_selection(&selection, explanation);
    return 0;
}

static void visit_selection(const struct selection *selection, const struct visitor *visitor)
{
    struct explanation explanation;

    explain_selection(selection, &explanation);
    visitor->visit(&explanation, visitor->data);
}

static void visit_combinations(const struct event *event, const struct visitor *visitor)
{
    for (const struct old_event *old = OLD_EVENTS; old < OLD_EVENTS + OLD_EVENT_COUNT; old++) {
        const size_t length = strcspn(old->name, ":");
        struct selection selection = {.event = event};

        if (has_bit(old->models, event->table->model->id) && old->name[length] == ':' &&
            is_named(event->name, old->name, length) &&
            selection_add_masks(&selection, old->name + length + 1) && selection.mask_count > 1)
            visit_selection(&selection, visitor);
    }
}

static void visit_table(const struct table *table, const struct visitor *visitor)
{
    for (unsigned i = 0; i < table->count; i++) {
        const struct event *event = &table->events[i];

        if (event->mask_count == 0)
            visit_selection(&(struct selection){.event = event}, visitor);
        for (unsigned mask = 0; mask < event->mask_count; mask++)
            visit_selection(&(struct selection){event, 1, {mask}}, visitor);
        if (table->model != NULL)
            visit_combinations(event, visitor);
    }
}

void explain_each(unsigned groups, void (*visit)(const struct explanation *, void *), void *data)
{
    const struct visitor visitor = {visit, data};

    if (groups & EXPLAIN_MODEL)
        visit_table(table_of_model(current_model()), &visitor);
    for (size_t i = 0; (groups & EXPLAIN_GENERIC) && i < PERF_NAME_COUNT; i++)
        visit_selection(&(struct selection){.event = &PERF_NAMES[i].event}, &visitor);
    if (groups & EXPLAIN_NATIVE)
        visit_table(table_of_host(0), &visitor);
}
