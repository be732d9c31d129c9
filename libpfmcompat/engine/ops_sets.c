/* pfm_create_evtsets, pfm_delete_evtsets and pfm_getinfo_evtsets. */
#include "engine/ops.h"

#include "support/log.h"

#include <errno.h>

static int check_changeable(const struct context *context)
{
    if (context->state == CONTEXT_UNLOADED || has_flag(context, PFMC_FL_RELAXED))
        return follow_check_change(context);
    return log_error(EBUSY, "event sets cannot be created or deleted while the context is loaded: "
                            "unload it, or set PFMCOMPAT_MODE=relaxed");
}

static int create_set(struct context *context, pfarg_setdesc_t description)
{
    const bool is_timed = (description.set_flags & PFM_SETFL_TIME_SWITCH) != 0;
    struct set *set;
    int result = is_timed && context->state != CONTEXT_UNLOADED ? watch_begin(context, -1) : 0;

    if (result < 0 || (result = sets_prepare(context, &description, &set)) < 0)
        return result;
    driver_close_set(context, set);
    state_define_set(context, set, &description);
    return 0;
}

int64_t op_create_sets(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_setdesc_t *descriptions = call->data;
    int result = check_changeable(context);

    (void)caller;
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*descriptions); i++)
        result = create_set(context, descriptions[i]);
    if (context->state != CONTEXT_UNLOADED)
        driver_share_events(context);
    return result;
}

static int delete_set(struct context *context, unsigned id)
{
    struct set *set;
    const int result = sets_find(context, id, &set);

    if (result < 0)
        return result;
    if (context->state != CONTEXT_UNLOADED && context->set_count == 1)
        return log_error(EBUSY,
                         "a loaded context needs an event set: unload it before deleting the last");
    driver_close_set(context, set);
    sets_delete(context, set);
    return 0;
}

int64_t op_delete_sets(struct context *context, const struct caller *caller, struct call *call)
{
    const pfarg_setdesc_t *descriptions = call->data;
    int result = check_changeable(context);

    (void)caller;
    for (size_t i = 0; result == 0 && i < call->size / sizeof(*descriptions); i++)
        result = delete_set(context, descriptions[i].set_id);
    return result;
}

int64_t op_getinfo_sets(struct context *context, const struct caller *caller, struct call *call)
{
    pfarg_setinfo_t *infos = call->data;

    driver_update(context);
    for (size_t i = 0; i < call->size / sizeof(*infos); i++) {
        struct set *set;
        const int result = sets_find(context, infos[i].set_id, &set);
        if (result < 0)
            return result;
        sets_describe(context, set, acts_as_self(context, caller), &infos[i]);
    }
    return 0;
}
