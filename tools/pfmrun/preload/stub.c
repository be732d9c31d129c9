/*
 * The stub is preloaded into every dynamic program under pfmrun. It loads the library only when a
 * libpfm asks for its model, opens /sys/kernel/perfmon or makes a perfmon call.
 */
#include "preload.h"

#include "calls/library.h"
#include "hooks/chain.h"
#include "hooks/paths.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY_FROM_STUB "../../libpfm.so.3"
/* This model makes pfm_initialize fail. With none, a libpfm might go on to the wrong calls. */
#define NO_SUCH_MODEL "9999"

#define SYSCALL_ARGUMENTS 6

/* Threads that race to load the library store the same values. */
static struct {
    __typeof__(&pfmc_private_syscall) _Atomic syscall;
    __typeof__(&pfmc_private_open_backing) _Atomic open_backing;
    _Atomic enum abi_id abi;
    const char *_Atomic forced_pmu; /* stored last */
} library;

static long (*_Atomic next_syscall)(long number, ...);

static void explain_once(const char *reason)
{
    static atomic_flag explained = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&explained))
        dprintf(STDERR_FILENO, "pfmcompat: the library cannot be loaded (%s): install it again\n",
                reason);
}

static bool open_library(void **handle)
{
    char path[PATH_MAX];
    Dl_info stub;

    /* A relinked program has the library already, and a process should have only one engine. */
    *handle = RTLD_DEFAULT;
    if (dlsym(RTLD_DEFAULT, "pfmc_private_emulation_info") != NULL)
        return true;

    const char *name = dladdr(&library, &stub) != 0 ? strrchr(stub.dli_fname, '/') : NULL;
    if (name == NULL)
        return false;
    snprintf(path, sizeof(path), "%.*s/" LIBRARY_FROM_STUB, (int)(name - stub.dli_fname),
             stub.dli_fname);
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return *handle != NULL;
}

/* Returns 0, or a negative errno that has been explained. */
static int load_library(void)
{
    __typeof__(&pfmc_private_emulation_info) ask = NULL;
    struct emulation_info info;
    void *handle = NULL;

    if (library.forced_pmu != NULL)
        return 0;
    if (open_library(&handle))
        ask = (__typeof__(ask))dlsym(handle, "pfmc_private_emulation_info");
    if (ask == NULL) {
        const char *reason = dlerror();
        explain_once(reason != NULL ? reason : "no reason given");
        return -ENOSYS;
    }

    const int result = ask(&info);
    if (result < 0)
        return result;
    library.syscall = (__typeof__(&pfmc_private_syscall))dlsym(handle, "pfmc_private_syscall");
    library.open_backing =
        (__typeof__(&pfmc_private_open_backing))dlsym(handle, "pfmc_private_open_backing");
    library.abi = info.abi;
    library.forced_pmu = info.forced_pmu;
    return 0;
}

const char *forced_pmu_for_old_libpfm(const char *real_value)
{
    (void)real_value; /* the library reads the variable with the other settings */
    return load_library() == 0 ? library.forced_pmu : NO_SUCH_MODEL;
}

int hooks_open_backing(const char *relative, struct sysfs_backing *out)
{
    const int result = load_library();

    return result < 0 ? result : library.open_backing(relative, out);
}

static long perfmon_call(unsigned number, const uint64_t args[FRONTEND_ARGUMENTS])
{
    const int saved_errno = errno;
    const int result = load_library();

    errno = result < 0 ? -result : saved_errno;
    return result < 0 ? -1 : library.syscall(library.abi, number, args);
}

EXPORTED long syscall(long number, ...)
{
    uint64_t args[SYSCALL_ARGUMENTS];
    va_list list;

    va_start(list, number);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        args[i] = va_arg(list, uint64_t);
    va_end(list);

    /* As in the kernel, only the lower half counts: libpfm passes an int. */
    const unsigned offset = (unsigned)number - PERFMON_SYSCALL_BASE;
    if (offset < V2_CALL_COUNT)
        return perfmon_call(offset, args);
    if (next_syscall == NULL)
        next_syscall = (long (*)(long, ...))hooks_next_definition("syscall");
    return next_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
