/* Tells the kind of a core, and finds libpfm4's table for it, from the CPU's family and model. */
#include "pmu/host.h"
#include "pmu/libpfm4.h"
#include "support/log.h"
#include "support/sys.h"

#include <string.h>

#define INTEL_FAMILY 6
#define ZEN_FAMILY   0x17
#define ANY_MODEL    0, 0xff

struct known_cpu {
    enum host_vendor vendor;
    unsigned family;
    unsigned first_model;
    unsigned last_model;
    unsigned kind; /* of the P-cores, if the CPU is hybrid */
    const char *tables[PMU_MAX_CORE_TYPES];
};

// clang-format off
#define AMD(family, ...)        {HOST_VENDOR_AMD, family, __VA_ARGS__}
#define INTEL(model, kind, ...) {HOST_VENDOR_INTEL, INTEL_FAMILY, model, model, ON_##kind, {__VA_ARGS__}}
#define ALDER_LAKE(model)       INTEL(model, GOLDEN_COVE, "adl_glc", "adl_grt")

/* The first entry that matches counts. */
static const struct known_cpu KNOWN_CPUS[] = {
    AMD(0x10, ANY_MODEL, ON_OLD_AMD, {"amd64_fam10h_barcelona"}),
    AMD(0x17, 0x00, 0x2f, ON_ZEN_1, {"amd64_fam17h_zen1"}),
    AMD(0x17, ANY_MODEL, ON_ZEN_2, {"amd64_fam17h_zen2"}),
    AMD(0x19, 0x00, 0x0f, ON_ZEN_3, {"amd64_fam19h_zen3"}),
    AMD(0x19, 0x20, 0x5f, ON_ZEN_3, {"amd64_fam19h_zen3"}),
    AMD(0x19, ANY_MODEL, ON_ZEN_4, {"amd64_fam19h_zen4"}),
    AMD(0x1a, 0x00, 0x2f, ON_ZEN_5, {"amd64_fam1ah_zen5"}),
    AMD(0x1a, 0x40, 0x4f, ON_ZEN_5, {"amd64_fam1ah_zen5"}),
    AMD(0x1a, 0x60, 0x7f, ON_ZEN_5, {"amd64_fam1ah_zen5"}),

    INTEL(15, OTHER_INTEL, "core"), INTEL(22, OTHER_INTEL, "core"),
    INTEL(23, OTHER_INTEL, "core"), INTEL(29, OTHER_INTEL, "core"),
    INTEL(26, OTHER_INTEL, "nhm"), INTEL(30, OTHER_INTEL, "nhm"),
    INTEL(31, OTHER_INTEL, "nhm"), INTEL(46, OTHER_INTEL, "nhm"),
    INTEL(60, HASWELL, "hsw"), INTEL(69, HASWELL, "hsw"), INTEL(70, HASWELL, "hsw"),
    INTEL(63, HASWELL, "hsw_ep"),
    INTEL(61, BROADWELL, "bdw"), INTEL(71, BROADWELL, "bdw"),
    INTEL(79, BROADWELL, "bdw_ep"), INTEL(86, BROADWELL, "bdw_ep"),
    INTEL(78, SKYLAKE, "skl"), INTEL(94, SKYLAKE, "skl"), INTEL(142, SKYLAKE, "skl"),
    INTEL(158, SKYLAKE, "skl"), INTEL(165, SKYLAKE, "skl"), INTEL(166, SKYLAKE, "skl"),
    INTEL(85, SKYLAKE, "skx"),
    INTEL(125, ICE_LAKE, "icl"), INTEL(126, ICE_LAKE, "icl"), INTEL(140, ICE_LAKE, "icl"),
    INTEL(141, ICE_LAKE, "icl"), INTEL(167, ICE_LAKE, "icl"),
    INTEL(106, ICE_LAKE, "icx"), INTEL(108, ICE_LAKE, "icx"),
    INTEL(143, SAPPHIRE_RAPIDS, "spr"), INTEL(207, SAPPHIRE_RAPIDS, "spr"),
    INTEL(173, SAPPHIRE_RAPIDS, NULL), INTEL(174, SAPPHIRE_RAPIDS, NULL),
    ALDER_LAKE(151), ALDER_LAKE(154), ALDER_LAKE(183), ALDER_LAKE(186), ALDER_LAKE(191),
    INTEL(170, GOLDEN_COVE, NULL), INTEL(172, GOLDEN_COVE, NULL), INTEL(181, GOLDEN_COVE, NULL),
    INTEL(189, LION_COVE, NULL), INTEL(197, LION_COVE, NULL), INTEL(198, LION_COVE, NULL),
    INTEL(190, E_CORE, NULL), INTEL(175, E_CORE, NULL),
};
// clang-format on

static const struct known_cpu *known_cpu(void)
{
    const struct host *machine = host();

    for (const struct known_cpu *cpu = KNOWN_CPUS; cpu < KNOWN_CPUS + COUNT_OF(KNOWN_CPUS); cpu++)
        if (cpu->vendor == machine->vendor && cpu->family == machine->family &&
            cpu->first_model <= machine->model && machine->model <= cpu->last_model)
            return cpu;
    return NULL;
}

unsigned kind_of_core(unsigned core_type)
{
    const struct known_cpu *cpu = known_cpu();
    const char *pmu = host()->cores[core_type].name;

    if (cpu == NULL && host()->vendor == HOST_VENDOR_AMD)
        return host()->family < ZEN_FAMILY ? ON_OLD_AMD : ON_LATER_AMD;
    if (cpu == NULL && host()->vendor == HOST_VENDOR_INTEL)
        return ON_OTHER_INTEL;
    if (cpu == NULL)
        return host()->vendor == HOST_VENDOR_ARM ? ON_ARM : ON_OTHER;
    if ((cpu->kind & (ON_GOLDEN_COVE | ON_LION_COVE)) == 0 || strcmp(pmu, "cpu_core") == 0)
        return cpu->kind;
    if (strcmp(pmu, "cpu_atom") == 0 || strcmp(pmu, "cpu_lowpower") == 0)
        return ON_E_CORE;
    /* A guest may see one PMU, and run on both kinds of core. */
    return ON_OTHER_INTEL;
}

const char *table_name_of_core(unsigned core_type)
{
    const struct known_cpu *cpu = known_cpu();

    return cpu != NULL ? cpu->tables[core_type] : NULL;
}

static struct table tables[PMU_MAX_CORE_TYPES];

/* libpfm4 asks the processor itself, and that answer serves for a CPU that the list lacks. */
static const char *table_name(unsigned core_type)
{
    const char *name = table_name_of_core(core_type);

    if (name != NULL)
        return name;
    return host()->core_types == 1 && kernel == &linux_kernel ? libpfm4_detected() : NULL;
}

/* After a failure, the tables that are whole are kept. */
int host_tables_load(void)
{
    for (unsigned type = 0; host()->has_pmu && type < host()->core_types; type++)
        if (table_name(type) != NULL && tables[type].count == 0 &&
            libpfm4_read_table(table_name(type), &tables[type]) == -ENOMEM)
            return log_error(ENOMEM, "no memory for the event tables");
    return 0;
}

const struct table *table_of_host(unsigned core_type)
{
    return &tables[core_type];
}
