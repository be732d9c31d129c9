/* The perf events behind one event set. */
#pragma once

#include "contract/contract.h"

/* A period that never ends. */
#define PERIOD_NEVER ((uint64_t)INT64_MAX)

/* With more than this many open, a set's events are closed when it is left. */
#define MAX_OPEN_GROUPS 32

/* What is fixed when the events are opened. */
struct group_shape {
    regmask counted; /* PMDs */
    regmask sampled;
    /*
     * The gate is a second copy of the only sampled event. Its period is the distance to the sample
     * that fills the buffer, so that the target is signalled then and not at every sample.
     */
    bool gate;
    bool wakes;  /* the service thread, at each of the gate's samples or, with none, at all */
    bool memory; /* samples have the data address, latency and source */
    bool pages;  /* counters are read from their pages if they can be */
};

struct member {
    int fd;
    uint64_t id;
    uint64_t count; /* the latest that was seen */
    struct perf_event_mmap_page *page;
};

/* A copy of the whole group for one core type. It runs while the target is on such a core. */
struct lane {
    uint64_t enabled;
    uint64_t running;
    int64_t lag; /* of its enabled time behind the first lane's, at the latest read() */
    struct member members[RING_MAX_MEMBERS]; /* the leader first */
};

struct group {
    struct group_shape shape;
    bool hardware;
    bool is_costly; /* to leave on: it takes counters or traps */
    bool has_pages;
    unsigned lane_count;
    unsigned member_count;
    unsigned gate_place;
    uint8_t places[PMU_MAX_REGISTERS]; /* of each counter among the members, by slot */
    regmask twins[PMU_MAX_REGISTERS];  /* the PMDs that count the very same occurrences */
    uint64_t periods[PMU_MAX_REGISTERS];

    bool is_on;
    bool is_settled; /* off, and read since */
    uint64_t ring_serial;
    int sample_signal; /* raised by each sample, or 0 */
    int gate_signal;
    bool gate_fired;
    bool is_prompt; /* the target does not run on past a sample that calls for a new period */

    struct lane lanes[PMU_MAX_CORE_TYPES];
};

/* Opens the set's events, disabled. Gives up events that lie idle elsewhere if it has to. */
int group_open(struct context *context, struct set *set, const struct group_shape *shape);

/* The set must not be running. */
void group_close(struct context *context, struct set *set);

/* Finishes closing the retired group if no reader is left, or if the context ends. */
void group_reclaim(struct context *context, bool context_ends);

int group_turn(struct group *group, bool on);
int group_direct_samples(struct group *group, const struct target *target);
int group_set_period(struct group *group, unsigned place, uint64_t period);
int group_signal(struct group *group, unsigned place, pid_t tid, int signal);
int group_read(const struct group *group, unsigned lane, struct group_reading *reading);

static inline unsigned place_of(const struct group *group, unsigned pmd)
{
    return group->places[pmd_slots[pmd]];
}

static inline uint64_t *period_of(struct group *group, unsigned pmd)
{
    return &group->periods[pmd_slots[pmd]];
}
