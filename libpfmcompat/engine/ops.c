/* Checks a call's size and its caller's rights, and runs its operation. */
#include "engine/ops.h"

#include "support/lock.h"
#include "support/log.h"
#include "support/proc.h"

#include <errno.h>
#include <string.h>

enum data_form {
    DATA_ANY,
    DATA_ONE,
    DATA_ONE_OR_NONE,
    DATA_VECTOR,
};

enum {
    RESUMES = 1, /* the call fails if the context should count after it, and cannot */
    OPENS = 2,   /* the call decides what the engine opens; op_write_pmds asks for itself */
    CLAIMS = 4,  /* the call may take counters or breakpoints of the loaded target */
};

static const struct {
    operation *run;
    size_t size; /* of one element */
    enum data_form form;
    unsigned traits;
} OPERATIONS[CALL_OP_COUNT] = {
    [CALL_WRITE_PMCS] = {op_write_pmcs, sizeof(pfarg_pmc_t), DATA_VECTOR, RESUMES | OPENS | CLAIMS},
    [CALL_WRITE_PMDS] = {op_write_pmds, sizeof(pfarg_pmd_t), DATA_VECTOR, RESUMES | CLAIMS},
    [CALL_READ_PMDS] = {op_read_pmds, sizeof(pfarg_pmd_t), DATA_VECTOR, 0},
    [CALL_CREATE_SETS] = {op_create_sets, sizeof(pfarg_setdesc_t), DATA_VECTOR, OPENS},
    [CALL_GETINFO_SETS] = {op_getinfo_sets, sizeof(pfarg_setinfo_t), DATA_VECTOR, 0},
    [CALL_DELETE_SETS] = {op_delete_sets, sizeof(pfarg_setdesc_t), DATA_VECTOR, OPENS},
    [CALL_LOAD] = {op_load, sizeof(pfarg_load_t), DATA_ONE, OPENS},
    [CALL_START] = {op_start, sizeof(pfarg_start_t), DATA_ONE_OR_NONE, RESUMES | CLAIMS},
    [CALL_STOP] = {op_stop, 0, DATA_ANY, 0},
    [CALL_RESTART] = {op_restart, 0, DATA_ANY, RESUMES},
    [CALL_UNLOAD] = {op_unload, 0, DATA_ANY, 0},
    [CALL_RESET] = {op_reset, 0, DATA_ANY, RESUMES},
    [CALL_DRAIN] = {op_drain, 0, DATA_ANY, 0},
    [CALL_DRAIN_SIDEBAND] = {op_drain_sideband, 0, DATA_ANY, 0},
    [CALL_SET_BUFFER] = {op_set_buffer, sizeof(struct buffer_request), DATA_ONE, RESUMES | OPENS},
    [CALL_SET_FLAGS] = {op_set_flags, 0, DATA_ANY, OPENS},
    [CALL_MAP_BUFFER] = {op_map_buffer, 0, DATA_ANY, 0},
    [CALL_LOCATE_BUFFER] = {op_locate_buffer, sizeof(void *), DATA_ONE, 0},
    [CALL_STATUS] = {op_status, sizeof(struct context_status), DATA_ONE, 0},
    [CALL_LIST_PMCS] = {op_list_pmcs, 0, DATA_ANY, 0},
    [CALL_LIST_PMDS] = {op_list_pmds, 0, DATA_ANY, 0},
    [CALL_LIST_SETS] = {op_list_sets, 0, DATA_ANY, 0},
    [CALL_COPY_BUFFER] = {op_copy_buffer, 0, DATA_ANY, 0},
    [CALL_ENCODE_EVENT] = {op_find_pmc, sizeof(struct event_request), DATA_ONE, 0},
};

static int check_length(const struct context *context, const struct call *call, size_t elements)
{
    if (!has_flag(context, PFMC_FL_RELAXED) && call->arg > ARG_MEM_MAX)
        return log_error(E2BIG,
                         "a vector of %lu bytes is over perfmon2's limit of %d: split it, or "
                         "set PFMCOMPAT_MODE=relaxed",
                         call->arg, ARG_MEM_MAX);
    if (elements > RELAXED_MAX_ELEMENTS)
        return log_error(E2BIG, "a vector of %zu elements is over the limit of %d: split it",
                         elements, RELAXED_MAX_ELEMENTS);
    return 0;
}

static int check_data(const struct context *context, const struct call *call)
{
    const size_t size = OPERATIONS[call->op].size;
    const enum data_form form = OPERATIONS[call->op].form;
    bool fits =
        form == DATA_ANY || call->size == size || (form == DATA_ONE_OR_NONE && call->size == 0);

    if (form == DATA_VECTOR) {
        const int result = check_length(context, call, call->size / size);
        if (result < 0)
            return result;
        fits = call->size % size == 0;
    }
    if (!fits)
        return log_error(EINVAL, "%zu bytes are not what call %d takes", call->size, call->op);
    if (call->data == NULL && call->size > 0)
        return log_error(EFAULT, "a call's argument cannot be read");
    return 0;
}

static bool is_signalled(const struct context *context, const struct caller *caller)
{
    return (caller->tid == context->target.tid || context->target.tid < 0) &&
           signal_interrupts(context);
}

/* The handler gets one chance for each message, since the caller may be that very handler. */
static bool handler_comes_first(struct context *context, const struct caller *caller)
{
    struct notify_state *notify = context->notify;

    if (!context->backlog.is_open || !is_signalled(context, caller) || notify->caller_has_waited)
        return false;
    notify->caller_has_waited = true;
    return true;
}

/*
 * A stop or the target's end makes the counts whole. But whoever is handling an overflow reads them
 * as of that overflow: the target's handler, or a monitor that has taken the message.
 */
static void show_backlog_if_due(struct context *context, const struct caller *caller)
{
    if (!context->backlog.is_open || context->backlog.is_shown)
        return;
    context->backlog.is_shown =
        follows(context) || (context->target.has_ended && message_is_unread(context)) ||
        (!context->started &&
         (caller->tid != context->target.tid || !signal_is_in_handler(context)));
}

static int64_t run(struct context *context, const struct caller *caller, struct call *call)
{
    const unsigned traits = OPERATIONS[call->op].traits;
    int64_t result = check_data(context, call);
    if (result < 0 || ((traits & OPENS) != 0 && (result = rights_check(caller, call)) < 0))
        return result;

    if (caller->fd >= 0)
        context->notify->fd_owner = (struct fd_owner){caller->pid, caller->fd};
    driver_enter(context);
    driver_note_call(context);
    if (caller->tid == context->target.tid)
        signal_bind_to_target(context);
    if ((traits & CLAIMS) != 0 && context->state != CONTEXT_UNLOADED)
        teardown_collect_neighbours(context, &context->target);
    if (call->op != CALL_RESTART) {
        teardown_follow_target(context, caller->tid != context->target.tid);
        show_backlog_if_due(context, caller);
    }
    result = call->op != CALL_RESTART && handler_comes_first(context, caller)
                 ? set_error(ERESTART, "the overflow's handler must run first")
                 : OPERATIONS[call->op].run(context, caller, call);
    if (call->op == CALL_STOP && context->backlog.is_open) {
        driver_sync(context);
        show_backlog_if_due(context, caller);
    }

    const int resumed = teardown_leave(context);
    return result >= 0 && (traits & RESUMES) != 0 && resumed < 0 ? resumed : result;
}

/* The name is copied, since a remote caller can still write to its request. */
static __attribute__((noinline)) int encode_event(struct event_request *request)
{
    struct event_request copy = *request;

    if (strnlen(copy.name, sizeof(copy.name)) > MAX_EVENT_NAME)
        return log_error(EINVAL, "an event's name can have at most %d bytes", MAX_EVENT_NAME);
    if (!has_bit(pmu_registers()->pmds, copy.pmd))
        return pmu_refuse_pmd(copy.pmd);

    const int result = pmu_encode_event(copy.name, copy.pmd, &copy.pmc_value);
    request->pmc_value = copy.pmc_value;
    return result;
}

int64_t engine_try_call(context_id id, const struct caller *caller, struct call *call)
{
    sigset_t mask;

    if ((unsigned)call->op >= CALL_OP_COUNT)
        return log_error(EINVAL, "there is no call %d", call->op);

    engine_lock(&mask);
    struct context *context = table_find_id(id);
    const int64_t result =
        context != NULL ? run(context, caller, call) : set_error(EBADF, "the context has ended");
    engine_unlock(&mask);

    return result == 0 && call->op == CALL_ENCODE_EVENT ? encode_event(call->data) : result;
}

int64_t engine_call(context_id id, const struct caller *caller, struct call *call)
{
    int64_t result;

    while ((result = engine_try_call(id, caller, call)) == -ERESTART) {
        if (caller->pid != table_process() && proc_has_handler_to_run(caller->tid))
            return -ERESTARTNOINTR;
    }
    return result;
}
