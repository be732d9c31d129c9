/* The old PMUs that programs can see, as data. Nothing here needs libpfm4 or probes the host. */
#pragma once

#include "pmu/generic_events.h"
#include "pmu/pmu.h"

#include <stddef.h>

/* Each name here is a file in models/ that defines NAME_model. The first is the default. */
#define FOR_EACH_MODEL(X)                                                                          \
    X(amd64) X(core) X(nehalem) X(architectural) X(westmere) X(atom) X(k8) X(fam15h)

/* The fields of an event select, on AMD and Intel alike. */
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
/* These three exist on AMD alone. */
#define SELECT_EVENT_HIGH UINT64_C(0xf00000000)
#define SELECT_GUEST      (UINT64_C(1) << 40)
#define SELECT_HOST       (UINT64_C(1) << 41)

/* pfmcompat keeps the value of an off-core response register in reserved bits of its select. */
#define SELECT_RESPONSE       (UINT64_C(0xffff) << SELECT_RESPONSE_SHIFT)
#define SELECT_RESPONSE_SHIFT 42

/* pfmcompat sets this reserved bit in the select of a paired_event that has a partner beside it. */
#define SELECT_PAIRED (UINT64_C(1) << 36)

#define SELECT_MASKS_SHIFT     8
#define SELECT_THRESHOLD_SHIFT 24

/* The bits that say what is counted, under which condition, for whom, and in which mode. */
#define SELECT_CODE      (SELECT_EVENT | SELECT_MASKS | SELECT_EVENT_HIGH | SELECT_RESPONSE)
#define SELECT_CONDITION (SELECT_EDGE | SELECT_INVERT | SELECT_THRESHOLD)
#define SELECT_SCOPE     (SELECT_ANY | SELECT_GUEST | SELECT_HOST)
#define SELECT_MODES     (SELECT_USER | SELECT_KERNEL)

/* Intel's PMC16 has a field of four bits for each of PMD16 to PMD18. */
#define FIXED_PMC        16
#define FIXED_FIRST_PMD  16
#define FIXED_COUNTERS   3
#define FIXED_FIELD_BITS 4
#define FIXED_KERNEL     UINT64_C(0x1)
#define FIXED_USER       UINT64_C(0x2)
#define FIXED_ANY        UINT64_C(0x4)
#define FIXED_INTERRUPT  UINT64_C(0x8)

/* The events of the fixed counters. As in Linux, the last has a code that no event select takes. */
#define CODE_INSTRUCTIONS     UINT64_C(0xc0)
#define CODE_CORE_CYCLES      UINT64_C(0x3c)
#define CODE_REFERENCE_CYCLES UINT64_C(0x300)

/* A register, as /sys/kernel/perfmon/pmu_desc showed it. */
struct model_register {
    unsigned number;
    unsigned width;
    const char *name;
    uint64_t address; /* the MSR */
    uint64_t default_value;
    uint64_t reserved;
};

/* Registers of the real chip that may be missing here. */
struct absent_registers {
    unsigned first;
    unsigned last;
    const char *feature; /* and why it is missing */
};

/* An event of a model that has a translation. */
struct old_event {
    enum generic_id generic;
    const char *name;
    uint64_t code;    /* the event's bits in an event select */
    const char *note; /* how the event differs from the generic one, or NULL */
};

/*
 * Intel's old chips had no count of operations, so PAPI adds other events to their total of
 * arithmetic. The total must count one thing for those sums to be right, and another by itself.
 */
struct paired_event {
    struct old_event event; /* what it is when a program asks for a partner with it */
    uint64_t partners[2];
};

/* Events that only some general counters could count. */
struct constraint {
    regmask pmds;
    uint8_t events[12]; /* the list ends with 0 */
};

/* A unit mask, or with a NULL name an event, that libpfm4 lacks or gives another code. */
struct mask_fix {
    const char *event;
    const char *name;
    const char *description;
    uint64_t code;
    bool is_precise;
};

/* An event whose unit masks belong in an off-core response register. */
struct off_core_event {
    uint8_t event;
    unsigned pmc;
};

/* libpfm 3 added the named unit mask where the program set no bit of the field. */
struct default_mask {
    uint64_t field;
    const char *name;
};

/* What the model's own argument of pfm_dispatch_events asks for one event. */
struct model_input {
    unsigned long threshold;
    unsigned flags;
};

/* A list with no count ends with an entry of zeros. */
struct model {
    const char *name;        /* in PFMCOMPAT_PMU */
    const char *libpfm_name; /* from pfm_get_pmu_name */
    const char *kernel_name; /* in pmu_desc/model */
    int type;                /* PFMLIB_*_PMU */
    unsigned family;         /* tells apart the models that share AMD's type; otherwise 0 */
    const char *force;       /* the LIBPFM_FORCE_PMU that makes a real libpfm 3 choose the model */
    unsigned counters;       /* general ones: PMC n controls PMD n */
    bool has_fixed_counters;
    unsigned libpfm_width; /* from pfm_get_hw_counter_width */

    /* Every implemented register, available on this host or not, in rising order. */
    const struct model_register *pmcs;
    size_t pmc_count;
    const struct model_register *pmds;
    size_t pmd_count;
    struct absent_registers absent_pmcs[6];
    struct absent_registers absent_pmds[3];

    const char *table; /* libpfm4's name for the model's events; NULL if `events` has them all */
    const struct old_event *events;
    struct paired_event paired; /* or zeros */
    struct constraint constraints[3];
    const struct mask_fix *mask_fixes;
    /* Names of libpfm4's that libpfm 3 lacked, each " EVENT ", " EVENT:MASK " or " :MASK ". */
    const char *later_names;
    struct default_mask default_masks[3];
    bool keeps_any_thread; /* libpfm 3 set that bit for some masks, instead of leaving it to
                              programs */
    struct off_core_event off_core[3];
    uint64_t load_latency_event; /* it counts only under PEBS; or 0 */

    struct model_input (*read_input)(const void *input, unsigned event);
    uint64_t input_flags[4]; /* the select bit that each bit of model_input's flags stands for */
    unsigned max_threshold;
};

#define DECLARE_MODEL(name) extern const struct model name##_model;
#define NUMBER_MODEL(name)  MODEL_NUMBER_##name,
FOR_EACH_MODEL(DECLARE_MODEL)
enum {
    FOR_EACH_MODEL(NUMBER_MODEL) MODEL_COUNT
};

extern const struct model *const MODELS[MODEL_COUNT];

static inline bool model_is_amd(const struct model *model)
{
    return model->family != 0;
}

/* The model's position in MODELS. */
size_t model_index(const struct model *model);

/* Finds a model by its name in any case, or as LIBPFM_FORCE_PMU spells it; or gives NULL. */
const struct model *model_named(const char *name);
const struct model *model_of_type(int type);

/*
 * Gives the model that programs see: PFMCOMPAT_PMU's, else LIBPFM_FORCE_PMU's, else amd64. Loads
 * the settings. 0, or a refusal with EINVAL. Safe in a signal handler once it has succeeded.
 */
int model_current(const struct model **model);

/* Gives the same model, once model_current has succeeded. */
const struct model *model_in_use(void);

/* Records that the program has learnt the model, or has taken its codes from the model's table. */
void model_note_asked(void);

/* Whether that has happened, or the user or the program has chosen the model. */
bool model_was_asked_for(void);

/* Overrides the variables. Refuses with EBUSY once model_settle has fixed another model. */
int model_force(const struct model *model);

/* Works like model_current, and fixes the model, since register values will depend on it. */
int model_settle(const struct model **model);

/* Each gives NULL if the model has no such register or event. */
const struct model_register *model_pmc(const struct model *model, unsigned number);
const struct model_register *model_pmd(const struct model *model, unsigned number);
const struct old_event *model_event(const struct model *model, uint64_t code);

/* Whether the select is of the model's paired_event, and whether `other` counts a partner of it. */
bool model_is_paired(const struct model *model, uint64_t select);
bool model_is_partner(const struct model *model, uint64_t other);

/* The PMC that holds the response for an off-core event; 0 for any other select. */
unsigned model_off_core_pmc(const struct model *model, uint64_t select);
