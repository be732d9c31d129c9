/*
 * Puts pfmrun's variables back into an environment that has lost them, as by env -i or by a new
 * LD_PRELOAD. This runs in the child of a vfork too, so the caller supplies the memory.
 */
#include "preload/preload.h"

#include "support/sys.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#define STAT_SIZE       1200 /* holds any /proc/PID/stat */
#define ENV_START_FIELD 50   /* of that file; env_end is the next */

static bool variable_has(char *const *environment, const char *name, const char *text)
{
    const char *value = stub_variable(environment, name);

    return value != NULL && text != NULL && strstr(value, text) != NULL;
}

static bool has_private_variables(char *const *environment)
{
    return stub_variable(environment, LAUNCHER_VARIABLE) != NULL &&
           stub_variable(environment, STUB_VARIABLE) != NULL &&
           stub_variable(environment, LIBRARY_PATH_VARIABLE) != NULL;
}

bool variables_are_whole(char *const *environment)
{
    const char *stub = stub_variable(environment, STUB_VARIABLE);

    return has_private_variables(environment) && variable_has(environment, "LD_PRELOAD", stub) &&
           (stub[0] == '/' || variable_has(environment, "LD_LIBRARY_PATH",
                                           stub_variable(environment, LIBRARY_PATH_VARIABLE)));
}

/* env(1) has emptied its own `environ` by now, but the strings that it started with are left. */
static void collect_initial(struct variables *variables)
{
    char text[STAT_SIZE];
    const int fd = SYS_INT(openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;

    const long size = SYS(read, fd, text, sizeof(text) - 1);
    SYS(close, fd);
    text[size > 0 ? size : 0] = '\0';

    char *field = strrchr(text, ')'); /* ends the second field */
    for (int number = 2; number < ENV_START_FIELD && field != NULL; number++)
        field = strchr(field + 1, ' ');
    if (field == NULL)
        return;

    char *entry = (char *)strtoul(field, &field, 10);
    const char *end = (const char *)strtoul(field, NULL, 10);
    for (size_t count = 0; entry < end && count < MAX_VARIABLES; entry += strlen(entry) + 1)
        if (strncmp(entry, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) == 0)
            variables->initial[count++] = entry;
}

/* Writes NAME=first:second as snprintf does, and returns the size that it needs. */
static size_t write_list(char *text, size_t size, const char *name, const char *first,
                         const char *second)
{
    first = first != NULL ? first : "";
    second = second != NULL ? second : "";
    return 1 + (size_t)snprintf(text, size, "%s=%s%s%s", name, first,
                                first[0] != '\0' && second[0] != '\0' ? ":" : "", second);
}

/* pfmrun's items get the places that pfmrun gives them. */
static size_t write_loader_variables(const struct variables *variables, char *text, size_t size)
{
    char *const *given = variables->given;
    char *const *source = has_private_variables(given) ? given : variables->initial;
    const char *stub = stub_variable(source, STUB_VARIABLE);
    const char *libraries = stub_variable(source, LIBRARY_PATH_VARIABLE);
    const size_t used = write_list(text, size, "LD_PRELOAD", stub_variable(given, "LD_PRELOAD"),
                                   variable_has(given, "LD_PRELOAD", stub) ? NULL : stub);

    return used + write_list(size > 0 ? text + used : NULL, size > 0 ? size - used : 0,
                             "LD_LIBRARY_PATH",
                             variable_has(given, "LD_LIBRARY_PATH", libraries) ? NULL : libraries,
                             stub_variable(given, "LD_LIBRARY_PATH"));
}

size_t variables_recall(struct variables *variables, char *const *environment)
{
    *variables = (struct variables){.given = environment, .slots = MAX_VARIABLES + 3};
    if (!has_private_variables(environment)) {
        collect_initial(variables);
        if (!has_private_variables(variables->initial))
            return 0;
    }
    for (char *const *entry = environment; entry != NULL && *entry != NULL; entry++)
        variables->slots++;
    return variables->slots * sizeof(char *) + write_loader_variables(variables, NULL, 0);
}

/* Whether the list sets the variable that `entry` sets. */
static bool is_set_in(char *const *list, const char *entry)
{
    for (; *list != NULL; list++)
        if (strncmp(*list, entry, strcspn(entry, "=") + 1) == 0)
            return true;
    return false;
}

char *const *variables_restore(const struct variables *variables, void *room, size_t size)
{
    char **entries = room;
    char *text = (char *)(entries + variables->slots);
    size_t count = 0;

    write_loader_variables(variables, text, size - variables->slots * sizeof(*entries));

    char *const loader[] = {text, text + strlen(text) + 1, NULL};
    for (char *const *entry = variables->given; entry != NULL && *entry != NULL; entry++)
        if (!is_set_in(loader, *entry))
            entries[count++] = *entry;
    entries[count++] = loader[0];
    entries[count++] = loader[1];
    entries[count] = NULL;
    for (char *const *entry = variables->initial; *entry != NULL; entry++) {
        if (!is_set_in(entries, *entry))
            entries[count++] = *entry;
        entries[count] = NULL;
    }
    return entries;
}
