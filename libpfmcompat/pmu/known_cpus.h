/* The CPUs whose events are known, by family and model. */
#pragma once

#include "pmu/pmu.h"

/* Kinds of core, oldest first. A core is of one kind; a set of kinds is a mask. */
enum {
    ON_OLD_AMD = 1 << 0, /* before family 17h */
    ON_ZEN_1 = 1 << 1,
    ON_ZEN_2 = 1 << 2,
    ON_ZEN_3 = 1 << 3,
    ON_ZEN_4 = 1 << 4,
    ON_ZEN_5 = 1 << 5,
    ON_LATER_AMD = 1 << 6,
    ON_HASWELL = 1 << 7,
    ON_BROADWELL = 1 << 8,
    ON_SKYLAKE = 1 << 9,
    ON_ICE_LAKE = 1 << 10,
    ON_SAPPHIRE_RAPIDS = 1 << 11, /* to Granite Rapids */
    ON_GOLDEN_COVE = 1 << 12,     /* P-cores from Alder Lake to Meteor Lake */
    ON_LION_COVE = 1 << 13,       /* P-cores of Arrow Lake and Lunar Lake */
    ON_E_CORE = 1 << 14,          /* Gracemont to Skymont */
    ON_OTHER_INTEL = 1 << 15,
    ON_ARM = 1 << 16,
    ON_OTHER = 1 << 17,
};

#define SPAN(first, last) (2 * ON_##last - ON_##first)
#define ON_ZEN            SPAN(ZEN_1, ZEN_5)
#define ON_AMD            SPAN(OLD_AMD, LATER_AMD)
#define ON_INTEL          SPAN(HASWELL, OTHER_INTEL)
#define ON_X86            (ON_AMD | ON_INTEL)
#define ON_ALL            SPAN(OLD_AMD, OTHER)

/* Of one of this host's core types. */
unsigned kind_of_core(unsigned core_type);

/* The name of libpfm4's table for that core type, or NULL if the list has none. */
const char *table_name_of_core(unsigned core_type);
