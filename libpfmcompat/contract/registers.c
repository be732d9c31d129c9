#include "engine/registers.h"

#include "engine/arming.h"
#include "engine/counting.h"
#include "engine/group.h"
#include "engine/service.h"
#include "engine/sets.h"
#include "engine/snapshot.h"
#include "support/log.h"

#include <errno.h>

#define PMD_FLAGS (PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM)

/* Works out what these PMDs count from their PMCs. */
static void recount(struct set *set, regmask pmds)
{
    set->counted &= ~pmds;
    set->gate_refused = false;
    FOR_EACH_BIT (pmd, pmds & set->used) {
        struct counter *counter = counter_of(set, pmd);
        struct host_event event;
        if (!pmu_event_counted(pmd, *pmc_of(set, pmu_pmc_controlling(pmd)), &event))
            continue;
        set->counted |= BIT(pmd);
        counter->kind = event.kind;
        counter->user_only = !event.on[0].kernel;
        counter->precise = event.on[0].precise_ip != 0;
    }
}

void registers_clear_pmcs(struct set *set)
{
    FOR_EACH_BIT (pmc, pmu_registers()->pmcs)
        *pmc_of(set, pmc) = pmu_pmc_default(pmc);
    recount(set, set->used);
}

/* A loaded context opens its events at once, so that the write that is at fault gets the error. */
static int reopen(struct context *context, struct set *set)
{
    const int result = context->state != CONTEXT_UNLOADED ? arming_open(context, set) : 0;

    if (set != context->active && context->open_groups > MAX_OPEN_GROUPS)
        group_close(context, set);
    return result == -ESRCH ? 0 : result; /* the exit is about to be noticed */
}

static int change_pmc(struct context *context, struct set *set, unsigned pmc, uint64_t value)
{
    const regmask pmds = pmu_pmds_controlled_by(pmc) & set->used;
    const uint64_t before = *pmc_of(set, pmc);

    if (pmds != 0 && set == context->enabled)
        counting_turn_off(context);
    *pmc_of(set, pmc) = value;
    if (pmds == 0)
        return 0;
    group_close(context, set);
    recount(set, pmds);

    const int result = reopen(context, set);
    if (result < 0) {
        *pmc_of(set, pmc) = before;
        recount(set, pmds);
    }
    return result;
}

static int write_pmc(struct context *context, pfarg_pmc_t pmc)
{
    struct set *set;

    if (!has_bit(pmu_registers()->pmcs, pmc.reg_num))
        return pmu_refuse_pmc(pmc.reg_num);
    if ((pmc.reg_flags & ~(uint32_t)PFM_REGFL_NO_EMUL64) != 0)
        return log_error(EINVAL, "PMC %u takes no flag but PFM_REGFL_NO_EMUL64, and has 0x%x",
                         pmc.reg_num, pmc.reg_flags);

    int result = sets_find(context, pmc.reg_set, &set);
    if (result < 0 ||
        (result = pmu_accept_pmc(pmc.reg_num, pmc.reg_flags != 0, &pmc.reg_value)) < 0)
        return result;
    return pmc.reg_value == *pmc_of(set, pmc.reg_num)
               ? 0
               : change_pmc(context, set, pmc.reg_num, pmc.reg_value);
}

int64_t registers_write_pmcs(struct context *context, const struct caller *caller,
                             struct call *call)
{
    const pfarg_pmc_t *pmcs = call->data;
    const size_t count = call->size / sizeof(*pmcs);
    int result = 0;

    snapshot_show_pmcs(context, NULL, 0);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = write_pmc(context, pmcs[i]);
    /* Another process can change its vector meanwhile. */
    if (result == 0 && caller->pid == service_process())
        snapshot_show_pmcs(context, pmcs, count);
    return result;
}

static int check_vector(const uint64_t vector[PFM_PMD_BV])
{
    for (unsigned word = 0; word < PFM_PMD_BV; word++) {
        const uint64_t absent = vector[word] & ~(uint64_t)(word == 0 ? pmu_registers()->pmds : 0);
        if (absent != 0)
            return pmu_refuse_pmd(word * 64 + (unsigned)__builtin_ctzll(absent));
    }
    return 0;
}

static int check_pmd(const pfarg_pmd_t *pmd)
{
    if (!has_bit(pmu_registers()->pmds, pmd->reg_num))
        return pmu_refuse_pmd(pmd->reg_num);
    if ((pmd->reg_flags & ~(uint32_t)PMD_FLAGS) != 0)
        return log_error(EINVAL,
                         "PMD %u takes no flags but PFM_REGFL_OVFL_NOTIFY and "
                         "PFM_REGFL_RANDOM, and has 0x%x",
                         pmd->reg_num, pmd->reg_flags);

    const int result = check_vector(pmd->reg_smpl_pmds);
    return result < 0 ? result : check_vector(pmd->reg_reset_pmds);
}

static regmask pmds_named(const pfarg_pmd_t *pmd)
{
    return BIT(pmd->reg_num) | (regmask)pmd->reg_smpl_pmds[0] | (regmask)pmd->reg_reset_pmds[0];
}

/* Otherwise only an offset changes, and the events may count on. */
static bool touches_events(const struct set *set, const pfarg_pmd_t *pmd)
{
    return (pmds_named(pmd) & ~set->used) != 0 || set->group == NULL ||
           has_bit(set->group->shape.sampled, pmd->reg_num) ||
           can_overflow(pmd->reg_value | pmd->reg_long_reset | pmd->reg_short_reset);
}

static void assign(const struct context *context, struct set *set, const pfarg_pmd_t *pmd)
{
    struct counter *counter = counter_of(set, pmd->reg_num);
    const regmask fresh = pmds_named(pmd) & ~set->used;

    counter->flags = pmd->reg_flags;
    counter->long_reset = pmd->reg_long_reset;
    counter->short_reset = pmd->reg_short_reset;
    counter->random_mask = pmd->reg_random_mask;
    counter->switch_count = counter->switch_left = pmd->reg_ovfl_switch_cnt;
    counter->smpl_pmds = (regmask)pmd->reg_smpl_pmds[0];
    counter->reset_pmds = (regmask)pmd->reg_reset_pmds[0];
    resets_load(set, pmd->reg_num, pmd->reg_value);
    FOR_EACH_BIT (started, fresh | BIT(pmd->reg_num))
        counter_of(set, started)->written_at = times_of(context, set);
    set->used |= fresh;
    if (fresh != 0)
        recount(set, fresh);
}

static int assign_and_reopen(struct context *context, struct set *set, const pfarg_pmd_t *pmd)
{
    if (set == context->enabled)
        counting_pause(context);

    const struct counter before = *counter_of(set, pmd->reg_num);
    const regmask used = set->used;
    const regmask overdue = set->overdue;
    assign(context, set, pmd);

    const int result = reopen(context, set);
    if (result < 0) {
        *counter_of(set, pmd->reg_num) = before;
        set->used = used;
        set->counted &= used;
        set->overdue = overdue;
    }
    return result;
}

static int write_pmd(struct context *context, const pfarg_pmd_t *pmd)
{
    struct set *set;
    int result = check_pmd(pmd);

    if (result < 0 || (result = sets_find(context, pmd->reg_set, &set)) < 0)
        return result;
    if (!touches_events(set, pmd))
        assign(context, set, pmd);
    else if ((result = assign_and_reopen(context, set, pmd)) < 0)
        return result;

    const regmask others = ~BIT(pmd->reg_num);
    set->overflowed &= others;
    set->unannounced &= others;
    set->spoiled &= others;
    set->told_partial &= others;
    return 0;
}

int64_t registers_write_pmds(struct context *context, const struct caller *caller,
                             struct call *call)
{
    const pfarg_pmd_t *pmds = call->data;
    int result = 0;

    (void)caller;
    counting_update(context);
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*pmds); i++) {
        const pfarg_pmd_t pmd = pmds[i];
        result = write_pmd(context, &pmd);
    }
    return result;
}
