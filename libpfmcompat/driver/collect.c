/* Turns the kernel's samples and readings into records for the contract, and sends its messages. */
#include "driver/state.h"

#include "notify/notify.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/proc.h"

#include <limits.h>
#include <string.h>

/* The kernel's two times may disagree by this share without any event being missed. */
#define TIME_TOLERANCE 1000
/* A hypervisor's filter shows only as a count that stays 0, here for this long. */
#define SUSPECT_ZERO_NS (100 * NS_PER_MS)

/* A followed thread that takes longer may have mapped its program on another CPU, in its ring. */
#define LONGEST_SETUID_EXEC_NS (500 * NS_PER_US)

#define PUSHED_OFF                                                                                 \
    "the kernel took its counter away: end the other tools that pin counters, and keep the CPU "   \
    "online"

/* Readings can arrive out of order: a sample may be older than the latest read(). */
static uint64_t advance(uint64_t *latest, uint64_t seen)
{
    const uint64_t before = *latest;

    *latest = seen > before ? seen : before;
    return *latest - before;
}

static regmask pmds_with_sources(struct set *set, uint64_t sources)
{
    regmask pmds = 0;

    FOR_EACH_BIT (pmd, set->counted)
        pmds |= has_bit(sources, (unsigned)counter_of(set, pmd)->source) ? BIT(pmd) : 0;
    return pmds;
}

/* Whether what the events count now belongs in the PMDs, at once or through the backlog. */
static bool counts_matter(const struct context *context)
{
    return context->driver->is_counting &&
           (context->state != CONTEXT_MASKED || context->backlog.is_open);
}

/* A program may read only its buffer, so that too must show the loss. */
static void invalidate(struct context *context, regmask pmds, int error, const char *reason)
{
    struct set *set = context->active;
    const regmask samplers = pmds & set->sampled & ~set->invalid.pmds;

    registers_invalidate(set, pmds, error, reason);
    if (samplers == 0 || reason == NULL)
        return;
    log_warn("PMD %u of set %u has missed samples, since %s", next_bit(samplers, 0), set->id,
             reason);
    if (has_buffer(context))
        buffer_count_lost(&context->buffer, 1);
}

void collect_invalidate(struct context *context, int error)
{
    invalidate(context, context->active->counted, -error, error == -EBUSY ? PUSHED_OFF : NULL);
}

static ALWAYS_INLINE void take_times(struct context *context, struct group *group,
                                     const struct group_reading *reading, struct record *record)
{
    const uint64_t enabled = advance(&group->enabled, reading->enabled);
    const uint64_t running = advance(&group->running, reading->running);

    record->time = !group->keeps_time                      ? 0
                   : group->hardware || group->takes_turns ? running
                                                           : enabled;
    if ((running >= enabled && group->lacking == 0) || !group->hardware || !counts_matter(context))
        return;
    if (!group->takes_turns && running + enabled / TIME_TOLERANCE < enabled)
        collect_invalidate(context, -EBUSY);
    if (group->lacking != 0 && running > 0)
        invalidate(context, pmds_with_sources(context->active, group->lacking), EINVAL,
                   "the target ran on a core type that has no such event: keep it on the other "
                   "cores with taskset");
}

static ALWAYS_INLINE void take_counts(struct group *group, const struct group_reading *reading,
                                      struct record *record)
{
    for (unsigned place = 0, count = group->member_count; place < count; place++) {
        const int source = group->members[place].source;
        record->counts[source] = advance(&group->counts[source], reading->counts[place]);
    }
}

static void take_sums(struct group *group, const struct group_reading *reading,
                      struct record *record)
{
    const struct member *const last = group->members + group->member_count - 1;
    const uint64_t *count = reading->counts;
    int64_t sum = 0;

    /* The terms of a sum stand side by side. */
    for (const struct member *member = group->members; member <= last; member++) {
        const int source = member->source;

        sum += member->weight * (int64_t)*count++;
        if (member != last && member[1].source == source)
            continue;
        if (source != NO_SOURCE && sum > 0) {
            const uint64_t divisor = group->divisors[source];
            record->counts[source] = advance(&group->counts[source],
                                             divisor > 1 ? (uint64_t)sum / divisor : (uint64_t)sum);
        }
        sum = 0;
    }
}

static ALWAYS_INLINE void take(struct context *context, struct group *group,
                               const struct group_reading *reading, int sampler,
                               const struct sample *sample)
{
    struct record record;

    memset(record.counts, 0, sizeof(record.counts));
    record.source = sampler;
    if (sample != NULL)
        record.sample = *sample;
    take_times(context, group, reading, &record);
    if (group->is_plain)
        take_counts(group, reading, &record);
    else
        take_sums(group, reading, &record);
    if (!context->driver->is_counting)
        return;
    if (sample != NULL)
        memory_populate_ahead(&context->buffer);
    overflow_take(context, &record);
}

static void warn_of_filtered_events(struct set *set)
{
    FOR_EACH_BIT (pmd, pmu_in_guest() ? set->counted : 0) {
        const struct counter *counter = counter_of(set, pmd);
        if (counter->kind == HOST_EVENT_HARDWARE && counter->total == 0 && !counter->is_suspect &&
            set->time - counter->set_time_at_write > SUSPECT_ZERO_NS) {
            counter_of(set, pmd)->is_suspect = true;
            log_warn("PMD %u has counted nothing, and a hypervisor can filter an event without a "
                     "word: run pfminfo check to see whether this one counts here",
                     pmd);
        }
    }
}

void collect_reading(struct context *context, struct group *group,
                     const struct group_reading *reading)
{
    take(context, group, reading, NO_SOURCE, NULL);
    if (group->hardware && context->driver->is_counting)
        warn_of_filtered_events(context->active);
}

/* Whether perfmon2 would have interrupted or held the target at an overflow that is taken late. */
static bool reaches_target(const struct context *context)
{
    return has_flag(context, PFM_FL_NOTIFY_BLOCK) ||
           (signal_interrupts(context) && !context->driver->is_prompt);
}

/* A sample has only its own group's counts, and those of the others would be dropped after a mask.
 */
static void take_other_groups(struct context *context, const struct group *sampled)
{
    struct group_reading reading;

    FOR_EACH_GROUP(group, context->driver->enabled)
    {
        if (group != sampled && group_read(group, &reading) == 0)
            collect_reading(context, group, &reading);
    }
}

/* From about Linux 6.14 a PEBS sample's own count is a period old. Each still ends a period. */
static void correct_precise_count(struct member *member, uint64_t *count)
{
    if (*count < member->next_sample)
        *count = member->next_sample;
    member->next_sample += ((*count - member->next_sample) / member->period + 1) * member->period;
}

static struct member *find_sampler(const struct events *events, uint64_t id, struct group **found)
{
    FOR_EACH_GROUP(group, events)
    {
        FOR_EACH_MEMBER(member, group)
        {
            if (member->samples && member->id == id) {
                *found = group;
                return member;
            }
        }
    }
    return NULL;
}

static void take_sample(struct context *context, struct ring_record *sampled)
{
    struct driver_state *driver = context->driver;
    struct group *group = driver->enabled->groups;
    /* Samplers come last in their group. */
    struct member *member = (driver->enabled->sample_type & PERF_SAMPLE_ID) == 0
                                ? &group->members[group->member_count - 1]
                                : find_sampler(driver->enabled, sampled->id, &group);

    driver->tick_samples++;
    if (member != NULL && follows(context) && driver->is_counting)
        overflow_take(context,
                      &(struct record){.source = member->source, .sample = sampled->sample});
    if (member == NULL || sampled->reading.members != group->member_count)
        return;
    driver->may_stay_on = false;
    driver->enabled->samples_since_arming++;
    if (member->precise)
        correct_precise_count(member, &sampled->reading.counts[member - group->members]);
    if (driver->enabled->groups->next != NULL && overflow_may_mask(context) &&
        !reaches_target(context))
        take_other_groups(context, group);
    take(context, group, &sampled->reading, member->source, &sampled->sample);
}

/* Before Linux 6.16 only the sampler stood still, and the record then names it and not the leader.
 */
static void take_throttle(struct context *context, uint64_t id)
{
    struct set *set = context->active;
    struct group *group = NULL;
    const struct member *member = find_sampler(context->driver->enabled, id, &group);

    if (!counts_matter(context))
        return;
    context->throttles++;
    log_warn("the kernel paused the counters for sampling too fast, so samples are missing: "
             "lengthen the period, or raise kernel.perf_event_max_sample_rate");
    if (member == NULL || member == group->members)
        registers_invalidate(
            set, set->counted & ~set->sampled, EBUSY,
            "the kernel paused it beside a counter that sampled too fast: lengthen "
            "that period, or raise kernel.perf_event_max_sample_rate");
}

/* The kernel takes a thread's events away when it runs a program that its user may not look into.
 */
static void note_setuid_exec(struct context *context, pid_t tid)
{
    log_warn("the kernel stopped counting thread %d when it ran a setuid or unreadable program",
             tid);
    registers_invalidate(context->active, context->started ? context->active->counted : 0, EPERM,
                         "the target ran a setuid or unreadable program: start that program as its "
                         "owner, from a readable file");
}

/* A thread's id lives on after a setuid exec, but also when a sibling's exec has taken it over. */
void driver_check_target_end(struct context *context)
{
    const struct ring *ring = &context->driver->attachments->ring;

    driver_collect(context);
    if ((!ring->ends_with_exit || ring->has_ever_overrun || follows(context)) &&
        proc_thread_lives_on(context->target.tid))
        note_setuid_exec(context, context->target.tid);
}

static void take_sideband(struct context *context, const struct ring *ring,
                          const struct ring_record *record)
{
    if (has_flag(context, CONTEXT_FL_SIDEBAND))
        sideband_keep(&context->driver->sideband, ring, record->size);
    if (record->ends_exec && (!follows(context) || record->since_exec < LONGEST_SETUID_EXEC_NS))
        note_setuid_exec(context, (pid_t)record->sample.tid);
}

static __attribute__((noinline)) void take_records(struct context *context, struct ring *ring)
{
    struct driver_state *driver = context->driver;
    const uint64_t sample_type = driver->enabled != NULL ? driver->enabled->sample_type : 0;
    struct ring_record record;

    ring->margin = has_flag(context, CONTEXT_FL_SIDEBAND) ? PATH_MAX / 4 : 0;
    driver->idle_ticks = 0;
    for (enum ring_item item; (item = ring_next(ring, sample_type, &record)) != RING_END;) {
        if (item == RING_SAMPLE && driver->enabled != NULL)
            take_sample(context, &record);
        else if (item == RING_THROTTLE && driver->enabled != NULL)
            take_throttle(context, record.id);
        else if (item == RING_SIDEBAND)
            take_sideband(context, ring, &record);
    }
    buffer_publish(&context->buffer);
    driver->may_have_lost |= ring->overran && driver->is_counting;
    driver->sideband.lost += ring->overran && ring->margin != 0;
    deadline_close_alarm(context);
}

static void take_ring(struct context *context, struct ring *ring)
{
    if (ring_begin(ring))
        take_records(context, ring);
}

/*
 * The events are turned off after the signal, which must find the target between two counts.
 * Returns whether the program has finished its work and removed its handler since the overflow.
 */
static __attribute__((noinline)) bool prepare_late_signal(struct context *context)
{
    const int signal = context->notify->signal;
    struct thread_status status;

    if (signal == 0 || context->target.tid == engine_lock_holder())
        return signal != 0 && !signal_has_handler(context);
    if (proc_thread_status(context->target.tid, &status) < 0)
        return false;
    block_briefly(context, &status);
    return !proc_has_exited(&status) && (status.caught & SIGNAL_BIT(signal)) == 0;
}

void collect_notify(struct context *context)
{
    bool is_too_late = false;

    if (!context->message_due || context->driver->delay_until != 0)
        return;
    /* The target stands still by the time that its monitor hears of the overflow. */
    if (has_flag(context, PFM_FL_NOTIFY_BLOCK))
        block_hold(context);
    else if (context->driver->is_counting && reaches_target(context))
        is_too_late = prepare_late_signal(context);

    const bool was_sent =
        message_send_overflow(context, driver_buffer_for_message(context), is_too_late);
    overflow_notified(context, was_sent, reaches_target(context));
}

void driver_collect(struct context *context)
{
    FOR_EACH_ATTACHMENT(attachment, context)
    take_ring(context, &attachment->ring);
    collect_notify(context);
}

/*
 * A read reports no error of an inherited copy, but the copy's time stands still. So does a CPU's
 * while its events are on, once the CPU has been offline.
 */
static int read_group(const struct events *events, const struct group *group,
                      struct group_reading *reading)
{
    const bool has_copies = group->attachment->is_inherited && group->hardware && events->is_on;
    const uint64_t anchor_time = has_copies ? target_time(group->attachment) : 0;
    const int result = group_read(group, reading);

    if (result == 0 && has_copies && group_lags(group, anchor_time, reading->enabled))
        return -EBUSY;
    if (result < 0 || group->attachment->tid >= 0 || !events->is_on)
        return result;

    const uint64_t enabled = reading->enabled;
    const int again = group_read(group, reading);
    return again == 0 && reading->enabled == enabled ? -EBUSY : again;
}

/* Each group is read before the ring, so that every sample older than its reading is taken first.
 */
int collect_counters(struct context *context, struct events *events)
{
    struct group_reading reading;
    const bool uses_pages = events->has_pages && events->sampled != 0 && events->is_on &&
                            context->target.tid == engine_lock_holder();

    FOR_EACH_GROUP(group, events)
    {
        const int result = uses_pages && group_read_pages(group, &reading)
                               ? 0
                               : read_group(events, group, &reading);
        take_ring(context, &group->leader_ring);
        take_ring(context, &group->attachment->output->ring);
        collect_notify(context);
        if (result < 0)
            return result;
        collect_reading(context, group, &reading);
    }
    events->is_settled = !events->is_on;
    return 0;
}

/* A user-only clock takes no sample in kernel mode. */
static bool drops_samples(struct set *set)
{
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        if (counter_of(set, pmd)->kind == HOST_EVENT_CLOCK && counter_of(set, pmd)->user_only)
            return true;
    }
    return false;
}

void driver_update(struct context *context)
{
    struct driver_state *driver = context->driver;
    if (!driver->is_counting)
        return;

    const bool is_off = !driver->enabled->is_on;
    const int result = collect_counters(context, driver->enabled);
    /* A failure counts once: a PMD may have been written since. */
    if (result < 0 && !driver->has_failed && counts_matter(context))
        collect_invalidate(context, result);
    driver->has_failed = result < 0;
    driver->is_fresh = true;
    if (driver->may_have_lost)
        overflow_count_lost(context, MISSING_DROPPED);
    else if (is_off && (!follows(context) || drops_samples(context->active)))
        overflow_count_lost(context, MISSING_STOPPED);
    else
        overflow_count_lost(context, MISSING_LATE);
    driver->may_have_lost = false;
    collect_notify(context);
}

void driver_count_lost(struct context *context)
{
    if (context->driver->may_have_lost)
        driver_update(context);
}
