/* From a program's events to counters and PMC values, in one event set or in several. */
#pragma once

#include "pmu/table.h"
#include "proto/regmask.h"

#include <perfmon/pfmlib.h>

struct request {
    uint64_t select; /* the value of its event select, were it on a general counter */
    regmask pmds;    /* that can count it */
    uint16_t set;    /* where assign_counters put it */
    uint16_t pmd;
};

struct pmc_write {
    unsigned pmc;
    uint64_t value;
};

/* The PMDs on which the old chip could count an event, with `select` as its event select. */
regmask counters_for(const struct event *event, uint64_t select);

/*
 * Makes the request for event `n` of `in`, with `settings` as further bits of its select. Returns a
 * PFMLIB_ code, and explains a failure. pmu_prepare must have succeeded.
 */
int request_event(const pfmlib_input_param_t *in, unsigned n, uint64_t settings,
                  struct request *request);

/* Places every event of `in` within so many sets, if that is possible at all. */
bool assign_counters(const pfmlib_input_param_t *in, unsigned sets, struct request *requests);

/* The PMCs of one set, at most PMU_MAX_REGISTERS. Returns their number. */
unsigned pmcs_of_set(const struct request *requests, unsigned count, unsigned set,
                     struct pmc_write *writes);
