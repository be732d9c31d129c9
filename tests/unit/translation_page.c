/* Writes docs/translation.md from the translation tables, and checks that the page is current. */
#include "cases.h"

#include "pmu/host.h"
#include "pmu/model.h"

#include <inttypes.h>
#include <stdio.h>

#define IN_SEQUENCE (ON_ZEN | SPAN(HASWELL, LION_COVE))

static const struct {
    unsigned hosts;
    const char *name;
} GROUPS[] = {{ON_ALL, "any"}, {ON_AMD, "AMD"}, {ON_ZEN, "Zen"}, {ON_INTEL, "Intel"}};

/* In the order of their bits. */
static const struct {
    const char *name;
    const char *cpus;
} KINDS[] = {
    {"old AMD", "Families before 17h"},
    {"Zen 1", "Zen and Zen+"},
    {"Zen 2", "The rest of family 17h"},
    {"Zen 3", "Family 19h, models 0 to 0xf and 0x20 to 0x5f"},
    {"Zen 4", "The rest of family 19h"},
    {"Zen 5", "Family 1Ah, but for the models of Zen 6"},
    {"later AMD", "Any other of AMD's"},
    {"Haswell", "Client and server"},
    {"Broadwell", "Client and server"},
    {"Skylake", "To Comet Lake and Cascade Lake"},
    {"Ice Lake", "Also Tiger Lake and Rocket Lake"},
    {"Sapphire Rapids", "Also Emerald Rapids and Granite Rapids"},
    {"Golden Cove", "P-cores of Alder Lake, Raptor Lake and Meteor Lake"},
    {"Lion Cove", "P-cores of Arrow Lake and Lunar Lake"},
    {"E-core", "E-cores of those five, Alder Lake-N and Sierra Forest"},
    {"other Intel", "Any other of Intel's, and a hybrid CPU that shows only one PMU"},
    {"Arm", "Any with PMUv3"},
    {"other", "Any other vendor's"},
};
_Static_assert(ON_ALL == (1U << COUNT_OF(KINDS)) - 1, "each kind of core needs a name");

static void write_hosts(FILE *page, unsigned hosts)
{
    for (const char *comma = ""; hosts != 0; comma = ", ") {
        const unsigned first = (unsigned)__builtin_ctz(hosts);
        unsigned last = first;
        size_t group = 0;

        while (group < COUNT_OF(GROUPS) && ((hosts & GROUPS[group].hosts) != GROUPS[group].hosts ||
                                            (GROUPS[group].hosts >> first & 1) == 0))
            group++;
        if (group < COUNT_OF(GROUPS)) {
            fprintf(page, "%s%s", comma, GROUPS[group].name);
            hosts &= ~GROUPS[group].hosts;
            continue;
        }
        while (((hosts & IN_SEQUENCE) >> last & 3) == 3)
            last++;
        fprintf(page, "%s%s", comma, KINDS[first].name);
        if (last > first)
            fprintf(page, " to %s", KINDS[last].name);
        hosts &= ~0U << (last + 1);
    }
}

static void write_kinds(FILE *page)
{
    fputs("\n## Kinds of core\n\n\"A to B\" below means the kinds from A to B in this order.\n\n"
          "| Kind | CPUs |\n|---|---|\n",
          page);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        fprintf(page, "| %s | %s |\n", KINDS[i].name, KINDS[i].cpus);
}

static void write_model(FILE *page, const struct model *model)
{
    fprintf(page, "\n## Events of `%s`\n\n| Event | Code | Meaning | Approximate because |\n",
            model->name);
    fputs("|---|---|---|---|\n", page);
    for (const struct old_event *old = model->events; old->name != NULL; old++)
        fprintf(page, "| `%s` | 0x%" PRIx64 " | %s | %s |\n", old->name, old->code,
                GENERIC_EVENTS[old->generic].description, old->note != NULL ? old->note : "");
}

static void write_equivalent(FILE *page, const char *heading, const struct equivalent *each)
{
    fprintf(page, "| %s | ", heading);
    write_hosts(page, each->hosts);
    fprintf(page, " | `%s` | ", each->event);
    if (each->code != BY_NAME)
        fprintf(page, "0x%" PRIx64, each->code);
    fprintf(page, " | %s |\n", each->note != NULL ? each->note : "");
}

static void write_meanings(FILE *page)
{
    fputs("\n## Meanings\n\n"
          "The first row that fits a core, and whose event it has, serves. A hybrid CPU needs a "
          "row for each\nof its kinds. `A+B` joins unit masks. An event with no code is one of "
          "perf's generic events, or one\nthat sysfs lists.\n\n"
          "| Meaning | Core | Counted as | Code | Approximate because |\n|---|---|---|---|---|\n",
          page);
    for (const struct generic_event *generic = GENERIC_EVENTS;
         generic < GENERIC_EVENTS + GENERIC_EVENT_COUNT; generic++)
        for (const struct equivalent *each = generic->equivalents; each->event != NULL; each++)
            write_equivalent(page, each == generic->equivalents ? generic->description : "", each);
}

static void write_page(FILE *page)
{
    fputs("# Translation table\n\n"
          "Generated from `libpfmcompat/pmu/models/` and `libpfmcompat/pmu/generic_events.c` by "
          "the test\n`translation-page`; edit those, not this page.\n\n"
          "An old event has a meaning, and a meaning has an event on each kind of host. The count "
          "is exact if\nneither row gives a reason why not. An old event that is not here is "
          "refused, except on the old CPU\nitself. [Events](events.md) has the rules, and "
          "`pfminfo events` shows the result on one machine.\n\n"
          "The verdicts are model-labelled from [the vendors' descriptions]"
          "(events.md#sources-of-the-verdicts),\nnot measured.\n",
          page);
    for (size_t i = 0; i < MODEL_COUNT; i++)
        write_model(page, MODELS[i]);
    write_kinds(page);
    write_meanings(page);
}

CASE(the_translation_page_is_current)
{
    FILE *fresh = fopen(FRESH_PAGE, "w+");
    FILE *published = fopen(PUBLISHED_PAGE, "r");
    int letter = 0;

    assert_non_null(fresh);
    write_page(fresh);
    rewind(fresh);
    while (letter != EOF) {
        letter = getc(fresh);
        if (published == NULL || letter != getc(published))
            fail_at(__FILE__, __LINE__, "out of date; run: cp " FRESH_PAGE " " PUBLISHED_PAGE);
    }
    fclose(fresh);
    fclose(published);
}
