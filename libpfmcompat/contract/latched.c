/* The PMDs that do not count, but hold part of the latest sample: those of IBS and of LBR. */
#include "contract/contract.h"

#include "support/log.h"

#include <errno.h>

void latched_take(struct set *set, int source, const struct payload *payload)
{
    if ((set->named & LBR_PMDS) != 0) {
        lbr_values(*pmc_of(set, LBR_PMC), payload, latched_of(set, LBR_FIRST_PMD));
        return;
    }
    FOR_EACH_BIT (pmd, set->counted & pmu_registers()->ibs_controls) {
        const struct ibs_unit *unit = ibs_unit_of_pmd(pmd);
        if (counter_of(set, pmd)->source == source)
            ibs_values(unit, *pmc_of(set, unit->pmc), payload, latched_of(set, pmd));
    }
}

int latched_read(struct set *set, pfarg_pmd_t *pmd)
{
    if (has_bit(LBR_PMDS, pmd->reg_num) && samplers_of(set) == 0)
        return log_error(EINVAL,
                         "PMD %u has no branch record, since today's kernels read those only at "
                         "an overflow: give a counter of set %u a period",
                         pmd->reg_num, set->id);
    pmd->reg_value = *latched_of(set, pmd->reg_num);
    pmd->reg_last_reset_val = pmd->reg_ovfl_switch_cnt = 0;
    return 0;
}
