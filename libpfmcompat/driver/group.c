#include "engine/group.h"

#include "engine/table.h"
#include "kernel/user_read.h"
#include "support/log.h"
#include "support/slab.h"
#include "support/sys.h"

#include <sys/ioctl.h>
#include <time.h>

/* A reader that has not left by then was abandoned by a longjmp. */
#define READER_PATIENCE_MS 10

_Static_assert(PMU_MAX_REGISTERS + 2 <= RING_MAX_MEMBERS, "room for a leader and a gate");

#define FOR_EACH_LANE(lane, group)                                                                 \
    for (struct lane * (lane) = (group)->lanes; (lane) < (group)->lanes + (group)->lane_count;     \
         (lane)++)

/* A group's members in their order, before they are opened. */
struct roster {
    struct host_event events[RING_MAX_MEMBERS];
    regmask sampled; /* by place */
    unsigned count;
    unsigned first_core_type; /* of lane 0 */
};

static bool same_occurrences(const struct host_event *a, const struct host_event *b)
{
    const struct kernel_event *x = &a->on[0];
    const struct kernel_event *y = &b->on[0];

    return (a->kind == HOST_EVENT_SOFTWARE || a->kind == HOST_EVENT_BREAKPOINT) &&
           x->type == y->type && x->bp_type == y->bp_type && x->config == y->config &&
           x->config1 == y->config1 && x->config2 == y->config2 && x->user == y->user &&
           x->kernel == y->kernel;
}

static void event_of(struct set *set, unsigned pmd, struct host_event *event)
{
    pmu_event_counted(pmd, *pmc_of(set, pmu_pmc_controlling(pmd)), event);
}

/* A set with no event still needs a leader, to keep its time. */
static void enrol_leader(struct roster *roster, struct set *set)
{
    struct host_event *leader = &roster->events[0];

    if (set->counted == 0) {
        *leader =
            (struct host_event){.name = "an empty set", .core_types = 1, .on = {KERNEL_DUMMY}};
        roster->count = 1;
    }
    FOR_EACH_BIT (pmd, set->counted) {
        event_of(set, pmd, leader);
        if (leader->leader_config[0] == 0)
            continue;
        for (unsigned type = 0; type < leader->core_types; type++) {
            leader->on[type].config = leader->leader_config[type];
            leader->on[type].config1 = 0;
            leader->on[type].precise_ip = 0;
        }
        roster->count = 1;
        break;
    }
}

static void enrol(struct roster *roster, struct group *group, struct set *set)
{
    const struct group_shape *shape = &group->shape;

    enrol_leader(roster, set);
    group->lane_count = 1;
    FOR_EACH_BIT (pmd, shape->counted) {
        struct host_event *event = &roster->events[roster->count];
        event_of(set, pmd, event);
        if (has_bit(shape->sampled, pmd))
            roster->sampled |= BIT(roster->count);
        group->places[pmd_slots[pmd]] = (uint8_t)roster->count++;
        group->hardware |= event->kind == HOST_EVENT_HARDWARE;
        group->is_costly |= group->hardware || event->kind == HOST_EVENT_BREAKPOINT;
        if (event->core_types > group->lane_count)
            group->lane_count = event->core_types;
    }
    FOR_EACH_BIT (pmd, shape->sampled) {
        *period_of(group, pmd) = PERIOD_NEVER;
        FOR_EACH_BIT (other, shape->counted) {
            if (same_occurrences(&roster->events[place_of(group, pmd)],
                                 &roster->events[place_of(group, other)]))
                group->twins[pmd_slots[pmd]] |= BIT(other);
        }
    }
    if (shape->gate) {
        group->gate_place = roster->count++;
        roster->events[group->gate_place] =
            roster->events[place_of(group, next_bit(shape->sampled, 0))];
        roster->sampled |= BIT(group->gate_place);
    }
    group->member_count = roster->count;
}

static struct perf_event_attr attr_of(const struct group *group, const struct roster *roster,
                                      unsigned lane, unsigned place)
{
    const struct host_event *event = &roster->events[place];
    const struct group_shape *shape = &group->shape;
    struct perf_event_attr attr =
        kernel_attr(&event->on[event->core_types > 1 ? roster->first_core_type + lane : 0]);

    attr.read_format = RING_READ_FORMAT;
    attr.disabled = place == 0;
    if (has_bit(roster->sampled, place)) {
        attr.sample_period = PERIOD_NEVER;
        attr.sample_type = RING_SAMPLE_TYPE | (shape->memory ? RING_MEMORY_SAMPLE_TYPE : 0);
        attr.wakeup_events = shape->wakes && (!shape->gate || place == group->gate_place);
    } else {
        attr.precise_ip = 0; /* the kernel refuses it for an event that only counts */
    }
    if (group->has_pages)
        user_read_request(&attr);
    return attr;
}

static void close_member(struct member *member)
{
    if (member->page != NULL)
        kernel->unmap(member->page, sys_page_size());
    if (member->fd >= 0)
        kernel->close(member->fd);
    *member = (struct member){.fd = -1};
}

/* The leader goes last: without it the others would start to count on their own. */
static void close_members(struct group *group)
{
    FOR_EACH_LANE (lane, group) {
        for (unsigned place = group->member_count; place-- > 0;)
            close_member(&lane->members[place]);
    }
}

/* Which member the kernel refused. */
struct culprit {
    unsigned lane;
    unsigned place;
};

static int open_members(struct group *group, const struct roster *roster,
                        const struct target *target, struct culprit *at)
{
    FOR_EACH_LANE (lane, group) {
        for (unsigned place = 0; place < group->member_count; place++)
            lane->members[place].fd = -1;
    }
    for (at->lane = 0; at->lane < group->lane_count; at->lane++) {
        struct member *members = group->lanes[at->lane].members;
        for (at->place = 0; at->place < group->member_count; at->place++) {
            const struct perf_event_attr attr = attr_of(group, roster, at->lane, at->place);
            struct member *member = &members[at->place];
            int result = kernel->open(&attr, target->tid, target->cpu, members[0].fd);
            if (result >= 0) {
                member->fd = result;
                if (attr.sample_period != 0)
                    result = kernel->ioctl(member->fd, PERF_EVENT_IOC_ID, (uintptr_t)&member->id);
            }
            if (result < 0) {
                close_members(group);
                return result;
            }
        }
    }
    return 0;
}

/* A CPU is of one core type, and the kernel refuses the events of the others there. */
static void choose_core_type(struct group *group, struct roster *roster, int cpu)
{
    const unsigned last = group->lane_count - 1;
    unsigned place = 0;

    while (roster->events[place].core_types == 1)
        place++;
    for (; roster->first_core_type < last; roster->first_core_type++) {
        struct perf_event_attr attr = attr_of(group, roster, 0, place);
        attr.disabled = 1;

        const int fd = kernel->open(&attr, -1, cpu, -1);
        if (fd >= 0)
            kernel->close(fd);
        if (fd != -ENOENT)
            break;
    }
    group->lane_count = 1;
}

static void close_idle_groups(struct context *context)
{
    for (size_t i = 0; i < context->set_count && context->open_groups > 0; i++) {
        struct set *set = context->sets[i];
        if (set != context->running &&
            (set != context->active || context->state == CONTEXT_UNLOADED))
            group_close(context, set);
    }
}

/* Without locked memory for the pages, reads simply go through the kernel. */
static void map_pages(struct group *group)
{
    for (unsigned place = 0; place < group->member_count && group->has_pages; place++) {
        struct member *member = &group->lanes[0].members[place];
        group->has_pages = kernel->map(member->fd, sys_page_size(), &member->page) == 0;
    }
}

int group_open(struct context *context, struct set *set, const struct group_shape *shape)
{
    const struct target *target = &context->target;
    struct group *group = slab_take(sizeof(*group));
    if (group == NULL)
        return -ENOMEM;

    struct roster roster = {.count = 0};
    struct culprit culprit;
    group->shape = *shape;
    group->is_settled = true;
    enrol(&roster, group, set);
    if (target->cpu >= 0 && group->lane_count > 1)
        choose_core_type(group, &roster, target->cpu);

    group->has_pages = shape->pages && group->lane_count == 1 && user_read_is_allowed();

    int result = open_members(group, &roster, target, &culprit);
    if (result == -ENOSPC || result == -EMFILE || result == -ENFILE) {
        table_for_each(close_idle_groups);
        result = open_members(group, &roster, target, &culprit);
    }
    if (result < 0 && shape->gate && culprit.place == group->gate_place) {
        set->gate_refused = true;
    } else if (result < 0) {
        const struct perf_event_attr attr = attr_of(group, &roster, culprit.lane, culprit.place);
        result = result == -ESRCH ? set_error(ESRCH, "thread %d has exited", target->tid)
                                  : kernel_refuse_open(-result, &attr, target->tid, target->cpu,
                                                       roster.events[culprit.place].name);
    }
    if (result < 0) {
        slab_give(group, sizeof(*group));
        return result;
    }
    map_pages(group);
    set->group = group;
    set->rearm |= shape->sampled;
    context->open_groups++;
    return 0;
}

static void discard(struct group *group)
{
    close_members(group);
    slab_give(group, sizeof(*group));
}

/* A fast-path reader may be about to use the leader's number and the pages, but nothing else. */
static void retire(struct context *context, struct group *group)
{
    group_turn(group, false);
    for (unsigned place = 1; place < group->member_count; place++) {
        struct member *member = &group->lanes[0].members[place];
        kernel->close(member->fd);
        member->fd = -1;
    }
    context->retired = group;
}

void group_close(struct context *context, struct set *set)
{
    struct group *group = set->group;
    if (group == NULL)
        return;

    if (context->enabled == set)
        context->enabled = NULL;
    if (context->published == group && context->snapshot.readers != 0)
        retire(context, group);
    else
        discard(group);
    if (context->published == group)
        context->published = NULL;
    set->group = NULL;
    context->open_groups--;
}

void group_reclaim(struct context *context, bool context_ends)
{
    struct group *group = context->retired;
    if (group == NULL)
        return;

    for (int i = 0; context_ends && context->snapshot.readers != 0 && i < READER_PATIENCE_MS; i++)
        sys_sleep(NS_PER_MS);
    if (context->snapshot.readers != 0) {
        if (!context_ends)
            return;
        /* A page is the price of being wrong about the longjmp. */
        for (unsigned place = 0; place < group->member_count; place++)
            group->lanes[0].members[place].page = NULL;
    }
    discard(group);
    context->retired = NULL;
}

static int control(struct group *group, unsigned place, unsigned long request, uintptr_t argument)
{
    FOR_EACH_LANE (lane, group) {
        const int result = kernel->ioctl(lane->members[place].fd, request, argument);
        if (result < 0)
            return result;
    }
    return 0;
}

int group_turn(struct group *group, bool on)
{
    if (group->is_on == on)
        return 0;

    const int result = control(group, 0, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    if (result < 0)
        return log_error(-result, "the kernel refused to %s the counters with %s",
                         on ? "start" : "stop", text_errno(-result));
    group->is_on = on;
    group->is_settled = false;
    return 0;
}

int group_direct_samples(struct group *group, const struct target *target)
{
    if (group->ring_serial == target->ring_serial)
        return 0;

    regmask places = group->shape.gate ? BIT(group->gate_place) : 0;
    FOR_EACH_BIT (pmd, group->shape.sampled)
        places |= BIT(place_of(group, pmd));
    FOR_EACH_BIT (place, places) {
        const int result =
            control(group, place, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)target->anchor);
        if (result < 0)
            return log_error(-result, "the kernel refused to deliver samples with %s",
                             text_errno(-result));
    }
    group->ring_serial = target->ring_serial;
    return 0;
}

int group_set_period(struct group *group, unsigned place, uint64_t period)
{
    return control(group, place, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
}

int group_signal(struct group *group, unsigned place, pid_t tid, int signal)
{
    FOR_EACH_LANE (lane, group) {
        const int result = kernel->signal_samples(lane->members[place].fd, tid, signal);
        /* A thread that has exited takes no more samples. */
        if (result < 0 && result != -ESRCH)
            return log_error(-result, "the kernel refused to signal overflows with %s",
                             text_errno(-result));
    }
    return 0;
}

int group_read(const struct group *group, unsigned lane, struct group_reading *reading)
{
    const ssize_t size = kernel->read(group->lanes[lane].members[0].fd, reading, sizeof(*reading));

    if (size < 0)
        return log_error((int)-size, "the kernel refused to read the counters with %s",
                         text_errno((int)-size));
    if (size == 0 || reading->members != group->member_count)
        return log_error(EBUSY, "the kernel has taken the counters away: end the other tools that "
                                "count on this machine, and keep the CPU online");
    return 0;
}
