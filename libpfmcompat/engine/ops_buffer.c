#include "engine/restart.h"

#include "engine/buffer.h"
#include "engine/counting.h"
#include "engine/group.h"
#include "engine/loading.h"
#include "engine/overflow.h"
#include "engine/resets.h"
#include "engine/ring_share.h"
#include "support/log.h"

#include <errno.h>

static void unmask(struct context *context)
{
    /* Samples from while it was masked must not be taken for new ones. */
    counting_turn_off(context);
    overflow_unmask(context);
}

static void unmask_if_there_is_room(struct context *context)
{
    if (context->state == CONTEXT_MASKED && context->masked_by_buffer &&
        !buffer_is_full(&context->buffer))
        unmask(context);
}

static void restart_periods(struct context *context)
{
    counting_pause(context);
    resets_restart_periods(context);
}

static int refuse_restart(const struct context *context)
{
    if (context->state == CONTEXT_UNLOADED)
        return set_error(EBUSY, "pfm_restart: the context is not loaded%s",
                         context->target.ended ? ", since its target has exited" : "");
    if (context->state == CONTEXT_LOADED && context->buffer.header.hdr_count > 0)
        return log_error(EBUSY,
                         "pfm_restart before the buffer is full is refused, as on perfmon2: "
                         "set PFMCOMPAT_MODE=relaxed to have it empty the buffer at any time");
    return set_error(EBUSY, "pfm_restart: no overflow has been notified; with "
                            "PFMCOMPAT_MODE=relaxed it succeeds at any time");
}

int64_t restart_context(struct context *context, const struct caller *caller, struct call *call)
{
    (void)call;
    const bool relaxed = has_flag(context, PFMC_FL_RELAXED);
    /* Samples that the program has not been shown go into the emptied buffer. */
    const bool empties_first = relaxed && has_buffer(context) && context->state != CONTEXT_MASKED;

    if (empties_first)
        buffer_empty(&context->buffer);
    loading_refresh(context, caller);
    if (empties_first)
        return 0;
    if (!relaxed && context->credits == 0)
        return refuse_restart(context);

    if (has_buffer(context))
        buffer_empty(&context->buffer);
    if (context->state == CONTEXT_MASKED)
        unmask(context);
    else if (!has_buffer(context))
        restart_periods(context);
    return 0;
}

int64_t restart_reset(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    if (call->arg == 0 || (call->arg & ~(uint64_t)(PFMC_RESET_BUFFER | PFMC_RESET_PERIODS)) != 0)
        return log_error(EINVAL,
                         "pfmc_reset takes PFMC_RESET_BUFFER, PFMC_RESET_PERIODS or both, "
                         "not 0x%lx",
                         call->arg);
    if ((call->arg & PFMC_RESET_PERIODS) != 0)
        restart_periods(context);
    if ((call->arg & PFMC_RESET_BUFFER) != 0 && has_buffer(context))
        buffer_empty(&context->buffer);
    unmask_if_there_is_room(context);
    return 0;
}

int64_t restart_drain(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    if (!has_buffer(context))
        return buffer_refuse_none();
    if (context->may_have_lost)
        counting_update(context);

    const int64_t moved = buffer_drain(&context->buffer, call->data, call->size);
    unmask_if_there_is_room(context);
    return moved;
}

int64_t restart_set_buffer(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    const struct buffer_request copy = *(const struct buffer_request *)call->data;
    const struct buffer_request *request = &copy;
    const struct buffer_request *old = &context->buffer.request;

    /* A change of size alone leaves the perf events running, so that no event is lost. */
    const bool has_gate = context->enabled != NULL && context->enabled->group->shape.gate;
    if (request->format != old->format || (has_gate && request->size < old->size) ||
        ring_share_wanted(request) > context->target.ring.size * 4 + 1)
        counting_turn_off(context);

    const int result = buffer_replace(&context->buffer, request);
    if (result == 0 && !has_buffer(context))
        context->masked_by_buffer = false;
    return result;
}
