/* Explains what events become on this host, for pfminfo and pfmfs. */
#include "pmu/explain.h"

#include "pmu/translation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

static const char *description_of(const struct selection *selection)
{
    const struct event *event = selection->event;
    const char *text = selection->mask_count == 1 ? event->masks[selection->masks[0]].description
                                                  : event->description;

    return text != NULL ? text : "";
}

static void add_translation(const struct translation *translation, struct explanation *explanation)
{
    struct text counted = TEXT_IN(explanation->counted);
    struct text note = TEXT_IN(explanation->note);

    explanation->verdict = translation->verdict;
    text_add(&counted, "%s",
             translation->verdict != VERDICT_REFUSED ? translation->event.name : "");
    translation_add_notes(translation, &note);
}

static void explain_selection(const struct selection *selection, struct explanation *explanation)
{
    const struct model *model = model_of_event(selection->event);
    char name[MAX_NAME_LENGTH + 1];
    struct text whole = TEXT_IN(name);
    struct translation translation;

    *explanation = (struct explanation){
        .source = model != NULL ? model->name : "host",
        .description = description_of(selection),
        .pmc_value = model == model_in_use() ? selection_code(selection) | IN_USER_MODE : 0,
    };

    struct text shown = TEXT_IN(explanation->name);
    selection_name(selection, &shown);
    selection_name(selection, &whole);
    translate_selection(selection, name, &translation);
    if (translation.verdict != VERDICT_REFUSED && translation.has_no_filter)
        translation_set_modes(SELECT_USER, &translation);
    add_translation(&translation, explanation);
}

static int explain_value(const char *digits, struct explanation *explanation)
{
    const struct model *model = model_in_use();
    char *end = NULL;
    struct selection selection;
    struct translation translation;

    errno = 0;
    uint64_t select = strtoull(digits, &end, 16);
    if (errno != 0 || end[strspn(end, TEXT_BLANKS)] != '\0')
        return set_error(EINVAL, "'%.*s' is not a hexadecimal value of 64 bits", 64, digits);
    select &= ~model->pmcs[0].reserved | select_extra_bits(model, select);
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
    if (text_ncasecmp(name_or_value, "0x", 2) == 0)
        return explain_value(name_or_value, explanation);
    if (lookup(model_in_use(), name_or_value, &selection) < 0)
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

static void visit_table(const struct table *table, const struct visitor *visitor)
{
    for (unsigned i = 0; i < table->count; i++) {
        const struct event *event = &table->events[i];

        if (event->mask_count == 0 && !event->is_later)
            visit_selection(&(struct selection){.event = event}, visitor);
        for (unsigned mask = 0; mask < event->mask_count; mask++)
            if (!event->is_later && !event->masks[mask].is_later)
                visit_selection(&(struct selection){event, 1, {mask}}, visitor);
    }
}

/* Visits the combinations of masks that have a translation of their own. */
static void visit_combinations(const struct model *model, const struct visitor *visitor)
{
    struct selection selection;

    for (const struct old_event *old = model->events; old->name != NULL; old++)
        if (table_select(table_of_model(model), old->name, &selection) && selection.mask_count > 1)
            visit_selection(&selection, visitor);
}

int explain_each(unsigned groups, void (*visit)(const struct explanation *, void *), void *data)
{
    const struct visitor visitor = {visit, data};

    resource_error_forget();
    if (groups & EXPLAIN_MODEL) {
        visit_table(table_of_model(model_in_use()), &visitor);
        visit_combinations(model_in_use(), &visitor);
    }
    for (size_t i = 0; (groups & EXPLAIN_GENERIC) && i < PERF_NAME_COUNT; i++)
        visit_selection(&(struct selection){.event = &PERF_NAMES[i].event}, &visitor);
    if (groups & EXPLAIN_NATIVE)
        visit_table(table_of_host(0), &visitor);
    return resource_error_check();
}
