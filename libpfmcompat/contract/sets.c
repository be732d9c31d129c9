#include "engine/sets.h"

#include "engine/counting.h"
#include "engine/group.h"
#include "engine/registers.h"
#include "engine/snapshot.h"
#include "engine/timer.h"
#include "support/log.h"
#include "support/slab.h"

#include <errno.h>
#include <string.h>

#define SWITCH_FLAGS  (PFM_SETFL_OVFL_SWITCH | PFM_SETFL_TIME_SWITCH)
#define INDEX_SIZE(n) ((n) * sizeof(struct set *))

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
        set->time_left = set->timeout > TICK_NS ? set->timeout : TICK_NS;
}

void sets_enter(struct context *context, struct set *set, enum reset_kind kind)
{
    sets_select(context, set);
    sets_renew_slice(set);
    set->runs++;
    resets_apply(set, set->reset_list, kind);
    set->reset_list = 0;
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

static void drop_events(struct context *context, struct set *set)
{
    snapshot_show_pmcs(context, NULL, 0);
    if (set == context->enabled)
        counting_turn_off(context);
    group_close(context, set);
}

int sets_define(struct context *context, const pfarg_setdesc_t *description)
{
    const uint32_t switches = description->set_flags & SWITCH_FLAGS;

    if (switches == SWITCH_FLAGS)
        return log_error(EINVAL, "event set %u cannot switch both by time and by overflow",
                         description->set_id);
    if (switches == PFM_SETFL_TIME_SWITCH && description->set_timeout == 0)
        return log_error(EINVAL, "event set %u switches by time, so it needs a set_timeout",
                         description->set_id);

    struct set *set = lookup(context, description->set_id);
    const int result = set == NULL ? insert(context, description->set_id, &set) : 0;
    if (result < 0)
        return result;

    drop_events(context, set);
    set->flags = description->set_flags;
    set->timeout = switches == PFM_SETFL_TIME_SWITCH ? description->set_timeout : 0;
    set->time_left = 0;
    set->runs = 0;
    set->duration = 0;
    registers_clear_pmcs(set);
    if (context->active == NULL)
        context->active = set;
    if (set == context->active && context->state != CONTEXT_UNLOADED) {
        sets_renew_slice(set);
        set->runs = 1;
    }
    return 0;
}

static int check_changeable(const struct context *context)
{
    if (context->state == CONTEXT_UNLOADED || has_flag(context, PFMC_FL_RELAXED))
        return 0;
    return log_error(EBUSY, "event sets cannot be created or deleted while the context is loaded: "
                            "unload it, or set PFMCOMPAT_MODE=relaxed");
}

int64_t sets_create(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_setdesc_t *descriptions = call->data;
    int result = check_changeable(context);

    (void)caller;
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*descriptions); i++) {
        const pfarg_setdesc_t description = descriptions[i];
        result = sets_define(context, &description);
    }
    return result;
}

static int delete_set(struct context *context, unsigned id)
{
    const bool is_loaded = context->state != CONTEXT_UNLOADED;
    struct set *set;
    const int result = sets_find(context, id, &set);

    if (result < 0)
        return result;
    if (is_loaded && context->set_count == 1)
        return log_error(EBUSY,
                         "a loaded context needs an event set: unload it before deleting the last");
    drop_events(context, set);
    if (set == context->active && is_loaded)
        sets_enter(context, sets_following(context, set), RESET_LONG);
    else if (set == context->active)
        context->active = context->set_count > 1 ? sets_following(context, set) : NULL;

    const size_t position = position_of(context, id);
    struct set **at = context->sets + position;
    memmove((void *)at, (void *)(at + 1), INDEX_SIZE(--context->set_count - position));
    slab_give(set, sizeof(*set));
    return 0;
}

int64_t sets_delete(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_setdesc_t *descriptions = call->data;
    int result = check_changeable(context);

    (void)caller;
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*descriptions); i++)
        result = delete_set(context, descriptions[i].set_id);
    return result;
}

static void fill_vector(uint64_t vector[PFM_PMD_BV], regmask mask)
{
    memset(vector, 0, PFM_PMD_BV * sizeof(*vector));
    vector[0] = mask;
}

int64_t sets_getinfo(struct context *context, const struct caller *caller, struct call *call)
{
    pfarg_setinfo_t *infos = call->data;

    counting_update(context);
    const bool shows_timer = context->state == CONTEXT_LOADED && acts_as_self(context, caller);
    for (size_t i = 0; i < call->size / sizeof(*infos); i++) {
        pfarg_setinfo_t *info = &infos[i];
        struct set *set;
        const int result = sets_find(context, info->set_id, &set);
        if (result < 0)
            return result;
        info->set_flags = set->flags;
        info->set_runs = set->runs;
        info->set_timeout = (shows_timer ? context->active : set)->time_left;
        info->set_act_duration = set->duration;
        fill_vector(info->set_ovfl_pmds, set->overflowed);
        fill_vector(info->set_avail_pmcs, pmu_registers()->pmcs);
        fill_vector(info->set_avail_pmds, pmu_registers()->pmds);
    }
    return 0;
}

void sets_destroy_all(struct context *context)
{
    for (size_t i = 0; i < context->set_count; i++)
        slab_give(context->sets[i], sizeof(struct set));
    slab_give((void *)context->sets, INDEX_SIZE(context->set_room));
}
