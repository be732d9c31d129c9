/* Reads PFMCOMPAT_MAP, in which the user chooses the host events that stand in for others. */
#include "pmu/translation.h"
#include "support/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SHOWN 96 /* bytes of a bad name */

/* A select matches if it has `code` in `bits`. `bits` is 0 if the model lacks the old event. */
struct pattern {
    uint64_t code;
    uint64_t bits;
};

struct rule {
    const char *old_name;
    struct pattern in_model[MODEL_COUNT];
    struct translation translation;
};

static char *words; /* the rules' names point into this copy of the variable */
static struct rule *rules;
static size_t rule_count;

static char *trimmed(char *text)
{
    text += strspn(text, TEXT_BLANKS);
    text[text_trimmed_length(text, strlen(text))] = '\0';
    return text;
}

/* An event named without its masks stands for all of them. */
static struct pattern pattern_in(const struct model *model, const char *name)
{
    const uint64_t all_bits = SELECT_CODE | SELECT_CONDITION | SELECT_SCOPE;
    struct selection old;
    char *end = NULL;

    if (text_ncasecmp(name, "0x", 2) == 0) {
        const uint64_t value = strtoull(name, &end, 16);

        return (struct pattern){value & all_bits, *end == '\0' ? all_bits : 0};
    }
    if (!table_select(table_of_model(model), name, &old))
        return (struct pattern){0, 0};
    if (old.mask_count == 0 && old.event->mask_count > 0)
        return (struct pattern){old.event->code & ~SELECT_MASKS,
                                all_bits & ~SELECT_MASKS & ~SELECT_RESPONSE};
    return (struct pattern){selection_code(&old), all_bits};
}

static bool read_old_name(const char *name, struct rule *rule)
{
    const struct perf_name *perf = perf_name_find(name, strlen(name));
    struct translation on_host;
    bool is_known = strcmp(name, "*") == 0;

    rule->old_name = perf != NULL ? perf->event.name : name;
    for (size_t id = 0; id < MODEL_COUNT; id++) {
        rule->in_model[id] = pattern_in(MODELS[id], name);
        is_known |= rule->in_model[id].bits != 0;
    }
    return is_known || host_event_resolve(name, &on_host);
}

static int read_rule(char *entry, struct rule *rule)
{
    char *equals = strchr(entry, '=');

    if (equals == NULL)
        return log_error(EINVAL,
                         "PFMCOMPAT_MAP has '%.*s', which is not OLD=NEW, as in "
                         "RETIRED_INSTRUCTIONS=page-faults",
                         SHOWN, entry);
    *equals = '\0';

    const char *old_name = trimmed(entry);
    const char *new_name = trimmed(equals + 1);
    const bool is_old_known = read_old_name(old_name, rule);
    const bool is_new_known = host_event_resolve(new_name, &rule->translation);
    const int result = resource_error_check();
    if (result < 0)
        return result;
    if (!is_old_known)
        return log_error(EINVAL,
                         "PFMCOMPAT_MAP has '%.*s', which is no event: see 'pfminfo events'", SHOWN,
                         old_name);
    if (!is_new_known)
        return log_error(EINVAL,
                         "PFMCOMPAT_MAP has '%.*s' after '=', which is no event of this host: use "
                         "one such as task-clock, page-faults or mem:0xADDRESS:w",
                         SHOWN, new_name);
    rule->translation.is_fallback = strcmp(old_name, "*") == 0;
    if (rule->translation.verdict != VERDICT_REFUSED)
        rule->translation.verdict = VERDICT_MAPPED;
    else
        rule->translation.more_note = "PFMCOMPAT_MAP chose that event";
    return 0;
}

int map_load(void)
{
    size_t most = 1;

    if (settings()->map == NULL)
        return 0;
    for (const char *at = settings()->map; *at != '\0'; at++)
        most += *at == ',';
    free(words); /* an earlier call may have failed */
    free(rules);
    rule_count = 0;
    words = strdup(settings()->map);
    rules = calloc(most, sizeof(*rules));
    if (words == NULL || rules == NULL)
        return log_error(ENOMEM, "no memory for PFMCOMPAT_MAP");

    for (char *rest = words; rest != NULL;) {
        char *entry = trimmed(strsep(&rest, ","));
        const int result = *entry == '\0' ? 0 : read_rule(entry, &rules[rule_count++]);

        if (result < 0)
            return result;
    }
    return 0;
}

/* A rule that names masks beats a rule that does not; otherwise the later rule wins. */
const struct translation *map_for_code(const struct model *model, uint64_t code)
{
    const size_t index = model_index(model);
    const struct rule *best = NULL;

    for (size_t i = 0; i < rule_count; i++) {
        const struct pattern *pattern = &rules[i].in_model[index];

        if (pattern->bits != 0 && (code & pattern->bits) == pattern->code &&
            (best == NULL || pattern->bits >= best->in_model[index].bits))
            best = &rules[i];
    }
    return best != NULL ? &best->translation : NULL;
}

const struct translation *map_for_host_event(const char *name)
{
    for (size_t i = rule_count; i-- > 0;)
        if (text_casecmp(rules[i].old_name, name) == 0)
            return &rules[i].translation;
    return NULL;
}
