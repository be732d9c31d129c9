/* pfmc_dispatch, which gives the sets and registers for any number of events. */
#include "events/events.h"

#include <perfmon/pfmcompat.h>
#include <stdlib.h>

static int check_arguments(const pfmlib_input_param_t *in, uint64_t timeout)
{
    if (in == NULL)
        return log_error(EFAULT, "pfmc_dispatch: the list of events is NULL");
    if (events_model() == NULL)
        return log_error(EINVAL, "pfmc_dispatch needs pfm_initialize first");
    if (in->pfp_event_count == 0 || in->pfp_event_count > PFMLIB_MAX_PMCS)
        return log_error(EINVAL, "pfmc_dispatch takes from 1 to %d events, not %u", PFMLIB_MAX_PMCS,
                         in->pfp_event_count);
    if (timeout == 0)
        return log_error(EINVAL, "pfmc_dispatch needs a timeout, such as 10000000 nanoseconds");
    return pmu_prepare();
}

/* Returns the number of sets, or a refusal. */
static int split_into_sets(const pfmlib_input_param_t *in, struct request *requests)
{
    for (unsigned i = 0; i < in->pfp_event_count; i++) {
        const int result = request_event(in, i, 0, &requests[i]);

        if (result != PFMLIB_SUCCESS)
            return result == PFMLIB_ERR_NOMEM ? -ENOMEM : -EINVAL;
    }
    for (unsigned sets = 1; sets <= in->pfp_event_count; sets++)
        if (assign_counters(in, sets, requests))
            return (int)sets;
    return log_error(EINVAL, "an event can run on no available counter: look at pfp_unavail_pmcs, "
                             "and at the free counters in pfminfo");
}

/* The plan is one block of memory. No event needs more than two PMCs. */
static pfmc_plan_t *new_plan(unsigned sets, unsigned events)
{
    pfmc_plan_t *plan = calloc(1, sizeof(*plan) + sets * sizeof(*plan->sets) +
                                      events * (2 * sizeof(*plan->pmcs) + sizeof(*plan->pmds)));

    if (plan == NULL)
        return NULL;
    plan->num_sets = sets;
    plan->num_events = events;
    plan->sets = (pfarg_setdesc_t *)(plan + 1);
    plan->pmcs = (pfarg_pmc_t *)(plan->sets + sets);
    plan->pmds = (pfarg_pmd_t *)(plan->pmcs + 2 * (size_t)events);
    return plan;
}

static void fill_plan(pfmc_plan_t *plan, const struct request *requests, uint64_t timeout)
{
    const bool takes_turns = plan->num_sets > 1;

    for (unsigned set = 0; set < plan->num_sets; set++) {
        struct pmc_write writes[PMU_MAX_REGISTERS];
        const unsigned count = pmcs_of_set(requests, plan->num_events, set, writes);

        plan->sets[set] = (pfarg_setdesc_t){.set_id = (uint16_t)set,
                                            .set_flags = takes_turns ? PFM_SETFL_TIME_SWITCH : 0,
                                            .set_timeout = takes_turns ? timeout : 0};
        for (unsigned i = 0; i < count; i++)
            plan->pmcs[plan->num_pmcs++] = (pfarg_pmc_t){.reg_num = (uint16_t)writes[i].pmc,
                                                         .reg_set = (uint16_t)set,
                                                         .reg_value = writes[i].value};
    }
    for (unsigned i = 0; i < plan->num_events; i++)
        plan->pmds[i] = (pfarg_pmd_t){.reg_num = requests[i].pmd, .reg_set = requests[i].set};
}

EXPORTED pfmc_plan_t *pfmc_dispatch(const pfmlib_input_param_t *in, uint64_t timeout)
{
    int result = check_arguments(in, timeout);
    struct request *requests = result == 0 ? calloc(in->pfp_event_count, sizeof(*requests)) : NULL;
    pfmc_plan_t *plan = NULL;

    if (requests != NULL && (result = split_into_sets(in, requests)) > 0)
        plan = new_plan((unsigned)result, in->pfp_event_count);
    if (plan != NULL)
        fill_plan(plan, requests, timeout);
    else if (result >= 0)
        result = log_error(ENOMEM, "no memory for a plan of %u events", in->pfp_event_count);
    free(requests);
    if (plan == NULL)
        errno = -result;
    return plan;
}
