/* Reads the PFMCOMPAT_* variables once, and configures the log from them. */
#include "support/settings.h"

#include "support/sys.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct choice {
    const char *word;
    int value;
};

static const struct choice MODES[] = {{"default", false}, {"relaxed", true}, {NULL, 0}};
static const struct choice LEVELS[] = {
    {"quiet", LOG_LEVEL_QUIET}, {"warn", LOG_LEVEL_WARN}, {"trace", LOG_LEVEL_TRACE}, {NULL, 0}};
static const struct choice INTERFACES[] = {
    {"2", ABI_V2}, {"2.82", ABI_V2}, {"3", ABI_V3}, {"3.0", ABI_V3}, {NULL, 0}};
static const struct choice SWITCHES[] = {{"1", true},    {"yes", true},    {"on", true},
                                         {"true", true}, {"0", false},     {"no", false},
                                         {"off", false}, {"false", false}, {NULL, 0}};

static const struct settings defaults;
static struct settings loaded;
static const struct settings *_Atomic current = &defaults;
static char complaint[EXPLANATION_SIZE];
static bool lacked_memory;

/* Returns a trimmed copy, since the program may change its environment later. */
static char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    if (value == NULL)
        return NULL;

    value += strspn(value, TEXT_BLANKS);
    const size_t length = text_trimmed_length(value, strlen(value));
    if (length == 0)
        return NULL;

    char *copy = strndup(value, length);
    lacked_memory |= copy == NULL;
    return copy;
}

static int chosen(const char *name, const struct choice *choices, const char *expected)
{
    char *value = variable(name);
    if (value == NULL)
        return 0;

    while (choices->word != NULL && text_casecmp(choices->word, value) != 0)
        choices++;
    if (choices->word == NULL) {
        struct text text = TEXT_IN(complaint);
        text_add(&text, "%s=%.*s is not understood: use %s", name, 64, value, expected);
    }
    free(value);
    return choices->value;
}

static void read_variables(void)
{
    lacked_memory = false;
    loaded = (struct settings){
        .relaxed = chosen("PFMCOMPAT_MODE", MODES, "default or relaxed"),
        .user_only = chosen("PFMCOMPAT_USER_ONLY", SWITCHES, "1 or 0"),
        .abi = (enum abi_id)chosen("PFMCOMPAT_INTERFACE", INTERFACES, "2 or 3"),
        .log_level = (enum log_level)chosen("PFMCOMPAT_LOG", LEVELS, "quiet, warn or trace"),
        .log_file = variable("PFMCOMPAT_LOG_FILE"),
        .pmu = variable("PFMCOMPAT_PMU"),
        .forced_pmu = variable("LIBPFM_FORCE_PMU"),
        .map = variable("PFMCOMPAT_MAP"),
    };
    if (!lacked_memory) {
        log_configure(loaded.log_level, loaded.log_file);
        current = &loaded;
        return;
    }
    free((void *)loaded.log_file);
    free((void *)loaded.pmu);
    free((void *)loaded.forced_pmu);
    free((void *)loaded.map);
}

int settings_load(void)
{
    static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;

    if (current != &loaded) {
        pthread_mutex_lock(&reading);
        if (current != &loaded)
            read_variables();
        pthread_mutex_unlock(&reading);
    }
    if (current != &loaded)
        return log_error(ENOMEM, "there is no memory to read the PFMCOMPAT_* variables");
    return complaint[0] == '\0' ? 0 : log_error(EINVAL, "%s", complaint);
}

const struct settings *settings(void)
{
    return current;
}
