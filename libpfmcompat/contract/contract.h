/* A context and its parts. Masks of registers have bit n for register n. */
#pragma once

#include "engine/engine.h"
#include "engine/fastpath.h"
#include "kernel/ring.h"
#include "pmu/pmu.h"
#include "proto/regmask.h"
#include "support/link.h"

/* Nanoseconds of the target's time on a CPU; of wall time if the target is a CPU. */
struct times {
    uint64_t enabled; /* that the context counted */
    uint64_t active;  /* that a set did */
    uint64_t running; /* that the set was really on the counters */
    uint64_t skew;    /* by which the lanes' times disagree, since they are served in turn */
};

struct counter {
    uint64_t value;
    uint64_t long_reset;
    uint64_t short_reset;
    uint64_t last_reset;
    uint64_t random_mask;
    uint64_t switch_count;
    uint64_t switch_left;
    uint32_t flags;
    regmask smpl_pmds;
    regmask reset_pmds;
    enum host_event_kind kind;
    bool user_only;
    bool precise;
    uint64_t next_reset; /* with `retune`: to be loaded once the kernel's period can be changed */
    struct times written_at;
};

struct set {
    uint16_t id;
    uint32_t flags;
    uint64_t timeout;
    uint64_t time_left;
    uint64_t runs;
    uint64_t duration;
    uint64_t time_active;
    uint64_t time_running;
    uint64_t time_skew;

    regmask used;        /* written, or named by a PMD that was */
    regmask counted;     /* used, and with an event in its PMC */
    regmask overdue;     /* past 2^64, with no sample yet; the value is what came after */
    regmask rearm;       /* the kernel's distance to the next sample is not the value's */
    regmask retune;      /* runs on the kernel's old period until next_reset can be loaded */
    regmask overflowed;  /* set_ovfl_pmds */
    regmask reset_list;  /* to be reset at the restart, or when the set is entered */
    regmask unannounced; /* overflowed with another, and awaits its own message */
    regmask spoiled;     /* missed events since it was written, because of `spoiled_by` */
    int spoiled_by;
    regmask told_partial; /* was off the counters for a time, and a notice has said so */
    bool gate_refused;

    struct group *group; /* NULL while no perf events are open for it */
    uint64_t pmcs[PMU_MAX_REGISTERS];
    struct counter counters[PMU_MAX_REGISTERS];
};

struct target {
    pid_t tid; /* -1 for a CPU */
    pid_t pid;
    int cpu; /* -1 for a thread */
    pid_t loader;
    bool in_this_process;
    bool ended;
    /* A dummy event. It owns the ring, and hangs up when the thread exits. -1 with no target. */
    int anchor;
    int pidfd; /* watched in its place, or -1 */
    int image; /* of a thread of another process that has loaded itself, or -1 */
    struct ring ring;
    size_t ring_wanted;
    uint64_t ring_serial; /* changes with each mapping: events must be directed to it anew */
};

struct buffer {
    struct buffer_request request;
    uint64_t serial;
    int memfd;
    pfm_dfl_smpl_hdr_t *shared; /* written, never read back */
    pfm_dfl_smpl_hdr_t header;
    uint64_t populated;
    struct buffer_view *views; /* read-only mappings that were handed out, newest first */
};

/* NOTIFY_BLOCK */
struct hold {
    bool wanted;         /* masked by a notification */
    bool stopped;        /* a SIGSTOP of ours is on its way, or has arrived */
    bool confirmed;      /* and it has been seen to, since it was wanted */
    bool parked;         /* the target waits in the relay */
    uint64_t overdue_at; /* when to stop waiting for a SIGSTOP to arrive, or 0 */
    int rescue;          /* closing this socket sends SIGCONT; -1 for none */
};

/* The process and number under which the program's end of the socket pair was last seen. */
struct holder {
    pid_t pid;
    int fd;
};

struct context {
    struct snapshot snapshot;
    _Atomic context_id id; /* 0 while the memory is spare */
    uint32_t slot;

    /* From here on, zeroed at creation. */
    uint32_t flags;
    enum context_state state;
    bool started;
    bool ever_started;
    bool masked_by_buffer;
    bool switch_due;
    bool has_messages;
    bool relay_is_due; /* a sample that signals has been taken, and the relay has not run since */
    unsigned credits;

    uint64_t inode; /* of the program's end */
    int socket;     /* our end */
    int watcher;    /* our end of pfmfs's link, or -1 */
    pid_t creator;
    struct holder holder;

    struct set **sets; /* by rising id */
    size_t set_count;
    size_t set_room;
    struct set *active;
    struct set *running; /* whose counts accrue; NULL when none do */
    struct set *enabled; /* whose perf events are on; after a stop or a mask they may still be */
    size_t open_groups;
    struct group *retired;         /* closed but for what a fast-path reader may still touch */
    const struct group *published; /* the latest that the snapshot showed */
    bool may_have_lost;            /* samples were dropped, and are not yet counted */
    uint64_t time_enabled;
    uint64_t throttles;
    pfarg_ovfl_msg_t last_overflow;

    struct target target;
    struct buffer buffer;
    struct hold hold;

    uint64_t check_at; /* when the service thread must read the counters, or 0 */
    uint64_t enabled_at_check;
    uint64_t followed_at; /* when it last had a call, a record or a check */
    struct link by_inode;
    struct link by_target; /* these two while loaded */
    struct link by_process;
    struct link timed;
};

static inline struct counter *counter_of(struct set *set, unsigned pmd)
{
    return &set->counters[pmd_slots[pmd]];
}

static inline uint64_t *pmc_of(struct set *set, unsigned pmc)
{
    return &set->pmcs[bit_count(pmu_registers()->pmcs & (BIT(pmc) - 1))];
}

/* A lower value is over 2^63 events from overflowing, which takes centuries. */
static inline bool can_overflow(uint64_t value)
{
    return value > INT64_MAX;
}

static inline bool is_random(const struct counter *counter)
{
    return (counter->flags & PFM_REGFL_RANDOM) != 0 && counter->random_mask != 0;
}

static inline bool has_flag(const struct context *context, uint32_t flag)
{
    return (context->flags & flag) != 0;
}

static inline bool has_buffer(const struct context *context)
{
    return context->buffer.request.format != BUFFER_NONE;
}

static inline bool is_self_loaded(const struct context *context)
{
    return context->target.tid == context->target.loader;
}

/* perfmon2 did at once, for such a caller, what it otherwise left to the target. */
static inline bool acts_as_self(const struct context *context, const struct caller *caller)
{
    return context->target.cpu >= 0 || context->target.tid == caller->tid;
}

static inline struct times times_of(const struct context *context, const struct set *set)
{
    return (struct times){context->time_enabled, set->time_active, set->time_running,
                          set->time_skew};
}
