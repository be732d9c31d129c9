/*
 * Refuses a descendant that has changed its pid namespace or its settings. The whole process tree
 * shares the supervisor's engine, so such a descendant's numbers would be wrong.
 */
#include "preload/preload.h"
#include "seccomp/seccomp.h"

#include "pmu/model.h"
#include "support/log.h"
#include "support/sys.h"

#include <ctype.h>
#include <stdlib.h>

/* These settings change what is counted. */
static const char *const SETTINGS[] = {"PFMCOMPAT_MODE", "PFMCOMPAT_PMU", "PFMCOMPAT_MAP",
                                       "PFMCOMPAT_USER_ONLY", "PFMCOMPAT_INTERFACE"};

static int check_setting(const char *name, const char *value)
{
    const char *in_force = getenv(name) != NULL ? getenv(name) : "";

    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        if (strcmp(name, SETTINGS[i]) == 0 && strcmp(value, in_force) != 0)
            return log_error(EINVAL,
                             "%s=%.*s cannot take effect: a static or i386 program has the "
                             "settings of the outermost pfmrun that serves it; give it to that one",
                             name, 128, value);
    return 0;
}

/* An old libpfm that is not told its model may pick another, whose codes mean other events. */
static int check_model(pid_t tid, const char *forced)
{
    struct executable executable = {0};
    const struct model *model = NULL;
    const int result = model_current(&model);

    if (result < 0)
        return result;

    const bool is_number = isdigit((unsigned char)forced[0]);
    const int failure =
        is_number ? 0 : executable_inspect(process_path(tid, "exe").text, true, &executable);
    if (failure < 0)
        return process_refuse(tid, -failure);
    if (is_number ? model_named(forced) == model : !executable.holds_old_libpfm)
        return 0;
    return log_error(
        EINVAL,
        "the libpfm in process %d was not told that the PMU is %s: run it under pfmrun "
        "--static, and leave " FORCE_VARIABLE " as that sets it",
        tid, model->name);
}

int admit_load(pid_t tid)
{
    const int shares = sys_shares_pid_namespace(tid);

    if (shares < 0)
        return process_refuse(tid, -shares);
    if (shares == 0)
        return log_error(EPERM,
                         "process %d has other process ids than pfmrun: start pfmrun inside its "
                         "namespace",
                         tid);
    return 0;
}

int admit_creation(pid_t tid)
{
    int result = admit_load(tid);
    if (result < 0)
        return result;

    FILE *variables = fopen(process_path(tid, "environ").text, "re");
    if (variables == NULL)
        return process_refuse(tid, errno);

    char forced[64] = "";
    char *entry = NULL;
    for (size_t size = 0; result == 0 && getdelim(&entry, &size, '\0', variables) > 0;) {
        char *value = entry;
        const char *name = strsep(&value, "=");

        result = value != NULL ? check_setting(name, value) : 0;
        if (value != NULL && strcmp(name, FORCE_VARIABLE) == 0)
            snprintf(forced, sizeof(forced), "%s", value);
    }
    if (result == 0)
        result = feof(variables) ? check_model(tid, forced) : process_refuse(tid, errno);
    free(entry);
    fclose(variables);
    return result;
}
