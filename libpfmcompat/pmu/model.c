#include "pmu/model.h"

#include "support/log.h"
#include "support/settings.h"
#include "support/sys.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#define MODEL_NAMES      "amd64, core, nehalem or architectural"
#define AMD_FAMILY_10H   16
#define INTEL_RESERVED   0xffffffff00300000
#define INTEL_3_RESERVED 0xffffffff00100000 /* version 3 frees the any-thread bit */

// clang-format off
#define AMD_SELECT(n)  {n, 64, "PERFSEL" #n, 0xc0010000 + (n), SELECT_INTERRUPT, 0xfffffcf000300000}
#define AMD_COUNTER(n) {n, 47, "PERFCTR" #n, 0xc0010004 + (n), 0, 0xffff000000000000}

#define INTEL_SELECT(n, reserved)  {n, 64, "PERFEVTSEL" #n, 0x186 + (n), SELECT_INTERRUPT, reserved}
#define INTEL_COUNTER(n, bits)     {n, 31, "PMC" #n, 0xc1 + (n), 0, UINT64_MAX << (bits)}
#define FIXED_CONTROL(reserved)    {FIXED_PMC, 64, "FIXED_CTRL", 0x38d, 0x888, reserved}
#define FIXED_COUNTER(n, bits) \
    {FIXED_FIRST_PMD + (n), 31, "FIXED_CTR" #n, 0x309 + (n), 0, UINT64_MAX << (bits)}
#define PEBS_ENABLE(reserved)      {PEBS_PMC, 64, "PEBS_ENABLE", 0x3f1, 0, reserved}

#define REGISTERS(kind, array) .kind##s = (array), .kind##_count = COUNT_OF(array)

static const struct model_register AMD_PMCS[] = {
    AMD_SELECT(0), AMD_SELECT(1), AMD_SELECT(2), AMD_SELECT(3),
};
static const struct model_register AMD_PMDS[] = {
    AMD_COUNTER(0), AMD_COUNTER(1), AMD_COUNTER(2), AMD_COUNTER(3),
};
static const struct model_register CORE_PMCS[] = {
    INTEL_SELECT(0, INTEL_RESERVED), INTEL_SELECT(1, INTEL_RESERVED),
    FIXED_CONTROL(0xfffffffffffffccc), PEBS_ENABLE(0xfffffffffffffffe),
};
static const struct model_register CORE_PMDS[] = {
    INTEL_COUNTER(0, 40), INTEL_COUNTER(1, 40),
    FIXED_COUNTER(0, 40), FIXED_COUNTER(1, 40), FIXED_COUNTER(2, 40),
};
static const struct model_register NEHALEM_PMCS[] = {
    INTEL_SELECT(0, INTEL_3_RESERVED), INTEL_SELECT(1, INTEL_3_RESERVED),
    INTEL_SELECT(2, INTEL_3_RESERVED), INTEL_SELECT(3, INTEL_3_RESERVED),
    FIXED_CONTROL(0xfffffffffffff888), PEBS_ENABLE(0xfffffff0fffffff0),
};
static const struct model_register NEHALEM_PMDS[] = {
    INTEL_COUNTER(0, 48), INTEL_COUNTER(1, 48), INTEL_COUNTER(2, 48), INTEL_COUNTER(3, 48),
    FIXED_COUNTER(0, 48), FIXED_COUNTER(1, 48), FIXED_COUNTER(2, 48),
};
static const struct model_register ARCHITECTURAL_PMCS[] = {
    INTEL_SELECT(0, INTEL_3_RESERVED), INTEL_SELECT(1, INTEL_3_RESERVED),
    FIXED_CONTROL(0xfffffffffffff888),
};
// clang-format on

#define IBS     "instruction-based sampling (IBS)"
#define LBR     "branch records (LBR)"
#define PEBS    "precise sampling (PEBS)"
#define UNCORE  "uncore events"
#define OFFCORE "off-core response events"

/* Versions of libpfm 3 differ by two in how they number the IBS registers. */
static const struct absent_registers AMD_ABSENT_PMCS[] = {{4, 7, IBS}, {0}};
static const struct absent_registers AMD_ABSENT_PMDS[] = {{4, 15, IBS}, {0}};
static const struct absent_registers NEHALEM_ABSENT_PMCS[] = {
    {18, 18, PEBS}, {19, 19, OFFCORE}, {20, 29, UNCORE}, {30, 30, LBR}, {31, 31, OFFCORE}, {0}};
static const struct absent_registers NEHALEM_ABSENT_PMDS[] = {{20, 28, UNCORE}, {31, 63, LBR}, {0}};
static const struct absent_registers NONE_ABSENT[] = {{0}};

const struct model MODELS[MODEL_COUNT] = {
    {
        .id = MODEL_AMD64,
        .name = "amd64",
        .libpfm_name = "AMD64 (Family 10h RevB, Barcelona)",
        .kernel_name = "AMD64",
        .type = 16,
        .force = "16",
        .table = "amd64_fam10h_barcelona",
        .counters = 4,
        .libpfm_width = 48,
        REGISTERS(pmc, AMD_PMCS),
        REGISTERS(pmd, AMD_PMDS),
        .absent_pmcs = AMD_ABSENT_PMCS,
        .absent_pmds = AMD_ABSENT_PMDS,
    },
    {
        .id = MODEL_CORE,
        .name = "core",
        .libpfm_name = "Intel Core",
        .kernel_name = "Intel Core",
        .type = 36,
        .force = "36",
        .table = "core",
        .is_intel = true,
        .counters = 2,
        .libpfm_width = 32,
        REGISTERS(pmc, CORE_PMCS),
        REGISTERS(pmd, CORE_PMDS),
        .absent_pmcs = NONE_ABSENT,
        .absent_pmds = NONE_ABSENT,
    },
    {
        .id = MODEL_NEHALEM,
        .name = "nehalem",
        .libpfm_name = "Intel Nehalem",
        .kernel_name = "Intel Nehalem",
        .type = 40,
        .force = "40",
        .table = "nhm",
        .is_intel = true,
        .counters = 4,
        .libpfm_width = 32,
        REGISTERS(pmc, NEHALEM_PMCS),
        REGISTERS(pmd, NEHALEM_PMDS),
        .absent_pmcs = NEHALEM_ABSENT_PMCS,
        .absent_pmds = NEHALEM_ABSENT_PMDS,
    },
    {
        .id = MODEL_ARCHITECTURAL,
        .name = "architectural",
        .libpfm_name = "Intel architectural PMU",
        .kernel_name = "Intel architectural",
        .type = 63,
        .force = "63",
        .table = "ix86arch",
        .is_intel = true,
        .counters = 2,
        .libpfm_width = 32,
        REGISTERS(pmc, ARCHITECTURAL_PMCS),
        REGISTERS(pmd, CORE_PMDS),
        .absent_pmcs = NONE_ABSENT,
        .absent_pmds = NONE_ABSENT,
    },
};

static const struct model *_Atomic forced;
static const struct model *_Atomic settled;

const struct model *model_of_type(int type)
{
    for (size_t i = 0; i < MODEL_COUNT; i++)
        if (MODELS[i].type == type)
            return &MODELS[i];
    return NULL;
}

/* "type", or for AMD "type,family,model,stepping". Other families have other event codes. */
static const struct model *model_numbered(const char *number)
{
    char *rest = NULL;
    const unsigned long type = strtoul(number, &rest, 10);
    const struct model *model = type <= INT16_MAX ? model_of_type((int)type) : NULL;

    if (model == NULL || *rest == '\0')
        return model;
    if (*rest != ',' || model->is_intel)
        return NULL;
    return strtoul(rest + 1, NULL, 0) == AMD_FAMILY_10H ? model : NULL;
}

static bool is_number(const char *text)
{
    return isdigit((unsigned char)text[0]) != 0;
}

const struct model *model_named(const char *name)
{
    if (is_number(name))
        return model_numbered(name);
    for (size_t i = 0; i < MODEL_COUNT; i++)
        if (strcasecmp(MODELS[i].name, name) == 0)
            return &MODELS[i];
    return NULL;
}

static int model_from_settings(const struct model **model)
{
    const char *name = settings()->pmu;
    const char *number = settings()->forced_pmu;

    if (name != NULL) {
        *model = model_named(name);
        if (*model == NULL)
            return log_error(EINVAL, "PFMCOMPAT_PMU=%.*s is not understood: use " MODEL_NAMES, 64,
                             name);
    } else if (number != NULL && is_number(number)) { /* a name is meant for libpfm4 */
        *model = model_numbered(number);
        if (*model == NULL)
            return log_error(EINVAL,
                             "LIBPFM_FORCE_PMU=%.*s is not a PMU that pfmcompat has: use 16 (AMD "
                             "family 10h), 36 (Core), 40 (Nehalem) or 63 (architectural)",
                             64, number);
    } else {
        *model = &MODELS[MODEL_AMD64];
    }
    return 0;
}

int model_current(const struct model **model)
{
    *model = settled;
    if (*model != NULL)
        return 0;

    const int result = settings_load();
    *model = forced;
    return result < 0 || *model != NULL ? result : model_from_settings(model);
}

int model_force(const struct model *model)
{
    const struct model *in_use = settled;

    if (in_use != NULL && in_use != model)
        return log_error(EBUSY,
                         "the PMU model cannot become %s: registers have been laid out for %s "
                         "already; set PFMCOMPAT_PMU=%s instead",
                         model->name, in_use->name, model->name);
    forced = model;
    return 0;
}

int model_settle(const struct model **model)
{
    const struct model *none = NULL;
    const int result = model_current(model);

    if (result < 0)
        return result;
    atomic_compare_exchange_strong(&settled, &none, *model);
    *model = settled;
    return 0;
}

static const struct model_register *find(const struct model_register *registers, size_t count,
                                         unsigned number)
{
    for (size_t i = 0; i < count; i++)
        if (registers[i].number == number)
            return &registers[i];
    return NULL;
}

const struct model_register *model_pmc(const struct model *model, unsigned number)
{
    return find(model->pmcs, model->pmc_count, number);
}

const struct model_register *model_pmd(const struct model *model, unsigned number)
{
    return find(model->pmds, model->pmd_count, number);
}
