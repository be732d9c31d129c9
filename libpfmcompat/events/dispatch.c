/* pfm_dispatch_events: the registers of one event set. */
#include "events/assign.h"
#include "events/model_input.h"
#include "events/state.h"
#include "pmu/pmu.h"
#include "support/log.h"
#include "support/sys.h"

#include <string.h>

#define RDPMC_FIXED 0x40000000U

static void print_pmc(FILE *stream, const struct model_register *pmc, uint64_t value)
{
    char storage[EXPLANATION_SIZE];
    struct text meaning = TEXT_IN(storage);

    pmu_describe_pmc(pmc->number, value, &meaning);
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

/* Programs add events until this happens, so it is no cause for a line. */
static int decline_assignment(unsigned count)
{
    set_error(EINVAL,
              "these %u events do not fit the available counters together; pfmc_dispatch splits "
              "them into sets",
              count);
    return PFMLIB_ERR_NOASSIGN;
}

EXPORTED pfm_err_t pfm_dispatch_events(pfmlib_input_param_t *in, void *model_in,
                                       pfmlib_output_param_t *out, void *model_out)
{
    struct request requests[PMU_MAX_REGISTERS];
    (void)model_out; /* only IBS had any */

    REQUIRE(true);
    if (pmu_prepare() < 0)
        return PFMLIB_ERR_NOTSUPP;

    const struct model *model = events_model();
    int result = model_input_check(model, model_in);
    if (result != PFMLIB_SUCCESS)
        return result;
    REQUIRE(in != NULL && out != NULL && in->pfp_dfl_plm != 0 && in->pfp_event_count > 0 &&
            in->pfp_event_count < PFMLIB_MAX_PMCS);

    const unsigned count = in->pfp_event_count;
    if (count > model->pmd_count)
        return decline_assignment(count);
    memset(out, 0, sizeof(*out));
    for (unsigned i = 0; i < count; i++) {
        uint64_t settings = 0;

        result = model_input_settings(model, model_in, i, &settings);
        if (result == PFMLIB_SUCCESS)
            result = request_event(in, i, settings, &requests[i]);
        if (result != PFMLIB_SUCCESS)
            return result;
    }
    if (!assign_counters(in, 1, requests))
        return decline_assignment(count);
    write_output(requests, count, out);
    return PFMLIB_SUCCESS;
}
