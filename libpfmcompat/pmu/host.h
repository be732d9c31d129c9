/* What this machine's PMU is, learnt through `kernel` alone. Nothing here needs libpfm4. */
#pragma once

#include "pmu/pmu.h"

enum host_vendor {
    HOST_VENDOR_OTHER,
    HOST_VENDOR_AMD,
    HOST_VENDOR_INTEL,
    HOST_VENDOR_ARM,
};

struct core_type {
    char name[32]; /* under /sys/bus/event_source/devices; empty if it was not found there */
    uint32_t type; /* for perf_event_attr */
};

struct host {
    /* From /proc/cpuinfo. On Arm, `family` is the implementer and `model` the part. */
    enum host_vendor vendor;
    unsigned family;
    unsigned model;
    char cpu_name[64];

    bool has_pmu;        /* cycles can be opened or, if `forbidden`, sysfs lists a core PMU */
    bool forbidden;      /* this process may open no event at all, so the probes said nothing */
    bool kernel_allowed; /* it may count kernel mode */
    bool watchdog;       /* the NMI watchdog is on */
    /* General counters that ran together in a trial, the least over the core types. */
    unsigned counters;
    unsigned counters_beside_fixed; /* the same while the events of Intel's fixed counters run */
    unsigned core_types;            /* 1, or more on a hybrid CPU */
    struct core_type cores[PMU_MAX_CORE_TYPES];
};

/* Probes unless that has succeeded before. 0, or a refusal for want of memory or descriptors. */
int host_probe(void);

/* Calls host_probe, so the first call must not be in a signal handler. */
const struct host *host(void);

/* 0 if the kernel accepts the event for this thread, else a negative errno. */
int host_try(const struct kernel_event *event);
int host_try_attr(struct perf_event_attr *attr);

/* A file of a PMU's sysfs directory, without its newline. False if there is none. */
bool host_read_pmu_file(const char *pmu, const char *file, char *text, size_t size);

/* The config of a generic hardware or cache event on one core type. Call host first. */
uint64_t host_generic_config(unsigned core_type, uint64_t config);
