/* Sets up the environment that the program and its descendants get. */
#include "pfmrun.h"
#include "preload/preload.h"

#include "pmu/model.h"
#include "pmu/pmu.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/sys.h"
#include "support/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define DROP_IN "libpfm.so.3"

/* An i386 descendant needs a stub of its own, and the loader picks it by this token. */
#ifdef __x86_64__
#define STUB_DIRECTORY "preload/$PLATFORM"
#else
#define STUB_DIRECTORY "preload/native"
#endif

static char *joined(const char *first, char separator, const char *second)
{
    char *both = NULL;

    if (asprintf(&both, "%s%c%s", first, separator, second) < 0)
        fail(FAILURE_OF_PFMRUN, "out of memory");
    return both;
}

void environment_set(const char *name, const char *value)
{
    if (setenv(name, value, true) < 0)
        fail(FAILURE_OF_PFMRUN, "%s cannot be set: %s", name, strerror(errno));
}

static bool is_empty(const char *text)
{
    return text == NULL || text[0] == '\0';
}

void environment_join(const char *name, const char *first, char separator, const char *second)
{
    if (is_empty(first) || is_empty(second)) {
        environment_set(name, is_empty(first) ? second : first);
        return;
    }
    char *both = joined(first, separator, second);
    environment_set(name, both);
    free(both);
}

static bool list_has(const char *list, char separator, const char *item)
{
    const size_t length = strlen(item);

    for (const char *at = list; at != NULL && (at = strstr(at, item)) != NULL; at++)
        if ((at == list || at[-1] == separator) && (at[length] == separator || at[length] == '\0'))
            return true;
    return false;
}

void environment_append(const char *name, char separator, const char *item)
{
    if (!list_has(getenv(name), separator, item))
        environment_join(name, getenv(name), separator, item);
}

static void prepend(const char *name, const char *item)
{
    if (!list_has(getenv(name), ':', item))
        environment_join(name, item, ':', getenv(name));
}

static bool holds_parts(const char *base, const char *relative, char resolved[PATH_MAX])
{
    char *directory = joined(base, '/', relative);
    char *library = joined(directory, '/', DROP_IN);
    const bool found = access(library, R_OK) == 0 && realpath(directory, resolved) != NULL;

    free(directory);
    free(library);
    return found;
}

/* The parts are in the build tree, in an installed tree that was moved, or in the prefix. */
static void find_parts(char parts[PATH_MAX])
{
    char own[PATH_MAX];

    if (realpath("/proc/self/exe", own) != NULL) {
        environment_set(LAUNCHER_VARIABLE, own);
        *strrchr(own, '/') = '\0';
        if (holds_parts(own, "parts", parts) || holds_parts(own, PARTS_FROM_BINDIR, parts))
            return;
    }
    if (!holds_parts(INSTALLED_PARTS, ".", parts))
        fail(FAILURE_OF_PFMRUN,
             DROP_IN " is neither in " PARTS_FROM_BINDIR " from pfmrun's own directory nor in "
                     "%s: install pfmcompat again",
             INSTALLED_PARTS);
}

void environment_add_parts(void)
{
    char parts[PATH_MAX];

    find_parts(parts);
    if (strpbrk(parts, ":;$") != NULL)
        fail(FAILURE_OF_PFMRUN,
             "the dynamic loader cannot be pointed at %s: move pfmcompat to a path with none of "
             "the characters : ; $",
             parts);

    char *stubs = joined(parts, '/', STUB_DIRECTORY);
    char *stub = joined(stubs, '/', STUB_NAME);
    /* A space ends an item of LD_PRELOAD, but not an item of the search path. */
    const bool by_search = strchr(parts, ' ') != NULL;

    environment_join(LIBRARY_PATH_VARIABLE, parts, ':', by_search ? stubs : "");
    environment_set(STUB_VARIABLE, by_search ? STUB_NAME : stub);
    prepend("LD_LIBRARY_PATH", getenv(LIBRARY_PATH_VARIABLE));
    /* The stub goes last, since a sanitizer's runtime must be first. */
    environment_append("LD_PRELOAD", ':', getenv(STUB_VARIABLE));
    /* The stub has this option too, but a program's own default options replace the stub's. */
    prepend("ASAN_OPTIONS", ASAN_ALLOWS_PRELOAD);
    free(stubs);
    free(stub);
}

static bool is_number(const char *text)
{
    return text != NULL && isdigit((unsigned char)text[strspn(text, " \t")]);
}

/* The stub reads the variable too, so it is left in the plainest spelling. */
static void check_first_call(void)
{
    const char *given = getenv(FIRST_CALL_VARIABLE);
    char *end = NULL;
    char plain[16];

    if (given == NULL)
        return;

    const unsigned long number = strtoul(given, &end, 10);
    if (end[strspn(end, TEXT_BLANKS)] != '\0' ||
        (number - OLD_NUMBERS_START(false) >= OLD_NUMBERS &&
         number - OLD_NUMBERS_START(true) >= OLD_NUMBERS))
        fail(FAILURE_OF_PFMRUN, "--first-call %s is not from %u to %u, or for i386 from %u to %u",
             given, OLD_NUMBERS_START(false), OLD_NUMBERS_START(false) + OLD_NUMBERS - 1,
             OLD_NUMBERS_START(true), OLD_NUMBERS_START(true) + OLD_NUMBERS - 1);
    snprintf(plain, sizeof(plain), "%lu", number);
    environment_set(FIRST_CALL_VARIABLE, plain);
}

static const struct model *check_settings(void)
{
    const char *map = getenv("PFMCOMPAT_MAP");
    const struct model *model = NULL;

    /* Only a map is worth the time that the event tables take. */
    if (model_current(&model) == 0 &&
        (map == NULL || strcmp(map, CLOCK_MAPPING) == 0 || pmu_prepare() == 0))
        return model;
    if (settings()->log_level == LOG_LEVEL_QUIET || settings()->log_file != NULL)
        warning("%s", log_last_error()); /* otherwise the log has given the reason */
    exit(FAILURE_OF_PFMRUN);
}

void environment_settle(const char *model)
{
    if (model != NULL && is_empty(getenv("PFMCOMPAT_PMU")) && !is_number(getenv(FORCE_VARIABLE)))
        environment_set("PFMCOMPAT_PMU", model);
    check_first_call();

    const struct model *chosen = check_settings();
    /* A number in the real variable would make an unserved static program issue calls. */
    if (is_number(getenv(FORCE_VARIABLE))) {
        environment_set("PFMCOMPAT_PMU", chosen->name);
        unsetenv(FORCE_VARIABLE);
    }
    environment_set(PRIVATE_FORCE_VARIABLE, chosen->force);
    if (generation_first_number(settings()->abi, false) != 0)
        environment_set("PFMCOMPAT_INTERFACE", generation_version(settings()->abi));
}
