/* Reads the PFMCOMPAT_* variables once, and configures the log from them. */
#include "support/settings.h"

#include "support/once.h"
#include "support/sys.h"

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
#define ABI_CHOICE(id, version, ...) {version, id},
#define ABI_WORD(id, version, ...)   " " version
static const struct choice INTERFACES[] = {
    {"2", ABI_V2}, {"3", ABI_V3}, ALL_ABIS(ABI_CHOICE){NULL, 0}};
static const struct choice SWITCHES[] = {{"1", true},    {"yes", true},    {"on", true},
                                         {"true", true}, {"0", false},     {"no", false},
                                         {"off", false}, {"false", false}, {NULL, 0}};

static const struct settings defaults;
static struct settings loaded;
static const struct settings *_Atomic current = &defaults;
static char complaint[EXPLANATION_SIZE];

/* A variable's value without the blanks around it, or NULL if nothing is left. */
static const char *trimmed(const char *name, size_t *length)
{
    const char *value = secure_getenv(name);

    value = value != NULL ? value + strspn(value, TEXT_BLANKS) : "";
    *length = text_trimmed_length(value, strlen(value));
    return *length > 0 ? value : NULL;
}

/* The program may change its environment later. Returns false if there is no memory. */
static bool copy(const char *name, const char **to)
{
    size_t length;
    const char *value = trimmed(name, &length);

    return value == NULL || *to != NULL || (*to = strndup(value, length)) != NULL;
}

static int chosen(const char *name, const struct choice *choices, const char *expected)
{
    size_t length;
    const char *value = trimmed(name, &length);

    for (; value != NULL && choices->word != NULL; choices++)
        if (strlen(choices->word) == length && text_ncasecmp(choices->word, value, length) == 0)
            return choices->value;
    if (value != NULL)
        text_add((struct text[]){TEXT_IN(complaint)}, "%s=%.*s is not understood: use %s", name,
                 length < 64 ? (int)length : 64, value, expected);
    return 0;
}

static int read_variables(void)
{
    loaded.relaxed = chosen("PFMCOMPAT_MODE", MODES, "default or relaxed");
    loaded.user_only = chosen("PFMCOMPAT_USER_ONLY", SWITCHES, "1 or 0");
    loaded.abi = (enum abi_id)chosen("PFMCOMPAT_INTERFACE", INTERFACES,
                                     "2 or 3, or one of" ALL_ABIS(ABI_WORD));
    loaded.log_level = (enum log_level)chosen("PFMCOMPAT_LOG", LEVELS, "quiet, warn or trace");
    if (copy("PFMCOMPAT_LOG_FILE", &loaded.log_file) && copy("PFMCOMPAT_PMU", &loaded.pmu) &&
        copy("LIBPFM_FORCE_PMU", &loaded.forced_pmu) && copy("PFMCOMPAT_MAP", &loaded.map)) {
        log_configure(loaded.log_level, loaded.log_file);
        current = &loaded;
    }
    return current == &loaded ? 0 : -ENOMEM;
}

int settings_load(void)
{
    static struct once once;

    if (once_until_done(&once, read_variables) < 0)
        return log_error(ENOMEM, "there is no memory to read the PFMCOMPAT_* variables");
    return complaint[0] == '\0' ? 0 : log_error(EINVAL, "%s", complaint);
}

const struct settings *settings(void)
{
    return current;
}
