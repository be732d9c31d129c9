#include "engine/timer.h"

#include "engine/arming.h"
#include "engine/counting.h"
#include "engine/group.h"
#include "engine/service.h"
#include "support/sys.h"

/* For the rest of a slice, while the target is known to run. */
#define SHORTEST_WAIT_NS (TICK_NS / 10)

static struct list timed;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The kernel drops their samples in kernel mode. With a buffer those are counted as lost. */
static uint32_t clocks_to_rescue(const struct context *context, struct set *set)
{
    uint32_t clocks = 0;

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
    if (context->check_at != 0 || needs_tick(context))
        follow_at(context, sys_now_ns());
    else
        list_remove(&context->timed);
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

void timer_expire(uint64_t now)
{
    FOR_EACH_LINK (link, &timed) {
        struct context *context = OWNER_OF(link, struct context, timed);
        const bool is_due = context->check_at != 0 && context->check_at <= now;

        if (!is_due && !context->may_have_lost && context->hold.overdue_at == 0 &&
            !ring_has_records(&context->target.ring)) {
            follow_at(context, now);
            continue;
        }
        context_enter(context);
        counting_take_samples(context);
        if (is_due || context->may_have_lost)
            check(context);
        context->may_have_lost = false;
        context_leave(context);
    }
}

void timer_forget_all(void)
{
    timed = (struct list){NULL};
}
