/* Finds a perfmon call in the table of its ABI generation, and makes the call. */
#include "calls/invocation.h"
#include "support/log.h"
#include "support/settings.h"

#include <errno.h>

struct abi {
    const char *version;
    const struct abi_calls *calls;
    unsigned call_count;
};

#define ABI_ROW(id, version, calls, call_count, ...) [id] = {version, &(calls), call_count},
static const struct abi ABIS[ABI_GENERATIONS] = {ALL_ABIS(ABI_ROW)};

int frontend_call(struct frontend *frontend, enum abi_id id, unsigned offset,
                  const uint64_t args[FRONTEND_ARGUMENTS])
{
    const struct abi *abi = &ABIS[id];
    if (offset >= abi->call_count)
        return log_error(ENOSYS, "interface %s has no call %u", abi->version, offset);

    const struct abi_calls *calls = frontend->abi = abi->calls;
    while (calls->entries[offset].make == NULL)
        calls = calls->base;
    /* Until it has been initialised, a libpfm of any age makes the creation of version 2.2. */
    if (frontend->raw && calls == &abi_v2_calls && offset == V2_CREATE_CONTEXT)
        calls = &abi_v22_calls;

    const int result = offset == V2_CREATE_CONTEXT ? settings_load() : 0;
    return result < 0 ? result : (int)invocation_make(&calls->entries[offset], frontend, args);
}
