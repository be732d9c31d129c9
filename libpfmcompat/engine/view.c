#include "engine/view.h"

#include "engine/group.h"
#include "engine/reading.h"
#include "support/log.h"

uint8_t pmd_slots[32];

void view_withdraw(struct context *context)
{
    /* Sequentially consistent, so that either a reader sees this or group_close sees the reader. */
    if (context->view.sequence % 2 == 0)
        context->view.sequence++;
}

static bool can_be_viewed(const struct context *context)
{
    if (context->state != CONTEXT_LOADED || !context->target.in_this_process ||
        !is_self_loaded(context) || context->retired != NULL || log_is_tracing())
        return false;

    const struct group *group = context->active->group;
    /* Only one group at a time is guarded against readers. */
    if (context->viewed != NULL && context->viewed != group && context->view.readers != 0)
        return false;
    return group != NULL && group->shape.sampled == 0 && group->lane_count == 1;
}

void view_publish(struct context *context)
{
    if (!can_be_viewed(context))
        return;

    struct quick_view *view = &context->view;
    struct set *set = context->active;
    const struct group *group = set->group;
    const struct lane *lane = &group->lanes[0];
    const uint32_t moving = context->running != NULL ? group->shape.counted : 0;

    view->id = context->id;
    view->tid = context->target.tid;
    view->leader = moving != 0 ? lane->members[0].fd : -1;
    view->leader_page = group->has_pages ? lane->members[0].page : NULL;
    view->set = set->id;
    view->time_missed = group->hardware && (set->counted & ~set->told_partial) != 0
                            ? lane->enabled - lane->running
                            : UINT64_MAX;
    view->readable = 0;
    FOR_EACH_BIT (pmd, set->used) {
        const struct counter *counter = counter_of(set, pmd);
        const struct member *member = &lane->members[place_of(group, pmd)];
        const bool moves = has_bit(moving, pmd);
        view->counters[pmd_slots[pmd]] = (struct quick_counter){
            .offset = counter->value - (moves ? member->count : 0),
            .last_reset = counter->last_reset,
            .switch_left = counter->switch_left,
            .page = moves ? member->page : NULL,
            .place = moves ? (int)place_of(group, pmd) : -1,
        };
        if (reading_needs_no_word(set, pmd))
            view->readable |= BIT(pmd);
    }
    context->viewed = group;
    atomic_store_explicit(&view->sequence, view->sequence + 1, memory_order_release);
}
