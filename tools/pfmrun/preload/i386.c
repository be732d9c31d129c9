/* The stub of i386 programs retries their calls, which reach the engine through seccomp. */
#include "preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

/* These repeat calls/frontend.h, which is for 64 bits. */
#define PERFMON_SYSCALL_BASE 8000
#define PERFMON_CALLS        12
#define SYSCALL_ARGUMENTS    6

static long (*_Atomic next_syscall)(long number, ...);

/* The real variable is set if, and only if, the filter is in place. */
const char *forced_pmu_for_old_libpfm(const char *real_value)
{
    return real_value;
}

/* The look-up is made at start-up, since the first call may come from a signal handler. */
__attribute__((constructor)) static void find_next_syscall(void)
{
    next_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
}

/* A signal fails a call that pfmrun has not yet picked up, and old programs never try again. */
__attribute__((visibility("default"))) long syscall(long number, ...)
{
    const int saved_errno = errno;
    long args[SYSCALL_ARGUMENTS];
    va_list list;

    va_start(list, number);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        args[i] = va_arg(list, long);
    va_end(list);

    if (next_syscall == NULL) /* the caller is an earlier constructor */
        find_next_syscall();
    for (;; errno = saved_errno) {
        const long result =
            next_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
        if (result != -1 || errno != EINTR ||
            (unsigned long)number - PERFMON_SYSCALL_BASE >= PERFMON_CALLS)
            return result;
    }
}
