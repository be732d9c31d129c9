/* Keeps a context's event sets in order, and says what entering a set does. */
#include "contract/contract.h"

#include "support/log.h"
#include "support/slab.h"

#include <errno.h>
#include <string.h>

#define SWITCH_FLAGS  (PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH)
#define INDEX_SIZE(n) ((n) * sizeof(struct set *))

_Static_assert(INDEX_SIZE(MAX_SETS) <= SLAB_LARGEST && sizeof(struct set) <= SLAB_LARGEST,
               "the slab holds the sets and their index");

/* Where the set is, or would go. */
static size_t position_of(const struct context *context, unsigned id)
{
    size_t low = 0;
    size_t high = context->set_count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (context->sets[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct set *lookup(const struct context *context, unsigned id)
{
    const size_t position = position_of(context, id);

    return position < context->set_count && context->sets[position]->id == id
               ? context->sets[position]
               : NULL;
}

int sets_find(const struct context *context, unsigned id, struct set **set)
{
    *set = lookup(context, id);
    if (*set != NULL)
        return 0;
    log_error(EINVAL, "the context has no event set %u: create it with pfm_create_evtsets", id);
    return -EINVAL;
}

struct set *sets_following(const struct context *context, const struct set *set)
{
    return context->sets[(position_of(context, set->id) + 1) % context->set_count];
}

void sets_select(struct context *context, struct set *set)
{
    context->active = set;
    context->switch_due = false;
    FOR_EACH_BIT (pmd, (set->flags & PFM_SETFL_OVFL_SWITCH) != 0 ? set->used : 0)
        counter_of(set, pmd)->switch_left = counter_of(set, pmd)->switch_count;
}

void sets_renew_slice(struct set *set)
{
    if ((set->flags & PFM_SETFL_TIME_SWITCH) != 0)
        set->time_left = set->timeout > SHORTEST_SLICE_NS ? set->timeout : SHORTEST_SLICE_NS;
}

void sets_enter(struct context *context, struct set *set, enum reset_kind kind)
{
    /* A lone set has counted on since its overflow, so its next period has begun. */
    const bool carries = set == context->active && kind == RESET_SHORT;

    sets_select(context, set);
    sets_renew_slice(set);
    set->runs++;
    period_reset_listed(context, set, kind, carries);
}

bool sets_switch_is_due(const struct context *context)
{
    const struct set *set = context->active;

    return context->switch_due ||
           (context->started && (set->flags & PFM_SETFL_TIME_SWITCH) != 0 && set->time_left == 0);
}

bool sets_can_switch_alone(const struct context *context)
{
    return sets_following(context, context->active)->events == context->active->events;
}

static int make_room(struct context *context)
{
    if (context->set_count == MAX_SETS)
        return log_error(ENOSPC, "a context can have at most %d event sets", MAX_SETS);
    if (context->set_count < context->set_room)
        return 0;

    const size_t room = context->set_room > 0 ? 2 * context->set_room : 4;
    struct set **sets = slab_take(INDEX_SIZE(room));
    if (sets == NULL)
        return -ENOMEM;
    if (context->set_count > 0)
        memcpy((void *)sets, (void *)context->sets, INDEX_SIZE(context->set_count));
    slab_give((void *)context->sets, INDEX_SIZE(context->set_room));
    context->sets = sets;
    context->set_room = room;
    return 0;
}

static int insert(struct context *context, uint16_t id, struct set **set)
{
    const int result = make_room(context);
    if (result < 0)
        return result;
    if ((*set = slab_take(sizeof(**set))) == NULL)
        return -ENOMEM;

    const size_t position = position_of(context, id);
    struct set **at = context->sets + position;
    memmove((void *)(at + 1), (void *)at, INDEX_SIZE(context->set_count++ - position));
    *at = *set;
    (*set)->id = id;
    return 0;
}

int sets_prepare(struct context *context, const pfarg_setdesc_t *description, struct set **set)
{
    const uint32_t switches = description->set_flags & SWITCH_FLAGS;

    if (switches == SWITCH_FLAGS)
        return log_error(EINVAL, "event set %u cannot switch both by time and by overflow",
                         description->set_id);
    if (switches == PFM_SETFL_TIME_SWITCH && description->set_timeout == 0)
        return log_error(EINVAL, "event set %u switches by time, so it needs a set_timeout",
                         description->set_id);

    *set = lookup(context, description->set_id);
    return *set == NULL ? insert(context, description->set_id, set) : 0;
}

void sets_delete(struct context *context, struct set *set)
{
    const size_t position = position_of(context, set->id);
    struct set **at = context->sets + position;

    if (set == context->active && context->state != CONTEXT_UNLOADED)
        sets_enter(context, sets_following(context, set), RESET_LONG);
    else if (set == context->active)
        context->active = context->set_count > 1 ? sets_following(context, set) : NULL;
    memmove((void *)at, (void *)(at + 1), INDEX_SIZE(--context->set_count - position));
    slab_give(set, sizeof(*set));
}

void sets_delete_all(struct context *context)
{
    for (size_t i = 0; i < context->set_count; i++)
        slab_give(context->sets[i], sizeof(struct set));
    slab_give((void *)context->sets, INDEX_SIZE(context->set_room));
}

static void fill_vector(uint64_t vector[PFM_PMD_BV], regmask mask)
{
    memset(vector, 0, PFM_PMD_BV * sizeof(*vector));
    vector[0] = mask;
}

uint64_t sets_backlog_time(const struct context *context, const struct set *set)
{
    return set == context->active && context->backlog.is_shown ? context->backlog.sum.time : 0;
}

void sets_describe(const struct context *context, const struct set *set, bool as_self,
                   pfarg_setinfo_t *info)
{
    const bool shows_timer = as_self && context->state == CONTEXT_LOADED;

    info->set_flags = set->flags;
    info->set_runs = set->runs;
    info->set_timeout = (shows_timer ? context->active : set)->time_left;
    info->set_act_duration = set->duration + sets_backlog_time(context, set);
    fill_vector(info->set_ovfl_pmds, set->overflowed);
    fill_vector(info->set_avail_pmcs, pmu_registers()->pmcs);
    fill_vector(info->set_avail_pmds, pmu_all_pmds());
}
