/* Serves Nehalem's stack of branch records from the branch stack of a sample. */
#include "pmu/precise.h"

#include "pmu/translation.h"
#include "support/settings.h"
#include "support/sys.h"

#include <perfmon/pfmlib_intel_nhm.h>
#include <string.h>

#define MISPREDICTED BIT(63)

/* Direct jumps and far branches have no filter of their own. */
static const struct {
    uint64_t kind; /* the bit of PMC30 that suppresses it */
    uint64_t filter;
} KINDS[] = {
    [PERF_BR_UNKNOWN] = {PFM_NHM_LBR_ALL, 0},
    [PERF_BR_COND] = {PFM_NHM_LBR_JCC, PERF_SAMPLE_BRANCH_COND},
    [PERF_BR_UNCOND] = {PFM_NHM_LBR_NEAR_REL_JMP, PERF_SAMPLE_BRANCH_ANY},
    [PERF_BR_IND] = {PFM_NHM_LBR_NEAR_IND_JMP, PERF_SAMPLE_BRANCH_IND_JUMP},
    [PERF_BR_CALL] = {PFM_NHM_LBR_NEAR_REL_CALL, PERF_SAMPLE_BRANCH_CALL},
    [PERF_BR_IND_CALL] = {PFM_NHM_LBR_NEAR_IND_CALL, PERF_SAMPLE_BRANCH_IND_CALL},
    [PERF_BR_RET] = {PFM_NHM_LBR_NEAR_RET, PERF_SAMPLE_BRANCH_ANY_RETURN},
    [PERF_BR_SYSCALL] = {PFM_NHM_LBR_FAR_BRANCH, PERF_SAMPLE_BRANCH_ANY}, /* and all later types */
};

void lbr_offer(struct pmu_registers *registers)
{
    char depth[16];

    if (model_pmc(model_in_use(), LBR_PMC) == NULL)
        return;
    registers->pmcs |= BIT(LBR_PMC);
    for (unsigned type = 0; type < host()->core_types; type++)
        if (!host_read_pmu_file(host()->cores[type].name, "caps/branches", depth, sizeof(depth)) ||
            text_number(depth, 10) == 0)
            return;
    registers->latched |= LBR_PMDS;
}

uint64_t lbr_sample_type(uint64_t filter)
{
    const bool drops_kernel = settings()->user_only && !host()->kernel_allowed;
    const uint64_t modes =
        (filter & LBR_NOT_USER ? 0 : PERF_SAMPLE_BRANCH_USER) |
        (filter & LBR_NOT_KERNEL || drops_kernel ? 0 : PERF_SAMPLE_BRANCH_KERNEL);
    uint64_t kinds = 0;

    for (size_t type = 0; type < COUNT_OF(KINDS); type++)
        kinds |= (filter & KINDS[type].kind) == 0 ? KINDS[type].filter : 0;
    if ((kinds & PERF_SAMPLE_BRANCH_ANY) != 0)
        kinds = PERF_SAMPLE_BRANCH_ANY;
    return modes != 0 && kinds != 0 ? modes | kinds | PERF_SAMPLE_BRANCH_TYPE_SAVE : 0;
}

/* The kernel's newest record comes first. Here it is in the last slot, and unused slots are 0. */
void lbr_values(uint64_t filter, const struct payload *stack, uint64_t values[LBR_VALUES])
{
    const size_t words = sizeof(struct perf_branch_entry) / sizeof(uint64_t);
    size_t slot = LBR_DEPTH;

    memset(values, 0, LBR_VALUES * sizeof(*values));
    values[0] = LBR_DEPTH - 1;
    for (size_t at = 0; stack != NULL && at + words <= stack->count && slot > 0; at += words) {
        struct perf_branch_entry branch;

        memcpy(&branch, stack->words + at, sizeof(branch));

        const size_t type = branch.type < PERF_BR_SYSCALL ? branch.type : PERF_BR_SYSCALL;
        if ((filter & KINDS[type].kind) != 0)
            continue;
        slot--;
        values[1 + 2 * slot] = (branch.from & ~MISPREDICTED) | (branch.mispred ? MISPREDICTED : 0);
        values[2 + 2 * slot] = branch.to;
    }
}
