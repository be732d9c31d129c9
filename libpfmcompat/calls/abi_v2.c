/* The twelve calls of interface 2.x. */
#include "calls/invocation.h"
#include "support/log.h"
#include "support/settings.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* How pfarg_ctx_t began in interface 2.2, which a libpfm assumes until it has been initialised. */
struct context_22 {
    char format[16]; /* a UUID, though libpfm 3.10 copies the format's name here */
    uint32_t flags;
    int32_t fd;
};

static const uint8_t DEFAULT_FORMAT_UUID[16] = {0xd1, 0x39, 0xb2, 0x9e, 0x62, 0xe8, 0x40, 0xe4,
                                                0xb4, 0x02, 0x73, 0x07, 0x87, 0x92, 0xe9, 0x37};

static bool names_default_format(const struct context_22 *old)
{
    return memcmp(old->format, DEFAULT_FORMAT_UUID, sizeof(old->format)) == 0 ||
           memcmp(old->format, PFM_DFL_SMPL_NAME, sizeof(PFM_DFL_SMPL_NAME)) == 0;
}

static int64_t create_context(const struct invocation *invocation)
{
    const uint64_t *args = invocation->args;
    union {
        pfarg_ctx_t now;
        struct context_22 old;
    } given;
    int result = invocation_copy_in(invocation, &given, args[0], sizeof(given));
    if (result < 0)
        return result;

    struct creation creation = {.flags = given.now.ctx_flags};
    const bool has_old_format = invocation->frontend->raw && names_default_format(&given.old);
    const bool may_be_old = has_old_format || (invocation->frontend->raw && args[1] == 0);
    if (has_old_format || (may_be_old && memcmp(given.old.format, (char[16]){0}, 16) == 0))
        creation.flags = given.old.flags;
    result = has_old_format
                 ? invocation_named_format(invocation, PFM_DFL_SMPL_NAME, args[1], args[2],
                                           &creation.buffer)
                 : invocation_format(invocation, args[1], args[2], args[3], &creation.buffer);
    if (result < 0)
        return result;

    const int32_t fd = invocation_create(invocation, &creation);
    /* A failure is harmless: the structure is then not libpfm's, which lies on its stack. */
    if (fd >= 0 && may_be_old)
        invocation->frontend->ops->copy_out(
            invocation->frontend, args[0] + offsetof(struct context_22, fd), &fd, sizeof(fd));
    return fd;
}

static int64_t pass_vector(const struct invocation *invocation, enum call_op op, size_t size)
{
    const int count = (int)invocation->args[2];

    if (count < 0 || (size_t)count >= INT_MAX / size)
        return log_error(EINVAL, "a vector cannot have %d elements", count);
    return invocation_vector(invocation,
                             &(struct vector_form){.op = op, .size = size, .engine_size = size},
                             invocation->args[1], (size_t)count);
}

static int64_t write_pmcs(const struct invocation *invocation)
{
    return pass_vector(invocation, CALL_WRITE_PMCS, sizeof(pfarg_pmc_t));
}

static int64_t write_pmds(const struct invocation *invocation)
{
    return pass_vector(invocation, CALL_WRITE_PMDS, sizeof(pfarg_pmd_t));
}

static int64_t read_pmds(const struct invocation *invocation)
{
    return pass_vector(invocation, CALL_READ_PMDS, sizeof(pfarg_pmd_t));
}

static int64_t create_evtsets(const struct invocation *invocation)
{
    return pass_vector(invocation, CALL_CREATE_SETS, sizeof(pfarg_setdesc_t));
}

static int64_t getinfo_evtsets(const struct invocation *invocation)
{
    return pass_vector(invocation, CALL_GETINFO_SETS, sizeof(pfarg_setinfo_t));
}

static int64_t delete_evtsets(const struct invocation *invocation)
{
    return pass_vector(invocation, CALL_DELETE_SETS, sizeof(pfarg_setdesc_t));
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

static int64_t stop(const struct invocation *invocation)
{
    return invocation_call(invocation, &(struct call){.op = CALL_STOP});
}

static int64_t restart(const struct invocation *invocation)
{
    return invocation_call(invocation, &(struct call){.op = CALL_RESTART});
}

static int64_t unload_context(const struct invocation *invocation)
{
    return invocation_call(invocation, &(struct call){.op = CALL_UNLOAD});
}

static const struct entry_point CALLS[V2_CALL_COUNT] = {
    [V2_CREATE_CONTEXT] = {"pfm_create_context", create_context},
    [V2_WRITE_PMCS] = {"pfm_write_pmcs", write_pmcs},
    [V2_WRITE_PMDS] = {"pfm_write_pmds", write_pmds},
    [V2_READ_PMDS] = {"pfm_read_pmds", read_pmds},
    [V2_LOAD_CONTEXT] = {"pfm_load_context", load_context},
    [V2_START] = {"pfm_start", start},
    [V2_STOP] = {"pfm_stop", stop},
    [V2_RESTART] = {"pfm_restart", restart},
    [V2_CREATE_EVTSETS] = {"pfm_create_evtsets", create_evtsets},
    [V2_GETINFO_EVTSETS] = {"pfm_getinfo_evtsets", getinfo_evtsets},
    [V2_DELETE_EVTSETS] = {"pfm_delete_evtsets", delete_evtsets},
    [V2_UNLOAD_CONTEXT] = {"pfm_unload_context", unload_context},
};

int frontend_call_v2(struct frontend *frontend, unsigned number,
                     const uint64_t args[FRONTEND_ARGUMENTS])
{
    if (number >= V2_CALL_COUNT)
        return log_error(ENOSYS, "interface 2 has no call %u", number);

    const int result = number == V2_CREATE_CONTEXT ? settings_load() : 0;
    return result < 0 ? result : (int)invocation_make(&CALLS[number], frontend, args);
}
