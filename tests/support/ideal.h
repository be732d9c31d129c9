/*
 * Random sampling sessions, and what perfmon2 would have made of each: it acted at every overflow
 * before the target's next event. However late pfmcompat acts, its outcome must be the same.
 */
#pragma once

#include "contexts.h"
#include "dice.h"

#define PLAN_SETS   2
#define PLAN_PMDS   4
#define PLAN_EVENTS 3
#define PLAN_LENGTH 300

struct plan {
    unsigned number;  /* which chooses the rest */
    unsigned sets;    /* several switch by overflow */
    unsigned pmds;    /* in each set */
    unsigned entries; /* that fill the buffer, each with every PMD's value; 0 for no buffer */
    unsigned events[PLAN_SETS][PLAN_PMDS]; /* below PLAN_EVENTS */
    pfarg_pmd_t writes[PLAN_SETS][PLAN_PMDS];
    unsigned work[PLAN_LENGTH]; /* the target's events, in order */
};

/* An entry; or without a buffer, a message and the PMDs that are read before its restart. */
struct overflow {
    unsigned set;
    unsigned pmd;
    uint64_t position; /* in the work */
    uint64_t last_reset;
    uint64_t values[PLAN_PMDS];
};

struct outcome {
    unsigned messages;
    uint64_t lost; /* overflows that came together with the one that filled the buffer */
    uint64_t values[PLAN_SETS][PLAN_PMDS];
    unsigned count;
    struct overflow overflows[PLAN_LENGTH * PLAN_PMDS];
};

void plan_at_random(struct plan *plan, unsigned number);
void ideal_outcome(const struct plan *plan, struct outcome *outcome);

struct overflow *outcome_add(struct outcome *outcome);

/* Adds a buffer's entries, with each one's address as its position. */
void outcome_add_entries(struct outcome *outcome, const struct plan *plan,
                         const volatile pfm_dfl_smpl_hdr_t *header);

/* Positions are compared only `with_positions`. */
void assert_same_outcome(const struct plan *plan, const struct outcome *seen,
                         const struct outcome *ideal, bool with_positions);
