/* Writes docs/translation.md from the translation tables, and checks that the page is current. */
#include "cases.h"

#include "pmu/host.h"
#include "pmu/tables.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define IN_SEQUENCE (ON_ZEN | SPAN(SANDY_BRIDGE, LION_COVE))

static const struct {
    unsigned hosts;
    const char *name;
} GROUPS[] = {
    {ON_ALL, "any"}, {ON_AMD, "AMD"}, {ON_ZEN, "Zen"}, {ON_INTEL, "Intel"}, {ON_E_CORE, "E-cores"}};

/* In the order of their bits. */
static const struct {
    const char *name;
    const char *cpus;
} KINDS[] = {
    {"old AMD", "Families before 17h"},
    {"Zen 1", "Zen and Zen+, and Hygon's first four models"},
    {"Zen 2", "The rest of family 17h"},
    {"Zen 3", "Family 19h, models 0 to 0xf and 0x20 to 0x5f"},
    {"Zen 4", "The rest of family 19h"},
    {"Zen 5", "Family 1Ah, models 0 to 0x2f, 0x40 to 0x4f and 0x60 to 0x7f"},
    {"Zen 6", "The rest of family 1Ah"},
    {"later AMD", "Any other of AMD's or Hygon's"},
    {"Sandy Bridge", "Also Ivy Bridge, client and server"},
    {"Haswell", "Client and server"},
    {"Broadwell", "Client and server"},
    {"Skylake", "To Comet Lake and Cascade Lake"},
    {"Ice Lake", "Also Tiger Lake and Rocket Lake"},
    {"Sapphire Rapids", "Also Emerald Rapids and Granite Rapids"},
    {"Golden Cove", "P-cores of Alder Lake, Raptor Lake and Meteor Lake"},
    {"Lion Cove", "P-cores of Lunar Lake, Arrow Lake and Panther Lake"},
    {"Gracemont", "E-cores of Alder Lake and Raptor Lake, and Alder Lake-N"},
    {"Crestmont", "E-cores of Meteor Lake, and Sierra Forest and Grand Ridge"},
    {"Skymont", "E-cores of Lunar Lake, Arrow Lake and Panther Lake, and Clearwater Forest"},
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

static bool are_alike(const struct old_event *one, const struct old_event *other)
{
    return other != NULL && strcmp(one->name, other->name) == 0 && one->generic == other->generic &&
           (one->note == NULL ? other->note == NULL
                              : other->note != NULL && strcmp(one->note, other->note) == 0);
}

/* An event that several models have alike gets one row, under the first of them. */
static void write_old_event(FILE *page, size_t model, const struct old_event *old)
{
    for (size_t i = 0; i < model; i++)
        if (are_alike(old, model_event(MODELS[i], old->code)))
            return;
    fprintf(page, "| `%s` | %s", old->name, MODELS[model]->name);
    for (size_t i = model + 1; i < MODEL_COUNT; i++)
        if (are_alike(old, model_event(MODELS[i], old->code)))
            fprintf(page, ", %s", MODELS[i]->name);
    fprintf(page, " | 0x%" PRIx64 " | %s | %s |\n", old->code & ~SELECT_RESPONSE,
            GENERIC_EVENTS[old->generic].description, old->note != NULL ? old->note : "");
}

static void write_old_events(FILE *page)
{
    fputs("\n## Old events\n\n| Event | Models | Code | Meaning | Approximate because "
          "|\n|---|---|---|---|---|\n",
          page);
    for (size_t i = 0; i < MODEL_COUNT; i++)
        for (const struct old_event *old = MODELS[i]->events; old->name != NULL; old++)
            write_old_event(page, i, old);
}

static void write_paired_events(FILE *page)
{
    fputs("\nThese have [another meaning](events.md#floating-point) beside a partner:\n\n"
          "| Event | Model | Partner | Meaning |\n|---|---|---|---|\n",
          page);
    for (size_t i = 0; i < MODEL_COUNT; i++) {
        const struct paired_event *paired = &MODELS[i]->paired;

        for (size_t n = 0; n < COUNT_OF(paired->partners) && paired->partners[n] != 0; n++)
            fprintf(page, "| `%s` | %s | `%s` | %s |\n", paired->event.name, MODELS[i]->name,
                    model_event(MODELS[i], paired->partners[n])->name,
                    GENERIC_EVENTS[paired->event.generic].description);
    }
}

/* The kinds of core on which a row serves, since the vendor lists its events and no earlier row
 * fits. */
static unsigned kinds_served(const struct equivalent *first, const struct equivalent *row)
{
    unsigned kinds = 0;

    if (row->hosts == ON_ARM || perf_name_find(row->formula, strlen(row->formula)) != NULL)
        return row->hosts;
    for (const struct known_core *core = VENDOR_CORES; core->kind != 0; core++) {
        const struct equivalent *each = first;
        struct kernel_event form;
        struct host_sum sum;

        while (each <= row && !((each->hosts & core->kind) &&
                                vendor_formula(each->formula, core->list, &form, &sum)))
            each++;
        kinds |= each == row ? core->kind : 0;
    }
    return kinds;
}

static void write_generic_event(FILE *page, const struct generic_event *generic)
{
    const char *heading = generic->description;

    for (const struct equivalent *each = generic->equivalents; each->formula != NULL; each++) {
        const unsigned kinds = kinds_served(generic->equivalents, each);

        if (kinds == 0)
            continue;
        fprintf(page, "| %s | ", heading);
        write_hosts(page, kinds);
        fputs(" | `", page);
        for (const char *at = each->formula; *at != '\0'; at++)
            fprintf(page, *at == '|' ? "\\%c" : "%c", *at);
        fprintf(page, "` | %s |\n", each->note != NULL ? each->note : "");
        heading = "";
    }
}

static void write_meanings(FILE *page)
{
    fputs(
        "\n## Meanings\n\n"
        "A core uses the first row whose events its vendor lists for that very CPU, so a server "
        "may "
        "have a row\nthat a client of the same kind lacks. The names are those of `perf list`. A "
        "bar "
        "joins unit masks, a mask\nwith a question mark is left out where the CPU lacks it, and a "
        "divisor applies to the whole sum. A sum of\nseveral terms takes a counter for each. "
        "`no` means the cycles in which the event does not occur.\n\n"
        "| Meaning | Core | Counted as | Approximate because |\n|---|---|---|---|\n",
        page);
    for (size_t i = 0; i < GENERIC_EVENT_COUNT; i++)
        write_generic_event(page, &GENERIC_EVENTS[i]);
}

static void write_page(FILE *page)
{
    fputs("# Translation table\n\n"
          "<!-- The test translation-page writes this from libpfmcompat/pmu; do not edit. -->\n\n"
          "The first table gives each old event a meaning, and the last gives each meaning an "
          "event on each kind\nof host. A count is exact if neither of its two rows says why it "
          "is approximate. An old event that is\nnot here is refused, except on the old CPU "
          "itself. [Events](events.md) has the rules, and\n`pfminfo events` shows the result on "
          "one machine.\n\n"
          "The verdicts are model-labelled: a language model judged them from\n"
          "[the vendors' descriptions](events.md#sources-of-the-verdicts). They are not "
          "measured.\n",
          page);
    write_old_events(page);
    write_paired_events(page);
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
