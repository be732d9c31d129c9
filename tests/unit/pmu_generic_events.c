/* The translation tables against libpfm4's, so that a slip in a name or code shows. */
#include "hosts.h"

#include "pmu/libpfm4.h"
#include "pmu/translation.h"

#include <stdio.h>
#include <string.h>

PLAIN(each_old_event_has_the_code_of_its_name_and_one_meaning)
{
    need_x86_tables();
    prepare_on(&SCRIPTED_NO_PMU);
    for (size_t i = 0; i < MODEL_COUNT; i++) {
        for (const struct old_event *old = MODELS[i]->events; old->name != NULL; old++) {
            struct selection selection;

            if (!table_select(&MODEL_TABLES[i], old->name, &selection) ||
                selection_code(&selection) != old->code || model_event(MODELS[i], old->code) != old)
                fail_at(__FILE__, __LINE__, "%s on %s", old->name, MODELS[i]->name);
        }
    }
}

/* False if that table lacks the event or one of its masks. */
static bool encode(const char *table, const char *name, uint64_t *code)
{
    const int length = (int)strcspn(name, ":");
    uint64_t extra;

    if (name[length] == '\0')
        return libpfm4_encode(table, name, code, &extra) == 0;
    *code = 0;
    for (const char *mask = name + length; mask != NULL; mask = strchr(mask + 1, '+')) {
        char part[256];
        uint64_t select;

        snprintf(part, sizeof(part), "%.*s:%.*s", length, name, (int)strcspn(mask + 1, "+"),
                 mask + 1);
        if (libpfm4_encode(table, part, &select, &extra) != 0)
            return false;
        *code |= select;
    }
    return true;
}

/* libpfm4 4.13 has 0x4_ for some of these, where Intel's lists have 0xc_. */
static uint64_t bits_that_libpfm4_may_lack(const char *name)
{
    return strncmp(name, "L2_RQSTS:", 9) == 0 && strstr(name, "_HIT") != NULL ? 0x8000 : 0;
}

PLAIN(each_code_agrees_with_libpfm4_wherever_that_has_the_name)
{
    static const struct {
        unsigned kind;
        const char *name;
    } TABLES[] = {
        {ON_ZEN_1, "amd64_fam17h_zen1"},
        {ON_ZEN_2, "amd64_fam17h_zen2"},
        {ON_ZEN_3, "amd64_fam19h_zen3"},
        {ON_ZEN_4, "amd64_fam19h_zen4"},
        {ON_HASWELL, "hsw"},
        {ON_BROADWELL, "bdw"},
        {ON_SKYLAKE, "skx"},
        {ON_ICE_LAKE, "icx"},
        {ON_SAPPHIRE_RAPIDS, "spr"},
    };
    unsigned compared = 0;

    need_x86_tables();
    prepare_on(&SCRIPTED_NO_PMU);
    for (size_t i = 0; i < GENERIC_EVENT_COUNT; i++) {
        for (const struct equivalent *each = GENERIC_EVENTS[i].equivalents; each->event != NULL;
             each++) {
            for (size_t n = 0; each->code != BY_NAME && n < COUNT_OF(TABLES); n++) {
                uint64_t code;

                if (!(each->hosts & TABLES[n].kind) || !encode(TABLES[n].name, each->event, &code))
                    continue;
                code &= SELECT_CODE | SELECT_CONDITION;
                if ((code | bits_that_libpfm4_may_lack(each->event)) != each->code)
                    fail_at(__FILE__, __LINE__, "%s on %s", each->event, TABLES[n].name);
                compared++;
            }
        }
    }
    assert_true(compared > 300);
}

PLAIN(a_code_is_for_one_vendors_known_cores_and_a_name_is_perfs_or_arms)
{
    for (size_t i = 0; i < GENERIC_EVENT_COUNT; i++) {
        assert_non_null(GENERIC_EVENTS[i].equivalents[0].event);
        assert_null(GENERIC_EVENTS[i].equivalents[MAX_EQUIVALENTS].event);
        for (const struct equivalent *each = GENERIC_EVENTS[i].equivalents; each->event != NULL;
             each++) {
            const unsigned hosts = each->hosts;
            const bool fits =
                each->code != BY_NAME
                    ? (hosts & ON_ZEN) == hosts || (hosts & SPAN(HASWELL, E_CORE)) == hosts
                    : hosts == ON_ARM || perf_name_find(each->event, strlen(each->event)) != NULL;

            if (!fits)
                fail_at(__FILE__, __LINE__, "%s", each->event);
        }
    }
}
