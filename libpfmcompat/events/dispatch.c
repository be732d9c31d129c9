/* pfm_dispatch_events, which gives the registers of one event set. */
#include "events/events.h"
#include "events/layout_23.h"

#include <string.h>

#define RDPMC_FIXED 0x40000000U

static void print_pmc(FILE *stream, const struct model_register *pmc, uint64_t value)
{
    char storage[EXPLANATION_SIZE];
    struct text text = TEXT_IN(storage);

    pmu_describe_pmc(pmc->number, value, &text);
    fprintf(stream, "[%s(pmc%u)=0x%" PRIx64 "] %s\n", pmc->name, pmc->number, value, storage);
}

static void write_output(const struct request *requests, unsigned count, pfmlib_output_param_t *out)
{
    struct pmc_write writes[PMU_MAX_REGISTERS];
    FILE *stream = events_verbose_stream();

    out->pfp_pmc_count = pmcs_of_set(requests, count, 0, writes);
    for (unsigned i = 0; i < out->pfp_pmc_count; i++) {
        const struct model_register *pmc = model_pmc(events_model(), writes[i].pmc);

        out->pfp_pmcs[i] = (pfmlib_reg_t){.reg_num = pmc->number,
                                          .reg_value = writes[i].value,
                                          .reg_addr = pmc->address,
                                          .reg_alt_addr = pmc->address};
        if (stream != NULL)
            print_pmc(stream, pmc, writes[i].value);
    }

    out->pfp_pmd_count = count;
    for (unsigned i = 0; i < count; i++) {
        const unsigned pmd = requests[i].pmd;

        out->pfp_pmds[i] = (pfmlib_reg_t){
            .reg_num = pmd,
            .reg_addr = model_pmd(events_model(), pmd)->address,
            .reg_alt_addr = pmd < FIXED_FIRST_PMD ? pmd : RDPMC_FIXED + pmd - FIXED_FIRST_PMD};
    }
}

/* Programs add events until this happens, so no line is printed. */
static int fail_to_assign(unsigned count)
{
    set_error(EINVAL,
              "these %u events do not fit the available counters together, since some may take "
              "several of this machine's %u; pfmc_dispatch splits them into sets",
              count, host()->counters);
    return PFMLIB_ERR_NOASSIGN;
}

/* Gives the bits that the model's own argument adds to the select of event `n`. */
static int read_settings(const struct model *model, const void *model_in, unsigned n,
                         uint64_t *bits)
{
    struct model_input input = model->read_input(model_in, n);

    *bits = (uint64_t)input.threshold << SELECT_THRESHOLD_SHIFT;
    for (unsigned flag = 0; flag < COUNT_OF(model->input_flags); flag++) {
        if (model->input_flags[flag] != 0 && (input.flags & 1U << flag) != 0) {
            *bits |= model->input_flags[flag];
            input.flags &= ~(1U << flag);
        }
    }
    if (input.flags == 0 && input.threshold <= model->max_threshold)
        return PFMLIB_SUCCESS;
    log_error(EINVAL, "event %u has a flag that the %s PMU lacks, or a cnt_mask above %u", n,
              model->name, model->max_threshold);
    return PFMLIB_ERR_INVAL;
}

static int dispatch_counters(const pfmlib_input_param_t *in, const void *model_in,
                             struct sampling *sampling, struct request *requests,
                             pfmlib_output_param_t *out)
{
    const struct model *model = events_model();
    const unsigned count = in->pfp_event_count;

    for (unsigned i = 0; i < count; i++) {
        uint64_t settings = 0;
        int result = model_in != NULL ? read_settings(model, model_in, i, &settings) : 0;

        if (result == PFMLIB_SUCCESS)
            result = sampling_request(in, i, settings, sampling, &requests[i]);
        if (result != PFMLIB_SUCCESS)
            return result;
    }
    if (!assign_counters(in, 1, requests))
        return fail_to_assign(count);
    write_output(requests, count, out);
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_dispatch_events(pfmlib_input_param_t *in, void *model_in,
                                       pfmlib_output_param_t *out, void *model_out)
{
    struct request requests[PMU_MAX_REGISTERS];
    struct sampling sampling = {0};

    REQUIRE(true);
    if (pmu_prepare() < 0)
        return PFMLIB_ERR_NOTSUPP;

    int result = model_in != NULL ? sampling_read(model_in, &sampling) : PFMLIB_SUCCESS;
    if (result != PFMLIB_SUCCESS)
        return result;

    const unsigned count = in != NULL ? in->pfp_event_count : 0;
    REQUIRE(out != NULL && (count > 0 ? in->pfp_dfl_plm != 0 && count < PFMLIB_MAX_PMCS
                                      : sampling_has_ibs(&sampling)));
    if (count > events_model()->pmd_count)
        return fail_to_assign(count);
    memset(out, 0, sizeof(*out));
    if (count > 0)
        result = dispatch_counters(in, model_in, &sampling, requests, out);
    if (result == PFMLIB_SUCCESS && model_in != NULL)
        result = sampling_write(in, &sampling, requests, out, model_out);
    layout_23_adapt(out);
    return result;
}
