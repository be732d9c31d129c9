/* Checks a call's size, and hands it to the part of the engine that has its rules. */
#include "engine/counting.h"
#include "engine/inspect.h"
#include "engine/lifetime.h"
#include "engine/loading.h"
#include "engine/program_end.h"
#include "engine/reading.h"
#include "engine/registers.h"
#include "engine/relay.h"
#include "engine/restart.h"
#include "engine/rights.h"
#include "engine/sets.h"
#include "engine/table.h"
#include "support/lock.h"
#include "support/log.h"

#include <errno.h>
#include <string.h>

enum data_form {
    DATA_ANY,
    DATA_ONE,
    DATA_ONE_OR_NONE,
    DATA_VECTOR,
};

struct operation {
    int64_t (*run)(struct context *context, const struct caller *caller, struct call *call);
    size_t size; /* of one */
    enum data_form form;
    bool resumes; /* it fails if the context should count after it, and cannot */
};

static const struct operation OPERATIONS[CALL_OP_COUNT] = {
    [CALL_WRITE_PMCS] = {registers_write_pmcs, sizeof(pfarg_pmc_t), DATA_VECTOR, true},
    [CALL_WRITE_PMDS] = {registers_write_pmds, sizeof(pfarg_pmd_t), DATA_VECTOR, true},
    [CALL_READ_PMDS] = {reading_read_pmds, sizeof(pfarg_pmd_t), DATA_VECTOR, false},
    [CALL_CREATE_SETS] = {sets_create, sizeof(pfarg_setdesc_t), DATA_VECTOR, false},
    [CALL_GETINFO_SETS] = {sets_getinfo, sizeof(pfarg_setinfo_t), DATA_VECTOR, false},
    [CALL_DELETE_SETS] = {sets_delete, sizeof(pfarg_setdesc_t), DATA_VECTOR, false},
    [CALL_LOAD] = {loading_load, sizeof(pfarg_load_t), DATA_ONE, false},
    [CALL_START] = {loading_start, sizeof(pfarg_start_t), DATA_ONE_OR_NONE, true},
    [CALL_STOP] = {loading_stop, 0, DATA_ANY, false},
    [CALL_RESTART] = {restart_context, 0, DATA_ANY, true},
    [CALL_UNLOAD] = {loading_unload, 0, DATA_ANY, false},
    [CALL_RESET] = {restart_reset, 0, DATA_ANY, true},
    [CALL_DRAIN] = {restart_drain, 0, DATA_ANY, false},
    [CALL_SET_BUFFER] = {restart_set_buffer, sizeof(struct buffer_request), DATA_ONE, true},
    [CALL_SET_FLAGS] = {lifetime_set_flags, 0, DATA_ANY, false},
    [CALL_MAP_BUFFER] = {inspect_map_buffer, 0, DATA_ANY, false},
    [CALL_LOCATE_BUFFER] = {inspect_locate_buffer, sizeof(void *), DATA_ONE, false},
    [CALL_STATUS] = {inspect_status, sizeof(struct context_status), DATA_ONE, false},
    [CALL_LIST_PMCS] = {inspect_pmcs, 0, DATA_ANY, false},
    [CALL_LIST_PMDS] = {inspect_pmds, 0, DATA_ANY, false},
    [CALL_LIST_SETS] = {inspect_sets, 0, DATA_ANY, false},
    [CALL_COPY_BUFFER] = {inspect_copy_buffer, 0, DATA_ANY, false},
    [CALL_ENCODE_EVENT] = {inspect_controlling_pmc, sizeof(struct event_request), DATA_ONE, false},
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
    const struct operation *operation = &OPERATIONS[call->op];
    bool fits = operation->form == DATA_ANY || call->size == operation->size ||
                (operation->form == DATA_ONE_OR_NONE && call->size == 0);

    if (operation->form == DATA_VECTOR) {
        const int result = check_length(context, call, call->size / operation->size);
        if (result < 0)
            return result;
        fits = call->size % operation->size == 0;
    }
    if (!fits)
        return log_error(EINVAL, "%zu bytes are not what call %d takes", call->size, call->op);
    if (call->data == NULL && call->size > 0)
        return log_error(EFAULT, "a call's argument cannot be read");
    return 0;
}

static int64_t run(struct context *context, const struct caller *caller, struct call *call)
{
    const struct operation *operation = &OPERATIONS[call->op];
    int64_t result = check_data(context, call);
    if (result < 0 || (result = rights_check(caller, call->op)) < 0)
        return result;

    program_end_note(context, caller);
    context_enter(context);
    if (call->op != CALL_RESTART)
        loading_refresh(context, caller);
    result = operation->run(context, caller, call);

    const int resumed = context_leave(context);
    return result >= 0 && operation->resumes && resumed < 0 ? resumed : result;
}

/* On a copy, since a remote caller can still write to its request. */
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

int64_t engine_call(context_id id, const struct caller *caller, struct call *call)
{
    sigset_t mask;

    if ((unsigned)call->op >= CALL_OP_COUNT)
        return log_error(EINVAL, "there is no call %d", call->op);

    engine_lock(&mask);
    struct context *context = table_find_id(id);
    const int64_t result =
        context != NULL ? run(context, caller, call) : set_error(EBADF, "the context has ended");
    if (context != NULL && result == 0 && call->op == CALL_START &&
        caller->tid == context->target.tid)
        relay_warn_if_blocked(context, &mask);
    engine_unlock(&mask);

    return result == 0 && call->op == CALL_ENCODE_EVENT ? encode_event(call->data) : result;
}
