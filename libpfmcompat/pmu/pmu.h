/*
 * What the engine needs of the old PMU that programs see, and of its translation to this host.
 * The model is fixed by the first pmu_prepare. After that has succeeded, everything here but
 * pmu_encode_event is safe in a signal handler and from any thread, and takes no lock.
 */
#pragma once

#include "kernel/kernel.h"
#include "proto/regmask.h"
#include "proto/sample.h"
#include "support/text.h"

/* A model has at most this many available counters, and PMCs. */
#define PMU_MAX_REGISTERS  MAX_COUNTERS
#define PMU_MAX_PMCS       10
#define PMU_MAX_CORE_TYPES 3

enum host_event_kind {
    HOST_EVENT_SOFTWARE,   /* counted one by one, and any number can run */
    HOST_EVENT_CLOCK,      /* nanoseconds, sampled by a timer */
    HOST_EVENT_BREAKPOINT, /* exact, but takes one of a few slots from open to close */
    HOST_EVENT_HARDWARE,   /* takes a counter while it is enabled */
};

#define PMU_MAX_TERMS 5

/* A count that is a weighted sum of several raw events, divided by `divisor` unless that is 0. */
struct host_sum {
    unsigned terms; /* 0 for a plain event */
    uint32_t divisor;
    struct {
        uint64_t config; /* in place of the kernel_event's */
        int32_t weight;
    } term[PMU_MAX_TERMS];
};

struct host_event {
    const char *name; /* of what is really counted; valid for the life of the process */
    enum host_event_kind kind;
    /* On a hybrid CPU a hardware event has one form per core type; otherwise there is one. */
    unsigned core_types;
    struct kernel_event on[PMU_MAX_CORE_TYPES];
    /* All 0, or for each core type the config of an event that must lead its group. */
    uint64_t leader_config[PMU_MAX_CORE_TYPES];
    struct host_sum sums[PMU_MAX_CORE_TYPES];
    unsigned lacking; /* bit n: core type n has no such event */
    unsigned cost;    /* general counters that the event takes */
};

static inline bool host_event_is_sum(const struct host_event *event)
{
    for (unsigned type = 0; type < event->core_types; type++) {
        if (event->sums[type].terms > 1)
            return true;
    }
    return false;
}

/* Bit n stands for register n. */
struct pmu_registers {
    regmask pmcs;         /* available: as many as can really run together on this host */
    regmask pmds;         /* the counters */
    regmask latched;      /* PMDs that hold part of the latest sample: those of IBS or LBR */
    regmask ibs_controls; /* those of them that overflow at each sample */
};

/* Loads the settings, chooses the model and resolves its translations. 0, or a refusal. */
int pmu_prepare(void);

const struct pmu_registers *pmu_registers(void);

static inline regmask pmu_all_pmds(void)
{
    return pmu_registers()->pmds | pmu_registers()->latched;
}

/* Whether this is a virtual machine, whose hypervisor may filter events without a word. */
bool pmu_in_guest(void);

struct model;

/* How many of a model's general counters, from the first, are available. Needs no pmu_prepare. */
unsigned pmu_general_counters(const struct model *of);

/* Refuses a register that is not available, with EINVAL and what it was for (PEBS, IBS, ...). */
int pmu_refuse_pmc(unsigned pmc);
int pmu_refuse_pmd(unsigned pmd);

/* The arguments below are available registers. */

uint64_t pmu_pmc_default(unsigned pmc);
unsigned pmu_pmc_controlling(unsigned pmd);
regmask pmu_pmds_controlled_by(unsigned pmc);

/*
 * Checks a write to a PMC and forces its reserved bits. Refuses, with EINVAL, a flag or value that
 * the model rejects and an event that this host cannot count. Gives the notices that are due.
 */
int pmu_accept_pmc(unsigned pmc, bool no_emul64, uint64_t *value);

/* The same, in a context that has a PEBS buffer. */
int pmu_accept_pmc_with_pebs(unsigned pmc, bool no_emul64, uint64_t *value);

/* What `pmd` counts under an accepted value of its PMC. False if it counts nothing. */
bool pmu_event_counted(unsigned pmd, uint64_t pmc_value, struct host_event *event);

/* For an off-core event's select, the PMC that holds its response; otherwise 0. */
unsigned pmu_response_pmc(uint64_t pmc_value);

/* Joins such a select with that PMC's value, for pmu_event_counted. */
uint64_t pmu_with_response(uint64_t pmc_value, uint64_t response);

/* Whether what a PMC value counts depends on the values that the same call gives to its set. */
bool pmu_may_be_paired(unsigned pmc, uint64_t value);

/* Gives such a value as it must be written beside another PMC's. */
uint64_t pmu_pair(uint64_t value, unsigned other_pmc, uint64_t other);

/* Adds a description of any PMC value, such as "RETIRED_INSTRUCTIONS as instructions:u". */
void pmu_describe_pmc(unsigned pmc, uint64_t value, struct text *text);

/*
 * Changes `*pmc_value`, the current value of the PMC that controls `pmd`, so that `pmd` counts the
 * named event: in user mode unless the name ends in :k or :uk. 0, or a refusal.
 */
int pmu_encode_event(const char *name, unsigned pmd, uint64_t *pmc_value);

/* ibs.c: a unit samples fetches or micro-ops. Its first PMD overflows at each sample. */
struct ibs_unit {
    unsigned pmc;
    unsigned pmd;
    bool is_op;
};

/* NULL if the model has no such unit. */
const struct ibs_unit *ibs_unit_of_pmd(unsigned pmd);

/* 0 if the control value disables the unit. */
uint64_t ibs_period(const struct ibs_unit *unit, uint64_t control);

/* Gives the unit's PMDs from a sample's raw data, which may be NULL. */
void ibs_values(const struct ibs_unit *unit, uint64_t control, const struct payload *raw,
                uint64_t *values);

/* pebs.c */

#define PEBS_PMC         17
#define PEBS_LATENCY_PMC 18

/* Whether the model's records have a load's address, source and latency. */
bool pebs_has_latency(void);
bool pebs_is_load_latency(uint64_t select);

/* lbr.c */

#define LBR_PMC       30
#define LBR_FIRST_PMD 31 /* the top of the stack; a "from" and a "to" follow for each record */
#define LBR_DEPTH     16
#define LBR_VALUES    (1 + 2 * LBR_DEPTH)
#define LBR_PMDS      (UINT64_MAX << LBR_FIRST_PMD)

/* Gives PMD31 to PMD63 from a sample's branch stack, which may be NULL. */
void lbr_values(uint64_t filter, const struct payload *stack, uint64_t values[LBR_VALUES]);
