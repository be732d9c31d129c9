#include "seccomp/admission.h"

#include "preload/preload.h"
#include "program.h"
#include "seccomp/process.h"

#include "pmu/model.h"
#include "support/log.h"
#include "support/sys.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Those that change what is counted. */
static const char *const SETTINGS[] = {"PFMCOMPAT_MODE", "PFMCOMPAT_PMU", "PFMCOMPAT_MAP",
                                       "PFMCOMPAT_USER_ONLY", "PFMCOMPAT_INTERFACE"};

struct variables {
    char *entries;
    size_t size;
};

static const char *value_in(const struct variables *variables, const char *name)
{
    const size_t length = strlen(name);

    for (size_t at = 0; at < variables->size; at += strlen(variables->entries + at) + 1) {
        const char *entry = variables->entries + at;
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}

static int check_settings(const struct variables *variables)
{
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        const char *theirs = value_in(variables, SETTINGS[i]);
        const char *ours = getenv(SETTINGS[i]);

        if (theirs != NULL && strcmp(theirs, ours != NULL ? ours : "") != 0)
            return log_error(
                EINVAL,
                "%s=%.*s cannot take effect: a static or i386 program has the settings "
                "of the outermost pfmrun that serves it; give it to that one",
                SETTINGS[i], 128, theirs);
    }
    return 0;
}

/* Left to itself, the old libpfm may pick another model, whose codes mean other events. */
static int check_model(pid_t tid, const struct variables *variables)
{
    const char *forced = value_in(variables, FORCE_VARIABLE);
    const struct model *model = NULL;
    const int result = model_current(&model);

    if (result < 0)
        return result;

    const bool is_number = forced != NULL && isdigit((unsigned char)forced[0]);
    const int holds = is_number ? 0 : program_holds_old_libpfm(process_path(tid, "exe").text);
    if (holds < 0)
        return process_refuse(tid, -holds);
    if (is_number ? model_named(forced) == model : holds == 0)
        return 0;
    return log_error(
        EINVAL,
        "the libpfm in process %d was not told that the PMU is %s: run it under pfmrun "
        "--static, and leave " FORCE_VARIABLE " as that sets it",
        tid, model->name);
}

int admit_load(pid_t tid)
{
    struct stat ours;
    struct stat theirs;

    /* A kernel without namespaces has neither file. */
    if (stat("/proc/self/ns/pid", &ours) < 0)
        return errno == ENOENT ? 0 : process_refuse(getpid(), errno);
    if (stat(process_path(tid, "ns/pid").text, &theirs) < 0)
        return process_refuse(tid, errno);
    if (theirs.st_ino != ours.st_ino)
        return log_error(EPERM,
                         "process %d has other process ids than pfmrun: start pfmrun inside its "
                         "namespace",
                         tid);
    return 0;
}

int admit_creation(pid_t tid)
{
    struct variables variables = {NULL, 0};
    int result = admit_load(tid);

    if (result < 0)
        return result;
    variables.entries = process_read(tid, "environ", &variables.size);
    if (variables.entries == NULL)
        return process_refuse(tid, errno);
    result = check_settings(&variables);
    if (result == 0)
        result = check_model(tid, &variables);
    free(variables.entries);
    return result;
}
