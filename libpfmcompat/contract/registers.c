/* Checks, writes and reads PMCs and PMDs. */
#include "contract/contract.h"

#include "support/log.h"
#include "support/sys.h"

#include <errno.h>

#define PMD_FLAGS (PFM_REGFL_OVFL_NOTIFY | PFM_REGFL_RANDOM)

uint64_t *pmc_as_written(struct set *set, unsigned pmc)
{
    return &set->pmcs_as_written[pmc_of(set, pmc) - set->pmcs];
}

bool registers_event(struct set *set, unsigned pmd, struct host_event *event)
{
    uint64_t value = *pmc_of(set, pmu_pmc_controlling(pmd));
    const unsigned response = pmu_response_pmc(value);

    if (response != 0)
        value = pmu_with_response(value, *pmc_of(set, response));
    return pmu_event_counted(pmd, value, event);
}

/* The period of IBS is in its PMC, whatever is written to the PMD. */
static void load_ibs_period(struct set *set, unsigned pmd)
{
    const struct ibs_unit *unit = ibs_unit_of_pmd(pmd);
    struct counter *counter = counter_of(set, pmd);

    counter->long_reset = counter->short_reset = -ibs_period(unit, *pmc_of(set, unit->pmc));
    counter->random_mask = 0;
    counter->has_first_period = false;
    period_load(set, pmd, counter->long_reset);
}

/* Works out what these PMDs count from their PMCs. */
static void recount(struct set *set, regmask pmds)
{
    set->counted &= ~pmds;
    FOR_EACH_BIT (pmd, pmds & set->used) {
        struct counter *counter = counter_of(set, pmd);
        struct host_event event;
        if (!registers_event(set, pmd, &event))
            continue;
        set->counted |= BIT(pmd);
        counter->kind = event.kind;
        counter->user_only = !event.on[0].kernel;
        counter->is_sum = host_event_is_sum(&event);
        if (has_bit(set->named, pmd))
            load_ibs_period(set, pmd);
    }
}

int registers_check_pmc(const struct context *context, pfarg_pmc_t *pmc, struct set **set)
{
    if (!has_bit(pmu_registers()->pmcs, pmc->reg_num))
        return pmu_refuse_pmc(pmc->reg_num);
    if ((pmc->reg_flags & ~(uint32_t)PFM_REGFL_NO_EMUL64) != 0)
        return log_error(EINVAL, "PMC %u takes no flag but PFM_REGFL_NO_EMUL64, and has 0x%x",
                         pmc->reg_num, pmc->reg_flags);

    const int result = sets_find(context, pmc->reg_set, set);
    if (result < 0)
        return result;
    return (has_pebs_buffer(context) ? pmu_accept_pmc_with_pebs : pmu_accept_pmc)(
        pmc->reg_num, pmc->reg_flags != 0, &pmc->reg_value);
}

void registers_write_pmc(struct set *set, unsigned pmc, uint64_t value)
{
    *pmc_of(set, pmc) = value;
    recount(set, pmu_pmds_controlled_by(pmc));
}

void registers_clear_pmcs(struct set *set)
{
    FOR_EACH_BIT (pmc, pmu_registers()->pmcs)
        *pmc_of(set, pmc) = pmu_pmc_default(pmc);
    set->written_pmcs = 0;
    recount(set, set->used);
}

static int check_vector(const uint64_t vector[PFM_PMD_BV])
{
    for (unsigned word = 0; word < PFM_PMD_BV; word++) {
        const uint64_t absent = vector[word] & ~(uint64_t)(word == 0 ? pmu_all_pmds() : 0);
        if (absent != 0)
            return pmu_refuse_pmd(word * 64 + (unsigned)__builtin_ctzll(absent));
    }
    return 0;
}

int registers_check_pmd(const struct context *context, const pfarg_pmd_t *pmd, struct set **set)
{
    if (!has_bit(pmu_all_pmds(), pmd->reg_num))
        return pmu_refuse_pmd(pmd->reg_num);
    if ((pmd->reg_flags & ~(uint32_t)PMD_FLAGS) != 0)
        return log_error(EINVAL,
                         "PMD %u takes no flags but PFM_REGFL_OVFL_NOTIFY and "
                         "PFM_REGFL_RANDOM, and has 0x%x",
                         pmd->reg_num, pmd->reg_flags);

    if (pmd_only_counts(pmd))
        return sets_find(context, pmd->reg_set, set);

    int result = check_vector(pmd->reg_smpl_pmds);
    if (result == 0)
        result = check_vector(pmd->reg_reset_pmds);
    if (result == 0 && (pmd->reg_smpl_pmds[0] & pmu_registers()->latched) != 0 &&
        has_buffer(context))
        result = buffer_check_entry(&context->buffer, pmd->reg_smpl_pmds[0]);
    return result < 0 ? result : sets_find(context, pmd->reg_set, set);
}

static regmask pmds_named(const pfarg_pmd_t *pmd)
{
    return BIT(pmd->reg_num) | pmd->reg_smpl_pmds[0] | pmd->reg_reset_pmds[0];
}

/* Whether the PMD has a counter: it counts, or overflows at each sample of IBS. */
static bool has_counter(unsigned pmd)
{
    return has_bit(pmu_registers()->pmds | pmu_registers()->ibs_controls, pmd);
}

bool registers_samples(const pfarg_pmd_t *pmd)
{
    if (has_bit(pmu_registers()->latched, pmd->reg_num))
        return has_counter(pmd->reg_num);
    return can_overflow(pmd->reg_value | pmd->reg_long_reset | pmd->reg_short_reset);
}

bool registers_changes_events(const struct set *set, const pfarg_pmd_t *pmd)
{
    return (pmds_named(pmd) & ~(set->used | set->named)) != 0 ||
           registers_samples(pmd) != has_bit(set->sampled, pmd->reg_num);
}

void registers_write_pmd(const struct context *context, struct set *set, const pfarg_pmd_t *pmd)
{
    const regmask latched = pmu_registers()->latched;
    const regmask written = BIT(pmd->reg_num);
    const regmask fresh = ((pmds_named(pmd) & ~latched) | written) & ~set->used;

    set->named |= pmds_named(pmd) & latched;
    if ((written & latched) != 0) {
        *latched_of(set, pmd->reg_num) = pmd->reg_value;
        if (!has_counter(pmd->reg_num))
            return;
    }

    struct counter *counter = counter_of(set, pmd->reg_num);

    counter->flags = pmd->reg_flags;
    counter->long_reset = pmd->reg_long_reset;
    counter->short_reset = pmd->reg_short_reset;
    /* PEBS reloaded its counter from the buffer's argument after each record. */
    if (pmd->reg_num < COUNT_OF(context->buffer.request.resets) &&
        context->buffer.request.resets[pmd->reg_num] != 0)
        counter->short_reset = context->buffer.request.resets[pmd->reg_num];
    counter->random_mask = pmd->reg_random_mask;
    counter->switch_count = counter->switch_left = pmd->reg_ovfl_switch_cnt;
    counter->smpl_pmds = pmd->reg_smpl_pmds[0];
    counter->reset_pmds = pmd->reg_reset_pmds[0] & ~latched; /* each sample replaces those */
    counter->has_first_period = pmd->reg_value != pmd->reg_long_reset;
    counter->does_more_than_count = !pmd_only_counts(pmd);
    counter->total = 0;
    period_load(set, pmd->reg_num, pmd->reg_value);
    FOR_EACH_BIT (started, fresh | written) {
        counter_of(set, started)->context_time_at_write = context->time;
        counter_of(set, started)->set_time_at_write = set->time;
    }
    set->sampled = registers_samples(pmd) ? set->sampled | written : set->sampled & ~written;
    set->overflowed &= ~written;
    set->unannounced &= ~written;
    set->invalid.pmds &= ~written;
    set->used |= fresh;
    recount(set, fresh | (written & latched));
}

void registers_rewind(const struct context *context, struct set *set)
{
    FOR_EACH_BIT (pmd, set->used)
        registers_write_pmd(context, set,
                            &(pfarg_pmd_t){.reg_num = (uint16_t)pmd,
                                           .reg_value = counter_of(set, pmd)->last_reset});
}

void registers_invalidate(struct set *set, regmask pmds, int error, const char *reason)
{
    if (pmds != 0)
        set->invalid = (struct invalid){set->invalid.pmds | pmds, error, reason};
}

int registers_check_valid(const struct set *set, unsigned pmd)
{
    const struct invalid *invalid = &set->invalid;

    if (!has_bit(invalid->pmds, pmd))
        return 0;
    if (invalid->reason != NULL)
        return log_error(invalid->error,
                         "PMD %u of set %u has missed events, since %s; write the PMD to start "
                         "afresh",
                         pmd, set->id, invalid->reason);
    return log_error(invalid->error,
                     "PMD %u of set %u has missed events, since the kernel refused its counter "
                     "with %s: write the PMD to start afresh",
                     pmd, set->id, text_errno(invalid->error));
}

uint64_t registers_backlog_of(const struct context *context, struct set *set, unsigned pmd)
{
    return context->backlog.is_shown && set == context->active && has_bit(set->counted, pmd)
               ? context->backlog.sum.counts[counter_of(set, pmd)->source]
               : 0;
}

int registers_read_pmd(const struct context *context, pfarg_pmd_t *pmd)
{
    const unsigned number = pmd->reg_num;
    struct set *set;

    if (!has_bit(pmu_all_pmds(), number))
        return pmu_refuse_pmd(number);

    int result = sets_find(context, pmd->reg_set, &set);
    if (result < 0)
        return result;
    if (!has_bit(set->used | set->named, number))
        return log_error(EINVAL, "PMD %u of set %u cannot be read before it has been written",
                         number, set->id);
    if ((result = registers_check_valid(set, number)) < 0)
        return result;

    if (has_bit(set->named, number))
        return latched_read(set, pmd);

    const struct counter *counter = counter_of(set, number);
    pmd->reg_value = counter->value + registers_backlog_of(context, set, number);
    pmd->reg_last_reset_val = counter->last_reset;
    pmd->reg_ovfl_switch_cnt = counter->switch_left;
    return 0;
}
