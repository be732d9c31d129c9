/*
 * Hooks on waits. A monitor that has waited for its target reads the buffer with no further call,
 * so the engine hears of each report first. A wait for every kind of child can also find a tracer
 * of the engine's, which is left out.
 */
#include "engine/engine.h"
#include "hooks/chain.h"

#include <sys/resource.h>
#include <sys/wait.h>

#define WAIT4(pid, options, usage)                                                                 \
    cancellable_call(SYS_wait4, pid, (long)status, options, (long)(usage))

static bool is_hidden(pid_t pid)
{
    const int saved_errno = errno;
    const bool hidden = pid > 0 && engine_after_wait(pid);

    errno = saved_errno;
    return hidden;
}

#define RETURN_UNLESS_HIDDEN(call)                                                                 \
    pid_t reported;                                                                                \
    do                                                                                             \
        reported = (call);                                                                         \
    while (is_hidden(reported));                                                                   \
    return reported

HOOK(pid_t, wait, int *status)
{
    RETURN_UNLESS_HIDDEN(NEXT(wait, (status), WAIT4(-1, 0, NULL)));
}

HOOK(pid_t, waitpid, pid_t pid, int *status, int options)
{
    RETURN_UNLESS_HIDDEN(NEXT(waitpid, (pid, status, options), WAIT4(pid, options, NULL)));
}

HOOK(pid_t, wait3, int *status, int options, struct rusage *usage)
{
    RETURN_UNLESS_HIDDEN(NEXT(wait3, (status, options, usage), WAIT4(-1, options, usage)));
}

HOOK(pid_t, wait4, pid_t pid, int *status, int options, struct rusage *usage)
{
    RETURN_UNLESS_HIDDEN(NEXT(wait4, (pid, status, options, usage), WAIT4(pid, options, usage)));
}

HOOK(int, waitid, idtype_t type, id_t id, siginfo_t *info, int options)
{
    siginfo_t unwanted = {0};
    siginfo_t *seen = info != NULL ? info : &unwanted;

    for (;;) {
        if (NEXT(waitid, (type, id, seen, options),
                 cancellable_call(SYS_waitid, type, id, (long)seen, options)) < 0)
            return -1;
        if (!is_hidden(seen->si_pid))
            return 0;
        /* Under WNOWAIT the report would come again. */
        sys_inline(SYS_wait4, seen->si_pid, 0, WNOHANG | __WALL, 0);
    }
}

ANNOUNCE_HOOKS(WAIT_HOOKS, hooks_list_waits)
