/*
 * Leads a libpfm of 3.5 or later to the library, which is loaded only when that libpfm asks for its
 * model, opens /sys/kernel/perfmon or makes a perfmon call. A program into which the library cannot
 * be loaded, such as one with an older glibc, is served as a static program is.
 */
#include "injected/injected.h"
#include "preload/preload.h"

#include "calls/library.h"
#include "hooks/chain.h"
#include "hooks/object.h"
#include "hooks/paths.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY_FROM_STUB "../../libpfm.so.3"
#define BEHIND_SECCOMP    1 /* a result of load_library */

/* gcc makes these calls into jumps by itself, and clang only when it is told to. */
#if __has_attribute(musttail) && defined(__clang__)
#define TAIL_CALL __attribute__((musttail))
#else
#define TAIL_CALL
#endif

typedef long syscall_function(long number, long a, long b, long c, long d, long e, long f);

/* Threads that race to load the library store the same values. */
static struct {
    __typeof__(&pfmc_private_open_backing) _Atomic open_backing;
    const char *_Atomic forced_pmu;
    _Atomic enum abi_id abi;
    __typeof__(&pfmc_private_syscall) _Atomic syscall; /* stored last */
} library;

static atomic_bool is_behind_seccomp;
static syscall_function *_Atomic next_syscall;

/* An old glibc has these in libdl, which the program may not have loaded. */
#define LOADER(name) ((__typeof__(&(name)))hooks_next_definition(#name))

/* Returns the library's handle through `handle`, if the library is or can be loaded. */
static bool open_library(void **handle, char path[PATH_MAX])
{
    struct dl_phdr_info stub;

    if (LOADER(dlsym) == NULL || !scan_find_object(&library, &stub))
        return false;
    /* A relinked program has the library already, and a process should have only one engine. */
    *handle = RTLD_DEFAULT;
    if (LOADER(dlsym)(RTLD_DEFAULT, "pfmc_private_emulation_info") != NULL)
        return true;

    const char *name = strrchr(stub.dlpi_name, '/');
    snprintf(path, PATH_MAX, "%.*s/" LIBRARY_FROM_STUB,
             name != NULL ? (int)(name - stub.dlpi_name) : 0, stub.dlpi_name);
    *handle = LOADER(dlopen)(path, RTLD_NOW | RTLD_LOCAL);
    LOADER(dlerror)(); /* the program must not find the stub's error */
    return *handle != NULL;
}

static void *choose_next_syscall(const char *name, void *unused)
{
    (void)unused;
    return strcmp(name, "syscall") == 0 ? hooks_next_definition(name) : NULL;
}

/* The library's own system calls need not pay for the stub's hook. */
static void bypass_stub(const void *library_code)
{
    struct dl_phdr_info info;
    struct object object;

    if (scan_find_object(library_code, &info) && object_read(&info, &object))
        object_redirect_imports(&object, choose_next_syscall, NULL);
}

/* `path` is the library's, or / if the program has no dlopen. */
static int fall_back(const char *path, const void *caller)
{
    const int file = SYS_INT(openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);

    if (file == -EMFILE)
        stub_explain("the library cannot be loaded with no descriptor free: raise the limit with "
                     "ulimit -n");
    else if (file < 0)
        stub_explain(
            "the library %s cannot be reached (%s): if the program changes its user or its "
            "root, install pfmcompat where it can then be read",
            path, strerror(-file));
    if (file < 0)
        return sys_is_resource_error(file) ? file : -ENOSYS;
    SYS(close, file);

    const int result = fallback_start(caller, NULL);
    is_behind_seccomp = result == 0;
    return result < 0 ? result : BEHIND_SECCOMP;
}

/* Returns 0, BEHIND_SECCOMP or an explained error. `caller` is NULL for an open in sysfs. */
static int load_library(const void *caller)
{
    struct emulation_info info;
    void *handle = NULL;

    if (library.syscall != NULL || is_behind_seccomp)
        return library.syscall != NULL ? 0 : BEHIND_SECCOMP;
    /* An old PAPI reads the version file before its libpfm starts. */
    if (caller == NULL && old_numbers_serve_any()) {
        is_behind_seccomp = true;
        return BEHIND_SECCOMP;
    }

    char path[PATH_MAX] = "/";
    if (!open_library(&handle, path))
        return fall_back(path, caller);

#define SYMBOL(name) ((__typeof__(&(name)))LOADER(dlsym)(handle, #name))
    const int result = SYMBOL(pfmc_private_emulation_info)(&info);
    if (result < 0)
        return result;
    if (handle != RTLD_DEFAULT)
        bypass_stub((const void *)SYMBOL(pfmc_private_syscall));
    library.open_backing = SYMBOL(pfmc_private_open_backing);
    library.forced_pmu = info.forced_pmu;
    library.abi = info.abi;
    library.syscall = SYMBOL(pfmc_private_syscall);
    return 0;
}

const char *forced_pmu_for(const struct generation *generation, const void *caller)
{
    const int result = load_library(caller);
    const char *behind_seccomp = getenv(PRIVATE_FORCE_VARIABLE);
    struct sysfs_backing model_file = {.fd = -1};

    /* A look at this file tells the library that the program knows its model. */
    if (result == 0 && library.open_backing("/pmu_desc/model", &model_file) == 0)
        SYS(close, model_file.fd);
    if (result == 0 && library.abi == ABI_V2)
        library.abi = generation->abi;
    if (result == BEHIND_SECCOMP && behind_seccomp != NULL && fallback_start(caller, NULL) == 0)
        return behind_seccomp;
    return result == 0 ? library.forced_pmu : NO_SUCH_MODEL;
}

int hooks_open_backing(const char *relative, struct sysfs_backing *out)
{
    const bool was_behind_seccomp = is_behind_seccomp;
    const int failure = -errno;
    const int result = load_library(NULL);
    char path[PATH_MAX];

    if (result <= 0)
        return result < 0 ? result : library.open_backing(relative, out);
    if (was_behind_seccomp) /* the injected hooks have given the program's call its error */
        return failure;

    snprintf(path, sizeof(path), SYSFS_ROOT "%s", relative);
    const int fd = SYS_INT(openat, AT_FDCWD, path, O_CLOEXEC | (out->for_writing ? O_WRONLY : 0));
    if (fd < 0)
        return fd;
    out->fd =
        SYS_INT(fcntl, fd, F_DUPFD_CLOEXEC, fd + 1L); /* the program's open takes the lowest */
    SYS(close, fd);
    snprintf(out->path, sizeof(out->path), "/proc/thread-self/fd/%d", out->fd);
    return out->fd < 0 ? out->fd : 0;
}

/* Returns 0 to go on with the call, or sets errno and returns -1. */
static __attribute__((noinline)) int prepare_call(unsigned number, const void *caller)
{
    const int saved_errno = errno;
    int result = 0;

    if (next_syscall == NULL)
        next_syscall = (syscall_function *)hooks_next_definition("syscall");
    if (number - PERFMON_SYSCALL_BASE < PERFMON_CALLS)
        result = load_library(caller);
    else if (number - OLD_NUMBERS_START(false) < OLD_NUMBERS)
        result = old_numbers_check(caller);
    errno = result < 0 ? -result : saved_errno;
    return result < 0 ? -1 : 0;
}

static __attribute__((noinline)) long call_library(unsigned offset, long a, long b, long c, long d,
                                                   long e)
{
    const uint64_t args[] = {(uint64_t)a, (uint64_t)b, (uint64_t)c, (uint64_t)d, (uint64_t)e};

    return library.syscall(library.abi, offset, args);
}

static __attribute__((noinline)) long checked_call(long number, long a, long b, long c, long d,
                                                   long e, long f)
{
    const unsigned offset = (unsigned)number - PERFMON_SYSCALL_BASE;

    if (prepare_call((unsigned)number, __builtin_return_address(0)) < 0)
        return -1;
    if (offset < PERFMON_CALLS && library.syscall != NULL)
        return call_library(offset, a, b, c, d, e);
    TAIL_CALL return next_syscall(number, a, b, c, d, e, f);
}

/* Every call here is a tail call, since the injected hooks go by the return address too. */
EXPORTED syscall_function hook_syscall __asm__("syscall");
long hook_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    /* As in the kernel, only the lower half counts: libpfm passes an int. */
    const unsigned offset = (unsigned)number - PERFMON_SYSCALL_BASE;

    if (offset < PERFMON_CALLS && library.syscall != NULL)
        return call_library(offset, a, b, c, d, e);
    if (offset < PERFMON_CALLS || next_syscall == NULL ||
        (unsigned)number - OLD_NUMBERS_START(false) < OLD_NUMBERS)
        TAIL_CALL return checked_call(number, a, b, c, d, e, f);
    TAIL_CALL return next_syscall(number, a, b, c, d, e, f);
}
