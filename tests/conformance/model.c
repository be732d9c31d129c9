#include "model.h"

#include <errno.h>
#include <string.h>

#define ALL_PMDS (BIT(MODEL_PMDS) - 1)

static bool has_set(const struct model *model, unsigned set)
{
    return set < MODEL_SETS && model->sets[set].exists;
}

int model_write_pmc(struct model *model, unsigned set, unsigned pmc, enum event event)
{
    if (pmc >= MODEL_PMDS || !has_set(model, set))
        return EINVAL;
    model->sets[set].events[pmc] = event;
    return 0;
}

int model_write_pmd(struct model *model, const pfarg_pmd_t *pmd)
{
    const uint64_t named = pmd->reg_smpl_pmds[0] | pmd->reg_reset_pmds[0];

    if (pmd->reg_num >= MODEL_PMDS || (pmd->reg_flags & PFM_REGFL_NO_EMUL64) ||
        (named & ~ALL_PMDS) || !has_set(model, pmd->reg_set))
        return EINVAL;

    struct model_set *set = &model->sets[pmd->reg_set];
    set->pmds[pmd->reg_num] = (struct model_pmd){true, *pmd, pmd->reg_ovfl_switch_cnt};
    set->pmds[pmd->reg_num].written.reg_last_reset_val = pmd->reg_value;
    set->overflowed &= ~BIT(pmd->reg_num);
    for (unsigned i = 0; i < MODEL_PMDS; i++)
        set->pmds[i].used |= (named & BIT(i)) != 0;
    return 0;
}

int model_create_set(struct model *model, unsigned set, bool switches)
{
    if (model->loaded)
        return EBUSY;
    model->sets[set].exists = true;
    model->sets[set].switches = switches;
    model->sets[set].runs = 0;
    memset(model->sets[set].events, 0, sizeof(model->sets[set].events));
    return 0;
}

int model_delete_set(struct model *model, unsigned set)
{
    if (model->loaded)
        return EBUSY;
    if (!has_set(model, set))
        return EINVAL;
    model->sets[set] = (struct model_set){0};
    return 0;
}

static void activate(struct model *model, unsigned id)
{
    struct model_set *set = &model->sets[id];

    model->active = id;
    set->runs++;
    for (unsigned i = 0; i < MODEL_PMDS && set->switches; i++)
        set->pmds[i].overflows_left = set->pmds[i].written.reg_ovfl_switch_cnt;
}

static void reset_listed(struct model *model, bool long_reset)
{
    struct model_set *set = &model->sets[model->active];

    for (unsigned i = 0; i < MODEL_PMDS; i++) {
        pfarg_pmd_t *pmd = &set->pmds[i].written;

        if (set->reset_list & BIT(i))
            pmd->reg_value = pmd->reg_last_reset_val =
                long_reset ? pmd->reg_long_reset : pmd->reg_short_reset;
    }
    set->reset_list = 0;
}

static void activate_next(struct model *model)
{
    unsigned next = model->active;

    do
        next = (next + 1) % MODEL_SETS;
    while (!has_set(model, next));
    activate(model, next);
}

int model_load(struct model *model, unsigned set)
{
    if (model->loaded)
        return EBUSY;
    if (!has_set(model, set))
        return EINVAL;
    model->loaded = true;
    model->message_count = 0;
    for (unsigned i = 0; i < MODEL_SETS; i++)
        model->sets[i].overflowed = 0;
    activate(model, set);
    return 0;
}

int model_unload(struct model *model)
{
    model->loaded = model->started = model->masked = false;
    model->has_credit = model->switch_waits = false;
    return 0;
}

int model_start(struct model *model, const unsigned *set)
{
    if (!model->loaded || (set != NULL && !has_set(model, *set)))
        return EINVAL;
    model->started = true;
    if (set != NULL && *set != model->active && model->on_self) {
        activate(model, *set);
        reset_listed(model, true);
    } else if (set != NULL) {
        model->active = *set;
    }
    return 0;
}

int model_stop(struct model *model)
{
    model->started = false;
    return model->loaded ? 0 : EINVAL;
}

static void restart_periods(struct model *model)
{
    for (unsigned i = 0; i < MODEL_SETS * MODEL_PMDS; i++) {
        pfarg_pmd_t *pmd = &model->sets[i / MODEL_PMDS].pmds[i % MODEL_PMDS].written;

        if (pmd->reg_long_reset != 0)
            pmd->reg_value = pmd->reg_last_reset_val = pmd->reg_long_reset;
    }
}

int model_restart(struct model *model)
{
    if (!model->has_credit && !model->relaxed)
        return EBUSY;
    model->early_restarts += model->buffer_size != 0 && !model->masked;
    model->entry_count = 0;
    model->entry_bytes = 0;
    if (model->switch_waits)
        activate_next(model);
    if (model->masked)
        reset_listed(model, true);
    else if (model->buffer_size == 0)
        restart_periods(model);
    model->masked = model->has_credit = model->switch_waits = false;
    return 0;
}

static bool is_full(const struct model *model)
{
    return model->buffer_size - HEADER_SIZE - model->entry_bytes < model->min_space;
}

static void record(struct model *model, struct model_overflow overflow)
{
    const struct model_pmd *pmds = model->sets[overflow.set].pmds;

    for (unsigned i = 0; i < MODEL_PMDS; i++)
        if (pmds[overflow.pmd].written.reg_smpl_pmds[0] & BIT(i))
            overflow.values[overflow.value_count++] = pmds[i].written.reg_value;
    if (!is_full(model)) {
        model->entries[model->entry_count++] = overflow;
        model->entry_bytes += ENTRY_SIZE + overflow.value_count * sizeof(uint64_t);
    }
    model->times_full += is_full(model);
}

static void overflow(struct model *model, unsigned number)
{
    struct model_set *set = &model->sets[model->active];
    struct model_pmd *pmd = &set->pmds[number];
    const struct model_overflow what = {
        .set = model->active, .pmd = number, .last_reset = pmd->written.reg_last_reset_val};
    const bool notifies = pmd->written.reg_flags & PFM_REGFL_OVFL_NOTIFY;
    const bool switch_is_due =
        set->switches && pmd->overflows_left > 0 && --pmd->overflows_left == 0;

    set->overflowed = BIT(number);
    set->reset_list = BIT(number) | pmd->written.reg_reset_pmds[0];
    if (model->buffer_size != 0)
        record(model, what);

    model->masked = model->buffer_size != 0 ? is_full(model) : notifies || !switch_is_due;
    if (model->masked) {
        model->switch_waits = switch_is_due;
        model->has_credit = notifies;
        if (notifies)
            model->messages[model->message_count++] = what;
        return;
    }
    if (switch_is_due)
        activate_next(model);
    reset_listed(model, false);
}

void model_count(struct model *model, enum event event)
{
    struct model_set *set = &model->sets[model->active];

    if (!model->started || model->masked)
        return;
    for (unsigned i = 0; i < MODEL_PMDS; i++)
        if (set->events[i] == event && set->pmds[i].used && ++set->pmds[i].written.reg_value == 0)
            overflow(model, i);
}
