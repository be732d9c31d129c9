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

static bool is_by_name(const struct equivalent *each)
{
    return each->hosts == ON_ARM || perf_name_find(each->formula, strlen(each->formula)) != NULL;
}

/* A macro writes these rows for every request. */
static bool may_be_unused(const char *formula)
{
    return strcmp(formula, "OCR.DEMAND_RFO.REMOTE_DRAM") == 0 ||
           strcmp(formula, "OCR.DEMAND_CODE_RD.REMOTE_DRAM") == 0;
}

/* A slip in a name, or a table that was not generated again, leaves a row that no CPU can use. */
PLAIN(each_formula_has_codes_on_some_cpu)
{
    for (size_t i = 0; i < GENERIC_EVENT_COUNT; i++) {
        assert_non_null(GENERIC_EVENTS[i].description);
        for (const struct equivalent *each = GENERIC_EVENTS[i].equivalents; each->formula != NULL;
             each++) {
            const struct known_core *core = VENDOR_CORES;
            struct kernel_event form;
            struct host_sum sum;

            while (core->kind != 0 && !((each->hosts & core->kind) &&
                                        vendor_formula(each->formula, core->list, &form, &sum)))
                core++;
            if (core->kind == 0 && !is_by_name(each) && !may_be_unused(each->formula))
                fail_at(__FILE__, __LINE__, "%s", each->formula);
        }
    }
}

/* These have a code for a general counter, and another for a fixed counter or for PEBS. */
static bool has_two_codes(const char *name)
{
    return strstr(name, ".ALL_BRANCHES") != NULL || strcmp(name, "INST_RETIRED.ANY") == 0 ||
           strncmp(name, "TOPDOWN.", 8) == 0;
}

/* libpfm4 is a second reading of the vendors' lists, where it spells an event alike. */
PLAIN(the_generated_codes_agree_with_libpfm4)
{
    unsigned compared = 0;

    need_x86_tables();
    for (const struct known_core *core = VENDOR_CORES; core->kind != 0; core++) {
        for (const struct vendor_event *event = VENDOR_EVENTS; event->name != NULL; event++) {
            uint64_t code = 0;
            uint64_t extra = 0;

            if (core->table == NULL || (event->lists & core->list) == 0 || event->config1 != 0 ||
                strchr(event->name, '.') == NULL || has_two_codes(event->name) ||
                libpfm4_encode(core->table, event->name, &code, &extra) != 0)
                continue;
            /* libpfm4 4.13 has 0x4_ for some of the L2 hits, where Intel's lists have 0xc_. */
            const uint64_t lacked = strncmp(event->name, "L2_RQSTS", 8) == 0 ? 0x8000 : 0;
            if (((code & SELECT_CODE) | lacked) != ((event->config & SELECT_CODE) | lacked))
                fail_at(__FILE__, __LINE__, "%s on %s", event->name, core->table);
            compared++;
        }
    }
    assert_true(compared > 300);
}
