/*
 * perfmon2's state machine. A context changes through calls and through records of what its target
 * has counted. Nothing here knows how events are counted or how a program is told.
 */
#pragma once

#include "pmu/pmu.h"
#include "proto/call.h"
#include "proto/sample.h"
#include "support/link.h"

/* Sets are switched by a thread, which cannot keep shorter slices. */
#define SHORTEST_SLICE_NS UINT64_C(1000000)

#define NO_SOURCE (-1)

/*
 * What the target has done since the previous record. A source is one counted event, numbered by
 * the driver. PMDs that count the very same occurrences share a source.
 */
struct record {
    uint64_t counts[PMU_MAX_REGISTERS]; /* by source */
    uint64_t time;                      /* nanoseconds on a CPU */
    int source;                         /* whose sample ends the record, or NO_SOURCE */
    struct sample sample;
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
    bool is_suspect;           /* a notice has said that it counts nothing */
    bool does_more_than_count; /* its write had a flag, a reset value or other PMDs */
    bool has_first_period;     /* the written value was not the long reset value */

    /* Since the PMD was written: events, and the starting points of the two times. */
    uint64_t total;
    uint64_t context_time_at_write;
    uint64_t set_time_at_write;

    /* Of the event that the PMC selects. */
    enum host_event_kind kind;
    bool user_only;
    bool is_sum; /* each of its terms takes samples, most of which end no period */

    /* The driver fills these three. */
    int source;
    uint64_t step;         /* events between the kernel's samples, or 0 */
    uint64_t earlier_step; /* the step that this one replaced on a running target, or 0 */
};

/* Why some of a set's counts have missed events. */
struct invalid {
    regmask pmds;
    int error;
    const char *reason; /* follows "since", and ends with the remedy; NULL if `error` says all */
};

struct set {
    uint16_t id;
    uint32_t flags;
    uint64_t timeout;
    uint64_t time_left;
    uint64_t runs;
    uint64_t duration; /* set_act_duration, which a redefinition zeroes */
    uint64_t time;

    regmask used;        /* written, or named by a PMD that was */
    regmask counted;     /* used, and with an event in its PMC */
    regmask sampled;     /* written with a value or a reset value that can overflow */
    regmask overdue;     /* past 2^64, and waiting for a sample */
    regmask residual;    /* overflowed and not yet reset: the value is what came after */
    regmask overflowed;  /* set_ovfl_pmds */
    regmask reset_list;  /* to be reset at the restart, or when the set is entered */
    regmask unannounced; /* overflowed with another PMD, and waiting for its own message */
    regmask rearm;       /* the kernel's samples no longer fall on the overflows */
    regmask off_step;    /* the period in force ends at the kernel's nearest sample */
    regmask named;       /* latched PMDs that were written, or named by a PMD that was */
    struct invalid invalid;

    /* The driver fills these two. Sets with the same events are switched with no system call. */
    struct events *events;
    bool is_split; /* several perf events sample for a PMD, each with its own periods */

    uint64_t pmcs[PMU_MAX_PMCS];
    uint64_t pmcs_as_written[PMU_MAX_PMCS]; /* before the reserved bits were set */
    regmask written_pmcs;                   /* with no flags, and not paired */
    struct counter counters[PMU_MAX_REGISTERS];
    uint64_t latched[LBR_VALUES];
};

enum locality {
    LOCALITY_OTHER,      /* a CPU, or a thread of another process that a monitor has loaded */
    LOCALITY_OTHER_SELF, /* a thread of another process that has loaded itself */
    LOCALITY_SIBLING,    /* a thread of the engine's process that a monitor has loaded */
    LOCALITY_SELF,       /* a thread of the engine's process that has loaded itself */
};

struct target {
    pid_t tid; /* -1 for a CPU */
    pid_t pid;
    int cpu; /* -1 for a thread */
    enum locality locality;
    bool has_ended;
    bool was_waited_for; /* a wait call has reported its end */
};

struct buffer;

/* A sampling format: a file in formats/, and an entry in formats/formats.c. */
struct sample_format {
    const char *name;
    size_t arg_size;
    uint64_t sample_type; /* PERF_SAMPLE_* bits that it needs beyond the usual */
    size_t header_size;   /* up to the first entry */
    size_t entry_size;    /* without the PMD values that follow */
    bool is_pebs;         /* an entry is a PEBS record, and no PMD values follow */
    void (*read_argument)(const void *argument, struct buffer_request *request);
    /* NULL, or adapts a new buffer to the model and the request. */
    void (*plan)(struct buffer *buffer);
    void (*write_header)(const struct buffer *buffer);
    void (*write_entry)(void *entry, struct set *set, unsigned pmd, const struct sample *sample);
};

struct buffer {
    struct buffer_request request;
    const struct sample_format *format; /* NULL with no buffer */
    pfm_dfl_smpl_hdr_t header;          /* the truth, which `memory` holds in the format's terms */
    size_t entry_size;                  /* without PMD values */
    uint64_t unreplayed; /* overflows of the backlog that `memory` shows as lost for now */
    char *memory;

    /* The engine provides the memory, and keeps these. */
    int memfd;
    uint64_t serial;
    uint64_t populated;
    struct buffer_mapping *mappings;
};

/* Why an overflow has no sample. Each cause includes those before it. */
enum missing {
    MISSING_LATE,    /* the sample may be on its way */
    MISSING_STOPPED, /* no sample comes until the events are on again */
    MISSING_DROPPED, /* samples have been dropped */
};

/* What a masked context's target has done before it was reached. */
struct backlog {
    bool is_open;      /* records are added to the backlog, and not dropped */
    bool is_shown;     /* reads include the backlog's counts */
    bool was_added_to; /* since it was cleared */
    enum missing missing;
    size_t samples;
    size_t payload_bytes;
    struct backlog_chunk *first, *last;
    size_t taken;       /* records of the first chunk */
    struct record rest; /* after the last sample */
    struct record sum;
};

struct context {
    _Atomic context_id id; /* 0 while the memory is spare */
    uint32_t slot;

    /* A creation zeroes the rest. */
    uint32_t flags;
    enum context_state state;
    bool started;
    bool ever_started;
    bool masked_by_buffer;
    bool switch_due;
    bool message_due;
    bool block_wanted;
    unsigned pending_restarts;
    uint64_t random_state;
    uint64_t time; /* that the context has counted, in whichever set */
    uint64_t throttles;
    struct sample last_sample; /* of the overflow that has masked */

    struct set **sets; /* by rising id */
    size_t set_count;
    size_t set_room;
    struct set *active;

    struct target target;
    struct buffer buffer;
    struct backlog backlog;

    uint64_t inode; /* of the user fd */
    struct link by_inode;
    struct link by_target; /* these two while loaded */
    struct link by_process;

    struct driver_state *driver;
    struct notify_state *notify;
};

/* Where each available PMD is in a set's array of counters. */
extern uint8_t pmd_slots[REGMASK_BITS];

static inline uint64_t *pmc_of(struct set *set, unsigned pmc)
{
    return &set->pmcs[bit_count(pmu_registers()->pmcs & (BIT(pmc) - 1))];
}

static inline struct counter *counter_of(struct set *set, unsigned pmd)
{
    return &set->counters[pmd_slots[pmd]];
}

/* A model has the latched PMDs of IBS or those of LBR. */
static inline uint64_t *latched_of(struct set *set, unsigned pmd)
{
    return &set->latched[pmd < LBR_FIRST_PMD ? pmd : pmd - LBR_FIRST_PMD];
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

/* The kernel counts software events and breakpoints one by one, so their samples have no skid. */
static inline bool is_exact(const struct counter *counter)
{
    return counter->kind == HOST_EVENT_SOFTWARE || counter->kind == HOST_EVENT_BREAKPOINT;
}

static inline regmask samplers_of(const struct set *set)
{
    return set->sampled & set->counted;
}

static inline bool has_flag(const struct context *context, uint32_t flag)
{
    return (context->flags & flag) != 0;
}

static inline bool follows(const struct context *context)
{
    return has_flag(context, PFMC_FL_FOLLOW);
}

static inline bool has_buffer(const struct context *context)
{
    return context->buffer.format != NULL;
}

static inline bool has_pebs_buffer(const struct context *context)
{
    return has_buffer(context) && context->buffer.format->is_pebs;
}

static inline bool is_self_loaded(const struct context *context)
{
    return context->target.locality == LOCALITY_SELF ||
           context->target.locality == LOCALITY_OTHER_SELF;
}

/* perfmon2 did at once, for such a caller, what it otherwise left to the target. */
static inline bool acts_as_self(const struct context *context, const struct caller *caller)
{
    return context->target.cpu >= 0 || context->target.tid == caller->tid;
}

/* table.c: the contexts of this process. */

/* Fills pmd_slots, once pmu_prepare has succeeded. */
void table_prepare(void);

/* Returns a zeroed context with a new id, or NULL, explained as ENOMEM. */
struct context *table_take(uint64_t inode);
void table_give(struct context *context, bool may_be_reused);

/* The process whose contexts these are. */
void table_set_process(pid_t pid);

/* These three need no lock. */
pid_t table_process(void);
size_t table_count(void);
struct context *table_find_id(context_id id);

struct context *table_find_inode(uint64_t inode);

/* Lists of loaded contexts. A list also holds those of other targets, whose keys collide. */
struct list *table_on_target(pid_t tid, int cpu);
struct list *table_on_process(pid_t pid);

/* `visit` may destroy the context. */
void table_for_each(void (*visit)(struct context *context));

/* Empties the table in a forked child, and follows no link. */
void table_forget_all(void);

/* state.c: loading and restarting. */

int state_set_flags(struct context *context, uint32_t flags);
void state_define_set(struct context *context, struct set *set, const pfarg_setdesc_t *description);
void state_load(struct context *context, struct set *first);
void state_unload(struct context *context);

/* Empties the buffer, if this pfm_restart is a relaxed one that comes before the buffer is full. */
bool state_restart_early(struct context *context);
int state_check_restart(const struct context *context);
void state_restart(struct context *context);

/* Whether the context is masked by a buffer that has room again. */
bool state_can_unmask(const struct context *context);

/* follow.c: what PFMC_FL_FOLLOW can count exactly. */

int follow_check_load(struct context *context);

/* Refuses to change the events of a loaded context that follows. */
int follow_check_change(const struct context *context);

/* sets.c: event sets and their order. */

/* Refuses an id that no set has. */
int sets_find(const struct context *context, unsigned id, struct set **set);
struct set *sets_following(const struct context *context, const struct set *set);

/* Checks a description, and finds or makes its set. state_define_set then applies it. */
int sets_prepare(struct context *context, const pfarg_setdesc_t *description, struct set **set);

/* The sets' events must be closed. */
void sets_delete(struct context *context, struct set *set);
void sets_delete_all(struct context *context);

void sets_describe(const struct context *context, const struct set *set, bool as_self,
                   pfarg_setinfo_t *info);

enum reset_kind {
    RESET_SHORT,
    RESET_LONG,
};

/* Makes the set active, with its switch counts full. */
void sets_select(struct context *context, struct set *set);
void sets_renew_slice(struct set *set);

/* The time that goes with the counts that reads take from the backlog. */
uint64_t sets_backlog_time(const struct context *context, const struct set *set);

/* A switch: both of those, one more run, and the resets that waited for the set's turn. */
void sets_enter(struct context *context, struct set *set, enum reset_kind kind);

/* Whether the active set has used up its time or its overflows. */
bool sets_switch_is_due(const struct context *context);

/* Whether the following set has the active set's events, so that a switch needs no driver. */
bool sets_can_switch_alone(const struct context *context);

/* registers.c: PMCs and PMDs. */

uint64_t *pmc_as_written(struct set *set, unsigned pmc);

/* What the PMD counts. False if it counts nothing. */
bool registers_event(struct set *set, unsigned pmd, struct host_event *event);

/* Checks a write, forces the value's reserved bits, and finds the set. */
int registers_check_pmc(const struct context *context, pfarg_pmc_t *pmc, struct set **set);
void registers_write_pmc(struct set *set, unsigned pmc, uint64_t value);
void registers_clear_pmcs(struct set *set);

/* Checks a write, and finds the set. */
int registers_check_pmd(const struct context *context, const pfarg_pmd_t *pmd, struct set **set);

/* Whether the write lets the PMD overflow. */
bool registers_samples(const pfarg_pmd_t *pmd);

/* Whether the write changes which events the set counts or samples. */
bool registers_changes_events(const struct set *set, const pfarg_pmd_t *pmd);
void registers_write_pmd(const struct context *context, struct set *set, const pfarg_pmd_t *pmd);

/* Repeats the last write of each PMD, all of which only count. */
void registers_rewind(const struct context *context, struct set *set);

int registers_read_pmd(const struct context *context, pfarg_pmd_t *pmd);

/* What a read adds to the PMD's value for the backlog. */
uint64_t registers_backlog_of(const struct context *context, struct set *set, unsigned pmd);

/* The PMDs refuse to be read until they are written again. */
void registers_invalidate(struct set *set, regmask pmds, int error, const char *reason);
int registers_check_valid(const struct set *set, unsigned pmd);

/* latched.c: the PMDs of IBS and LBR. */

/* Takes their values from a sample of the source. */
void latched_take(struct set *set, int source, const struct payload *payload);
int latched_read(struct set *set, pfarg_pmd_t *pmd);

/* period.c: values and resets. */

/* Gives a counter a new value, as a write does. */
void period_load(struct set *set, unsigned pmd, uint64_t value);

/* Each of `pmds` takes its own reset value. */
void period_reset(struct context *context, struct set *set, regmask pmds, enum reset_kind kind);

/* Resets a counter that has overflowed, and counts what came after towards the new period. */
void period_follow_on(struct context *context, struct set *set, unsigned pmd, enum reset_kind kind);

/* Moves the end of a period that is off step and overdue to the kernel's next sample. */
void period_lengthen(struct set *set, unsigned pmd);

/* Applies the set's reset list. With `carries`, its counters that overflowed follow on. */
void period_reset_listed(struct context *context, struct set *set, enum reset_kind kind,
                         bool carries);

/* Every counter with a long reset value starts from that value. */
void period_restart_all(struct context *context);

/* overflow.c: counting, overflow and masking. After any of these, a message may be due. */

/* buffer_publish must follow the last of a run of records. */
void overflow_take(struct context *context, const struct record *record);

/* Counts overflows whose samples never came. */
void overflow_count_lost(struct context *context, enum missing missing);

/* Whether a sample may mask the context now. */
bool overflow_may_mask(const struct context *context);

pfarg_ovfl_msg_t overflow_message(const struct context *context);

/*
 * Says what became of the message that was due. `reaches_target` means that perfmon2 would have
 * interrupted or held the target at the overflow.
 */
void overflow_notified(struct context *context, bool was_sent, bool reaches_target);

/* Applies the resets, and replays the backlog, which may mask again. */
void overflow_unmask(struct context *context);

/* Adds the backlog's counts to the PMDs where it cannot be replayed. Its samples are lost. */
void overflow_flush_backlog(struct context *context);

/* After a stop or the target's end no restart may come, so hdr_lost shows the backlog for now. */
void overflow_show_unreplayed(struct context *context);

/* backlog.c */

void backlog_add(struct backlog *backlog, const struct record *record);

/* Takes the oldest record. False if there is none. */
bool backlog_take(struct backlog *backlog, struct record *record);
bool backlog_is_empty(const struct backlog *backlog);
void backlog_clear(struct backlog *backlog);

/* buffer.c: the sampling buffer. */

/* Makes the header that `next` needs to take over from `buffer`, or refuses the request. */
int buffer_plan(const struct buffer *buffer, const struct buffer_request *request,
                struct buffer *next);

/* Copies the header and the unread entries into `next`, which has its memory by now. */
void buffer_carry_over(const struct buffer *buffer, struct buffer *next);

/* Refuses pfmc_set_buffer to or from a PEBS format, whose argument has the counters' periods. */
int buffer_check_replacement(const struct buffer *buffer, const struct buffer_request *request);

/* Refuses entries with these PMDs if the buffer cannot hold even one. */
int buffer_check_entry(const struct buffer *buffer, regmask pmds);

/*
 * Appends an entry for an overflow of `pmd`. True if the buffer is full now, or was already. The
 * program sees the entry after buffer_publish.
 */
bool buffer_record(struct buffer *buffer, struct set *set, unsigned pmd,
                   const struct sample *sample);
void buffer_publish(const struct buffer *buffer);
void buffer_count_lost(struct buffer *buffer, uint64_t overflows);

/* Whether the buffer is full, or would be after this many of the largest entries. */
bool buffer_is_full_after(const struct buffer *buffer, unsigned entries);

void buffer_empty(struct buffer *buffer);

/* Returns the size of the oldest whole entries that fit in `size` bytes, or refuses. */
int64_t buffer_check_drain(const struct buffer *buffer, size_t size);

/* Removes those entries, once they have been copied. */
void buffer_drain(struct buffer *buffer, size_t size);

/* formats/ */

extern const struct sample_format default_format;
extern const struct sample_format mem_format;
extern const struct sample_format pebs_format;
extern const struct sample_format pebs_core_format;

/* NULL for BUFFER_NONE, and for a number that is no format's. */
const struct sample_format *formats_find(uint32_t number);

/* Finds a format by its name, and checks the size of its argument. Returns the true size. */
int formats_check(const char *name, uint64_t arg_size, enum buffer_format *number);

/* The mem format is the default format with longer entries. */
void default_format_read_argument(const void *argument, struct buffer_request *request);
void default_format_write_header(const struct buffer *buffer);
void default_format_write(void *entry, size_t entry_size, struct set *set, unsigned pmd,
                          const struct sample *sample);

/* Fills an entry's operation, level and flags from perf_event's data source. */
void mem_format_digest(uint64_t data_source, pfmc_mem_entry_t *entry);
