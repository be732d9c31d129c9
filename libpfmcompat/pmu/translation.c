/* Decides what is counted for an event: the user's choice, an equivalent, or nothing. */
#include "pmu/translation.h"

#include "support/settings.h"
#include "support/sys.h"

#include <string.h>

static int prepare(void)
{
    int result = settings_load();

    if (result == 0)
        result = host_probe();
    resource_error_forget();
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
static void add_condition(const struct old_event *old, uint64_t condition,
                          struct translation *translation)
{
    struct host_event *event = &translation->event;
    bool carries_over =
        (condition & SELECT_THRESHOLD) >> SELECT_THRESHOLD_SHIFT == 1 &&
        (translation->verdict == VERDICT_EXACT || GENERIC_EVENTS[old->generic].takes_threshold);

    for (unsigned type = 0; type < event->core_types; type++) {
        const struct core_type *core = &host()->cores[type];

        if (has_bit(event->lacking, type))
            continue;
        carries_over &= (core->known.kind & ON_X86) != 0 && event->on[type].type == core->type &&
                        (event->on[type].config & SELECT_CONDITION) == 0 &&
                        event->sums[type].terms == 0;
        event->on[type].config |= condition;
    }
    if (!carries_over)
        translation_refuse(translation,
                           "its threshold, invert or edge setting would mean something "
                           "else on this CPU" CHOOSE_ANOTHER);
}

static void find_equivalent(const struct old_event *old, uint64_t code,
                            struct translation *translation)
{
    if (old == NULL) {
        *translation = (struct translation){0};
        translation_refuse(translation, host()->has_pmu ? NO_EQUIVALENT_NOTE : NO_PMU_NOTE);
        return;
    }
    translate_generic(old->generic, translation);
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
        add_condition(old, code & SELECT_CONDITION, translation);
}

static void pass_through(const struct model *model, uint64_t code, struct translation *translation)
{
    const struct old_event *old = model_event(model, code & SELECT_CODE);
    const char *name = old != NULL ? old->name : "a raw event";
    struct selection named;

    if (old == NULL && selection_of_code(table_of_model(model), code, &named))
        name = named.event->name;
    host_event_raw(name, code & ~SELECT_RESPONSE, translation);
    translation->event.on[0].config1 = (code & SELECT_RESPONSE) >> SELECT_RESPONSE_SHIFT;
    if ((code & (SELECT_GUEST | SELECT_HOST)) != 0)
        translation_refuse(translation,
                           "counting a guest or host alone is not supported; clear that bit");
}

static void fall_back_if_refused(struct translation *translation)
{
    if (translation->verdict == VERDICT_REFUSED && translation->resource_error == 0 &&
        map_for_host_event("*") != NULL)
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
    const char *table = host()->cores[0].known.table;
    const bool host_is_model =
        table != NULL && model->table != NULL && strcmp(table, model->table) == 0;

    if (mapped != NULL) {
        *translation = *mapped;
        return;
    }
    if (host_is_model && !(model->has_fixed_counters && code == CODE_REFERENCE_CYCLES))
        pass_through(model, code, translation);
    else if ((value & SELECT_PAIRED) != 0 && model_is_paired(model, code))
        find_equivalent(&model->paired.event, code, translation);
    else
        find_equivalent(model_event(model, code & SELECT_CODE), code, translation);
    if (model->load_latency_event != 0 && (code & SELECT_CODE) == model->load_latency_event)
        translation_refuse(translation,
                           "it counts only under PEBS: sample it with the format \"pebs\"");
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

const struct model *model_that_disagrees(const struct model *model, uint64_t value)
{
    /* The search is long, and a program writes the same few events again and again. */
    static const struct old_event *_Atomic agreed[32];
    const struct old_event *own = model_event(model, value & SELECT_CODE);
    const size_t slot = (uintptr_t)own / sizeof(*own) % COUNT_OF(agreed);

    if (own == NULL || agreed[slot] == own)
        return NULL;
    for (size_t i = 0; i < MODEL_COUNT; i++) {
        const struct old_event *other = model_event(MODELS[i], own->code);
        struct selection selection;

        if (model_is_amd(MODELS[i]) != model_is_amd(model) &&
            (other != NULL ? other->generic != own->generic
                           : selection_of_code(&MODEL_TABLES[i], own->code, &selection)))
            return MODELS[i];
    }
    agreed[slot] = own;
    return NULL;
}
