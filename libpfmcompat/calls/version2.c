/* The twelve calls of interface 2.x. */
#include "calls/attempt.h"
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

static int64_t create_context(const struct attempt *attempt)
{
    const uint64_t *args = attempt->args;
    union {
        pfarg_ctx_t now;
        struct context_22 old;
    } given;
    int result = attempt_copy_in(attempt, &given, args[0], sizeof(given));
    if (result < 0)
        return result;

    struct creation creation = {.flags = given.now.ctx_flags};
    const bool has_old_format = attempt->frontend->raw && names_default_format(&given.old);
    const bool may_be_old = has_old_format || (attempt->frontend->raw && args[1] == 0);
    if (has_old_format || (may_be_old && memcmp(given.old.format, (char[16]){0}, 16) == 0))
        creation.flags = given.old.flags;
    result = has_old_format ? attempt_named_format(attempt, PFM_DFL_SMPL_NAME, args[1], args[2],
                                                   &creation.buffer)
                            : attempt_format(attempt, args[1], args[2], args[3], &creation.buffer);
    if (result < 0)
        return result;

    const int32_t fd = attempt_create(attempt, &creation);
    /* A failure is harmless: the structure is then not libpfm's, which lies on its stack. */
    if (fd >= 0 && may_be_old)
        attempt->frontend->ops->copy_out(
            attempt->frontend, args[0] + offsetof(struct context_22, fd), &fd, sizeof(fd));
    return fd;
}

static int64_t pass_vector(const struct attempt *attempt, enum call_op op, size_t size)
{
    const int count = (int)attempt->args[2];

    if (count < 0 || (size_t)count >= INT_MAX / size)
        return refuse(EINVAL, "a vector cannot have %d elements", count);
    return attempt_vector(attempt,
                          &(struct vector_form){.op = op, .size = size, .engine_size = size},
                          attempt->args[1], (size_t)count);
}

static int64_t write_pmcs(const struct attempt *attempt)
{
    return pass_vector(attempt, CALL_WRITE_PMCS, sizeof(pfarg_pmc_t));
}

static int64_t write_pmds(const struct attempt *attempt)
{
    return pass_vector(attempt, CALL_WRITE_PMDS, sizeof(pfarg_pmd_t));
}

static int64_t read_pmds(const struct attempt *attempt)
{
    return pass_vector(attempt, CALL_READ_PMDS, sizeof(pfarg_pmd_t));
}

static int64_t create_evtsets(const struct attempt *attempt)
{
    return pass_vector(attempt, CALL_CREATE_SETS, sizeof(pfarg_setdesc_t));
}

static int64_t getinfo_evtsets(const struct attempt *attempt)
{
    return pass_vector(attempt, CALL_GETINFO_SETS, sizeof(pfarg_setinfo_t));
}

static int64_t delete_evtsets(const struct attempt *attempt)
{
    return pass_vector(attempt, CALL_DELETE_SETS, sizeof(pfarg_setdesc_t));
}

static int64_t load_context(const struct attempt *attempt)
{
    pfarg_load_t load;
    const int result = attempt_copy_in(attempt, &load, attempt->args[1], sizeof(load));

    if (result < 0)
        return result;
    return attempt_call(attempt,
                        &(struct call){.op = CALL_LOAD, .data = &load, .size = sizeof(load)});
}

static int64_t start(const struct attempt *attempt)
{
    pfarg_start_t argument;
    struct call call = {.op = CALL_START};
    struct frontend_handle handle;

    int result = attempt_resolve(attempt, &handle);
    if (result == 0 && attempt->args[1] != 0) {
        result = attempt_copy_in(attempt, &argument, attempt->args[1], sizeof(argument));
        call.data = &argument;
        call.size = sizeof(argument);
    }
    return result < 0 ? result : attempt_send(attempt, &handle, &call);
}

static int64_t stop(const struct attempt *attempt)
{
    return attempt_call(attempt, &(struct call){.op = CALL_STOP});
}

static int64_t restart(const struct attempt *attempt)
{
    return attempt_call(attempt, &(struct call){.op = CALL_RESTART});
}

static int64_t unload_context(const struct attempt *attempt)
{
    return attempt_call(attempt, &(struct call){.op = CALL_UNLOAD});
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
        return refuse(ENOSYS, "interface 2 has no call %u", number);

    const int result = number == V2_CREATE_CONTEXT ? settings_load() : 0;
    return result < 0 ? result : (int)attempt_make(&CALLS[number], frontend, args);
}
