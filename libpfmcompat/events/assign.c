/* Assigns a program's events to counters and gives their PMC values, in one event set or more. */
#include "events/events.h"

#include <string.h>

#define GENERAL_PMDS (BIT(FIXED_FIRST_PMD) - 1)
#define MAX_COST     PMU_MAX_REGISTERS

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

static bool has_partner(const pfmlib_input_param_t *in)
{
    struct selection other;

    for (unsigned n = 0; n < in->pfp_event_count; n++)
        if (selection_of_event(&in->pfp_events[n], &other) == PFMLIB_SUCCESS &&
            model_of_event(other.event) == events_model() &&
            model_is_partner(events_model(), selection_code(&other)))
            return true;
    return false;
}

int request_select(const pfmlib_input_param_t *in, unsigned n, uint64_t settings,
                   struct request *request)
{
    const pfmlib_event_t *event = &in->pfp_events[n];
    const unsigned levels = event->plm != 0 ? event->plm : in->pfp_dfl_plm;
    const struct model *model = events_model();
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
    if (select_of(model, &selection, &select) < 0)
        return PFMLIB_ERR_NOMEM;

    /* A threshold that is part of the event wins. */
    select |= (select & SELECT_THRESHOLD) != 0 ? settings & ~SELECT_THRESHOLD : settings;
    select |= (levels & PFM_PLM3 ? SELECT_USER : 0) | (levels & PFM_PLM0 ? SELECT_KERNEL : 0);
    select |= SELECT_ENABLE | SELECT_INTERRUPT;

    const bool is_own = model_of_event(selection.event) == model;
    if (is_own && model_is_paired(model, select) && has_partner(in))
        select |= SELECT_PAIRED;
    *request = (struct request){.select = select,
                                .pmds = counters_for(selection.event, select),
                                .response_pmc = is_own ? model_off_core_pmc(model, select) : 0};
    model_note_asked();
    return PFMLIB_SUCCESS;
}

int request_check(struct request *request)
{
    struct translation translation;

    if (select_check(events_model(), request->select, &translation) < 0)
        return translation.resource_error != 0 ? PFMLIB_ERR_NOMEM : PFMLIB_ERR_BADHOST;
    request->counted = translation.event;
    return PFMLIB_SUCCESS;
}

int request_event(const pfmlib_input_param_t *in, unsigned n, uint64_t settings,
                  struct request *request)
{
    const int result = request_select(in, n, settings, request);

    return result == PFMLIB_SUCCESS ? request_check(request) : result;
}

static regmask usable_pmds(const pfmlib_input_param_t *in)
{
    const regmask barred = in->pfp_unavail_pmcs.bits[0];

    return pmu_registers()->pmds &
           ((~barred & GENERAL_PMDS) | (has_bit(barred, FIXED_PMC) ? 0 : ~GENERAL_PMDS));
}

/* What has been placed so far. */
struct placing {
    unsigned sets;
    unsigned uses[REGMASK_BITS]; /* the number of sets that use each PMD */
    struct {
        regmask pmds;
        struct counter_use host;
        uint64_t off_core[2]; /* the codes that use the off-core registers, or 0 */
    } in_set[PFMLIB_MAX_PMCS];
};

/* Events of a set can share an off-core register only if they ask for the same response. */
static bool take_resources(const struct request *request, struct placing *placing, unsigned set)
{
    const unsigned pmc = request->response_pmc;
    uint64_t *holder =
        &placing->in_set[set].off_core[pmc != 0 && pmc != events_model()->off_core[0].pmc];
    const uint64_t code = request->select & SELECT_CODE;

    if ((pmc != 0 && *holder != 0 && *holder != code) ||
        !counters_take(&placing->in_set[set].host, &request->counted))
        return false;
    if (pmc != 0)
        *holder = code;
    return true;
}

/* Takes the candidate that the fewest sets use, in a set for which the host has counters left. */
static bool place(struct request *request, regmask candidates, struct placing *placing)
{
    while (candidates != 0) {
        unsigned best = next_bit(candidates, 0);

        FOR_EACH_BIT (pmd, candidates)
            best = placing->uses[pmd] < placing->uses[best] ? pmd : best;
        for (unsigned i = 0; placing->uses[best] < placing->sets && i < placing->sets; i++) {
            const unsigned set = (placing->uses[best] + i) % placing->sets;

            if (has_bit(placing->in_set[set].pmds, best) || !take_resources(request, placing, set))
                continue;
            placing->in_set[set].pmds |= BIT(best);
            placing->uses[best]++;
            request->pmd = (uint16_t)best;
            request->set = (uint16_t)set;
            return true;
        }
        candidates &= ~BIT(best);
    }
    return false;
}

/* Orders the events that wait for a general counter: by fewest choices, then by highest cost. */
static unsigned turn_of(const struct request *request, regmask pmds)
{
    const unsigned cost = request->counted.cost;

    return bit_count(pmds) * (MAX_COST + 1) - (cost > 1 ? cost : 0);
}

/*
 * No search is needed for the model's counters. A fixed counter serves one event alone, so using it
 * never hurts. Of two events' choices among the general counters, either one choice contains the
 * other or they do not meet, so serving the narrower choice first is enough. The host's counters
 * are packed greedily, so a plan may have a set more than it must where events take several.
 */
bool assign_counters(const pfmlib_input_param_t *in, unsigned sets, struct request *requests)
{
    const regmask usable = usable_pmds(in);
    unsigned turns[PFMLIB_MAX_PMCS];
    uint64_t all_turns = 0;
    struct placing placing;

    placing.sets = sets;
    memset(placing.uses, 0, sizeof(placing.uses));
    memset(placing.in_set, 0, sets * sizeof(placing.in_set[0]));
    for (unsigned i = 0; i < in->pfp_event_count; i++) {
        const regmask pmds = requests[i].pmds & usable;
        const bool is_fixed =
            pmds > GENERAL_PMDS && place(&requests[i], pmds & ~GENERAL_PMDS, &placing);
        const unsigned response = requests[i].response_pmc;

        if ((!is_fixed && (pmds & GENERAL_PMDS) == 0) ||
            (response != 0 && pfm_regmask_isset(&in->pfp_unavail_pmcs, response)))
            return false;
        turns[i] = is_fixed ? REGMASK_BITS : turn_of(&requests[i], pmds & GENERAL_PMDS);
        all_turns |= is_fixed ? 0 : BIT(turns[i]);
    }
    FOR_EACH_BIT (turn, all_turns)
        for (unsigned i = 0; i < in->pfp_event_count; i++)
            if (turns[i] == turn &&
                !place(&requests[i], requests[i].pmds & usable & GENERAL_PMDS, &placing))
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
    for (const struct request *each = requests; each < end; each++) {
        const uint64_t response = each->response_pmc != 0 ? SELECT_RESPONSE : 0;

        if (each->set == set && each->pmd < FIXED_FIRST_PMD)
            writes[written++] = (struct pmc_write){each->pmd, each->select & ~response};
    }
    for (const struct off_core_event *off = events_model()->off_core; off->pmc != 0; off++) {
        const struct request *each = requests;

        while (each < end && (each->set != set || each->response_pmc != off->pmc))
            each++;
        if (each < end)
            writes[written++] = (struct pmc_write){off->pmc, each->select >> SELECT_RESPONSE_SHIFT};
    }
    return written;
}
