/* The driver's private state, and the calls between its files. */
#pragma once

#include "driver/driver.h"
#include "kernel/ring.h"
#include "support/proc.h"

#define TICK_NS NS_PER_MS
/* A ring that has had no record for more ticks than this is quiet. */
#define QUIET_TICKS 3

/* A period that never ends. IBS wants a multiple of 16. */
#define PERIOD_NEVER ((uint64_t)INT64_MAX - 63)

/* A user-only clock that has overflowed in kernel mode tries again after this long. */
#define CLOCK_RETRY_NS 100000

/* With more sets than this, a set's events are closed when the set is left. */
#define MAX_OPEN_SETS 32

/* A monitored thread or CPU. */
struct attachment {
    struct attachment *next;
    pid_t tid;
    int cpu;
    /* A dummy event. It owns the ring, keeps the thread's time, and hangs up at the thread's exit.
     */
    int anchor; /* -1 until it is needed */
    /* Whose ring takes the records: this attachment, or the first on the same CPU. */
    struct attachment *output;
    int anchor_cpu;
    bool is_inherited;  /* by all that the thread starts */
    bool has_no_groups; /* it only takes its CPU's sideband records */
    bool has_ended;
    int pidfd; /* watched in the anchor's place, or -1 */
    bool is_watched;
    struct ring ring;
    size_t ring_wanted;
    uint64_t ring_serial; /* changes with each mapping: events must be directed to the ring anew */
};

struct member {
    int fd;
    int source; /* NO_SOURCE for a leader that no PMD counts */
    int32_t weight;
    unsigned other_terms; /* of the same sum */
    bool samples;
    bool precise;
    bool is_ibs;
    uint64_t id;
    uint64_t period;
    uint64_t next_sample; /* the count at which a precise event's period ends */
    struct perf_event_mmap_page *page;
};

/* A perf group. A hybrid CPU needs one for each core type, and IBS one of its own. */
struct group {
    struct group *next;
    struct attachment *attachment;
    uint64_t ring_serial;
    bool hardware;
    bool is_plain; /* each member is one whole source */
    bool keeps_time;
    bool takes_turns; /* with the groups of other core types or CPUs */
    uint64_t lacking; /* sources that this core type cannot count */
    uint32_t divisors[PMU_MAX_REGISTERS];

    /* The latest that were seen. */
    uint64_t enabled;
    uint64_t running;
    uint64_t counts[PMU_MAX_REGISTERS];
    /* The anchor's time less the group's, when the group was turned on. */
    uint64_t anchor_lead;
    bool has_lead;

    /* A leader that needs a page to itself takes its records of throttling here. */
    struct ring leader_ring;

    unsigned member_count;
    struct member members[RING_MAX_MEMBERS]; /* the leader first */
};

/* The perf events behind one set, or behind all sets if they can count at once. */
struct events {
    struct group *groups;
    unsigned users;   /* sets */
    uint64_t sampled; /* sources */
    uint64_t sample_type;
    uint64_t branch_type;
    bool hardware;
    bool has_breakpoint;
    bool has_exact_counts; /* of faults or breakpoints */
    bool has_pages;
    bool awaits_pages;   /* they are mapped once the thread has shown that it reads often */
    bool is_plain;       /* one group, in which each member is one source */
    bool wakes;          /* the service thread, at every sample */
    bool is_oversampled; /* most samples may fall between overflows */

    bool is_on;
    bool is_settled; /* off, and read since */
    pid_t signal_tid;
    int signal; /* raised by each sample, or 0 */
    uint64_t steps[PMU_MAX_REGISTERS];
    unsigned samples_since_arming;
};

struct block {
    struct tracer *tracer; /* NULL unless the target is being held */
    uint64_t poll_ns;      /* 0 unless the target should be held */
    uint64_t yielded_until;
    bool is_refused;
    bool was_fatal;
};

struct sideband {
    char *records;
    size_t room;
    size_t size;
    size_t drained;
    uint64_t lost;
};

struct driver_state {
    struct context *context;
    struct snapshot *snapshot;
    uint64_t key; /* for the service thread, or 0 while that does not serve the context */
    struct attachment *attachments;

    struct events *enabled; /* the events that are on; after a stop they may stay so */
    bool is_counting;       /* their counts go to the contract */
    bool is_prompt;         /* each sample raises the program's signal in the target */
    bool may_stay_on;       /* while masked, since the program's handler is about to restart */
    bool is_fresh;          /* the counters have been read during this call */
    bool has_failed;        /* the events could not be read, and must be opened anew */
    bool may_have_lost;     /* the ring has dropped samples that are not yet counted */
    bool was_read_at_exit;  /* by the target itself */
    unsigned open_events;
    struct events *retired;   /* closed but for what a fast-path reader may still touch */
    struct events *published; /* the latest that the snapshot showed */

    struct block block;
    struct sideband sideband;

    struct link deadline;
    struct link quiet;
    uint64_t due;      /* or 0 */
    uint64_t due_wait; /* `due` is no further off than this */
    uint64_t check_at; /* when the counters must be read, or 0 */
    uint64_t time_at_check;
    uint64_t delay_until;  /* the backlog's time that a message waits for, or 0 */
    uint64_t tick;         /* between two looks at a ring that is in use */
    unsigned tick_samples; /* since the last tick */
    unsigned idle_ticks;   /* since the ring last had a record */
    int alarm;             /* an event that samples once a sleeping target runs again, or -1 */
};

#define FOR_EACH_GROUP(group, events)                                                              \
    for (struct group * (group) = (events)->groups; (group) != NULL; (group) = (group)->next)

#define FOR_EACH_MEMBER(member, group)                                                             \
    for (struct member * (member) = (group)->members;                                              \
         (member) < (group)->members + (group)->member_count; (member)++)

#define FOR_EACH_ATTACHMENT(attachment, context)                                                   \
    for (struct attachment * (attachment) = (context)->driver->attachments; (attachment) != NULL;  \
         (attachment) = (attachment)->next)

/*
 * A program that has closed a context may make one for each measurement, and read it only once. So
 * a thread that loads a context on itself then gets pages and an anchor only when it needs them.
 */
extern bool contexts_may_be_brief;

static inline bool is_timed(const struct set *set)
{
    return (set->flags & PFM_SETFL_TIME_SWITCH) != 0;
}

/* events.c: which perf events a set needs. They are opened disabled. */

/* With `tries`, also refuses hardware events for which the counters cannot be had now. */
int events_open(struct context *context, struct set *set, bool tries);

/* Whether all sets can count at once. If so, and none has events, one group can serve them. */
bool events_can_be_shared(const struct context *context);
void events_share(struct context *context);

/* Whether a set's events are still what it needs. */
bool events_suit(const struct context *context, struct set *set);

void events_map_pages(struct events *events);

void events_forbid_pages(void);

/* precise.c: PEBS, IBS and branch records. */

/* The bits that precise_plan may add to a sample type. */
#define PRECISE_SAMPLE_TYPES (PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK)

/* Refuses a PEBS buffer where there is no PEBS. */
int precise_prepare(const struct buffer_request *request);

bool precise_is_used(const struct context *context, const struct set *set);

/* Makes the sources precise, and adds to the set's sample type; or refuses the set. */
int precise_plan(const struct context *context, struct set *set, struct host_event *sources);
void precise_request(const struct events *events, struct perf_event_attr *attr);

/* group.c: calls on open events. */

void group_close(struct group *group);
void group_close_all(struct events *events);

/* Takes the set's events away, and closes them if it was their last user. They must not count. */
void group_detach(struct context *context, struct set *set);

/* Finishes closing retired events if no reader is left. */
void group_reclaim(struct context *context, bool context_ends);

int group_turn(struct events *events, bool on);
int group_direct_samples(struct events *events);
uint64_t group_own_period(const struct group *group, const struct member *member, uint64_t period);
int group_set_period(struct events *events, int source, uint64_t period);
int group_lowest_fd(const struct events *events);
int group_signal(struct events *events, pid_t tid, int signal);

/* Returns -EBUSY, unexplained, if the kernel has taken the counters away. */
int group_read(const struct group *group, struct group_reading *reading);
int group_refuse_busy(void);

/* Reads a sampling group that has pages and is on, in its own thread, with no system call. */
bool group_read_pages(const struct group *group, struct group_reading *reading);

/* Reads a group that has been turned on, and notes its anchor's lead. */
int group_note_lead(struct group *group);

/* Whether a hardware group has stood still since it was turned on, by its anchor's time. */
bool group_lags(const struct group *group, uint64_t anchor_time, uint64_t enabled);

/* target.c */

/* Adds an attachment and opens its anchor, which is where the kernel checks permission. */
int target_add(struct context *context, pid_t tid, int cpu, int anchor_cpu);
void target_release(struct context *context);

/* Makes the service thread's watch on the target follow the context. */
int target_watch(struct context *context);

/*
 * Maps the anchor anew, as ring_map does. A failure is explained but not printed, as there may be
 * a way round. EPERM means that locked memory has run out.
 */
int target_map(struct attachment *attachment, size_t size, size_t least);

/* Prints that explanation, and returns the errno for the program. */
int target_refuse_mapping(int error);

/* Nanoseconds that the thread has run since the anchor was opened, or 0. */
uint64_t target_time(const struct attachment *attachment);

/* follow.c */

int follow_attach(struct context *context);

/* Whether the events, now open, have reached every thread. */
bool follow_is_complete(const struct context *context);

/* sideband.c */

/* Whether the anchors write these records: to be kept, or only to show a setuid exec. */
bool sideband_is_watched(const struct context *context);
void sideband_request(const struct context *context, struct perf_event_attr *attr);
void sideband_keep(struct sideband *sideband, const struct ring *ring, size_t size);
void sideband_release(struct sideband *sideband);

/* ring_budget.c */

/* Gives the context a ring that suits these sampling events. A late signal needs a larger one. */
int ring_budget_map(struct context *context, const struct events *events, bool signals_late);

/* Gives a context with no ring the smallest, if there is locked memory for that. */
void ring_budget_try_page(struct context *context);

/* arm.c: the kernel's sampling periods. */

/* The active set's PMDs whose kernel period must change. */
regmask arm_due(const struct context *context);
int arm(struct context *context, regmask due);

/* Has user-only clocks that have overflowed in kernel mode sample again soon. */
regmask arm_clocks_at_risk(const struct context *context);
void arm_overdue_clocks(struct context *context);

/* collect.c */

/* Gives the contract what is new in a reading, or drops that if the context is not counting. */
void collect_reading(struct context *context, struct group *group,
                     const struct group_reading *reading);
int collect_counters(struct context *context, struct events *events);

/* Sends the message that is due, if any. */
void collect_notify(struct context *context);

/* Marks the active set's counts as short, for the cause that reading them gave. */
void collect_invalidate(struct context *context, int error);

/* deadline.c */

/* Asks for a wake-up if the context needs one. */
void deadline_follow(struct context *context);

/* Whether the ring is so quiet that its next sample should wake the service thread. */
bool deadline_is_quiet(const struct context *context);
void deadline_now(struct context *context);

/* Ends a message's delay once the target has run on or sleeps, and has its handler. */
void deadline_check_delay(struct context *context);

/* Chooses the next tick, once the ring has been collected for this one. */
void deadline_ticked(struct context *context);

/* After the counters have been read for a check: notes whether the target has been asleep. */
void deadline_checked(struct context *context);
void deadline_close_alarm(struct context *context);
void deadline_cancel(struct context *context);

/* block.c: PFM_FL_NOTIFY_BLOCK. */

void block_hold(struct context *context);

/* Holds the target until block_follow if a late signal needs that, and then renews `status`. */
void block_briefly(struct context *context, struct thread_status *status);

/* Holds or releases the target as `block_wanted` says. */
void block_follow(struct context *context);
void block_poll(struct context *context);

/* snapshot.c */

/* Returns the context's snapshot, withdrawn; or NULL, explained as ENOMEM. */
struct snapshot *snapshot_prepare(const struct context *context);
void snapshot_publish(struct context *context);

bool snapshot_is_read_often(const struct context *context);
bool snapshot_has_readers(const struct context *context);

/* memory.c */

/* Pages are made present ahead of use, or a thread that counts its page faults would see them. */
void memory_populate_ahead(struct buffer *buffer);
void memory_release_all(struct buffer *buffer);
