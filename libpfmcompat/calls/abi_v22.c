/* Interface 2.2, whose creation names the format by a UUID and returns the descriptor in a field.
 */
#include "calls/invocation.h"

#include <string.h>

/* How pfarg_ctx_t began in interface 2.2. */
struct context_22 {
    char format[16]; /* a UUID, though libpfm 3.10 copies the format's name here */
    uint32_t flags;
    int32_t fd;
    uint64_t buffer_size;
};

static const uint8_t DEFAULT_FORMAT_UUID[16] = {0xd1, 0x39, 0xb2, 0x9e, 0x62, 0xe8, 0x40, 0xe4,
                                                0xb4, 0x02, 0x73, 0x07, 0x87, 0x92, 0xe9, 0x37};

static bool names_default_format(const struct context_22 *old)
{
    return memcmp(old->format, DEFAULT_FORMAT_UUID, sizeof(old->format)) == 0 ||
           memcmp(old->format, PFM_DFL_SMPL_NAME, sizeof(PFM_DFL_SMPL_NAME)) == 0;
}

/* Both creations have the same system call number, so the structure's contents decide. */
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

    const bool has_format = names_default_format(&given.old);
    if (!has_format && args[1] != 0)
        return abi_v2_calls.entries[V2_CREATE_CONTEXT].make(invocation);

    const bool is_old = has_format || memcmp(given.old.format, (char[16]){0}, 16) == 0;
    struct creation creation = {.flags = is_old ? given.old.flags : given.now.ctx_flags};
    if (has_format && (result = invocation_named_format(invocation, PFM_DFL_SMPL_NAME, args[1],
                                                        args[2], &creation.buffer)) < 0)
        return result;

    const int32_t fd = invocation_create(invocation, &creation);
    const size_t start = offsetof(struct context_22, fd);
    given.old.fd = fd;
    given.old.buffer_size = creation.buffer.size;
    /* A failed copy is harmless: libpfm's own structure lies on its stack, and can be written. */
    if (fd >= 0)
        invocation->frontend->ops->copy_out(invocation->frontend, args[0] + start, &given.old.fd,
                                            has_format ? sizeof(given.old) - start : sizeof(fd));
    return fd;
}

const struct abi_calls abi_v22_calls = {
    .base = &abi_v23_calls,
    .entries =
        {
            [V2_CREATE_CONTEXT] = {"pfm_create_context", create_context, {0}},
        },
};
