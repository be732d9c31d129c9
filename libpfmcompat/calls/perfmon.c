/* The functions of perfmon.h, but for those of the fast path. */
#include "calls/library.h"
#include "support/settings.h"

#include <stdarg.h>

int library_call(enum abi_id abi, unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS],
                 bool raw)
{
    const int saved_errno = errno;
    struct frontend frontend = library_frontend();

    frontend.raw = raw;
    return (int)library_return(frontend_call(&frontend, abi, offset, args), saved_errno);
}

int library_make(enum abi_id abi, unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS])
{
    return library_call(abi, offset, args, false);
}

enum abi_id library_linked_abi(void)
{
    return settings()->abi == ABI_V3 ? ABI_V2 : settings()->abi;
}

/* Not inline, so that a fast path that ends here has no registers to save for it. */
__attribute__((noinline)) int library_call_v2(unsigned offset, int fd, void *argument, int count)
{
    return library_make(library_linked_abi(), offset, ARGS(INT(fd), PTR(argument), INT(count)));
}

/* The structure of version 2.2 names the format, so the argument for a name is ignored. */
static int create(enum abi_id abi, void *ctx, const char *format, void *arg, size_t arg_size)
{
    return library_make(abi, V2_CREATE_CONTEXT,
                        abi == ABI_V22 ? ARGS(PTR(ctx), PTR(arg), arg_size)
                                       : ARGS(PTR(ctx), PTR(format), PTR(arg), arg_size));
}

static int v3(enum v3_call offset, const uint64_t args[FRONTEND_ARGUMENTS])
{
    return library_call(ABI_V3, offset, args, false);
}

EXPORTED int pfm_create_context(pfarg_ctx_t *ctx, const char *format, void *arg, size_t arg_size)
{
    const int saved_errno = errno;

    settings_load(); /* the creation reports a failure */
    errno = saved_errno;
    return create(library_linked_abi(), ctx, format, arg, arg_size);
}

/* Under PFMLIB_OLD_PFMV2 and its like, perfmon.h gives the calls these names. */
int pfmc_create_context_22(void *ctx, const char *format, void *arg, size_t arg_size);
int pfmc_create_context_24(void *ctx, const char *format, void *arg, size_t arg_size);
int pfmc_create_evtsets_24(int fd, void *sets, int count);
int pfmc_getinfo_evtsets_24(int fd, void *sets, int count);

EXPORTED int pfmc_create_context_22(void *ctx, const char *format, void *arg, size_t arg_size)
{
    return create(ABI_V22, ctx, format, arg, arg_size);
}

EXPORTED int pfmc_create_context_24(void *ctx, const char *format, void *arg, size_t arg_size)
{
    return create(ABI_V24, ctx, format, arg, arg_size);
}

EXPORTED int pfmc_create_evtsets_24(int fd, void *sets, int count)
{
    return library_make(ABI_V24, V2_CREATE_EVTSETS, ARGS(INT(fd), PTR(sets), INT(count)));
}

EXPORTED int pfmc_getinfo_evtsets_24(int fd, void *sets, int count)
{
    return library_make(ABI_V24, V2_GETINFO_EVTSETS, ARGS(INT(fd), PTR(sets), INT(count)));
}

EXPORTED int pfm_restart(int fd)
{
    return library_call_v2(V2_RESTART, fd, NULL, 0);
}

EXPORTED int pfm_create_evtsets(int fd, pfarg_setdesc_t *sets, int count)
{
    return library_call_v2(V2_CREATE_EVTSETS, fd, sets, count);
}

EXPORTED int pfm_getinfo_evtsets(int fd, pfarg_setinfo_t *sets, int count)
{
    return library_call_v2(V2_GETINFO_EVTSETS, fd, sets, count);
}

EXPORTED int pfm_delete_evtsets(int fd, pfarg_setdesc_t *sets, int count)
{
    return library_call_v2(V2_DELETE_EVTSETS, fd, sets, count);
}

EXPORTED int pfm_create(int flags, pfarg_sinfo_t *info, ...)
{
    uint64_t args[FRONTEND_ARGUMENTS] = {INT(flags), PTR(info)};

    if ((flags & PFM_FL_SMPL_FMT) != 0) {
        va_list format;
        va_start(format, info);
        args[2] = PTR(va_arg(format, const char *));
        args[3] = PTR(va_arg(format, void *));
        args[4] = va_arg(format, size_t);
        va_end(format);
    }
    return v3(V3_CREATE, args);
}

EXPORTED int pfm_write(int fd, int flags, int type, void *registers, size_t size)
{
    return v3(V3_WRITE, ARGS(INT(fd), INT(flags), INT(type), PTR(registers), size));
}

EXPORTED int pfm_attach(int fd, int flags, int target)
{
    return v3(V3_ATTACH, ARGS(INT(fd), INT(flags), INT(target)));
}

EXPORTED int pfm_create_sets(int fd, int flags, pfarg_set_desc_t *sets, size_t size)
{
    return v3(V3_CREATE_SETS, ARGS(INT(fd), INT(flags), PTR(sets), size));
}

EXPORTED int pfm_getinfo_sets(int fd, int flags, pfarg_set_info_t *sets, size_t size)
{
    return v3(V3_GETINFO_SETS, ARGS(INT(fd), INT(flags), PTR(sets), size));
}
