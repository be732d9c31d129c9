/* Decides what is counted for an event: the user's choice, an equivalent, or nothing. */
#include "pmu/translation.h"

#include "support/settings.h"

#include <string.h>

#define NOTES_SIZE     256
#define CHOOSE_ANOTHER "; choose another with 'pfminfo events', or name one in PFMCOMPAT_MAP"

struct resolution {
    struct translation translation;
    char notes[NOTES_SIZE]; /* the translation's note points here */
};

static struct resolution resolved[GENERIC_EVENT_COUNT];

static void refuse_for_want_of_equivalent(struct translation *translation)
{
    *translation = (struct translation){0};
    translation_refuse(
        translation, host()->has_pmu ? "this CPU has no event known to mean the same" CHOOSE_ANOTHER
                                     : NO_PMU_NOTE);
}

/* Finds the equivalent that a core type can count, and sets `form`; or gives NULL. */
static const struct equivalent *equivalent_on(const struct generic_event *generic,
                                              unsigned core_type, struct kernel_event *form)
{
    const unsigned kind = host()->has_pmu ? kind_of_core(core_type) : 0;

    for (const struct equivalent *each = generic->equivalents; each->event != NULL; each++) {
        struct translation named;

        if ((each->hosts & kind) == 0)
            continue;
        if (each->code != BY_NAME) {
            *form = (struct kernel_event){
                .type = host()->cores[core_type].type, .config = each->code, .user = true};
            return each;
        }
        if (host_listed_resolve(each->event, NULL, &named) && named.verdict != VERDICT_REFUSED) {
            *form = named.event.on[core_type];
            return each;
        }
    }
    return NULL;
}

/* The host event takes the name of the first core type's equivalent. */
static void resolve_generic_event(const struct generic_event *generic,
                                  struct resolution *resolution)
{
    struct translation *translation = &resolution->translation;
    struct text notes = TEXT_IN(resolution->notes);

    *resolution = (struct resolution){.translation.verdict = VERDICT_EXACT};
    translation->event.kind = HOST_EVENT_HARDWARE;
    translation->event.core_types = host()->core_types;
    for (unsigned type = 0; type < host()->core_types; type++) {
        const struct equivalent *found = equivalent_on(generic, type, &translation->event.on[type]);

        if (found == NULL) {
            refuse_for_want_of_equivalent(translation);
            return;
        }
        if (type == 0)
            translation->event.name = found->event;
        if (found->note == NULL || strstr(resolution->notes, found->note) != NULL)
            continue;
        if (type > 0)
            text_add(&notes, "%son E-cores ", translation->note != NULL ? "; " : "");
        text_add(&notes, "%s", found->note);
        translation->verdict = VERDICT_APPROXIMATE;
        translation->note = resolution->notes;
    }
}

static int prepare(void)
{
    int result = settings_load();

    if (result < 0 || (result = host_probe()) < 0 || (result = host_tables_load()) < 0)
        return result;
    resource_error_forget();
    for (size_t i = 0; i < GENERIC_EVENT_COUNT; i++)
        resolve_generic_event(&GENERIC_EVENTS[i], &resolved[i]);
    result = resource_error_check();
    return result == 0 ? map_load() : result;
}

int translation_prepare(void)
{
    static struct once once;

    return once_until_done(&once, prepare);
}

/*
 * "Cycles with at least one" and "with none" mean the same on every x86, if the event does. A
 * higher threshold depends on how wide the core is.
 */
static void add_condition(uint64_t condition, struct translation *translation)
{
    struct kernel_event *form = &translation->event.on[0];
    const bool is_x86 = (kind_of_core(0) & ON_X86) != 0;
    const bool is_raw = form->type == PERF_TYPE_RAW && (form->config & SELECT_CONDITION) == 0;

    if (is_x86 && is_raw && translation->event.core_types == 1 &&
        translation->verdict == VERDICT_EXACT &&
        (condition & SELECT_THRESHOLD) >> SELECT_THRESHOLD_SHIFT == 1)
        form->config |= condition;
    else
        translation_refuse(translation,
                           "its threshold, invert or edge setting would mean something else "
                           "on this CPU" CHOOSE_ANOTHER);
}

static void find_equivalent(const struct model *model, uint64_t code,
                            struct translation *translation)
{
    const struct old_event *old = model_event(model, code & SELECT_CODE);

    if (old == NULL) {
        refuse_for_want_of_equivalent(translation);
        return;
    }
    *translation = resolved[old->generic].translation;
    if (translation->verdict == VERDICT_REFUSED)
        return;
    if (old->note != NULL) {
        translation->verdict = VERDICT_APPROXIMATE;
        *(translation->note == NULL ? &translation->note : &translation->more_note) = old->note;
    }
    if ((code & SELECT_SCOPE) != 0)
        translation_refuse(translation,
                           "counting a sibling thread, or a guest or host alone, is not "
                           "supported; clear that bit");
    else if ((code & SELECT_CONDITION) != 0)
        add_condition(code & SELECT_CONDITION, translation);
}

static void pass_through(const struct model *model, uint64_t code, struct translation *translation)
{
    struct selection named;
    const bool has_name = selection_of_code(table_of_model(model), code, &named);

    host_event_raw(has_name ? named.event->name : "a raw event", code, translation);
    if ((model->off_core_event != 0 && (code & SELECT_EVENT) == model->off_core_event) ||
        (model->load_latency_event != 0 && (code & SELECT_CODE) == model->load_latency_event))
        translation_refuse(translation, "it needs an off-core or PEBS register, and those are not "
                                        "available; mem-loads samples load latency");
    if ((code & (SELECT_GUEST | SELECT_HOST)) != 0)
        translation_refuse(translation,
                           "counting a guest or host alone is not supported; clear that bit");
}

static void fall_back_if_refused(struct translation *translation)
{
    if (translation->verdict == VERDICT_REFUSED && map_for_host_event("*") != NULL)
        *translation = *map_for_host_event("*");
}

static uint64_t code_in(uint64_t value)
{
    const uint64_t everywhere = SELECT_GUEST | SELECT_HOST; /* both bits mean the same as neither */

    value &= SELECT_CODE | SELECT_CONDITION | SELECT_SCOPE;
    return (value & everywhere) == everywhere ? value & ~everywhere : value;
}

void translate_code(const struct model *model, uint64_t value, struct translation *translation)
{
    const uint64_t code = code_in(value);
    const struct translation *mapped = map_for_code(model, code);
    const char *table = table_name_of_core(0);
    const bool host_is_model =
        table != NULL && model->table != NULL && strcmp(table, model->table) == 0;

    if (mapped != NULL) {
        *translation = *mapped;
        return;
    }
    if (host_is_model && !(model->has_fixed_counters && code == CODE_REFERENCE_CYCLES))
        pass_through(model, code, translation);
    else
        find_equivalent(model, code, translation);
    fall_back_if_refused(translation);
}

void translate_selection(const struct selection *selection, const char *name,
                         struct translation *translation)
{
    const struct model *model = model_of_event(selection->event);
    const struct translation *mapped = map_for_host_event(name);

    if (model != NULL) {
        translate_code(model, selection_code(selection), translation);
    } else if (mapped != NULL) {
        *translation = *mapped;
    } else {
        if (!host_event_resolve(name, translation))
            translation_refuse(translation, "this CPU cannot count it with those masks together");
        fall_back_if_refused(translation);
    }
}

void name_code(const struct model *model, uint64_t value, struct text *text)
{
    const uint64_t code = code_in(value);
    const struct old_event *old = model_event(model, code);
    uint64_t rest = code & ~SELECT_CODE;
    struct selection named;

    if (old != NULL) {
        text_add(text, "%s", old->name);
    } else if (selection_of_code(table_of_model(model), code, &named)) {
        selection_name(&named, text);
        rest &= ~selection_code(&named);
    } else {
        text_add(text, "%s event 0x%llx", model->name, (unsigned long long)(code & SELECT_CODE));
    }
    if ((rest & SELECT_THRESHOLD) != 0)
        text_add(text, ":c=%u", (unsigned)((rest & SELECT_THRESHOLD) >> SELECT_THRESHOLD_SHIFT));
    text_add(text, "%s%s%s", rest & SELECT_INVERT ? ":i" : "", rest & SELECT_EDGE ? ":e" : "",
             rest & SELECT_ANY ? ":t" : "");
}
