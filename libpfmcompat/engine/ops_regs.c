#include "engine/reading.h"

#include "engine/counting.h"
#include "engine/group.h"
#include "engine/sets.h"
#include "support/log.h"

#include <errno.h>

/* A loss of less than this part of the time is not worth a notice. */
#define TOLERATED_SHARE 1000

enum coverage {
    COVERAGE_WHOLE,
    COVERAGE_PARTIAL,
    COVERAGE_NONE,
};

static enum coverage coverage_of(struct set *set, unsigned pmd, unsigned *percent)
{
    const struct times *since = &counter_of(set, pmd)->written_at;
    const uint64_t active = set->time_active - since->active;
    const uint64_t running = set->time_running - since->running;
    const uint64_t tolerated = set->time_skew - since->skew + active / TOLERATED_SHARE;

    if (!has_bit(set->counted, pmd) || running + tolerated >= active)
        return COVERAGE_WHOLE;
    *percent = (unsigned)(running / (active / 100 + 1));
    return running > 0 ? COVERAGE_PARTIAL : COVERAGE_NONE;
}

bool reading_needs_no_word(struct set *set, unsigned pmd)
{
    unsigned percent;

    return !has_bit(set->spoiled, pmd) &&
           (has_bit(set->told_partial, pmd) || coverage_of(set, pmd, &percent) == COVERAGE_WHOLE);
}

int reading_check_spoiled(const struct set *set, unsigned pmd)
{
    if (!has_bit(set->spoiled, pmd))
        return 0;
    return log_error(
        set->spoiled_by,
        "PMD %u of set %u has missed events, since the kernel refused its counter with "
        "%s: write the PMD to start afresh",
        pmd, set->id, text_errno(set->spoiled_by));
}

static int judge(struct set *set, unsigned pmd)
{
    unsigned percent = 0;
    const enum coverage coverage = coverage_of(set, pmd, &percent);

    if (coverage == COVERAGE_NONE)
        return log_error(
            EBUSY,
            "PMD %u of set %u never ran, as the counters were all taken: end the other "
            "tools that count, turn off kernel.nmi_watchdog, or count fewer events at once",
            pmd, set->id);
    if (coverage == COVERAGE_PARTIAL) {
        log_warn(
            "PMD %u of set %u was on a counter for only %u percent of the time, so its count is "
            "too low: end the other tools that count, or count fewer events at once",
            pmd, set->id, percent);
        set->told_partial |= BIT(pmd);
    }
    return 0;
}

void reading_warn_of_missed_samples(struct set *set)
{
    FOR_EACH_BIT (pmd, set->group != NULL ? set->group->shape.sampled & ~set->told_partial : 0) {
        unsigned percent = 0;
        if (coverage_of(set, pmd, &percent) == COVERAGE_WHOLE)
            continue;
        log_warn(
            "PMD %u of set %u was on a counter for only %u percent of the time, so samples are "
            "missing: end the other tools that count, or count fewer events at once",
            pmd, set->id, percent);
        set->told_partial |= BIT(pmd);
    }
}

static int read_pmd(const struct context *context, pfarg_pmd_t *pmd)
{
    const unsigned number = pmd->reg_num;
    struct set *set;

    if (!has_bit(pmu_registers()->pmds, number))
        return pmu_refuse_pmd(number);

    int result = sets_find(context, pmd->reg_set, &set);
    if (result < 0)
        return result;
    if (!has_bit(set->used, number))
        return log_error(EINVAL, "PMD %u of set %u cannot be read before it has been written",
                         number, set->id);
    if ((result = reading_check_spoiled(set, number)) < 0 || (result = judge(set, number)) < 0)
        return result;

    const struct counter *counter = counter_of(set, number);
    pmd->reg_value = counter->value;
    pmd->reg_last_reset_val = counter->last_reset;
    pmd->reg_ovfl_switch_cnt = counter->switch_left;
    return 0;
}

int64_t reading_read_pmds(struct context *context, const struct caller *caller, struct call *call)
{
    pfarg_pmd_t *pmds = call->data;
    int result = 0;

    (void)caller;
    counting_update(context);
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*pmds); i++)
        result = read_pmd(context, &pmds[i]);
    return result;
}
