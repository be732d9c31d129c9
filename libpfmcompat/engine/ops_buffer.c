/* pfm_restart, and the calls on a sampling buffer. */
#include "engine/ops.h"

#include "support/log.h"

#include <errno.h>
#include <string.h>

int64_t op_restart(struct context *context, const struct caller *caller, struct call *call)
{
    /* This comes first, so that samples that the program has not seen go into the emptied buffer.
     */
    const bool is_early = state_restart_early(context);

    (void)call;
    handler_context = 0;
    teardown_follow_target(context, caller->tid != context->target.tid);

    const int result = is_early ? 0 : state_check_restart(context);
    if (is_early || result < 0)
        return result;
    driver_before_unmask(context);
    state_restart(context);
    if (caller->tid == context->target.tid && signal_must_wait(context))
        driver_delay_message(context);
    return 0;
}

static void unmask_if_there_is_room(struct context *context)
{
    if (!state_can_unmask(context))
        return;
    driver_before_unmask(context);
    overflow_unmask(context);
}

int64_t op_reset(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    if (call->arg == 0 || (call->arg & ~(uint64_t)(PFMC_RESET_BUFFER | PFMC_RESET_PERIODS)) != 0)
        return log_error(EINVAL,
                         "pfmc_reset takes PFMC_RESET_BUFFER, PFMC_RESET_PERIODS or both, "
                         "not 0x%lx",
                         call->arg);
    if ((call->arg & PFMC_RESET_PERIODS) != 0) {
        driver_update(context);
        period_restart_all(context);
    }
    if ((call->arg & PFMC_RESET_BUFFER) != 0 && has_buffer(context))
        buffer_empty(&context->buffer);
    unmask_if_there_is_room(context);
    return 0;
}

int64_t op_drain(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    if (!has_buffer(context))
        return driver_refuse_no_buffer();
    driver_count_lost(context);

    const int64_t moved = buffer_check_drain(&context->buffer, call->size);
    const int copied =
        moved > 0 ? driver_copy_entries(&context->buffer, call->data, (size_t)moved) : 0;
    if (copied < 0)
        return copied;
    if (moved > 0)
        buffer_drain(&context->buffer, (size_t)moved);
    unmask_if_there_is_room(context);
    return moved;
}

int64_t op_drain_sideband(struct context *context, const struct caller *caller, struct call *call)
{
    (void)caller;
    return driver_drain_sideband(context, call->data, call->size);
}

int64_t op_set_buffer(struct context *context, const struct caller *caller, struct call *call)
{
    const struct buffer_request request = *(const struct buffer_request *)call->data;
    if (buffer_check_replacement(&context->buffer, &request) < 0)
        return -EINVAL;

    const bool changes_format = request.format != context->buffer.request.format;
    const int result = changes_format ? follow_check_change(context) : 0;

    (void)caller;
    if (result < 0)
        return result;
    /* A change of size alone leaves the perf events running, so that no event is lost. */
    if (changes_format || (!follows(context) && !driver_ring_suits(context, &request)))
        driver_turn_off(context);
    for (size_t i = 0; changes_format && i < context->set_count; i++)
        driver_close_set(context, context->sets[i]);
    return driver_replace_buffer(context, &request);
}

int64_t op_map_buffer(struct context *context, const struct caller *caller, struct call *call)
{
    const int fd = driver_open_buffer(context, call->arg);

    (void)caller;
    call->descriptor = fd < 0 ? -1 : fd;
    return fd < 0 ? fd : 0;
}

int64_t op_locate_buffer(struct context *context, const struct caller *caller, struct call *call)
{
    if (caller->pid != table_process())
        return log_error(EINVAL, "pfmc_buffer serves the process that created the context: in this "
                                 "one, mmap the descriptor");
    return driver_locate_buffer(context, call->data);
}

int64_t op_copy_buffer(struct context *context, const struct caller *caller, struct call *call)
{
    const struct buffer *buffer = &context->buffer;

    (void)caller;
    if (!has_buffer(context))
        return driver_refuse_no_buffer();
    driver_update(context);
    if (buffer->header.hdr_cur_offs <= call->size)
        memcpy(call->data, buffer->memory, buffer->header.hdr_cur_offs);
    return (int64_t)buffer->header.hdr_cur_offs;
}
