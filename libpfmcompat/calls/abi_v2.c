/* The twelve calls of interface 2.82, whose structures are the engine's own. */
#include "calls/invocation.h"
#include "support/log.h"

#include <errno.h>
#include <limits.h>

static int64_t create_context(const struct invocation *invocation)
{
    const uint64_t *args = invocation->args;
    pfarg_ctx_t given;
    int result = invocation_copy_in(invocation, &given, args[0], sizeof(given));
    if (result < 0)
        return result;

    struct creation creation = {.flags = given.ctx_flags};
    result = invocation_format(invocation, args[1], args[2], args[3], &creation.buffer);
    return result < 0 ? result : invocation_create(invocation, &creation);
}

int64_t abi_v2_pass_vector(const struct invocation *invocation)
{
    const struct vector_form *form = &invocation->entry->form;
    const int count = (int)invocation->args[2];

    if (count < 0 || (size_t)count >= INT_MAX / form->size)
        return log_error(EINVAL, "a vector cannot have %d elements", count);
    return invocation_vector(invocation, form, invocation->args[1], (size_t)count);
}

static int64_t pass_nothing(const struct invocation *invocation)
{
    return invocation_call(invocation, &(struct call){.op = invocation->entry->form.op});
}

static int64_t load_context(const struct invocation *invocation)
{
    pfarg_load_t load;
    const int result = invocation_copy_in(invocation, &load, invocation->args[1], sizeof(load));

    if (result < 0)
        return result;
    return invocation_call(invocation,
                           &(struct call){.op = CALL_LOAD, .data = &load, .size = sizeof(load)});
}

static int64_t start(const struct invocation *invocation)
{
    pfarg_start_t argument;
    struct call call = {.op = CALL_START};
    struct frontend_handle handle;

    int result = invocation_resolve(invocation, &handle);
    if (result == 0 && invocation->args[1] != 0) {
        result = invocation_copy_in(invocation, &argument, invocation->args[1], sizeof(argument));
        call.data = &argument;
        call.size = sizeof(argument);
    }
    return result < 0 ? result : invocation_send(invocation, &handle, &call);
}

// clang-format off
#define VECTOR(op, type) abi_v2_pass_vector, {op, sizeof(type), sizeof(type), NULL, NULL, NULL}
// clang-format on

const struct abi_calls abi_v2_calls = {
    .entries =
        {
            [V2_CREATE_CONTEXT] = {"pfm_create_context", create_context, {0}},
            [V2_WRITE_PMCS] = {"pfm_write_pmcs", VECTOR(CALL_WRITE_PMCS, pfarg_pmc_t)},
            [V2_WRITE_PMDS] = {"pfm_write_pmds", VECTOR(CALL_WRITE_PMDS, pfarg_pmd_t)},
            [V2_READ_PMDS] = {"pfm_read_pmds", VECTOR(CALL_READ_PMDS, pfarg_pmd_t)},
            [V2_LOAD_CONTEXT] = {"pfm_load_context", load_context, {0}},
            [V2_START] = {"pfm_start", start, {0}},
            [V2_STOP] = {"pfm_stop", pass_nothing, {.op = CALL_STOP}},
            [V2_RESTART] = {"pfm_restart", pass_nothing, {.op = CALL_RESTART}},
            [V2_CREATE_EVTSETS] = {"pfm_create_evtsets", VECTOR(CALL_CREATE_SETS, pfarg_setdesc_t)},
            [V2_GETINFO_EVTSETS] = {"pfm_getinfo_evtsets",
                                    VECTOR(CALL_GETINFO_SETS, pfarg_setinfo_t)},
            [V2_DELETE_EVTSETS] = {"pfm_delete_evtsets", VECTOR(CALL_DELETE_SETS, pfarg_setdesc_t)},
            [V2_UNLOAD_CONTEXT] = {"pfm_unload_context", pass_nothing, {.op = CALL_UNLOAD}},
        },
};
