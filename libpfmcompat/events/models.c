/* The calls that describe the PMU model. */
#include "events/state.h"

#include "support/sys.h"

static int copy_cut_short(const char *text, char *name, size_t size)
{
    snprintf(name, size, "%s", text);
    return PFMLIB_SUCCESS;
}

static int mask_of(const struct model_register *registers, size_t count, pfmlib_regmask_t *mask)
{
    *mask = (pfmlib_regmask_t){{0}};
    for (size_t i = 0; i < count; i++)
        pfm_regmask_set(mask, registers[i].number);
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_list_supported_pmus(int (*print)(const char *format, ...))
{
    if (print == NULL)
        return PFMLIB_ERR_INVAL;
    print("supported PMU models: ");
    for (size_t i = 0; i < MODEL_COUNT; i++)
        print("[%s] ", MODELS[i].libpfm_name);
    print("\ndetected host PMU: %s\n",
          events_model() != NULL ? events_model()->libpfm_name : "not detected yet");
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_pmu_name_bytype(int type, char *name, size_t size)
{
    const struct model *model = model_of_type(type);

    if (model == NULL || name == NULL || size == 0)
        return PFMLIB_ERR_INVAL;
    return copy_cut_short(model->libpfm_name, name, size);
}

EXPORTED pfm_err_t pfm_get_pmu_name(char *name, int size)
{
    REQUIRE(name != NULL && size > 0);
    return copy_cut_short(events_model()->libpfm_name, name, (size_t)size);
}

EXPORTED pfm_err_t pfm_get_pmu_type(int *type)
{
    REQUIRE(type != NULL);
    *type = events_model()->type;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_is_pmu_supported(int type)
{
    REQUIRE(true);
    return model_of_type(type) != NULL ? PFMLIB_SUCCESS : PFMLIB_ERR_NOTSUPP;
}

EXPORTED pfm_err_t pfm_get_impl_pmcs(pfmlib_regmask_t *pmcs)
{
    REQUIRE(pmcs != NULL);
    return mask_of(events_model()->pmcs, events_model()->pmc_count, pmcs);
}

EXPORTED pfm_err_t pfm_get_impl_pmds(pfmlib_regmask_t *pmds)
{
    REQUIRE(pmds != NULL);
    return mask_of(events_model()->pmds, events_model()->pmd_count, pmds);
}

/* Every PMD of ours is a counter. */
EXPORTED pfm_err_t pfm_get_impl_counters(pfmlib_regmask_t *counters)
{
    return pfm_get_impl_pmds(counters);
}

EXPORTED pfm_err_t pfm_get_num_pmcs(unsigned int *count)
{
    REQUIRE(count != NULL);
    *count = (unsigned)events_model()->pmc_count;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_num_pmds(unsigned int *count)
{
    REQUIRE(count != NULL);
    *count = (unsigned)events_model()->pmd_count;
    return PFMLIB_SUCCESS;
}

EXPORTED pfm_err_t pfm_get_num_counters(unsigned int *count)
{
    return pfm_get_num_pmds(count);
}

EXPORTED pfm_err_t pfm_get_hw_counter_width(unsigned int *width)
{
    REQUIRE(width != NULL);
    *width = events_model()->libpfm_width;
    return PFMLIB_SUCCESS;
}
