/* This machine's CPU and PMU, learnt through `kernel` alone. Nothing here needs libpfm4. */
#pragma once

#include "pmu/pmu.h"
#include "support/once.h"

enum host_vendor {
    HOST_VENDOR_OTHER,
    HOST_VENDOR_AMD,
    HOST_VENDOR_INTEL,
    HOST_VENDOR_ARM,
};

/* Kinds of core, oldest first. A core has one of these bits, and a set of kinds has several. */
enum {
    ON_OLD_AMD = 1 << 0, /* before family 17h */
    ON_ZEN_1 = 1 << 1,
    ON_ZEN_2 = 1 << 2,
    ON_ZEN_3 = 1 << 3,
    ON_ZEN_4 = 1 << 4,
    ON_ZEN_5 = 1 << 5,
    ON_ZEN_6 = 1 << 6,
    ON_LATER_AMD = 1 << 7,
    ON_SANDY_BRIDGE = 1 << 8, /* and Ivy Bridge */
    ON_HASWELL = 1 << 9,
    ON_BROADWELL = 1 << 10,
    ON_SKYLAKE = 1 << 11,
    ON_ICE_LAKE = 1 << 12,
    ON_SAPPHIRE_RAPIDS = 1 << 13, /* to Granite Rapids */
    ON_GOLDEN_COVE = 1 << 14,     /* P-cores from Alder Lake to Meteor Lake */
    ON_LION_COVE = 1 << 15,       /* P-cores from Lunar Lake to Panther Lake */
    ON_GRACEMONT = 1 << 16,
    ON_CRESTMONT = 1 << 17,
    ON_SKYMONT = 1 << 18, /* and Darkmont */
    ON_OTHER_INTEL = 1 << 19,
    ON_ARM = 1 << 20,
    ON_OTHER = 1 << 21,
};

#define SPAN(first, last) (2 * ON_##last - ON_##first)
#define ON_ZEN            SPAN(ZEN_1, ZEN_6)
#define ON_AMD            SPAN(OLD_AMD, LATER_AMD)
#define ON_HYBRID_P_CORE  SPAN(GOLDEN_COVE, LION_COVE)
#define ON_E_CORE         SPAN(GRACEMONT, SKYMONT)
#define ON_INTEL          SPAN(SANDY_BRIDGE, OTHER_INTEL)
#define ON_X86            (ON_AMD | ON_INTEL)
#define ON_ALL            SPAN(OLD_AMD, OTHER)

struct known_core {
    enum host_vendor vendor;
    unsigned family;
    unsigned first_model;
    unsigned last_model;
    const char *pmu;   /* the core's PMU in a hybrid CPU; otherwise "" */
    unsigned kind;     /* an ON_ bit; 0 ends a list */
    uint64_t list;     /* the bit that stands for the vendor's list of the core's events, or 0 */
    const char *table; /* libpfm4's name for those events, or NULL */
};

struct vendor_event {
    const char *name;
    uint64_t lists; /* the lists that give the event these codes */
    uint64_t config;
    uint64_t config1;
};

struct core_type {
    char name[32];     /* under /sys/bus/event_source/devices; empty if sysfs does not list it */
    uint32_t type;     /* for perf_event_attr */
    unsigned counters; /* general counters that ran together in a trial */
    struct known_core known;
};

struct host {
    /* These five come from /proc/cpuinfo. On Arm, `family` is the implementer and `model` the part.
     */
    enum host_vendor vendor;
    unsigned family;
    unsigned model;
    char cpu_name[64];
    bool is_guest;

    bool has_pmu;        /* cycles can be opened or, if `forbidden`, sysfs lists a core PMU */
    bool forbidden;      /* this process may open no event at all, so the probes said nothing */
    bool kernel_allowed; /* this process may count kernel mode */
    bool watchdog;       /* the NMI watchdog is on */
    unsigned counters;   /* the least of the core types' */
    unsigned core_types; /* 1, or more on a hybrid CPU */
    struct core_type cores[PMU_MAX_CORE_TYPES];
};

/* Probes the host unless that has succeeded before. Returns 0, or refuses a resource error. */
int host_probe(void);

/* Calls host_probe, so the first call must not be in a signal handler. */
const struct host *host(void);

/* Returns 0 if the kernel accepts the event for this thread, or a negative errno. */
int host_try(const struct kernel_event *event);

/* The same for sampling, in this thread or, if `cpu` is not negative, on that whole CPU. */
int host_try_sampling(const struct kernel_event *event, int cpu);

/* Reads a file of a PMU's sysfs directory, without its newline. Returns false if there is none. */
bool host_read_pmu_file(const char *pmu, const char *file, char *text, size_t size);

/* The config of one of perf's hardware or cache events on a core type. Call host first. */
uint64_t host_generic_config(unsigned core_type, uint64_t config);

/*
 * A probe that fails for want of memory or descriptors says nothing about the host. A caller that
 * will remember an answer therefore forgets its thread's errors before, and checks for one after.
 */
void resource_error_forget(void);
int resource_error_note(int result); /* returns `result` */
int resource_error_check(void);      /* returns 0, or a refusal */
int resource_error_swap(int error); /* sets the thread's errno, or 0, and returns the earlier one */

/* known_cpus.c: the generated lists end with an entry of zeros. The events are sorted by name. */
extern const struct known_core VENDOR_CORES[];
extern const struct vendor_event VENDOR_EVENTS[];

/* Describes the core that has the named PMU in this CPU, from its vendor, family and model. */
struct known_core known_core(const struct host *cpu, const char *pmu);

/* Sets the codes of a formula of the vendor's events. Fails if the list lacks one of them. */
bool vendor_formula(const char *formula, uint64_t list, struct kernel_event *form,
                    struct host_sum *sum);

/* counters.c: the counters that the events of one set have taken. It starts as zeros. */
struct counter_use {
    unsigned general[PMU_MAX_CORE_TYPES];
    unsigned low[PMU_MAX_CORE_TYPES]; /* general counters that had to be among the first four */
    unsigned fixed[PMU_MAX_CORE_TYPES];
};

/* The general counters that an event takes, on the core type where it takes most. */
unsigned counters_cost(const struct host_event *event);

/* Adds an event to a set. Fails, and changes nothing, if the host cannot run them together. */
bool counters_take(struct counter_use *use, const struct host_event *event);

/* sysfs_event.c: sets the field that format/`name` describes; false if absent or too small. */
bool sysfs_event_set(const char *pmu, const char *name, uint64_t value, struct kernel_event *event);

/* Sets the type and the fields that the PMU's events/`name` gives; false if there is none. */
bool sysfs_event_read(const char *pmu, const char *name, struct kernel_event *event);
