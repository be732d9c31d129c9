/* The part of pfm_dispatch_events that sets up IBS, PEBS and branch records. */
#include "events/events.h"

#include <perfmon/pfmlib_amd64.h>
#include <perfmon/pfmlib_core.h>
#include <perfmon/pfmlib_intel_atom.h>
#include <perfmon/pfmlib_intel_nhm.h>
#include <string.h>

#define IBS_FLAGS     (PFMLIB_AMD64_USE_IBSFETCH | PFMLIB_AMD64_USE_IBSOP)
#define OLD_COUNTERS  4
#define LBR_TOP_MSR   0x1c9
#define LBR_FROM_MSR  0x680
#define LBR_TO_MSR    0x6c0
#define IBS_FETCH_MSR 0xc0011030
#define IBS_OP_MSR    0xc0011033

/* What follows the counters in pfmlib_amd64_input_param_t. */
struct ibs_input {
    uint32_t flags;
    uint32_t reserved;
    ibs_param_t units[2];
};

/* Before libpfm 3.10 there were four counters, so the flags stand where the fifth is now. */
static void read_amd(const pfmlib_amd64_input_param_t *input, struct sampling *sampling)
{
    const pfmlib_amd64_counter_t *fifth = &input->pfp_amd64_counters[OLD_COUNTERS];
    const bool is_old = events_model()->counters == OLD_COUNTERS && fifth->cnt_mask != 0;
    struct ibs_input ibs = {.flags = is_old ? fifth->cnt_mask : input->flags};

    if ((ibs.flags & IBS_FLAGS) != 0)
        memcpy(&ibs,
               (const char *)input + (is_old ? OLD_COUNTERS * sizeof(*fifth)
                                             : offsetof(pfmlib_amd64_input_param_t, flags)),
               sizeof(ibs));
    for (unsigned is_op = 0; is_op < 2; is_op++) {
        sampling->ibs[is_op].is_used = has_bit(ibs.flags, is_op);
        sampling->ibs[is_op].period = ibs.units[is_op].maxcnt;
        sampling->ibs[is_op].option = (ibs.units[is_op].options & IBS_OPTIONS_UOPS) != 0;
    }
}

static void read_nehalem(const pfmlib_nhm_input_param_t *input, struct sampling *sampling)
{
    sampling->has_pebs = input->pfp_nhm_pebs.pebs_used != 0;
    sampling->latency = input->pfp_nhm_pebs.ld_lat_thres;
    sampling->has_lbr = input->pfp_nhm_lbr.lbr_used != 0;
    sampling->lbr_levels = input->pfp_nhm_lbr.lbr_plm;
    sampling->lbr_filter = input->pfp_nhm_lbr.lbr_filter & PFM_NHM_LBR_ALL;
}

int sampling_read(const void *model_in, struct sampling *sampling)
{
    const struct model *model = events_model();

    if (model_is_amd(model))
        read_amd(model_in, sampling);
    else if (pebs_has_latency())
        read_nehalem(model_in, sampling);
    else if (model == &core_model)
        sampling->has_pebs =
            ((const pfmlib_core_input_param_t *)model_in)->pfp_core_pebs.pebs_used != 0;
    else if (model == &atom_model)
        sampling->has_pebs =
            ((const pfmlib_intel_atom_input_param_t *)model_in)->pfp_intel_atom_pebs_used != 0;

    if (sampling->has_pebs && pebs_check() < 0)
        return PFMLIB_ERR_NOTSUPP;
    if (sampling->has_lbr && pmu_registers()->latched == 0) {
        pmu_refuse_pmd(LBR_FIRST_PMD);
        return PFMLIB_ERR_NOTSUPP;
    }
    if (!sampling_has_ibs(sampling) || pmu_registers()->ibs_controls != 0)
        return PFMLIB_SUCCESS;
    if (ibs_unit_for(true) != NULL)
        pmu_refuse_pmc(ibs_unit_for(sampling->ibs[true].is_used)->pmc);
    else
        log_error(EINVAL, "the %s PMU has no IBS: set PFMCOMPAT_PMU to amd64", model->name);
    return PFMLIB_ERR_NOTSUPP;
}

/* Core 2 and the Atom had PEBS on their first counter alone. */
int sampling_request(const pfmlib_input_param_t *in, unsigned n, uint64_t settings,
                     struct sampling *sampling, struct request *request)
{
    if (!sampling->has_pebs || !event_is_precise(&in->pfp_events[n]) ||
        (!pebs_has_latency() && sampling->precise_events != 0))
        return request_event(in, n, settings, request);

    int result = request_select(in, n, settings, request);
    if (result != PFMLIB_SUCCESS)
        return result;
    request->pmds &= pebs_has_latency() ? BIT(events_model()->counters) - 1 : BIT(0);
    sampling->precise_events |= BIT(n);
    if (!pebs_is_load_latency(request->select))
        return request_check(request);
    if (pebs_event(request->select, sampling->latency, &request->counted) == 0)
        return PFMLIB_SUCCESS;
    return sampling->latency < PEBS_LEAST_LATENCY || sampling->latency > PEBS_MOST_LATENCY
               ? PFMLIB_ERR_INVAL
               : PFMLIB_ERR_BADHOST;
}

static pfmlib_reg_t register_at(unsigned number, uint64_t address, uint64_t value)
{
    return (pfmlib_reg_t){
        .reg_num = number, .reg_value = value, .reg_addr = address, .reg_alt_addr = address};
}

static bool add_pmc(const pfmlib_input_param_t *in, unsigned pmc, uint64_t value,
                    pfmlib_output_param_t *out)
{
    if (pfm_regmask_isset(&in->pfp_unavail_pmcs, pmc)) {
        set_error(EINVAL, "PMC%u is needed, and is in pfp_unavail_pmcs", pmc);
        return false;
    }
    out->pfp_pmcs[out->pfp_pmc_count++] =
        register_at(pmc, model_pmc(events_model(), pmc)->address, value);
    return true;
}

static bool add_pebs(const pfmlib_input_param_t *in, const struct sampling *sampling,
                     const struct request *requests, pfmlib_output_param_t *out)
{
    uint64_t enabled = 0;

    FOR_EACH_BIT (n, sampling->precise_events) {
        enabled |= BIT(requests[n].pmd);
        if (pebs_is_load_latency(requests[n].select))
            enabled |= BIT(PEBS_LATENCY_SHIFT + requests[n].pmd);
    }
    return add_pmc(in, PEBS_PMC, enabled, out) &&
           (enabled >> PEBS_LATENCY_SHIFT == 0 ||
            add_pmc(in, PEBS_LATENCY_PMC, sampling->latency, out));
}

static bool add_lbr(const pfmlib_input_param_t *in, const struct sampling *sampling,
                    pfmlib_output_param_t *out)
{
    const unsigned levels = sampling->lbr_levels != 0 ? sampling->lbr_levels : in->pfp_dfl_plm;

    out->pfp_pmds[out->pfp_pmd_count++] = register_at(LBR_FIRST_PMD, LBR_TOP_MSR, 0);
    for (unsigned i = 0; i < 2 * LBR_DEPTH; i++)
        out->pfp_pmds[out->pfp_pmd_count++] =
            register_at(LBR_FIRST_PMD + 1 + i, (i % 2 ? LBR_TO_MSR : LBR_FROM_MSR) + i / 2, 0);
    return add_pmc(in, LBR_PMC,
                   sampling->lbr_filter | (levels & PFM_PLM0 ? 0 : LBR_NOT_KERNEL) |
                       (levels & PFM_PLM3 ? 0 : LBR_NOT_USER),
                   out);
}

static int add_ibs(const struct sampling *sampling, bool is_op, pfmlib_output_param_t *out,
                   pfmlib_amd64_output_param_t *model_out)
{
    const struct ibs_unit *unit = ibs_unit_for(is_op);
    const uint64_t address = is_op ? IBS_OP_MSR : IBS_FETCH_MSR;
    const uint64_t control =
        ibs_control(unit, sampling->ibs[is_op].period, sampling->ibs[is_op].option);

    if (model_out == NULL) {
        log_error(EINVAL, "IBS needs a pfmlib_amd64_output_param_t as the last argument");
        return PFMLIB_ERR_INVAL;
    }
    if (ibs_period(unit, control) / IBS_PERIOD_UNIT !=
        sampling->ibs[is_op].period / IBS_PERIOD_UNIT) {
        log_error(EINVAL, "a maxcnt of %u is too long for IBS: the longest is %" PRIu64,
                  sampling->ibs[is_op].period, ibs_period(unit, UINT64_MAX));
        return PFMLIB_ERR_INVAL;
    }
    *(is_op ? &model_out->ibsop_base : &model_out->ibsfetch_base) = out->pfp_pmd_count;
    out->pfp_pmcs[out->pfp_pmc_count++] = register_at(unit->pmc, address, control);
    out->pfp_pmds[out->pfp_pmd_count++] = register_at(unit->pmd, address, 0);
    return PFMLIB_SUCCESS;
}

int sampling_write(const pfmlib_input_param_t *in, const struct sampling *sampling,
                   const struct request *requests, pfmlib_output_param_t *out, void *model_out)
{
    int result = PFMLIB_SUCCESS;

    if ((sampling->precise_events != 0 && !add_pebs(in, sampling, requests, out)) ||
        (sampling->has_lbr && !add_lbr(in, sampling, out)))
        return PFMLIB_ERR_NOASSIGN;
    for (unsigned is_op = 0; result == PFMLIB_SUCCESS && is_op < 2; is_op++)
        result = sampling->ibs[is_op].is_used ? add_ibs(sampling, is_op, out, model_out) : result;
    return result;
}
