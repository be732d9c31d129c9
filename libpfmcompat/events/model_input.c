#include "events/model_input.h"

#include "support/log.h"

#include <errno.h>
#include <perfmon/pfmlib_amd64.h>
#include <perfmon/pfmlib_core.h>
#include <perfmon/pfmlib_gen_ia32.h>
#include <perfmon/pfmlib_intel_nhm.h>

#define AMD_MAX_THRESHOLD   3
#define INTEL_MAX_THRESHOLD 255

/* What bits 0 to 3 of a counter's flags stand for. */
static const uint64_t FLAG_BITS[MODEL_COUNT][4] = {
    [MODEL_AMD64] = {SELECT_INVERT, SELECT_EDGE, SELECT_GUEST, SELECT_HOST},
    [MODEL_CORE] = {SELECT_INVERT, SELECT_EDGE},
    [MODEL_NEHALEM] = {SELECT_INVERT, SELECT_EDGE, SELECT_ANY},
    [MODEL_ARCHITECTURAL] = {SELECT_INVERT, SELECT_EDGE, SELECT_ANY},
};

struct counter_settings {
    unsigned long threshold;
    unsigned flags;
};

#define SETTINGS_IN(type, array)                                                                   \
    (struct counter_settings)                                                                      \
    {                                                                                              \
        ((const type *)input)->array[n].cnt_mask, ((const type *)input)->array[n].flags            \
    }

static const char *unsupported_feature(const struct model *model, const void *input)
{
    const pfmlib_amd64_input_param_t *amd64 = input;
    const pfmlib_core_input_param_t *core = input;
    const pfmlib_nhm_input_param_t *nehalem = input;

    if (model->id == MODEL_AMD64 &&
        (amd64->flags & (PFMLIB_AMD64_USE_IBSFETCH | PFMLIB_AMD64_USE_IBSOP)) != 0)
        return "IBS";
    if ((model->id == MODEL_CORE && core->pfp_core_pebs.pebs_used != 0) ||
        (model->id == MODEL_NEHALEM && nehalem->pfp_nhm_pebs.pebs_used != 0))
        return "PEBS";
    return model->id == MODEL_NEHALEM && nehalem->pfp_nhm_lbr.lbr_used != 0 ? "LBR" : NULL;
}

int model_input_check(const struct model *model, const void *input)
{
    const char *feature = input != NULL ? unsupported_feature(model, input) : NULL;

    if (feature == NULL)
        return PFMLIB_SUCCESS;
    log_error(EINVAL,
              "%s is not offered through the old registers; the \"mem\" format samples memory "
              "accesses",
              feature);
    return PFMLIB_ERR_NOTSUPP;
}

static struct counter_settings settings_of(const struct model *model, const void *input, unsigned n)
{
    switch (model->id) {
    case MODEL_AMD64:
        return SETTINGS_IN(pfmlib_amd64_input_param_t, pfp_amd64_counters);
    case MODEL_CORE:
        return SETTINGS_IN(pfmlib_core_input_param_t, pfp_core_counters);
    case MODEL_NEHALEM:
        return SETTINGS_IN(pfmlib_nhm_input_param_t, pfp_nhm_counters);
    default:
        return SETTINGS_IN(pfmlib_gen_ia32_input_param_t, pfp_gen_ia32_counters);
    }
}

int model_input_settings(const struct model *model, const void *input, unsigned n, uint64_t *bits)
{
    const unsigned most = model->is_intel ? INTEL_MAX_THRESHOLD : AMD_MAX_THRESHOLD;

    *bits = 0;
    if (input == NULL)
        return PFMLIB_SUCCESS;

    struct counter_settings settings = settings_of(model, input, n);
    for (unsigned flag = 0; flag < 4 && FLAG_BITS[model->id][flag] != 0; flag++) {
        *bits |= settings.flags & 1U << flag ? FLAG_BITS[model->id][flag] : 0;
        settings.flags &= ~(1U << flag);
    }
    *bits |= (uint64_t)settings.threshold << SELECT_THRESHOLD_SHIFT;
    if (settings.flags == 0 && settings.threshold <= most)
        return PFMLIB_SUCCESS;
    log_error(EINVAL, "event %u has a flag that the %s PMU lacks, or a cnt_mask above %u", n,
              model->name, most);
    return PFMLIB_ERR_INVAL;
}
