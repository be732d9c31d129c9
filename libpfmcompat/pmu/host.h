/* This machine's CPU and PMU, learnt through `kernel` alone. Nothing here needs libpfm4. */
#pragma once

#include "pmu/pmu.h"

#include <stdatomic.h>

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

struct core_type {
    char name[32]; /* under /sys/bus/event_source/devices; empty if sysfs does not list it */
    uint32_t type; /* for perf_event_attr */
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
    /* General counters that ran together in a trial, the least over the core types. */
    unsigned counters;
    unsigned counters_beside_fixed; /* the same while the events of Intel's fixed counters run */
    unsigned core_types;            /* 1, or more on a hybrid CPU */
    struct core_type cores[PMU_MAX_CORE_TYPES];
};

/* Probes the host unless that has succeeded before. Returns 0, or refuses a resource error. */
int host_probe(void);

/* Calls host_probe, so the first call must not be in a signal handler. */
const struct host *host(void);

/* Returns 0 if the kernel accepts the event, with that period, for this thread; else -errno. */
int host_try(const struct kernel_event *event, uint64_t period);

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

struct once {
    atomic_bool is_done;
    _Atomic pid_t running_in; /* a process, so that a forked child does not wait for its parent */
};

/* Works like pthread_once, but the next caller repeats a step that failed. */
int once_until_done(struct once *once, int (*step)(void));

/* known_cpus.c: a core type's ON_ bit, and the name of libpfm4's table for the core or NULL. */
unsigned kind_of_core(unsigned core_type);
const char *table_name_of_core(unsigned core_type);

/* sysfs_event.c: sets the field that format/`name` describes; false if absent or too small. */
bool sysfs_event_set(const char *pmu, const char *name, uint64_t value, struct kernel_event *event);

/* Sets the type and the fields that the PMU's events/`name` gives; false if there is none. */
bool sysfs_event_read(const char *pmu, const char *name, struct kernel_event *event);
