/* Opens, starts, stops and switches a context's perf events, so that they match its state. */
#include "driver/state.h"

#include "notify/notify.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/loop.h"
#include "support/slab.h"

/* A process that starts threads all the time is attached to anew, up to this often. */
#define FOLLOW_TRIES 100
/* With a shorter step, a counter that stays on would overflow again during the program's handler.
 */
#define SHORTEST_STEP_TO_STAY_ON 50000

int driver_create(struct context *context)
{
    struct snapshot *snapshot = snapshot_prepare(context);

    if (snapshot == NULL || (context->driver = slab_take(sizeof(*context->driver))) == NULL)
        return -ENOMEM;
    context->driver->context = context;
    context->driver->snapshot = snapshot;
    context->driver->alarm = -1;
    return 0;
}

bool driver_destroy(struct context *context)
{
    group_reclaim(context, true);

    const bool is_free = !snapshot_has_readers(context);
    contexts_may_be_brief = true;
    memory_release_all(&context->buffer);
    backlog_clear(&context->backlog);
    sideband_release(&context->driver->sideband);
    deadline_cancel(context);
    slab_give(context->driver, sizeof(*context->driver));
    return is_free;
}

static void detach_users(struct context *context, const struct events *events)
{
    for (size_t i = 0; i < context->set_count && context->driver->open_events > 0; i++) {
        if (events == NULL || context->sets[i]->events == events)
            group_detach(context, context->sets[i]);
    }
}

/*
 * A thread's exit clears the error of a group that was pushed off, but the group's time had
 * stopped. With no anchor to compare that time with, only a read just before the exit can tell.
 */
static void check_time_at_exit(struct context *context, const struct events *events)
{
    FOR_EACH_GROUP(group, events)
    {
        if (group->has_lead && group_lags(group, target_time(group->attachment), group->enabled))
            collect_invalidate(context, -EBUSY);
        if (group->hardware && !group->has_lead && !context->driver->was_read_at_exit)
            registers_invalidate(context->active, context->active->counted, EBUSY,
                                 "its thread left by a raw exit call, which hides whether it kept "
                                 "its counters: stop the context first");
    }
}

void driver_update_before_exit(struct context *context)
{
    driver_update(context);
    context->driver->was_read_at_exit = true;
}

void driver_turn_off(struct context *context)
{
    struct driver_state *driver = context->driver;
    struct events *events = driver->enabled;
    if (events == NULL)
        return;

    /* An offline CPU, or a copy that was pushed off, shows only while the events are on. */
    if ((context->target.cpu >= 0 || (follows(context) && events->hardware)) && !driver->has_failed)
        driver_update(context);

    const bool has_failed = group_turn(events, false) < 0 || driver->has_failed;
    driver_update(context);
    driver_collect(context);
    if (context->target.has_ended && driver->is_counting &&
        (context->state == CONTEXT_LOADED || context->backlog.is_open))
        check_time_at_exit(context, events);
    deadline_close_alarm(context);
    driver->is_counting = false;
    driver->was_read_at_exit = false;
    driver->enabled = NULL;
    if (has_failed || driver->has_failed) {
        overflow_flush_backlog(context);
        detach_users(context, events);
    }
    driver->has_failed = false;
}

/*
 * A thread that only counts itself stops and starts by readings, which is cheaper. Events that
 * take no counter and no breakpoint run on even through an unload.
 */
static bool stays_on_when_stopped(const struct context *context, bool is_loaded)
{
    const struct events *events = context->driver->enabled;

    return events != NULL && events->sampled == 0 && events == context->active->events &&
           context->target.locality == LOCALITY_SELF && !context->target.has_ended &&
           !context->driver->has_failed &&
           (is_loaded || !(events->hardware || events->has_breakpoint));
}

static void pause_counting(struct context *context, bool is_loaded)
{
    if (stays_on_when_stopped(context, is_loaded))
        driver_update(context);
    if (!stays_on_when_stopped(context, is_loaded))
        driver_turn_off(context);
    context->driver->is_counting = false;
}

void driver_close_set(struct context *context, struct set *set)
{
    if (set == context->active && set->events == context->driver->enabled)
        driver_turn_off(context);
    if (set == context->active)
        overflow_flush_backlog(context);
    group_detach(context, set);
}

static int open_set(struct context *context, struct set *set, bool tries)
{
    if (set->events != NULL && !set->events->is_on && backlog_is_empty(&context->backlog) &&
        !events_suit(context, set))
        detach_users(context, set->events);

    int result = set->events == NULL ? events_open(context, set, tries) : 0;
    if (result == 0 && (set->events->sampled != 0 || has_flag(context, CONTEXT_FL_SIDEBAND)))
        result = ring_budget_map(context, set->events, false);
    /* A timed set's alarm and the sideband need a ring too, but can be done without. */
    if (result == 0 && (is_timed(set) || sideband_is_watched(context)) &&
        context->driver->enabled == NULL)
        ring_budget_try_page(context);
    return result;
}

/* A backlog's records are numbered by the events that it was counted with, so those must stay. */
void driver_share_events(struct context *context)
{
    if (context->set_count < 2 || context->set_count > MAX_OPEN_SETS ||
        context->driver->attachments == NULL)
        return;

    const struct events *events = context->sets[0]->events;
    if (!backlog_is_empty(&context->backlog) ||
        (events != NULL && events->users == context->set_count &&
         events_suit(context, context->sets[0])) ||
        !events_can_be_shared(context))
        return;
    driver_turn_off(context);
    overflow_flush_backlog(context);
    detach_users(context, NULL);
    events_share(context);
}

/* A lone set on the calling thread needs no trial, since its start shows the same. */
static int try_set(struct context *context, struct set *set, const struct set *first)
{
    const int result =
        open_set(context, set, context->set_count > 1 || context->target.locality != LOCALITY_SELF);

    if (set != first && context->driver->open_events > MAX_OPEN_SETS)
        group_detach(context, set);
    return result;
}

int driver_open_set(struct context *context, struct set *set)
{
    if (context->state == CONTEXT_UNLOADED || context->target.has_ended)
        return 0;
    driver_share_events(context);

    const int result = try_set(context, set, context->active);
    return result == -ESRCH ? 0 : result; /* the exit is about to be noticed */
}

void driver_release(struct context *context)
{
    driver_turn_off(context);
    driver_collect(context);
    detach_users(context, NULL);
    target_release(context);
}

void driver_close_if_stopped(struct context *context)
{
    if (!context->driver->is_counting && context->driver->enabled != NULL)
        detach_users(context, context->driver->enabled);
}

static int load_once(struct context *context, struct set *first)
{
    const struct attachment *attachment = context->driver->attachments;
    int result = 0;

    if (attachment == NULL || attachment->tid != context->target.tid ||
        attachment->cpu != context->target.cpu || !is_self_loaded(context)) {
        driver_release(context);
        result = follows(context) ? follow_attach(context)
                                  : target_add(context, context->target.tid, context->target.cpu,
                                               context->target.cpu);
    }
    if (result == 0 && first->events != context->driver->enabled)
        driver_turn_off(context);
    if (result == 0)
        driver_share_events(context);
    /* The set that runs first is opened last, so that no other takes its place. */
    for (size_t i = 0; result == 0 && i < context->set_count; i++)
        result = context->sets[i] != first ? try_set(context, context->sets[i], first) : 0;
    if (result == 0 && (result = try_set(context, first, first)) == 0)
        result = target_watch(context);
    if (result < 0)
        driver_release(context);
    return result;
}

int driver_load(struct context *context, struct set *first)
{
    for (int tries = 0; tries < FOLLOW_TRIES; tries++) {
        const int result = load_once(context, first);
        if (!follows(context) || (result < 0 && result != -ESRCH) ||
            (result == 0 && follow_is_complete(context)))
            return result;
        driver_release(context);
        if (SYS(kill, context->target.pid, 0L) == -ESRCH)
            return set_error(ESRCH, "process %d has exited", context->target.pid);
    }
    return log_error(EAGAIN,
                     "process %d starts and ends threads too fast to be attached to: stop it "
                     "for the load, or follow it from its start",
                     context->target.pid);
}

/* PAPI loads at every start. Breakpoints are few, and are taken for as long as they are open. */
void driver_unload(struct context *context)
{
    pause_counting(context, false);
    state_unload(context);
    block_follow(context);
    for (size_t i = 0; i < context->set_count; i++) {
        const struct events *events = context->sets[i]->events;
        if (events != NULL && events->has_breakpoint)
            group_detach(context, context->sets[i]);
    }
    if (!is_self_loaded(context))
        driver_release(context);
}

/* Events that another context has left on would compete for the counters. */
static void turn_off_neighbours(const struct context *context)
{
    FOR_EACH_LINK (link, table_on_target(context->target.tid, context->target.cpu)) {
        struct context *other = OWNER_OF(link, struct context, by_target);
        if (other == context || other->state != CONTEXT_LOADED)
            continue;
        driver_enter(other);
        if (!other->driver->is_counting)
            driver_turn_off(other);
        snapshot_publish(other);
    }
}

/* The target's own signal serves where every sample would have interrupted it on perfmon2 too. */
static bool can_be_prompt(const struct context *context)
{
    struct set *set = context->active;
    const int signal = context->notify->signal;

    if (signal == 0 || context->notify->route != ROUTE_DIRECT ||
        context->target.locality != LOCALITY_SELF || has_buffer(context) ||
        set->events->sampled == 0 || set->events->users > 1)
        return false;
    FOR_EACH_BIT (pmd, samplers_of(set)) {
        const struct counter *counter = counter_of(set, pmd);
        if (((counter->flags & PFM_REGFL_OVFL_NOTIFY) == 0 || counter->is_sum) &&
            !counter->user_only)
            return false;
    }

    /* The program may have replaced its handler while the context was stopped. */
    if ((set->events->signal != signal || !context->started) && context->state == CONTEXT_LOADED &&
        context->target.tid == engine_lock_holder())
        return handler_wrap(signal, group_lowest_fd(set->events));
    return set->events->signal == signal && handler_was_wrapped(signal);
}

static int direct_signals(struct context *context)
{
    struct driver_state *driver = context->driver;
    struct set *set = context->active;
    const bool is_prompt = can_be_prompt(context);

    if (is_prompt != driver->is_prompt)
        set->rearm |= set->sampled;
    driver->is_prompt = is_prompt;
    if (is_prompt)
        return group_signal(set->events, context->target.tid, context->notify->signal);
    return group_signal(set->events, loop_thread(),
                        deadline_is_quiet(context) && loop_thread() != 0 ? LOOP_SIGNAL : 0);
}

/* A pinned group that gets no counters reads as end of file. */
static int check_counters(struct events *events)
{
    FOR_EACH_GROUP(group, events)
    {
        const int result = group->hardware ? group_note_lead(group) : 0;
        if (result < 0)
            return result == -EBUSY ? group_refuse_busy() : result;
    }
    return 0;
}

static int turn_on(struct context *context, struct set *set)
{
    int result = open_set(context, set, false);
    if (result < 0)
        return result;

    struct events *events = set->events;
    if (!events->is_settled && (result = collect_counters(context, events)) == -EBUSY) {
        /* Nothing has been missed, since nothing was being counted. */
        detach_users(context, events);
        if ((result = open_set(context, set, false)) == 0)
            events = set->events;
    }
    if (result < 0 || events->is_on)
        return result;
    context->driver->idle_ticks = 0;
    context->driver->tick = TICK_NS;
    result = direct_signals(context);
    /* A new ring takes milliseconds, which only a start can spare. Other sets' signals are late. */
    if (result == 0 && !context->started && events->sampled != 0 && signal_interrupts(context) &&
        (!context->driver->is_prompt || context->set_count > 1))
        result = ring_budget_map(context, events, true);
    if (result < 0 || (result = group_direct_samples(events)) < 0 ||
        (result = arm(context, arm_due(context))) < 0)
        return result;
    if (context->driver->is_prompt)
        context->driver->idle_ticks = QUIET_TICKS + 1;
    if (events->hardware)
        turn_off_neighbours(context);
    if ((result = group_turn(events, true)) < 0 || (result = check_counters(events)) < 0) {
        overflow_flush_backlog(context);
        detach_users(context, events);
    }
    return result;
}

int driver_start(struct context *context)
{
    struct driver_state *driver = context->driver;

    if (driver->is_counting || context->target.has_ended)
        return 0;
    if (driver->enabled != context->active->events)
        driver_turn_off(context);

    const int result = turn_on(context, context->active);
    if (result < 0)
        return result == -ESRCH ? 0 : result; /* the exit is about to be noticed */
    driver->enabled = context->active->events;
    driver->is_counting = true;
    return 0;
}

/*
 * A thread that takes its signal has been reached once the signal is raised, and is not counted
 * from there to the restart. A blocking target is counted until it really stands still.
 */
static bool should_count(const struct context *context)
{
    if (!context->started || context->target.has_ended)
        return false;
    return context->state == CONTEXT_LOADED || context->driver->may_stay_on ||
           context->driver->delay_until != 0 ||
           (context->backlog.is_open && has_flag(context, PFM_FL_NOTIFY_BLOCK | PFMC_FL_FOLLOW));
}

static void switch_if_due(struct context *context)
{
    if (!sets_switch_is_due(context))
        return;

    struct set *set = context->active;
    if (!sets_can_switch_alone(context))
        driver_turn_off(context);
    if (context->state != CONTEXT_LOADED || set != context->active)
        return;
    if (context->driver->open_events > MAX_OPEN_SETS && context->driver->enabled == NULL)
        group_detach(context, set);
    sets_enter(context, sets_following(context, set), RESET_SHORT);
}

/*
 * Only the calling thread's own software events are turned off for a new period, which they need.
 * Another thread would lose the events in between.
 */
static int rearm(struct context *context)
{
    struct set *set = context->active;
    int result = group_direct_samples(set->events);

    if (result < 0 || (result = direct_signals(context)) < 0)
        return result;

    const regmask due = arm_due(context);
    if (due == 0)
        return 0;
    FOR_EACH_BIT (pmd, context->target.tid == engine_lock_holder() ? due : 0) {
        if (is_exact(counter_of(set, pmd))) {
            driver_turn_off(context);
            return 0;
        }
    }
    if (context->driver->is_fresh)
        return arm(context, due);
    driver_update(context);
    return context->active == set ? arm(context, arm_due(context)) : 0;
}

static int follow_state(struct context *context)
{
    struct driver_state *driver = context->driver;
    int result = 0;

    /* A replay may have ended on overflows whose samples were dropped, and no more can come. */
    if (!driver->is_counting)
        overflow_count_lost(context, MISSING_STOPPED);
    collect_notify(context);
    if (context->state == CONTEXT_LOADED && context->started)
        switch_if_due(context);
    if (should_count(context) && driver->is_counting && driver->enabled->sampled != 0)
        result = rearm(context);
    if (result < 0 || driver->has_failed)
        driver_turn_off(context);
    /* Each of those steps may have taken the sample that masks. */
    if (!should_count(context))
        pause_counting(context, context->state != CONTEXT_UNLOADED);
    else if (result == 0)
        result = driver_start(context);
    driver->is_prompt &= context->state != CONTEXT_UNLOADED;
    return result < 0 ? result : target_watch(context);
}

/* A page that is mapped while its event runs is 2^48 short, until the event next starts. */
static void map_awaited_pages(struct context *context)
{
    if (context->active->events == NULL || !context->active->events->awaits_pages)
        return;
    driver_turn_off(context);
    if (context->active->events != NULL)
        events_map_pages(context->active->events);
}

int driver_sync(struct context *context)
{
    if (context->state == CONTEXT_UNLOADED && context->driver->attachments == NULL &&
        context->driver->due == 0 && context->driver->retired == NULL)
        return 0;
    collect_notify(context);
    if (snapshot_is_read_often(context))
        map_awaited_pages(context);

    const int result = follow_state(context);
    if (result < 0 && context->started)
        collect_invalidate(context, result);
    block_follow(context);
    deadline_follow(context);
    group_reclaim(context, false);
    snapshot_publish(context);
    return result;
}

void driver_before_unmask(struct context *context)
{
    context->driver->may_stay_on = false;
    if (context->switch_due && !sets_can_switch_alone(context))
        driver_turn_off(context);
    else
        driver_update(context);
}

/* Turning the events off and on again would cost as much as all the rest of an overflow. */
static bool can_stay_on(const struct context *context)
{
    FOR_EACH_BIT (pmd, samplers_of(context->active)) {
        const struct counter *counter = counter_of(context->active, pmd);
        if (!is_exact(counter) && counter->step < SHORTEST_STEP_TO_STAY_ON)
            return false;
    }
    return context->driver->is_prompt && context->driver->is_counting &&
           context->pending_restarts > 0;
}

static void invalidate_breakpoints(struct set *set)
{
    FOR_EACH_BIT (pmd, set->counted) {
        if (counter_of(set, pmd)->kind != HOST_EVENT_BREAKPOINT)
            continue;
        log_warn("on arm64 an access counts twice when a handler runs at its watchpoint: sample "
                 "mem:ADDRESS into a buffer");
        registers_invalidate(set, BIT(pmd), EINVAL,
                             "a handler ran at its watchpoint: sample into a buffer");
    }
}

void driver_serve_in_handler(struct context *context, uint64_t repeated_ip)
{
    const bool was_masked = context->state == CONTEXT_MASKED;

    driver_enter(context);
    driver_collect(context);
    if (repeated_ip != 0 && context->state == CONTEXT_MASKED &&
        context->last_sample.ip == repeated_ip)
        invalidate_breakpoints(context->active);
    if (context->driver->is_prompt)
        context->driver->idle_ticks = QUIET_TICKS + 1;
    if (!was_masked && can_stay_on(context))
        context->driver->may_stay_on = true;
    else
        driver_sync(context);
}

bool driver_expire(struct context *context, uint64_t now)
{
    struct driver_state *driver = context->driver;
    const bool is_check = driver->check_at != 0 && driver->check_at <= now;

    driver->idle_ticks++;
    /* The program may have replaced its handler by a call that the library does not see. */
    if (driver->is_prompt && driver->enabled != NULL && driver->enabled->signal != 0 &&
        !handler_is_installed(driver->enabled->signal))
        context->notify->signal = 0;
    driver_collect(context);
    driver_count_lost(context);
    if (driver->delay_until != 0) {
        driver_update(context);
        deadline_check_delay(context);
    }
    deadline_ticked(context);
    if (is_check) {
        driver_update(context);
        arm_overdue_clocks(context);
        deadline_checked(context);
    }
    block_poll(context);
    return driver->is_prompt;
}

static void drop_pages(struct context *context)
{
    driver_enter(context);
    for (size_t i = 0; i < context->set_count; i++) {
        if (context->sets[i]->events != NULL && context->sets[i]->events->has_pages)
            driver_close_set(context, context->sets[i]);
    }
    driver_sync(context);
}

void driver_forbid_user_reads(void)
{
    events_forbid_pages();
    table_for_each(drop_pages);
}
