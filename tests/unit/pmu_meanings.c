/* The table of meanings against libpfm4's tables, so that a slip in a name or code shows. */
#include "hosts.h"

#include "pmu/libpfm4.h"
#include "pmu/lookup.h"
#include "pmu/meanings.h"
#include "pmu/perf_names.h"
#include "pmu/tables.h"

#include <stdio.h>
#include <string.h>

PLAIN(each_old_event_has_the_code_of_its_name_and_one_meaning)
{
    need_x86_tables();
    prepare_on(&SCRIPTED_NO_PMU);
    for (const struct old_event *old = OLD_EVENTS; old < OLD_EVENTS + OLD_EVENT_COUNT; old++) {
        for (const struct model *model = MODELS; model < MODELS + MODEL_COUNT; model++) {
            struct selection selection;

            if ((old->models >> model->id & 1) != 0 &&
                (lookup(model, old->name, &selection) != LOOKUP_FOUND ||
                 selection.event->table->model != model || selection_code(&selection) != old->code))
                fail_at(__FILE__, __LINE__, "%s on %s", old->name, model->name);
        }
        for (const struct old_event *other = OLD_EVENTS; other < old; other++)
            assert_false((other->models & old->models) != 0 && other->code == old->code);
    }
}

static bool is_in_table(const char *table, const char *name)
{
    const int length = (int)strcspn(name, ":");
    uint64_t select;
    uint64_t extra;

    if (name[length] == '\0')
        return libpfm4_encode(table, name, &select, &extra) == 0;
    for (const char *mask = name + length; mask != NULL; mask = strchr(mask + 1, '+')) {
        char part[256];

        snprintf(part, sizeof(part), "%.*s:%.*s", length, name, (int)strcspn(mask + 1, "+"),
                 mask + 1);
        if (libpfm4_encode(table, part, &select, &extra) != 0)
            return false;
    }
    return true;
}

static bool is_known_somewhere(const struct equivalent *each)
{
    static const char *const ZEN[] = {"amd64_fam17h_zen1", "amd64_fam17h_zen2", "amd64_fam19h_zen3",
                                      "amd64_fam19h_zen4"};
    static const char *const INTEL[] = {"hsw", "skl", "icl", "spr"};

    for (size_t i = 0; i < COUNT_OF(ZEN); i++)
        if (is_in_table(each->hosts == ON_INTEL_CORE ? INTEL[i] : ZEN[i], each->event))
            return true;
    return perf_name_find(each->event, strlen(each->event)) != NULL;
}

PLAIN(each_x86_equivalent_exists_on_some_cpu)
{
    need_x86_tables();
    prepare_on(&SCRIPTED_NO_PMU);
    for (size_t i = 0; i < MEANING_COUNT; i++) {
        assert_non_null(MEANINGS[i].equivalents[0].event);
        for (const struct equivalent *each = MEANINGS[i].equivalents; each->event != NULL; each++)
            if (each->hosts != ON_ARM && !is_known_somewhere(each))
                fail_at(__FILE__, __LINE__, "no CPU has %s", each->event);
    }
}
