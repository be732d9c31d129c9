#include "engine/view.h"

#include "engine/group.h"
#include "engine/reading.h"
#include "support/log.h"

#include <string.h>

const struct quick_tally *view_withdraw(struct context *context)
{
    /* Sequentially consistent, so that either a reader sees this or group_close sees the reader. */
    const unsigned sequence = atomic_fetch_or(&context->view.sequence, VIEW_WITHDRAWN);

    return (sequence & (VIEW_WITHDRAWN | VIEW_TOGGLED)) == VIEW_TOGGLED
               ? tally_of(&context->view, sequence)
               : NULL;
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

static void start_tally(struct quick_tally *tally, const struct group *group, bool started)
{
    const struct lane *lane = &group->lanes[0];

    tally->started = started;
    tally->net = (struct group_reading){.members = group->member_count};
    if (started)
        return;
    tally->net.enabled = lane->enabled;
    tally->net.running = lane->running;
    for (unsigned place = 0; place < group->member_count; place++)
        tally->net.counts[place] = lane->members[place].count;
}

void view_publish(struct context *context)
{
    if (!can_be_viewed(context))
        return;

    struct quick_view *view = &context->view;
    struct set *set = context->active;
    const struct group *group = set->group;
    const struct lane *lane = &group->lanes[0];
    const unsigned sequence = (view->sequence & ~(VIEW_WITHDRAWN | VIEW_TOGGLED)) + VIEW_STEP;
    const uint32_t moving = group->is_on ? group->shape.counted : 0;

    view->id = context->id;
    view->tid = context->target.tid;
    view->leader = group->is_on ? lane->members[0].fd : -1;
    view->leader_page = group->has_pages ? lane->members[0].page : NULL;
    view->may_toggle = group->is_on && (set->flags & PFM_SETFL_TIME_SWITCH) == 0 &&
                       context->started == (context->running != NULL);
    view->set = set->id;
    view->time_missed = group->hardware && (set->counted & ~set->told_partial) != 0
                            ? lane->enabled - lane->running
                            : UINT64_MAX;
    memset(view->readable, 0, sizeof(view->readable));
    memset(view->counters, 0, sizeof(view->counters));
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
            view->readable[pmd] = &view->counters[pmd_slots[pmd]];
    }
    start_tally(tally_of(view, sequence), group, context->running != NULL);
    context->viewed = group;
    atomic_store_explicit(&view->sequence, sequence, memory_order_release);
}

void view_show_pmcs(struct context *context, const pfarg_pmc_t *pmcs, size_t count)
{
    struct quick_pmcs *shown = &context->view.pmcs;
    const bool shows = count > 0 && count <= PMU_MAX_REGISTERS && !log_is_tracing();

    shown->sequence |= 1;
    shown->id = shows ? context->id : 0;
    shown->count = count;
    for (size_t i = 0; shows && i < count; i++)
        memcpy(&shown->elements[i], &pmcs[i], sizeof(shown->elements[i]));
    shown->sequence++;
}
