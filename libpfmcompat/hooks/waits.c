/*
 * Hooks on waits. A monitor that has waited for its target reads the buffer with no further call,
 * so the engine hears of each report first. Reports of the engine's own blocking and releasing are
 * left out.
 */
#include "engine/engine.h"
#include "hooks/chain.h"

#include <sys/resource.h>
#include <sys/wait.h>

#define WAIT4(pid, options, usage)                                                                 \
    cancellable_call(SYS_wait4, pid, (long)&seen, options, (long)(usage))

static bool engine_hides(pid_t pid, enum wait_report report)
{
    const int saved_errno = errno;
    const bool hidden = engine_after_wait(pid, report);

    errno = saved_errno;
    return hidden;
}

/* `cause` is the signal, with any ptrace event above it. */
static enum wait_report report_of_stop(int cause)
{
    return cause == SIGSTOP ? WAIT_REPORT_SIGSTOP : WAIT_REPORT_OTHER_STOP;
}

static enum wait_report report_of_status(int status)
{
    if (WIFSTOPPED(status))
        return report_of_stop(status >> 8);
    return WIFCONTINUED(status) ? WAIT_REPORT_CONTINUED : WAIT_REPORT_ENDED;
}

static enum wait_report report_of_info(const siginfo_t *info)
{
    if (info->si_code == CLD_STOPPED || info->si_code == CLD_TRAPPED)
        return report_of_stop(info->si_status);
    return info->si_code == CLD_CONTINUED ? WAIT_REPORT_CONTINUED : WAIT_REPORT_ENDED;
}

/* Returns false if the wait must be made again. Only a report that is shown reaches `status`. */
static bool delivered(pid_t pid, const int *seen, int *status)
{
    if (pid <= 0)
        return true;
    if (engine_hides(pid, report_of_status(*seen)))
        return false;
    if (status != NULL)
        *status = *seen;
    return true;
}

/* Makes `call`, which reports into `seen`, until there is a result for the program. */
#define RETURN_WHEN_DELIVERED(status, call)                                                        \
    int seen = 0;                                                                                  \
    pid_t reported;                                                                                \
    do                                                                                             \
        reported = (call);                                                                         \
    while (!delivered(reported, &seen, status));                                                   \
    return reported

HOOK(pid_t, wait, int *status)
{
    RETURN_WHEN_DELIVERED(status, NEXT(wait, (&seen), WAIT4(-1, 0, NULL)));
}

HOOK(pid_t, waitpid, pid_t pid, int *status, int options)
{
    RETURN_WHEN_DELIVERED(status, NEXT(waitpid, (pid, &seen, options), WAIT4(pid, options, NULL)));
}

HOOK(pid_t, wait3, int *status, int options, struct rusage *usage)
{
    RETURN_WHEN_DELIVERED(status, NEXT(wait3, (&seen, options, usage), WAIT4(-1, options, usage)));
}

HOOK(pid_t, wait4, pid_t pid, int *status, int options, struct rusage *usage)
{
    RETURN_WHEN_DELIVERED(status,
                          NEXT(wait4, (pid, &seen, options, usage), WAIT4(pid, options, usage)));
}

/* Under WNOWAIT a hidden report would come again for ever. */
static void discard(const siginfo_t *report)
{
    const int saved_errno = errno;
    const int kind = report->si_code == CLD_CONTINUED ? WCONTINUED : WSTOPPED;
    siginfo_t ignored;

    SYS(waitid, P_PID, report->si_pid, &ignored, kind | WNOHANG | __WALL, NULL);
    errno = saved_errno;
}

HOOK(int, waitid, idtype_t type, id_t id, siginfo_t *info, int options)
{
    for (;;) {
        siginfo_t seen = {0};
        if (NEXT(waitid, (type, id, &seen, options),
                 cancellable_call(SYS_waitid, type, id, (long)&seen, options)) < 0)
            return -1;
        if (seen.si_pid == 0 || !engine_hides(seen.si_pid, report_of_info(&seen))) {
            if (info != NULL)
                *info = seen;
            return 0;
        }
        if ((options & WNOWAIT) != 0)
            discard(&seen);
    }
}

ANNOUNCE_HOOKS(WAIT_HOOKS, hooks_list_waits)
