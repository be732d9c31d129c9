/* The version 2 calls as an old libpfm makes them, for programs that do not link our library. */
#include <perfmon/perfmon.h>
#include <unistd.h>

#define BASE 8000L

int pfm_create_context(pfarg_ctx_t *ctx, const char *format, void *arg, size_t arg_size)
{
    return (int)syscall(BASE, ctx, format, arg, arg_size);
}

#define VECTOR_CALL(offset, name, type)                                                            \
    int name(int fd, type vector[], int count)                                                     \
    {                                                                                              \
        return (int)syscall(BASE + (offset), fd, vector, count);                                   \
    }

#define PLAIN_CALL(offset, name)                                                                   \
    int name(int fd)                                                                               \
    {                                                                                              \
        return (int)syscall(BASE + (offset), fd);                                                  \
    }

int pfm_load_context(int fd, pfarg_load_t *load)
{
    return (int)syscall(BASE + 4, fd, load);
}

int pfm_start(int fd, pfarg_start_t *start)
{
    return (int)syscall(BASE + 5, fd, start);
}

VECTOR_CALL(1, pfm_write_pmcs, pfarg_pmc_t)
VECTOR_CALL(2, pfm_write_pmds, pfarg_pmd_t)
VECTOR_CALL(3, pfm_read_pmds, pfarg_pmd_t)
PLAIN_CALL(6, pfm_stop)
PLAIN_CALL(7, pfm_restart)
VECTOR_CALL(8, pfm_create_evtsets, pfarg_setdesc_t)
VECTOR_CALL(9, pfm_getinfo_evtsets, pfarg_setinfo_t)
VECTOR_CALL(10, pfm_delete_evtsets, pfarg_setdesc_t)
PLAIN_CALL(11, pfm_unload_context)
