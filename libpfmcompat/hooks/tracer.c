/* Hooks ptrace: takes a target over from the engine's tracer, and applies the fixes for pfmon. */
#include "compat/compat.h"
#include "engine/engine.h"
#include "hooks/chain.h"
#include "hooks/paths.h"

#include <sys/ptrace.h>

int hooks_replacement_file(const char *path, const void *caller)
{
    (void)caller;
    return path[0] == '/' && path[1] == 'p' ? compat_open_maps(getpid(), path) : -1;
}

/* The system call stores what a request peeks at, and libc's wrapper returns that word. */
static long direct_ptrace(int request, pid_t tid, void *address, void *data)
{
    const bool peeks = request >= PTRACE_PEEKTEXT && request <= PTRACE_PEEKUSER;
    long word = 0;
    const long result =
        syscall(SYS_ptrace, (long)request, (long)tid, address, peeks ? &word : data);

    if (!peeks || result < 0)
        return result;
    errno = 0;
    return word;
}

HOOK(long, ptrace, int request, pid_t tid, void *address, void *data)
{
#ifdef __x86_64__
    const int debug_register = compat_debug_register((uintptr_t)address, false);
#else
    const int debug_register = -1;
#endif

    if (request == PTRACE_ATTACH || request == PTRACE_SEIZE)
        engine_before_ptrace(tid);
    if (request == PTRACE_POKEUSER && debug_register >= 0)
        data = (void *)compat_breakpoint_address(getpid(), tid, debug_register, (uintptr_t)data);

    const long result =
        NEXT(ptrace, (request, tid, address, data), direct_ptrace(request, tid, address, data));
    uint64_t word = 0;

    if (request == PTRACE_PEEKTEXT && result == -1 && errno == EIO &&
        compat_failed_peek(getpid(), tid, &word)) {
        errno = 0;
        return (long)word;
    }
    if (request == PTRACE_PEEKUSER && debug_register >= 0)
        return (long)compat_breakpoint_as_written(tid, debug_register, (uint64_t)result);
    return result;
}

ANNOUNCE_HOOKS(TRACER_HOOKS, hooks_list_tracer)
