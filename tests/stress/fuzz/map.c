/* PFMCOMPAT_MAP. A process reads it once, so the target has a copy of the parser to start afresh.
 */
#include "sandbox.h"

#include "pmu/pmu.h"

#define settings           fuzzed_settings
#define map_load           fuzzed_map_load
#define map_for_code       fuzzed_map_for_code
#define map_for_host_event fuzzed_map_for_host_event
#include "pmu/map.c" // NOLINT(bugprone-suspicious-include)

static struct settings given;

const struct settings *settings(void)
{
    return &given;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);

    sandbox_enter(&SCRIPTED_ZEN);
    check(pmu_prepare() == 0);
    given.map = text;
    if (map_load() < 0) {
        check(strstr(log_last_error(), "PFMCOMPAT_MAP") != NULL);
        check(strchr(log_last_error(), '\n') == NULL);
        rule_count = 0;
    }
    for (size_t i = 0; i < rule_count; i++) {
        const struct translation *translation = map_for_host_event(rules[i].old_name);
        check(translation != NULL);
        check(translation->verdict == VERDICT_REFUSED || strlen(translation->event.name) > 0);
        for (size_t id = 0; id < MODEL_COUNT; id++)
            check(rules[i].in_model[id].bits == 0 ||
                  map_for_code(MODELS[id], rules[i].in_model[id].code) != NULL);
    }
    free(words);
    free(rules);
    words = NULL;
    rules = NULL;
    rule_count = 0;
    free(text);
    return 0;
}
