/* Finds a generic event's equivalent on each of the host's core types, when it is first needed. */
#include "pmu/translation.h"

#include <errno.h>
#include <string.h>

#define NOTES_SIZE      256
#define FEWEST_COUNTERS 4

struct resolution {
    struct translation translation;
    char notes[NOTES_SIZE]; /* the translation's note points here */
};

/*
 * A signal handler may be the first to ask, so memory comes from a fixed pool and no lock is taken.
 * The spare half serves threads that race for the same event.
 */
static struct resolution pool[2 * GENERIC_EVENT_COUNT];
static atomic_uint pool_used;
static const struct resolution *_Atomic resolved[GENERIC_EVENT_COUNT];

static bool can_count(const struct equivalent *equivalent, unsigned type, struct host_event *event)
{
    const struct core_type *core = &host()->cores[type];
    const char *formula = equivalent->formula;
    struct translation named;

    if (core->known.kind != ON_ARM && perf_name_find(formula, strlen(formula)) == NULL) {
        event->on[type] = (struct kernel_event){.type = core->type, .user = true};
        /* A hypervisor may offer fewer counters, and each longer sum has a shorter form after it.
         */
        return vendor_formula(formula, core->known.list, &event->on[type], &event->sums[type]) &&
               (event->sums[type].terms <= FEWEST_COUNTERS ||
                event->sums[type].terms < core->counters);
    }
    if (!host_listed_resolve(formula, NULL, &named) || named.verdict == VERDICT_REFUSED)
        return false;
    event->on[type] = named.event.on[type];
    event->sums[type] = (struct host_sum){0};
    return !has_bit(named.event.lacking, type);
}

/* The P-cores must have an equivalent, since few threads stay off them, and it gives the name. */
static void resolve(const struct generic_event *generic, struct resolution *resolution)
{
    struct translation *translation = &resolution->translation;
    struct host_event *event = &translation->event;
    struct text notes = TEXT_IN(resolution->notes);

    *translation = (struct translation){
        .event = {.kind = HOST_EVENT_HARDWARE, .core_types = host()->core_types}};
    for (unsigned type = 0; host()->has_pmu && type < host()->core_types; type++) {
        const struct equivalent *each = generic->equivalents;

        while (each->formula != NULL && ((each->hosts & host()->cores[type].known.kind) == 0 ||
                                         !can_count(each, type, event)))
            each++;
        if (each->formula == NULL)
            translation_lacks(translation, type);
        else if (type == 0)
            event->name = each->label != NULL ? each->label : each->formula;
        if (each->note != NULL && strstr(resolution->notes, each->note) == NULL)
            text_add(&notes, "%s%s%s", notes.length > 0 ? "; " : "", type > 0 ? "on E-cores " : "",
                     each->note);
    }
    event->cost = counters_cost(event);
    translation->verdict = notes.length > 0 ? VERDICT_APPROXIMATE : VERDICT_EXACT;
    if (event->name == NULL)
        translation_refuse(translation, host()->has_pmu ? NO_EQUIVALENT_NOTE : NO_PMU_NOTE);
}

/* Not inline, so that the usual case takes little of a signal handler's stack. */
static __attribute__((noinline)) int remember(enum generic_id generic)
{
    struct resolution found;
    const int earlier = resource_error_swap(0);

    resolve(&GENERIC_EVENTS[generic], &found);

    const int error = resource_error_swap(earlier);
    const unsigned slot = error == 0 ? pool_used++ : 0;
    if (error != 0 || slot >= 2 * GENERIC_EVENT_COUNT)
        return -resource_error_note(error != 0 ? -error : -ENOMEM);
    pool[slot] = found;
    if (found.translation.verdict == VERDICT_APPROXIMATE)
        pool[slot].translation.note = pool[slot].notes;
    resolved[generic] = &pool[slot];
    return 0;
}

void translate_generic(enum generic_id generic, struct translation *translation)
{
    const int error = resolved[generic] == NULL ? remember(generic) : 0;

    if (resolved[generic] != NULL)
        *translation = resolved[generic]->translation;
    else
        *translation = (struct translation){
            .verdict = VERDICT_REFUSED,
            .note = "memory or descriptors ran out while asking the kernel about it",
            .resource_error = error,
        };
}
