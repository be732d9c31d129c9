/* pfm_write_pmcs, pfm_write_pmds and pfm_read_pmds. */
#include "engine/ops.h"

/* A loaded context opens its events at once, so that the write that is at fault gets the error. */
static int change_pmc(struct context *context, struct set *set, pfarg_pmc_t pmc)
{
    const uint64_t before = *pmc_of(set, pmc.reg_num);
    int result = 0;

    if (pmc.reg_value == before)
        return 0;

    const bool changes_events = (pmu_pmds_controlled_by(pmc.reg_num) & set->used) != 0;
    if (changes_events && (result = follow_check_change(context)) < 0)
        return result;
    if (changes_events)
        driver_close_set(context, set);
    registers_write_pmc(set, pmc.reg_num, pmc.reg_value);
    if (changes_events && (result = driver_open_set(context, set)) < 0)
        registers_write_pmc(set, pmc.reg_num, before);
    return result;
}

static int write_pmc(struct context *context, pfarg_pmc_t pmc)
{
    const uint64_t as_written = pmc.reg_value;
    struct set *set;

    int result = registers_check_pmc(context, &pmc, &set);
    if (result < 0 || (result = change_pmc(context, set, pmc)) < 0)
        return result;
    *pmc_as_written(set, pmc.reg_num) = as_written;
    set->written_pmcs &= ~BIT(pmc.reg_num);
    if (pmc.reg_flags == 0 && !pmu_may_be_paired(pmc.reg_num, as_written))
        set->written_pmcs |= BIT(pmc.reg_num);
    return 0;
}

static pfarg_pmc_t beside_the_others(pfarg_pmc_t pmc, const pfarg_pmc_t *all, size_t count)
{
    for (size_t i = 0; i < count && pmu_may_be_paired(pmc.reg_num, pmc.reg_value); i++) {
        if (all[i].reg_set == pmc.reg_set)
            pmc.reg_value = pmu_pair(pmc.reg_value, all[i].reg_num, all[i].reg_value);
    }
    return pmc;
}

int64_t op_write_pmcs(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_pmc_t *pmcs = call->data;
    const size_t count = call->size / sizeof(*pmcs);
    int result = 0;

    (void)caller;
    for (size_t i = 0; result == 0 && i < count; i++)
        result = write_pmc(context, beside_the_others(pmcs[i], pmcs, count));
    return result;
}

static int write_and_reopen(struct context *context, struct set *set, const pfarg_pmd_t *pmd)
{
    static struct set before; /* too large for a signal handler's stack */

    int result = set->sampled != 0 || registers_samples(pmd) ? watch_begin(context, -1) : 0;
    if (result < 0)
        return result;
    driver_close_set(context, set);
    if (context->state != CONTEXT_UNLOADED) /* only then is anything opened, which may fail */
        before = *set;
    registers_write_pmd(context, set, pmd);
    if ((result = driver_open_set(context, set)) < 0) {
        driver_close_set(context, set);
        *set = before;
    }
    return result;
}

int64_t op_write_pmds(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_pmd_t *pmds = call->data;
    int result = 0;

    driver_update(context);
    /* A count that has been read whole must not grow again after it has been written. */
    if (context->backlog.is_shown)
        overflow_flush_backlog(context);
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*pmds); i++) {
        const pfarg_pmd_t pmd = pmds[i]; /* a remote caller can still change its vector */
        struct set *set;

        if ((result = registers_check_pmd(context, &pmd, &set)) < 0)
            break;

        const bool changes_events = registers_changes_events(set, &pmd);
        if ((changes_events || has_bit(set->sampled, pmd.reg_num)) &&
            (result = follow_check_change(context)) < 0)
            break;
        if (!changes_events)
            registers_write_pmd(context, set, &pmd);
        else if ((result = rights_check(caller, call)) == 0)
            result = write_and_reopen(context, set, &pmd);
    }
    return result;
}

int64_t op_read_pmds(struct context *context, const struct caller *caller, struct call *call)
{
    pfarg_pmd_t *pmds = call->data;
    int result = 0;

    (void)caller;
    driver_update(context);
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*pmds); i++)
        result = registers_read_pmd(context, &pmds[i]);
    return result;
}
