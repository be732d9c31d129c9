/* Turns, programs, reads and closes the perf groups behind a set. */
#include "driver/state.h"

#include "kernel/user_read.h"
#include "pmu/precise.h"
#include "support/log.h"
#include "support/slab.h"

#include <sys/ioctl.h>

/* A fast-path reader that has not left by then was abandoned by a longjmp. */
#define READER_PATIENCE_MS 10

#define PARTIAL_GROUP_PATIENCE_MS 2000

/* The anchor and a group are read in turn, and leave the thread in turn at its exit. */
#define SKEW_NS (100 * NS_PER_US)

/* The leader goes last: without it the other members would start to count on their own. */
void group_close(struct group *group)
{
    ring_unmap(&group->leader_ring);
    while (group->member_count > 0) {
        const struct member *member = &group->members[--group->member_count];
        if (member->page != NULL)
            kernel->unmap(member->page, sys_page_size());
        if (member->fd >= 0)
            kernel->close(member->fd);
    }
    slab_give(group, sizeof(*group));
}

void group_close_all(struct events *events)
{
    while (events->groups != NULL) {
        struct group *group = events->groups;
        events->groups = group->next;
        group_close(group);
    }
}

static void discard(struct events *events)
{
    group_close_all(events);
    slab_give(events, sizeof(*events));
}

/* A fast-path reader may be about to use the leader's number and the pages, but nothing else. */
static void retire(struct driver_state *driver, struct events *events)
{
    struct group *group = events->groups;

    group_turn(events, false);
    for (unsigned place = 1; place < group->member_count; place++) {
        kernel->close(group->members[place].fd);
        group->members[place].fd = -1;
    }
    driver->retired = events;
}

void group_detach(struct context *context, struct set *set)
{
    struct driver_state *driver = context->driver;
    struct events *events = set->events;

    set->events = NULL;
    if (events == NULL || --events->users > 0)
        return;
    if (driver->enabled == events)
        driver->enabled = NULL;
    if (driver->published == events && snapshot_has_readers(context))
        retire(driver, events);
    else
        discard(events);
    if (driver->published == events)
        driver->published = NULL;
    driver->open_events--;
}

void group_reclaim(struct context *context, bool context_ends)
{
    struct events *events = context->driver->retired;
    if (events == NULL)
        return;

    for (int i = 0; context_ends && snapshot_has_readers(context) && i < READER_PATIENCE_MS; i++)
        sys_sleep(NS_PER_MS);

    const bool has_readers = snapshot_has_readers(context);
    if (has_readers && !context_ends)
        return;
    /* A reader may still be active, so the pages are leaked rather than unmapped. */
    FOR_EACH_MEMBER(member, events->groups)
    member->page = has_readers ? NULL : member->page;
    discard(events);
    context->driver->retired = NULL;
}

/* Only leaders are turned: a member that is turned by itself waits for a context switch. */
int group_turn(struct events *events, bool on)
{
    if (events->is_on == on)
        return 0;
    FOR_EACH_GROUP(group, events)
    {
        const int result = kernel_turn_group(group->members[0].fd, on);
        if (result < 0)
            return log_error(-result, "the kernel refused to %s the counters with %s",
                             on ? "start" : "stop", text_errno(-result));
    }
    events->is_on = on;
    events->is_settled = false;
    return 0;
}

static int refuse_output(const struct group *group, int error)
{
    if (error == EINVAL && group->hardware && group->attachment->tid >= 0)
        return log_error(error, "this kernel cannot send a thread's hardware samples to a software "
                                "event's ring: update it to Linux 6.2, or to a stable release of "
                                "May 2023 or later");
    return log_error(error, "the kernel refused to deliver samples with %s", text_errno(error));
}

/* The leader gets the ring too, since from Linux 6.16 only a leader reports throttling. */
int group_direct_samples(struct events *events)
{
    FOR_EACH_GROUP(group, events)
    {
        const struct attachment *attachment = group->attachment->output;
        if (events->sampled == 0 || group->ring_serial == attachment->ring_serial)
            continue;
        FOR_EACH_MEMBER(member, group)
        {
            const int result =
                member->samples || (member == group->members && group->leader_ring.page == NULL)
                    ? kernel->ioctl(member->fd, PERF_EVENT_IOC_SET_OUTPUT,
                                    (uintptr_t)attachment->anchor)
                    : 0;
            if (result < 0)
                return refuse_output(group, -result);
        }
        group->ring_serial = attachment->ring_serial;
    }
    return 0;
}

/*
 * A PMD's period is in its own units, which a weight and a divisor turn into the event's. The terms
 * of a sum divide the period among them, so that some term takes a sample before the next overflow.
 * An inherited event's sample has no counts, and stands for a whole period by itself.
 */
uint64_t group_own_period(const struct group *group, const struct member *member, uint64_t period)
{
    const uint64_t divisor = group->divisors[member->source];
    const uint64_t shares = group->attachment->is_inherited ? 1 : member->other_terms + 1;
    const uint64_t weight = (uint64_t)member->weight * shares;

    if (period == PERIOD_NEVER || (divisor > 1 && __builtin_mul_overflow(period, divisor, &period)))
        return PERIOD_NEVER;
    period = (period - 1) / weight + 1;
    /* IBS counts in sixteens, and from Linux 6.15 refuses any other period. */
    if (member->is_ibs && period >= IBS_PERIOD_UNIT)
        period -= period % IBS_PERIOD_UNIT;
    return period < PERIOD_NEVER ? period : PERIOD_NEVER;
}

int group_set_period(struct events *events, int source, uint64_t period)
{
    FOR_EACH_GROUP(group, events)
    {
        FOR_EACH_MEMBER(member, group)
        {
            if (member->source != source)
                continue;

            const uint64_t own = group_own_period(group, member, period);
            const int result = kernel->ioctl(member->fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&own);
            if (result < 0)
                return result;
            member->period = own;
            member->next_sample = group->counts[source] + own;
        }
    }
    events->steps[source] = period;
    return 0;
}

int group_lowest_fd(const struct events *events)
{
    int lowest = INT32_MAX;

    FOR_EACH_GROUP(group, events)
    {
        FOR_EACH_MEMBER(member, group)
        lowest = member->fd < lowest ? member->fd : lowest;
    }
    return lowest;
}

int group_signal(struct events *events, pid_t tid, int signal)
{
    if (signal == events->signal && (signal == 0 || tid == events->signal_tid))
        return 0;
    FOR_EACH_GROUP(group, events)
    {
        FOR_EACH_MEMBER(member, group)
        {
            const int result =
                member->samples ? kernel->signal_samples(member->fd, tid, signal) : 0;
            /* A thread that has exited takes no more samples. */
            if (result < 0 && result != -ESRCH)
                return log_error(-result, "the kernel refused to signal overflows with %s",
                                 text_errno(-result));
        }
    }
    events->signal = signal;
    events->signal_tid = tid;
    return 0;
}

int group_read(const struct group *group, struct group_reading *reading)
{
    ssize_t size = kernel->read(group->members[0].fd, reading, sizeof(*reading));

    /* A followed thread that is starting or exiting has only a part of the group for a while. */
    for (int tries = 0; size == -ECHILD && tries < PARTIAL_GROUP_PATIENCE_MS; tries++) {
        sys_sleep(NS_PER_MS);
        size = kernel->read(group->members[0].fd, reading, sizeof(*reading));
    }
    if (size < 0)
        return log_error((int)-size, "the kernel refused to read the counters with %s",
                         text_errno((int)-size));
    return size == 0 || reading->members != group->member_count ? -EBUSY : 0;
}

/*
 * The sampler's page is its ring's. The anchor writes there too, but then names no counter. A page
 * is 2^48 short after a throttling.
 */
bool group_read_pages(const struct group *group, struct group_reading *reading)
{
    struct user_times times = {0};

    for (unsigned place = 0; place < group->member_count; place++) {
        const struct member *member = &group->members[place];
        const struct perf_event_mmap_page *page = place == 0        ? group->leader_ring.page
                                                  : member->samples ? group->attachment->ring.page
                                                                    : member->page;
        uint64_t *count = &reading->counts[place];

        if (!user_read_is_offered(page) ||
            !(place == 0 ? user_read_timed(page, count, &times) : user_read_count(page, count)) ||
            (int64_t)(*count - group->counts[member->source]) < 0)
            return false;
    }
    reading->enabled = times.enabled;
    reading->running = times.running;
    return true;
}

int group_refuse_busy(void)
{
    return log_error(EBUSY,
                     "the counters for these events are taken: end the other tools that pin "
                     "counters, turn off kernel.nmi_watchdog, or count fewer events at once");
}

int group_note_lead(struct group *group)
{
    struct group_reading reading;
    const int result = group_read(group, &reading);

    group->has_lead = result == 0 && group->attachment->anchor >= 0;
    if (group->has_lead)
        group->anchor_lead = target_time(group->attachment) - reading.enabled;
    return result;
}

bool group_lags(const struct group *group, uint64_t anchor_time, uint64_t enabled)
{
    return group->has_lead && anchor_time > group->anchor_lead + enabled + enabled / 1000 + SKEW_NS;
}
