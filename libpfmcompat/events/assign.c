/* Assigns a program's events to counters and gives their PMC values, in one event set or more. */
#include "events/events.h"

#define GENERAL_PMDS (BIT(FIXED_FIRST_PMD) - 1)

static regmask general_counters_for(const struct model *model, uint64_t select)
{
    if (model->has_fixed_counters && (select & SELECT_CODE) == CODE_REFERENCE_CYCLES)
        return 0;
    for (const struct constraint *each = model->constraints; each->pmds != 0; each++)
        for (const uint8_t *event = each->events; *event != 0; event++)
            if (*event == (select & SELECT_EVENT))
                return each->pmds;
    return BIT(model->counters) - 1;
}

regmask counters_for(const struct event *event, uint64_t select)
{
    const struct model *model = events_model();

    if (event->table != table_of_model(model))
        return BIT(model->counters) - 1;

    regmask pmds = general_counters_for(model, select);
    if (event->mask_count > 0 && pmds != 0) /* in INST_RETIRED:ANY_P, P means programmable */
        return pmds;
    for (unsigned n = 0; model->has_fixed_counters && n < FIXED_COUNTERS; n++)
        if (fixed_control_of(n, select) != 0)
            pmds |= BIT(FIXED_FIRST_PMD + n);
    return pmds;
}

int request_event(const pfmlib_input_param_t *in, unsigned n, uint64_t settings,
                  struct request *request)
{
    const pfmlib_event_t *event = &in->pfp_events[n];
    const unsigned levels = event->plm != 0 ? event->plm : in->pfp_dfl_plm;
    struct selection selection;
    uint64_t select = 0;
    const int result = selection_of_event(event, &selection);

    if (result != PFMLIB_SUCCESS) {
        log_error(EINVAL, "event %u has %s: fill it with pfm_find_full_event", n,
                  result == PFMLIB_ERR_UMASK ? "a missing or unknown unit mask"
                                             : "an unknown index");
        return result;
    }
    if ((levels & (PFM_PLM0 | PFM_PLM3)) == 0 || (event->plm & (PFM_PLM1 | PFM_PLM2)) != 0) {
        log_error(EINVAL, "event %u has privilege levels 0x%x: use PFM_PLM3, PFM_PLM0 or both", n,
                  levels);
        return PFMLIB_ERR_INVAL;
    }
    if (select_of(events_model(), &selection, &select) < 0)
        return PFMLIB_ERR_NOMEM;

    /* A threshold that is part of the event wins. */
    select |= (select & SELECT_THRESHOLD) != 0 ? settings & ~SELECT_THRESHOLD : settings;
    select |= (levels & PFM_PLM3 ? SELECT_USER : 0) | (levels & PFM_PLM0 ? SELECT_KERNEL : 0);
    select |= SELECT_ENABLE | SELECT_INTERRUPT;
    *request = (struct request){.select = select, .pmds = counters_for(selection.event, select)};
    return select_check(events_model(), select) == 0 ? PFMLIB_SUCCESS : PFMLIB_ERR_BADHOST;
}

static regmask usable_pmds(const pfmlib_input_param_t *in)
{
    regmask pmds = pmu_registers()->pmds;

    FOR_EACH_BIT (pmd, pmu_registers()->pmds)
        if (pfm_regmask_isset(&in->pfp_unavail_pmcs, pmu_pmc_controlling(pmd)))
            pmds &= ~BIT(pmd);
    return pmds;
}

/* Takes the candidate that the fewest sets use so far. */
static bool place(struct request *request, regmask candidates, unsigned sets,
                  unsigned uses[REGMASK_BITS])
{
    unsigned fewest = sets;

    FOR_EACH_BIT (pmd, candidates) {
        if (uses[pmd] < fewest) {
            fewest = uses[pmd];
            request->pmd = (uint16_t)pmd;
        }
    }
    if (fewest < sets)
        request->set = (uint16_t)uses[request->pmd]++;
    return fewest < sets;
}

/*
 * No search is needed. A fixed counter serves one event alone, so using it never hurts. Of two
 * events' choices among the general counters, either one choice contains the other or they do not
 * meet, so serving the narrower choice first is enough.
 */
bool assign_counters(const pfmlib_input_param_t *in, unsigned sets, struct request *requests)
{
    const regmask usable = usable_pmds(in);
    regmask waiting_for[PFMLIB_MAX_PMCS];
    unsigned uses[REGMASK_BITS] = {0};

    for (unsigned i = 0; i < in->pfp_event_count; i++) {
        const regmask pmds = requests[i].pmds & usable;
        const bool is_fixed = place(&requests[i], pmds & ~GENERAL_PMDS, sets, uses);

        waiting_for[i] = is_fixed ? 0 : pmds & GENERAL_PMDS;
        if (!is_fixed && waiting_for[i] == 0)
            return false;
    }
    for (unsigned choices = 1; choices <= events_model()->counters; choices++)
        for (unsigned i = 0; i < in->pfp_event_count; i++)
            if (bit_count(waiting_for[i]) == choices &&
                !place(&requests[i], waiting_for[i], sets, uses))
                return false;
    return true;
}

unsigned pmcs_of_set(const struct request *requests, unsigned count, unsigned set,
                     struct pmc_write *writes)
{
    const struct request *end = requests + count;
    uint64_t fixed = 0;
    unsigned written = 0;

    for (const struct request *each = requests; each < end; each++)
        if (each->set == set && each->pmd >= FIXED_FIRST_PMD)
            fixed |= fixed_control_of(each->pmd - FIXED_FIRST_PMD, each->select);
    if (fixed != 0)
        writes[written++] = (struct pmc_write){FIXED_PMC, fixed};
    for (const struct request *each = requests; each < end; each++)
        if (each->set == set && each->pmd < FIXED_FIRST_PMD)
            writes[written++] = (struct pmc_write){each->pmd, each->select};
    return written;
}
