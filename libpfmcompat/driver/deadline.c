#include "engine/timer.h"

#include "engine/arming.h"
#include "engine/counting.h"
#include "engine/group.h"
#include "engine/service.h"
#include "support/sys.h"

/* For the rest of a slice, while the target is known to run. */
#define SHORTEST_WAIT_NS (TICK_NS / 10)

/*
 * Nothing says that a ring has a new record, so the tick must look. Rings that have long been quiet
 * take turns, or a tick would cost more with each sleeping target. One that fills still wakes us.
 */
#define QUIET_NS           (20 * TICK_NS)
#define QUIET_RINGS_A_TICK 64

static struct list timed;
static struct list quiet_this_round;
static struct list quiet_next_round;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The kernel drops their samples in kernel mode. With a buffer those are counted as lost. */
static regmask clocks_to_rescue(const struct context *context, struct set *set)
{
    regmask clocks = 0;

    FOR_EACH_BIT (pmd, has_buffer(context) ? 0 : set->group->shape.sampled) {
        const struct counter *counter = counter_of(set, pmd);
        if (counter->kind == HOST_EVENT_CLOCK && counter->user_only &&
            *period_of(set->group, pmd) > CLOCK_RETRY_NS)
            clocks |= BIT(pmd);
    }
    return clocks;
}

/* A thread's time on a CPU passes no faster than the wall's, so no check comes too late. */
void timer_plan_check(struct context *context)
{
    struct set *set = context->running;
    uint64_t wait = UINT64_MAX;

    context->check_at = 0;
    if (set == NULL)
        return;
    if ((set->flags & PFM_SETFL_TIME_SWITCH) != 0) {
        const bool has_run = context->time_enabled != context->enabled_at_check;
        const uint64_t shortest = has_run ? SHORTEST_WAIT_NS : TICK_NS;
        wait = set->time_left > shortest ? set->time_left : shortest;
    }
    FOR_EACH_BIT (pmd, clocks_to_rescue(context, set)) {
        const uint64_t value = counter_of(set, pmd)->value;
        if (has_bit(set->overdue, pmd))
            wait = least(wait, TICK_NS);
        else if (can_overflow(value))
            wait = least(wait, -value + TICK_NS);
    }
    context->enabled_at_check = context->time_enabled;
    if (wait < INT64_MAX)
        context->check_at = sys_now_ns() + wait;
}

/* With no buffer, the tick stands in for a relay whose signal is blocked or taken. */
static bool needs_tick(const struct context *context)
{
    const struct group *group = context->running != NULL ? context->running->group : NULL;

    return context->hold.overdue_at != 0 || (group != NULL && group->shape.sampled != 0 &&
                                             (has_buffer(context) || !group->shape.wakes));
}

static void follow_at(struct context *context, uint64_t now)
{
    uint64_t due = context->check_at != 0 ? context->check_at : UINT64_MAX;

    if (needs_tick(context))
        due = least(due, now + TICK_NS);
    list_add(&timed, &context->timed);
    service_wake_at(due);
}

void timer_follow(struct context *context)
{
    if (context->running == NULL)
        context->check_at = 0;
    list_remove(&context->timed);
    if (context->check_at == 0 && !needs_tick(context))
        return;
    context->followed_at = sys_now_ns();
    follow_at(context, context->followed_at);
}

static void check(struct context *context)
{
    counting_update(context);

    struct set *set = context->running;
    FOR_EACH_BIT (pmd, set != NULL ? clocks_to_rescue(context, set) & set->overdue : 0) {
        if (group_set_period(set->group, place_of(set->group, pmd), CLOCK_RETRY_NS) == 0)
            *period_of(set->group, pmd) = CLOCK_RETRY_NS;
    }
    timer_plan_check(context);
}

static bool is_idle(const struct context *context)
{
    return !context->may_have_lost && context->hold.overdue_at == 0 &&
           !ring_has_records(&context->target.ring);
}

static void serve(struct context *context, bool is_due)
{
    context_enter(context);
    counting_take_samples(context);
    if (is_due || context->may_have_lost)
        check(context);
    context->may_have_lost = false;
    context_leave(context);
}

/* Serving one context may move another, so these lists are emptied, not walked. */
static struct context *take_first(struct list *list)
{
    struct link *link = list->first;

    if (link == NULL)
        return NULL;
    list_remove(link);
    return OWNER_OF(link, struct context, timed);
}

static void give_quiet_rings_a_turn(void)
{
    struct context *context = NULL;

    if (quiet_this_round.first == NULL)
        list_move_all(&quiet_this_round, &quiet_next_round);
    for (int i = 0; i < QUIET_RINGS_A_TICK && (context = take_first(&quiet_this_round)) != NULL;
         i++) {
        if (is_idle(context))
            list_add(&quiet_next_round, &context->timed);
        else
            serve(context, false);
    }
}

void timer_expire(uint64_t now)
{
    struct list to_visit;

    list_move_all(&to_visit, &timed);
    give_quiet_rings_a_turn();
    for (struct context *context = NULL; (context = take_first(&to_visit)) != NULL;) {
        const bool is_due = context->check_at != 0 && context->check_at <= now;

        if (is_due || !is_idle(context))
            serve(context, is_due);
        else if (context->check_at == 0 && context->followed_at + QUIET_NS < now)
            list_add(&quiet_next_round, &context->timed);
        else
            follow_at(context, now);
    }
    if (quiet_this_round.first != NULL || quiet_next_round.first != NULL)
        service_wake_at(now + TICK_NS);
}

void timer_forget_all(void)
{
    timed = quiet_this_round = quiet_next_round = (struct list){NULL};
}
