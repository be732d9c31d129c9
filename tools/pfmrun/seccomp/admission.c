/*
 * Refuses a program whose numbers would be wrong. The whole process tree shares the supervisor's
 * engine, so each program must have the supervisor's model, settings and pid namespace.
 */
#include "seccomp/inject.h"

#include "pmu/model.h"
#include "support/log.h"
#include "support/sys.h"

#include <stdlib.h>

/* These settings change what is counted. */
static const char *const SETTINGS[] = {"PFMCOMPAT_MODE",      "PFMCOMPAT_PMU",
                                       "PFMCOMPAT_MAP",       "PFMCOMPAT_USER_ONLY",
                                       "PFMCOMPAT_INTERFACE", FIRST_CALL_VARIABLE};

typedef int variable_visitor(const char *name, const char *value, void *argument);

/* Stops at the first result other than 0. */
static int visit_variables(pid_t tid, variable_visitor *visit, void *argument)
{
    FILE *variables = fopen(process_path(tid, "environ").text, "re");
    if (variables == NULL)
        return process_refuse(tid, errno);

    int result = 0;
    char *entry = NULL;
    for (size_t size = 0; result == 0 && getdelim(&entry, &size, '\0', variables) > 0;) {
        char *value = entry;
        const char *name = strsep(&value, "=");

        result = value != NULL ? visit(name, value, argument) : 0;
    }
    if (result == 0 && !feof(variables))
        result = process_refuse(tid, errno);
    free(entry);
    fclose(variables);
    return result;
}

static int check_setting(const char *name, const char *value, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        if (strcmp(name, SETTINGS[i]) == 0 &&
            strcmp(value, getenv(name) != NULL ? getenv(name) : "") != 0)
            return log_error(EINVAL,
                             "%s=%.*s cannot take effect: a static or i386 program has the "
                             "settings of the outermost pfmrun that serves it; give it to that one",
                             name, 128, value);
    return 0;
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
    const int result = admit_load(tid);

    return result < 0 ? result : visit_variables(tid, check_setting, NULL);
}

struct told {
    const struct model *model;
    bool has_model;
    bool has_other_model;
};

static int note_model(const char *name, const char *value, void *argument)
{
    struct told *told = argument;
    const bool is_private = strcmp(name, PRIVATE_FORCE_VARIABLE) == 0;

    /* A name in the real variable is for libpfm4. */
    if (is_private || (strcmp(name, FORCE_VARIABLE) == 0 && value[0] >= '0' && value[0] <= '9')) {
        told->has_model |= is_private;
        told->has_other_model |= model_named(value) != told->model;
    }
    return 0;
}

/* A libpfm that is not told its model may pick another, whose codes mean other events. */
static int check_told(pid_t tid, const struct model *model)
{
    struct told told = {model, false, false};
    const int result = visit_variables(tid, note_model, &told);

    if (result < 0 || (told.has_model && !told.has_other_model))
        return result;
    return log_error(EINVAL,
                     "the libpfm in process %d was not told that the PMU is %s: choose the model "
                     "with the outermost pfmrun's --pmu, and keep the environment that it sets",
                     tid, model->name);
}

int admit_libpfm(const struct plan *plan)
{
    const struct generation *generation = &plan->generation;
    const struct model *model = NULL;
    const int result = model_current(&model);

    if (result < 0)
        return result;
    if (plan->name_count > 0 || generation->model != NULL)
        model_note_asked();
    if (plan->name_count > 0)
        return check_told(plan->tid, model);
    if (generation->numbering == NUMBERING_COMPILED && generation->first_number == 0)
        return log_error(ENOSYS,
                         "the call numbers of the libpfm 3.2 in process %d were not found: give "
                         "pfmrun --first-call and --interface",
                         plan->tid);
    if (generation->abi == ABI_GENERATIONS)
        return log_error(ENOSYS,
                         "the libpfm in process %d has its calls from number %u, as no known "
                         "release has: give its version to pfmrun --interface",
                         plan->tid, generation->first_number);

    /* libpfm 3.2 knew no later AMD chip than the K8, whose events family 10h has too. */
    const char *name = strcmp(model->name, "k8") == 0 ? "amd64" : model->name;
    if (generation->model != NULL && strcmp(generation->model, name) != 0)
        return log_error(EINVAL,
                         "the libpfm in process %d is older than 3.5, and on this host cannot be "
                         "led to the model %s: give the outermost pfmrun --pmu %s",
                         plan->tid, model->name, generation->model);
    return 0;
}
