/* What the calls of libpfm 3's event API share. */
#pragma once

#include "pmu/precise.h"
#include "pmu/translation.h"
#include "support/sys.h"

#include <perfmon/pfmlib.h>

/* Begins a call, and returns from it unless the library is initialised and the condition holds. */
#define REQUIRE(arguments_are_valid)                                                               \
    do {                                                                                           \
        if (events_model() == NULL)                                                                \
            return PFMLIB_ERR_NOINIT;                                                              \
        if (!(arguments_are_valid))                                                                \
            return PFMLIB_ERR_INVAL;                                                               \
    } while (0)

/* state.c: gives NULL until pfm_initialize has succeeded. The functions below need that success. */
const struct model *events_model(void);

/* Where verbose output goes, or NULL if the program wants none. */
FILE *events_verbose_stream(void);

/*
 * The model's events have the first indices, and the host's countable events the next: those two
 * groups are listed. Any other event gets the next free index when a name first leads to it.
 */
int count_listed_events(unsigned *count);

/* Gives NULL if no event has the index. */
const struct event *event_at(unsigned index);

/* Returns a PFMLIB_ code, which is PFMLIB_ERR_FULL once the indices are used up. */
int index_of(const struct event *event, unsigned *index);

/* Checks a program's event. Returns PFMLIB_SUCCESS, PFMLIB_ERR_INVAL or PFMLIB_ERR_UMASK. */
int selection_of_event(const pfmlib_event_t *event, struct selection *selection);

/* Whether the event is the model's own, and the old chip could sample it with PEBS. */
bool event_is_precise(const pfmlib_event_t *event);

/* assign.c: one event on its way to a counter. */
struct request {
    uint64_t select;       /* the event's select value on a general counter */
    regmask pmds;          /* the PMDs that can count the event */
    unsigned response_pmc; /* the PMC that holds an off-core event's response, or 0 */
    struct host_event counted;
    uint16_t set; /* assign_counters chooses the set and the PMD */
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

/* The two halves of request_event: the old select and counters, and what the host counts. */
int request_select(const pfmlib_input_param_t *in, unsigned n, uint64_t settings,
                   struct request *request);
int request_check(struct request *request);

/* Places every event of `in` within so many sets, if that is possible at all. */
bool assign_counters(const pfmlib_input_param_t *in, unsigned sets, struct request *requests);

/* Gives the PMCs of one set, at most PMU_MAX_REGISTERS, and returns their number. */
unsigned pmcs_of_set(const struct request *requests, unsigned count, unsigned set,
                     struct pmc_write *writes);

/* sampling.c: what the model's own argument asks of the sampling hardware. It starts as zeros. */
struct sampling {
    bool has_pebs;
    bool has_lbr;
    unsigned latency;
    unsigned lbr_levels;
    unsigned lbr_filter;
    struct {
        bool is_used;
        bool option;
        unsigned period;
    } ibs[2];                /* fetch, and op */
    uint64_t precise_events; /* bit n: event n takes PEBS records */
};

static inline bool sampling_has_ibs(const struct sampling *sampling)
{
    return sampling->ibs[0].is_used || sampling->ibs[1].is_used;
}

/* These three return a PFMLIB_ code. The first refuses hardware that this host lacks. */
int sampling_read(const void *model_in, struct sampling *sampling);

/* Works like request_event, and keeps an event with PEBS to the counters that had it. */
int sampling_request(const pfmlib_input_param_t *in, unsigned n, uint64_t settings,
                     struct sampling *sampling, struct request *request);

/* Adds the registers after those of the events. With IBS alone, `in` may be NULL. */
int sampling_write(const pfmlib_input_param_t *in, const struct sampling *sampling,
                   const struct request *requests, pfmlib_output_param_t *out, void *model_out);
