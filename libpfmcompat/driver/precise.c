/* Works out what a set's perf events need for PEBS, IBS and branch records. */
#include "driver/state.h"

#include "pmu/precise.h"
#include "support/log.h"

int precise_prepare(const struct buffer_request *request)
{
    const struct sample_format *format = formats_find(request->format);

    return format != NULL && format->is_pebs ? pebs_prepare() : 0;
}

bool precise_is_used(const struct context *context, const struct set *set)
{
    return set->named != 0 || has_pebs_buffer(context);
}

static int plan_pebs(struct set *set, struct host_event *sources)
{
    const uint64_t enabled = *pmc_of(set, PEBS_PMC);

    if (set->named != 0)
        return log_error(EINVAL, "a PEBS record has no room for branch records: sample those with "
                                 "the default format");
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        if (!has_bit(enabled, pmd))
            return log_error(EINVAL,
                             "PMD %u has a period but no bit in PMC17, and this format holds only "
                             "PEBS records: set pebs_used, with an event that had PEBS",
                             pmd);

        const uint64_t latency =
            has_bit(enabled, PEBS_LATENCY_SHIFT + pmd) ? *pmc_of(set, PEBS_LATENCY_PMC) : 0;
        const int result =
            pebs_event(*pmc_of(set, pmd), latency, &sources[counter_of(set, pmd)->source]);
        if (result < 0)
            return result;
    }
    return 0;
}

static int plan_ibs(struct set *set, struct events *events)
{
    regmask taken = 0;
    unsigned kinds = 0;

    FOR_EACH_BIT (pmd, pmu_registers()->ibs_controls) {
        const struct ibs_unit *unit = ibs_unit_of_pmd(pmd);
        if (ibs_period(unit, *pmc_of(set, unit->pmc)) == 0 || (ibs_pmds(unit) & set->named) == 0)
            continue;
        if (!has_bit(set->counted, pmd))
            return log_error(EINVAL,
                             "PMC%u enables IBS, and PMD%u has not been written: write it, since "
                             "each sample is its overflow",
                             unit->pmc, pmd);
        if ((taken & ibs_pmds(unit)) != 0 || has_bit(kinds, unit->is_op))
            return log_error(EINVAL,
                             "set %u mixes the two numberings of IBS: enable PMC4 and PMC5, "
                             "or PMC6 and PMC7",
                             set->id);
        taken |= ibs_pmds(unit);
        kinds |= 1U << unit->is_op;
    }
    events->sample_type |= PERF_SAMPLE_RAW;
    return 0;
}

static int plan_branches(struct set *set, struct events *events)
{
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        if (counter_of(set, pmd)->kind != HOST_EVENT_HARDWARE)
            return log_error(EINVAL,
                             "branch records come only with a hardware counter's overflow, and PMD "
                             "%u counts a software event: take it out of PFMCOMPAT_MAP",
                             pmd);
    }
    events->branch_type = lbr_sample_type(*pmc_of(set, LBR_PMC));
    events->sample_type |= events->branch_type != 0 ? PERF_SAMPLE_BRANCH_STACK : 0;
    return 0;
}

int precise_plan(const struct context *context, struct set *set, struct host_event *sources)
{
    if (has_pebs_buffer(context))
        return plan_pebs(set, sources);
    if ((set->named & LBR_PMDS) != 0)
        return plan_branches(set, set->events);
    return set->named != 0 ? plan_ibs(set, set->events) : 0;
}

void precise_request(const struct events *events, struct perf_event_attr *attr)
{
    attr->branch_sample_type = events->branch_type;
    if ((events->sample_type & PERF_SAMPLE_REGS_INTR) != 0)
        attr->sample_regs_intr = PEBS_REGISTERS;
}
