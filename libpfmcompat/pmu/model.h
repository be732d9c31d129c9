/* The old PMUs that programs can see, as data. Nothing here needs libpfm4 or probes the host. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An event select, on AMD and Intel alike. */
#define SELECT_EVENT     UINT64_C(0xff)
#define SELECT_MASKS     UINT64_C(0xff00)
#define SELECT_USER      (UINT64_C(1) << 16)
#define SELECT_KERNEL    (UINT64_C(1) << 17)
#define SELECT_EDGE      (UINT64_C(1) << 18)
#define SELECT_PIN       (UINT64_C(1) << 19)
#define SELECT_INTERRUPT (UINT64_C(1) << 20)
#define SELECT_ANY       (UINT64_C(1) << 21)
#define SELECT_ENABLE    (UINT64_C(1) << 22)
#define SELECT_INVERT    (UINT64_C(1) << 23)
#define SELECT_THRESHOLD UINT64_C(0xff000000)
/* On AMD alone. */
#define SELECT_EVENT_HIGH UINT64_C(0xf00000000)
#define SELECT_GUEST      (UINT64_C(1) << 40)
#define SELECT_HOST       (UINT64_C(1) << 41)

#define SELECT_MASKS_SHIFT     8
#define SELECT_THRESHOLD_SHIFT 24

/* Intel's PMC16 has a field of four bits for each of PMD16 to PMD18. */
#define FIXED_PMC        16
#define FIXED_FIRST_PMD  16
#define FIXED_COUNTERS   3
#define FIXED_FIELD_BITS 4
#define FIXED_KERNEL     UINT64_C(0x1)
#define FIXED_USER       UINT64_C(0x2)
#define FIXED_ANY        UINT64_C(0x4)
#define FIXED_INTERRUPT  UINT64_C(0x8)

#define PEBS_PMC 17

enum model_id {
    MODEL_AMD64,
    MODEL_CORE,
    MODEL_NEHALEM,
    MODEL_ARCHITECTURAL,
    MODEL_COUNT
};

/* As /sys/kernel/perfmon/pmu_desc showed it. */
struct model_register {
    unsigned number;
    unsigned width;
    const char *name;
    uint64_t address; /* the MSR */
    uint64_t default_value;
    uint64_t reserved;
};

/* Registers of the real chip that are never available here. A list ends with a NULL feature. */
struct absent_registers {
    unsigned first;
    unsigned last;
    const char *feature;
};

struct model {
    enum model_id id;
    const char *name;        /* in PFMCOMPAT_PMU */
    const char *libpfm_name; /* from pfm_get_pmu_name */
    const char *kernel_name; /* in pmu_desc/model */
    int type;                /* PFMLIB_*_PMU */
    const char *force;       /* the LIBPFM_FORCE_PMU that makes a real libpfm 3 choose it */
    const char *table;       /* libpfm4's name for its events */
    bool is_intel;           /* and so has fixed counters */
    unsigned counters;       /* general ones: PMC n controls PMD n */
    unsigned libpfm_width;   /* from pfm_get_hw_counter_width */

    /* Every implemented register, available on this host or not, in rising order. */
    const struct model_register *pmcs;
    size_t pmc_count;
    const struct model_register *pmds;
    size_t pmd_count;

    const struct absent_registers *absent_pmcs;
    const struct absent_registers *absent_pmds;
};

extern const struct model MODELS[MODEL_COUNT];

/* By its name in any case, or as LIBPFM_FORCE_PMU spells it. NULL if there is none. */
const struct model *model_named(const char *name);
const struct model *model_of_type(int type);

/*
 * The model that programs see: PFMCOMPAT_PMU's, else LIBPFM_FORCE_PMU's, else amd64. Loads the
 * settings. 0, or a refusal with EINVAL. Safe in a signal handler once it has succeeded.
 */
int model_current(const struct model **model);

/* Overrides the variables. Refuses with EBUSY once model_settle has fixed another model. */
int model_force(const struct model *model);

/* As model_current, and from now on the model cannot change: register values depend on it. */
int model_settle(const struct model **model);

/* NULL if it is not implemented. */
const struct model_register *model_pmc(const struct model *model, unsigned number);
const struct model_register *model_pmd(const struct model *model, unsigned number);
