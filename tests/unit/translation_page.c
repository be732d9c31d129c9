/* Writes docs/translation.md from the table of meanings, and checks that the page is current. */
#include "cases.h"

#include "pmu/meanings.h"

#include <inttypes.h>
#include <stdio.h>

static const char *hosts_name(unsigned hosts)
{
    static const struct {
        unsigned hosts;
        const char *name;
    } NAMES[] = {
        {ON_ALL, "any"},
        {ON_X86, "x86"},
        {ON_X86 | ON_ARM, "x86, Arm"},
        {ON_X86 | ON_OTHER, "any but Arm"},
        {ON_AMD, "AMD"},
        {ON_AMD | ON_ARM, "AMD, Arm"},
        {ON_ZEN, "Zen"},
        {ON_ZEN_1_TO_4, "Zen 1 to 4"},
        {ON_INTEL, "Intel"},
        {ON_INTEL_CORE, "Haswell on"},
        {ON_ARM, "Arm"},
    };

    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (NAMES[i].hosts == hosts)
            return NAMES[i].name;
    fail_at(__FILE__, __LINE__, "the hosts 0x%x need a name", hosts);
}

static void write_model(FILE *page, const struct model *model)
{
    fprintf(page, "\n## Events of `%s`\n\n| Event | Code | Meaning | Approximate because |\n",
            model->name);
    fputs("|---|---|---|---|\n", page);
    for (const struct old_event *old = OLD_EVENTS; old < OLD_EVENTS + OLD_EVENT_COUNT; old++)
        if ((old->models >> model->id & 1) != 0)
            fprintf(page, "| `%s` | 0x%" PRIx64 " | %s | %s |\n", old->name, old->code,
                    MEANINGS[old->meaning].description, old->note != NULL ? old->note : "");
}

static void write_meanings(FILE *page)
{
    fputs("\n## Meanings\n\n"
          "The first row that fits the host, and whose event the host has, serves. \"Haswell on\" "
          "is Intel's\nbig cores. `A+B` joins unit masks.\n\n"
          "| Meaning | Host | Counted as | Approximate because |\n|---|---|---|---|\n",
          page);
    for (const struct meaning *meaning = MEANINGS; meaning < MEANINGS + MEANING_COUNT; meaning++)
        for (const struct equivalent *each = meaning->equivalents; each->event != NULL; each++)
            fprintf(page, "| %s | %s | `%s` | %s |\n",
                    each == meaning->equivalents ? meaning->description : "",
                    hosts_name(each->hosts), each->event, each->note != NULL ? each->note : "");
}

static void write_page(FILE *page)
{
    fputs("# Translation table\n\n"
          "Generated from `libpfmcompat/pmu/meanings.c` by the test `translation-page`; edit that "
          "file, not this.\n\n"
          "An old event has a meaning, and a meaning has an event on each kind of host. The count "
          "is exact if\nneither row gives a reason why not. An old event that is not here is "
          "refused, except on the old CPU\nitself. [Events](events.md) has the rules, and "
          "`pfminfo events` shows the result on one machine.\n",
          page);
    for (size_t i = 0; i < MODEL_COUNT; i++)
        write_model(page, &MODELS[i]);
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
