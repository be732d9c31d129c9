/* Works out which perf events a set needs, and opens them. */
#include "driver/state.h"

#include "kernel/user_read.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/slab.h"

#include <sys/ioctl.h>

/* The sources of one set or of all. The lock guards it, and a handler's stack may be small. */
static struct plan {
    struct host_event sources[PMU_MAX_REGISTERS];
    int count;
    uint64_t sampled;
    /* Inherited events keep the period that they are opened with. Otherwise these are 0. */
    uint64_t periods[PMU_MAX_REGISTERS];
    bool is_inherited;
} plan;

/* The member that the kernel refused, for the explanation. */
static struct {
    struct perf_event_attr attr;
    const char *name;
} refused;

static bool pages_are_forbidden;

void events_forbid_pages(void)
{
    pages_are_forbidden = true;
}

static bool same_event(const struct kernel_event *a, const struct kernel_event *b)
{
    return a->type == b->type && a->bp_type == b->bp_type && a->config == b->config &&
           a->config1 == b->config1 && a->config2 == b->config2 && a->user == b->user &&
           a->kernel == b->kernel;
}

/* One perf event can serve several PMDs only if its samples can fall on all their overflows. */
static bool can_serve(int source, const struct host_event *event, bool samples)
{
    const bool any_samples = samples || has_bit(plan.sampled, (unsigned)source);

    return event->kind != HOST_EVENT_HARDWARE &&
           !((event->kind == HOST_EVENT_CLOCK || plan.is_inherited) && any_samples) &&
           same_event(&plan.sources[source].on[0], &event->on[0]);
}

static void begin_plan(const struct context *context)
{
    plan.count = 0;
    plan.sampled = 0;
    plan.is_inherited = follows(context);
}

/* Gives each of the set's PMDs its source. False if there are too many. */
static bool plan_set(struct set *set)
{
    FOR_EACH_BIT (pmd, set->counted) {
        const bool samples = has_bit(set->sampled, pmd);
        struct host_event event;
        int source = 0;

        registers_event(set, pmd, &event);
        while (source < plan.count && !can_serve(source, &event, samples))
            source++;
        if (source == PMU_MAX_REGISTERS)
            return false;
        if (source == plan.count)
            plan.sources[plan.count++] = event;
        plan.sampled |= samples ? BIT(source) : 0;
        counter_of(set, pmd)->source = source;
        counter_of(set, pmd)->step = plan.periods[source] =
            plan.is_inherited && samples ? -counter_of(set, pmd)->short_reset : 0;
    }
    return true;
}

/* A sample of a difference's first term could fall on an event that the second takes away. */
static bool subtracts(const struct host_event *event)
{
    for (const struct host_sum *sum = event->sums; sum < event->sums + event->core_types; sum++) {
        for (unsigned i = 0; i < sum->terms; i++) {
            if (sum->term[i].weight < 0)
                return true;
        }
    }
    return false;
}

static int check_use(const struct context *context, struct set *set)
{
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        const struct host_event *event = &plan.sources[counter_of(set, pmd)->source];
        if (subtracts(event) || (counter_of(set, pmd)->is_sum && has_pebs_buffer(context)))
            return log_error(EINVAL,
                             "PMD %u cannot overflow, since %s is a sum of several events on this "
                             "CPU that %s: count it from 0, or sample one of its terms",
                             pmd, event->name,
                             subtracts(event) ? "subtracts one" : "PEBS cannot sample");
    }
    /* Without its precise samples, Intel's latency event counts nothing and IBS does not open. */
    FOR_EACH_BIT (pmd, set->counted & ~set->sampled) {
        const struct host_event *event = &plan.sources[counter_of(set, pmd)->source];
        if (event->on[0].precise_ip != 0 || event->on[0].own_pmu)
            return log_error(EINVAL, "%s can only be sampled: give PMD %u a period", event->name,
                             pmd);
    }
    return 0;
}

/* A counter that counts one by one is sampled at a divisor of all its periods (see arm.c). */
static bool is_oversampled(const struct context *context, struct set *set)
{
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        const struct counter *counter = counter_of(set, pmd);
        if (is_exact(counter) &&
            (is_random(counter) || counter->has_first_period || set->events->users > 1 ||
             (counter->reset_pmds & set->sampled & ~BIT(pmd)) != 0 ||
             (has_buffer(context) && counter->short_reset != counter->long_reset)))
            return true;
    }
    return false;
}

/* Whether each sample is an overflow that calls for more than an entry in the buffer. */
static bool each_sample_acts(const struct context *context, struct set *set)
{
    bool acts = !has_buffer(context) || (set->flags & PFM_SETFL_OVFL_SWITCH) != 0;

    FOR_EACH_BIT (pmd, samplers_of(set))
        acts |= is_random(counter_of(set, pmd));
    return acts && !is_oversampled(context, set);
}

/* Before Linux 6.12 an inherited event's sample cannot have a reading. Only an entry has a time. */
static uint64_t format_sample_type(const struct context *context)
{
    const uint64_t type = RING_SAMPLE_TYPE & ~(uint64_t)(follows(context) ? PERF_SAMPLE_READ : 0);

    return has_buffer(context) ? type | context->buffer.format->sample_type
                               : type & ~(uint64_t)PERF_SAMPLE_TIME;
}

/* Whatever samples into a ring writes to its page, so that page can serve only one sampler. */
static bool wants_pages(const struct context *context, const struct events *events)
{
    return context->target.locality == LOCALITY_SELF && !pages_are_forbidden &&
           (events->sampled == 0 || (!has_buffer(context) && bit_count(events->sampled) == 1));
}

bool events_suit(const struct context *context, struct set *set)
{
    const struct events *events = set->events;

    if (events->has_pages && !wants_pages(context, events))
        return false;
    if (events->sampled == 0)
        return true;
    return ((events->sample_type | PERF_SAMPLE_ID) &
            ~(uint64_t)(PERF_SAMPLE_REGS_USER | PRECISE_SAMPLE_TYPES)) ==
               format_sample_type(context) &&
           (events->users > 1 || events->wakes == each_sample_acts(context, set));
}

static void describe(const struct context *context, struct events *events)
{
    bool may_skid = plan.sampled != 0;
    bool all_hardware = plan.count > 0;

    events->sampled = plan.sampled;
    events->is_settled = true;
    events->is_plain = true;
    for (int source = 0; source < plan.count; source++) {
        const struct host_event *event = &plan.sources[source];
        const bool hardware = event->kind == HOST_EVENT_HARDWARE;

        events->hardware |= hardware;
        events->has_breakpoint |= event->kind == HOST_EVENT_BREAKPOINT;
        events->has_exact_counts |= event->kind == HOST_EVENT_BREAKPOINT ||
                                    (event->kind == HOST_EVENT_SOFTWARE &&
                                     event->on[0].config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
                                     event->on[0].config != PERF_COUNT_SW_CPU_MIGRATIONS);
        events->is_plain &=
            event->core_types == 1 && event->sums[0].terms == 0 && !event->on[0].own_pmu;
        all_hardware &= hardware;
        if (has_bit(plan.sampled, (unsigned)source))
            may_skid &= hardware && !event->on[0].kernel;
    }
    events->sample_type = format_sample_type(context) | (may_skid ? PERF_SAMPLE_REGS_USER : 0);
    /* A lone sampler's samples need not name it. */
    if (events->is_plain && !plan.is_inherited && bit_count(plan.sampled) == 1)
        events->sample_type &= ~(uint64_t)PERF_SAMPLE_ID;
    /* Only a page that a counter has to itself lets the thread read the registers. */
    events->has_pages = all_hardware && events->is_plain && wants_pages(context, events) &&
                        bit_count(plan.sampled) < (unsigned)plan.count;
}

static int add_member(const struct events *events, struct group *group,
                      const struct kernel_event *event, struct member member)
{
    struct perf_event_attr attr = kernel_attr(event);
    const bool leads = group->member_count == 0;

    attr.read_format = RING_READ_FORMAT;
    attr.disabled = leads;
    attr.inherit = group->attachment->is_inherited;
    /* perfmon2's counters were exclusive. A pinned group runs whole, or fails to be read. */
    attr.pinned = leads && group->hardware;
    if (member.samples) {
        const uint64_t period = plan.periods[member.source];
        member.is_ibs = event->own_pmu;
        attr.sample_period = member.period =
            period != 0 ? group_own_period(group, &member, period) : PERIOD_NEVER;
        attr.sample_type = events->sample_type;
        attr.sample_regs_user = USER_REGISTER_IP;
        attr.wakeup_events = events->wakes;
        precise_request(events, &attr);
        member.precise = attr.precise_ip != 0;
    }
    if (events->has_pages)
        user_read_request(&attr);
    refused.attr = attr;
    if (group->member_count == RING_MAX_MEMBERS)
        return -EINVAL;
    member.fd = kernel->open(&attr, group->attachment->tid, group->attachment->cpu,
                             leads ? -1 : group->members[0].fd);
    if (member.fd < 0)
        return member.fd;

    struct member *added = &group->members[group->member_count++];
    *added = member;
    return member.samples ? kernel->ioctl(added->fd, PERF_EVENT_IOC_ID, (uintptr_t)&added->id) : 0;
}

static int add_source(const struct events *events, struct group *group, int source, unsigned type)
{
    const struct host_event *event = &plan.sources[source];
    const unsigned form = event->core_types > 1 ? type : 0;
    const struct host_sum *sum = &event->sums[form];
    struct kernel_event term = event->on[form];
    struct member member = {
        .source = source, .weight = 1, .samples = has_bit(plan.sampled, (unsigned)source)};

    refused.name = event->name;
    if (has_bit(event->lacking, form)) {
        /* The event that stands here only ties the group to its core type. */
        group->lacking |= BIT(source);
        member = (struct member){.source = NO_SOURCE};
    }
    group->divisors[source] = sum->divisor;

    int result = sum->terms == 0 ? add_member(events, group, &term, member) : 0;
    for (unsigned i = 0; result == 0 && i < sum->terms; i++) {
        term.config = sum->term[i].config;
        member.weight = sum->term[i].weight;
        member.other_terms = sum->terms - 1;
        result = add_member(events, group, &term, member);
    }
    return result;
}

/* Some precise events need a leader of their own, and a set with no event needs one for its time.
 */
static int add_leader(const struct events *events, struct group *group, uint64_t sources,
                      unsigned type)
{
    struct kernel_event leader = KERNEL_DUMMY;
    bool is_needed = sources == 0;

    refused.name = "an empty set";
    FOR_EACH_BIT (source, sources) {
        const struct host_event *event = &plan.sources[source];
        group->hardware |= event->kind == HOST_EVENT_HARDWARE;
        if (event->leader_config[0] == 0)
            continue;
        refused.name = event->name;
        leader = event->on[type];
        leader.config = event->leader_config[type];
        leader.config1 = leader.precise_ip = 0;
        is_needed = true;
    }
    return is_needed ? add_member(events, group, &leader, (struct member){.source = NO_SOURCE}) : 0;
}

/* A counter that does not sample leads, so that a throttle record tells whom it has stopped. */
static int add_group(struct events *events, struct attachment *attachment, uint64_t sources,
                     unsigned type)
{
    struct group *group = slab_take(sizeof(*group));
    if (group == NULL)
        return -ENOMEM;

    group->attachment = attachment;
    int result = add_leader(events, group, sources, type);
    FOR_EACH_BIT (source, sources & ~plan.sampled)
        result = result < 0 ? result : add_source(events, group, (int)source, type);
    FOR_EACH_BIT (source, sources & plan.sampled)
        result = result < 0 ? result : add_source(events, group, (int)source, type);
    if (result < 0) {
        group_close(group);
        return result;
    }
    group->is_plain =
        events->is_plain && group->member_count == bit_count(sources) && group->lacking == 0;
    group->next = events->groups;
    events->groups = group;
    return 0;
}

static int add_groups(struct events *events, struct attachment *attachment)
{
    uint64_t core = 0;
    uint64_t own = 0;
    unsigned types = 1;
    int result = 0;

    for (int source = 0; source < plan.count; source++) {
        *(plan.sources[source].on[0].own_pmu ? &own : &core) |= BIT(source);
        if (plan.sources[source].core_types > types)
            types = plan.sources[source].core_types;
    }
    FOR_EACH_BIT (source, own)
        result = result < 0 ? result : add_group(events, attachment, BIT(source), 0);
    if (result == 0 && core == 0 && own != 0) {
        events->groups->keeps_time = true;
        return 0;
    }
    for (unsigned type = 0; result == 0 && type < types; type++) {
        result = add_group(events, attachment, core, type);
        /* A CPU is of one core type, and the kernel refuses the events of the others there. */
        if (attachment->cpu >= 0 && result == -ENOENT && type + 1 < types) {
            result = 0;
        } else if (result == 0) {
            events->groups->keeps_time = true;
            events->groups->takes_turns =
                (types > 1 || attachment->cpu >= 0) && attachment->tid >= 0;
            if (attachment->cpu >= 0)
                break;
        }
    }
    return result;
}

static int open_groups(struct context *context, struct events *events)
{
    int result = 0;

    FOR_EACH_ATTACHMENT(attachment, context)
    result = result < 0 || attachment->has_no_groups ? result : add_groups(events, attachment);
    if (result < 0)
        group_close_all(events);
    return result;
}

static void close_idle_events(struct context *context)
{
    const struct events *in_use =
        context->state != CONTEXT_UNLOADED ? context->active->events : NULL;

    for (size_t i = 0; i < context->set_count && context->driver->open_events > 0; i++) {
        struct set *set = context->sets[i];
        /* Events with no groups yet are the ones being opened. */
        if (set->events != NULL && set->events != in_use && set->events->groups != NULL)
            group_detach(context, set);
    }
}

static bool has_counters_here(pid_t tid)
{
    FOR_EACH_LINK (link, table_on_target(tid, -1)) {
        const struct context *context = OWNER_OF(link, struct context, by_target);
        if (context->target.tid == tid &&
            (context->driver->enabled != NULL || context->driver->published != NULL))
            return true;
    }
    return false;
}

/*
 * The kernel finds counters for a thread's events only when the thread runs. A copy on the calling
 * thread shows now whether another tool has pinned them.
 */
static int try_counters(const struct context *context, const struct events *events)
{
    struct attachment here = {.tid = context->target.cpu >= 0 ? -1 : engine_lock_holder(),
                              .cpu = context->target.cpu};
    struct events copy = *events;
    struct group_reading reading;

    copy.groups = NULL;
    if (has_counters_here(here.tid) || context->driver->enabled != NULL)
        return 0;

    int result = add_groups(&copy, &here);
    if (result == 0)
        result = group_turn(&copy, true);
    FOR_EACH_GROUP(group, &copy)
    result = result < 0 ? result : group_read(group, &reading);
    group_close_all(&copy);
    return result == -EBUSY ? group_refuse_busy() : 0;
}

/* Without locked memory for the pages, reads simply go through the kernel. */
void events_map_pages(struct events *events)
{
    struct group *group = events->groups;

    events->awaits_pages = false;
    events->has_pages = events->has_pages && user_read_is_allowed();
    FOR_EACH_MEMBER(member, group)
    {
        if (!events->has_pages || member->samples)
            continue;
        if (member == group->members && events->sampled != 0)
            events->has_pages = ring_map(&group->leader_ring, member->fd, sys_page_size(), 0) == 0;
        else
            events->has_pages = kernel->map(member->fd, sys_page_size(), &member->page) == 0;
    }
}

static void give(struct context *context, struct set *set, struct events *events)
{
    context->driver->open_events += events->users++ == 0;
    set->events = events;
    set->rearm |= set->sampled;
}

static int explain(const struct context *context, int error)
{
    const struct target *target = &context->target;

    if (error == -ESRCH)
        return set_error(ESRCH, "thread %d has exited", target->tid);
    return kernel_refuse_open(-error, &refused.attr, target->tid, target->cpu, refused.name);
}

int events_open(struct context *context, struct set *set, bool tries)
{
    begin_plan(context);
    plan_set(set);

    int result = follow_check_change(context);
    if (result == 0)
        result = check_use(context, set);
    struct events *events = result == 0 ? slab_take(sizeof(*events)) : NULL;
    if (events == NULL)
        return result < 0 ? result : -ENOMEM;

    give(context, set, events);
    describe(context, events);
    events->is_oversampled = is_oversampled(context, set);
    events->wakes = each_sample_acts(context, set);
    if ((result = precise_plan(context, set, plan.sources)) < 0) {
        group_detach(context, set);
        return result;
    }
    result = open_groups(context, events);
    if (result == -ENOSPC || result == -EMFILE || result == -ENFILE) {
        table_for_each(close_idle_events);
        result = open_groups(context, events);
    }
    if (result < 0)
        result = explain(context, result);
    else if (tries && events->hardware)
        result = try_counters(context, events);
    if (result < 0) {
        group_detach(context, set);
        return result;
    }
    set->is_split = events->groups->takes_turns;
    FOR_EACH_BIT (pmd, samplers_of(set))
        set->is_split |= counter_of(set, pmd)->is_sum;
    events->has_pages &= !precise_is_used(context, set);
    events->awaits_pages = events->has_pages;
    if (!contexts_may_be_brief || events->sampled != 0)
        events_map_pages(events);
    return 0;
}

/* Software events take no counter. Sets that share them switch at a reading, and lose nothing. */
bool events_can_be_shared(const struct context *context)
{
    for (size_t i = 0; i < context->set_count; i++) {
        struct set *set = context->sets[i];
        if (precise_is_used(context, set))
            return false;
        FOR_EACH_BIT (pmd, set->counted) {
            const struct counter *counter = counter_of(set, pmd);
            if (!is_exact(counter) &&
                (counter->kind != HOST_EVENT_CLOCK || has_bit(set->sampled, pmd)))
                return false;
        }
    }
    return true;
}

void events_share(struct context *context)
{
    begin_plan(context);
    for (size_t i = 0; i < context->set_count; i++) {
        if (!plan_set(context->sets[i]))
            return;
    }

    struct events *events = slab_take(sizeof(*events));
    if (events == NULL)
        return;

    describe(context, events);
    events->is_oversampled = plan.sampled != 0;
    /* On failure each set is opened alone, which explains the cause. */
    int result = open_groups(context, events);
    /* A set may be entered at any count, so only a step of 1 falls on all its overflows. */
    FOR_EACH_BIT (source, plan.sampled)
        result = result < 0 ? result : group_set_period(events, (int)source, 1);
    if (result < 0) {
        group_close_all(events);
        slab_give(events, sizeof(*events));
        return;
    }
    for (size_t i = 0; i < context->set_count; i++) {
        struct set *set = context->sets[i];
        give(context, set, events);
        set->is_split = false;
        FOR_EACH_BIT (pmd, samplers_of(set))
            counter_of(set, pmd)->step = 1;
    }
}
