/* The table of models, and the choice of the model that programs see. */
#include "pmu/model.h"

#include "support/log.h"
#include "support/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MODEL_ADDRESS(name) &name##_model,
#define MODEL_NAME(name)    " " #name

const struct model *const MODELS[MODEL_COUNT] = {FOR_EACH_MODEL(MODEL_ADDRESS)};

static const struct model *_Atomic current;
static atomic_bool is_settled;
static atomic_bool was_asked_for;

size_t model_index(const struct model *model)
{
    size_t index = 0;

    while (MODELS[index] != model)
        index++;
    return index;
}

/* A family of 0 stands for the type's first model. */
static const struct model *model_of(long type, long family)
{
    for (size_t i = 0; i < MODEL_COUNT; i++)
        if (MODELS[i]->type == type && (family == 0 || MODELS[i]->family == family))
            return MODELS[i];
    return NULL;
}

/* Several models have AMD's type, and the one in use stands for it. */
const struct model *model_of_type(int type)
{
    const struct model *in_use = current;

    return in_use != NULL && in_use->type == type ? in_use : model_of(type, 0);
}

/* A number is a type, or for AMD "type,family,model,stepping". */
const struct model *model_named(const char *name)
{
    char *rest = NULL;
    const long type = strtol(name, &rest, 10);
    const long family = *rest == ',' ? strtol(rest + 1, NULL, 0) : 0;

    for (size_t i = 0; i < MODEL_COUNT; i++)
        if (text_casecmp(MODELS[i]->name, name) == 0)
            return MODELS[i];
    return *rest == '\0' || family != 0 ? model_of(type, family) : NULL;
}

static int choose_from_settings(void)
{
    const bool is_ours = settings()->pmu != NULL;
    const char *name = is_ours ? settings()->pmu : settings()->forced_pmu;
    /* A name in LIBPFM_FORCE_PMU is meant for libpfm4. */
    const bool is_given = name != NULL && (is_ours || isdigit((unsigned char)name[0]));
    const struct model *model = is_given ? model_named(name) : MODELS[0];
    const struct model *none = NULL;

    if (model == NULL)
        return log_error(EINVAL, "%s=%.*s is not understood: set PFMCOMPAT_PMU to one of%s",
                         is_ours ? "PFMCOMPAT_PMU" : "LIBPFM_FORCE_PMU", 64, name,
                         FOR_EACH_MODEL(MODEL_NAME));
    if (is_given)
        was_asked_for = true;
    atomic_compare_exchange_strong(&current, &none, model);
    return 0;
}

int model_current(const struct model **model)
{
    int result = is_settled ? 0 : settings_load();

    if (result == 0 && current == NULL)
        result = choose_from_settings();
    *model = current;
    return result;
}

const struct model *model_in_use(void)
{
    return current;
}

void model_note_asked(void)
{
    was_asked_for = true;
}

bool model_was_asked_for(void)
{
    return was_asked_for;
}

int model_force(const struct model *model)
{
    if (is_settled && current != model)
        return log_error(EBUSY,
                         "the PMU model cannot become %s: registers have been laid out for %s "
                         "already; set PFMCOMPAT_PMU=%s instead",
                         model->name, current->name, model->name);
    current = model;
    was_asked_for = true;
    return 0;
}

int model_settle(const struct model **model)
{
    const int result = model_current(model);

    is_settled = result == 0;
    return result;
}

static const struct model_register *find(const struct model_register *registers, size_t count,
                                         unsigned number)
{
    for (size_t i = 0; i < count; i++)
        if (registers[i].number == number)
            return &registers[i];
    return NULL;
}

const struct model_register *model_pmc(const struct model *model, unsigned number)
{
    return find(model->pmcs, model->pmc_count, number);
}

const struct model_register *model_pmd(const struct model *model, unsigned number)
{
    return find(model->pmds, model->pmd_count, number);
}

const struct old_event *model_event(const struct model *model, uint64_t code)
{
    for (const struct old_event *old = model->events; old->name != NULL; old++)
        if (old->code == code)
            return old;
    return NULL;
}

bool model_is_paired(const struct model *model, uint64_t select)
{
    return model->paired.event.name != NULL && (select & SELECT_CODE) == model->paired.event.code;
}

bool model_is_partner(const struct model *model, uint64_t other)
{
    const uint64_t code = other & SELECT_CODE;

    return code != 0 && (code == model->paired.partners[0] || code == model->paired.partners[1]);
}

unsigned model_off_core_pmc(const struct model *model, uint64_t select)
{
    const struct off_core_event *each = model->off_core;

    while (each->pmc != 0 && each->event != (select & SELECT_EVENT))
        each++;
    return each->pmc;
}
