/* Knows CPUs by family and model, and the codes of their events, from the vendors' lists. */
#include "pmu/host.h"
#include "pmu/model.h"

#include <string.h>

#define ZEN_FAMILY 0x17
#define NAME_SIZE  96

#include "pmu/vendor_lists.inc"

// clang-format off
#define OLD_AMD(family, table)  {HOST_VENDOR_AMD, family, 0, 0xff, "", ON_OLD_AMD, 0, table}
#define OLD_INTEL(model, table) {HOST_VENDOR_INTEL, 6, model, model, "", ON_OTHER_INTEL, 0, table}

/* These are the models' own CPUs, which take the old codes as they are. */
static const struct known_core OLD_CORES[] = {
    OLD_AMD(0xf, "amd64_k8_revf"), OLD_AMD(0x10, "amd64_fam10h_barcelona"),
    OLD_AMD(0x15, "amd64_fam15h_interlagos"),
    OLD_INTEL(15, "core"), OLD_INTEL(22, "core"), OLD_INTEL(23, "core"), OLD_INTEL(29, "core"),
    OLD_INTEL(26, "nhm"), OLD_INTEL(30, "nhm"), OLD_INTEL(31, "nhm"), OLD_INTEL(46, "nhm"),
    OLD_INTEL(37, "wsm"), OLD_INTEL(28, "atom"), OLD_INTEL(38, "atom"),
    {0},
};
// clang-format on

static const struct known_core *find_core(const struct known_core *core, const struct host *cpu,
                                          const char *pmu)
{
    for (; core->kind != 0; core++)
        if (core->vendor == cpu->vendor && core->family == cpu->family &&
            core->first_model <= cpu->model && cpu->model <= core->last_model &&
            (core->pmu[0] == '\0' || strcmp(core->pmu, pmu) == 0))
            return core;
    return NULL;
}

/* A hybrid model that shows one PMU stays unknown, since a guest may run on both kinds of core. */
struct known_core known_core(const struct host *cpu, const char *pmu)
{
    const struct known_core *core = find_core(VENDOR_CORES, cpu, pmu);

    if (core != NULL || (core = find_core(OLD_CORES, cpu, pmu)) != NULL)
        return *core;
    if (cpu->vendor == HOST_VENDOR_AMD)
        return (struct known_core){.kind = cpu->family < ZEN_FAMILY ? ON_OLD_AMD : ON_LATER_AMD};
    if (cpu->vendor == HOST_VENDOR_INTEL)
        return (struct known_core){.kind = ON_OTHER_INTEL};
    return (struct known_core){.kind = cpu->vendor == HOST_VENDOR_ARM ? ON_ARM : ON_OTHER};
}

static const struct vendor_event *find_event(const char *name, uint64_t list)
{
    for (const struct vendor_event *event = VENDOR_EVENTS; event->name != NULL; event++)
        if ((event->lists & list) != 0 && event->name[0] == name[0] &&
            strcmp(event->name, name) == 0)
            return event;
    return NULL;
}

/* Joins the codes of "EVENT.A|?B". The config stays 0 if each mask is optional and absent. */
static bool read_term(const char *term, uint64_t list, uint64_t *config, uint64_t *config1)
{
    const size_t event_length = strcspn(term, ". ");
    const int prefix = term[event_length] == '.' ? (int)event_length + 1 : 0;

    for (const char *mask = term + prefix;; mask++) {
        const bool is_optional = *mask == '?';
        const size_t length = strcspn(mask += is_optional, "| ");
        char name[NAME_SIZE];
        struct text text = TEXT_IN(name);

        text_add(&text, "%.*s%.*s", prefix, term, (int)length, mask);
        const struct vendor_event *event = find_event(name, list);
        if (event == NULL && !is_optional)
            return false;
        *config |= event != NULL ? event->config : 0;
        *config1 |= event != NULL ? event->config1 : 0;
        mask += length;
        if (*mask != '|')
            return true;
    }
}

bool vendor_formula(const char *formula, uint64_t list, struct kernel_event *form,
                    struct host_sum *sum)
{
    int32_t sign = 1;
    uint64_t condition = 0;

    *sum = (struct host_sum){0};
    form->config1 = 0;
    for (const char *at = formula; *at != '\0'; at += strcspn(at, " "), at += *at == ' ') {
        const size_t digits = strspn(at, "0123456789");
        uint64_t config = 0;

        if (*at == '+' || *at == '-') {
            sign = *at == '-' ? -1 : 1;
        } else if (strncmp(at, "no ", 3) == 0) {
            condition = SELECT_INVERT | BIT(SELECT_THRESHOLD_SHIFT);
        } else if (*at == '/') {
            at += 2;
            sum->divisor = (uint32_t)text_number(at, 10);
        } else if (!read_term(digits > 0 ? at + digits + 1 : at, list, &config, &form->config1)) {
            return false;
        } else if (config != 0) {
            sum->term[sum->terms].config = config | condition;
            sum->term[sum->terms++].weight = sign * (digits > 0 ? (int32_t)text_number(at, 10) : 1);
        }
    }
    form->config = sum->term[0].config;
    if (sum->terms == 1 && sum->term[0].weight == 1 && sum->divisor == 0)
        *sum = (struct host_sum){0};
    return form->config != 0;
}
