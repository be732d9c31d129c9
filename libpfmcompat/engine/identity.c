#include "engine/identity.h"

#include "engine/service.h"
#include "engine/target.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>

/* Its process, or a refusal. Targets exit all the time, so that is no cause for a line. */
static pid_t process_of(uint32_t load_pid)
{
    const pid_t tid = (pid_t)load_pid;
    struct thread_status status;

    if (tid <= 0)
        return log_error(ESRCH, "there is no thread %u: a thread loads on itself by gettid()",
                         load_pid);

    const int result = proc_thread_status(tid, &status);
    if (sys_is_resource_error(result))
        return own_fd_refuse(-result, "a look at the target");
    if (result < 0) {
        if (SYS(kill, tid, 0L) == -ESRCH)
            return set_error(ESRCH, "there is no thread %d", tid);
        return SYS(tgkill, getpid(), tid, 0L) == 0 ? getpid() : tid; /* /proc hides it */
    }
    if (proc_has_exited(&status))
        return set_error(EBUSY, "thread %d has exited", tid);
    if (!status.has_memory)
        return log_error(EPERM, "thread %d is the kernel's own, or is exiting", tid);
    return status.pid;
}

int identity_of_thread(uint32_t load_pid, const struct caller *caller, struct target *target)
{
    const pid_t pid = load_pid == (uint32_t)caller->tid ? caller->pid : process_of(load_pid);
    if (pid < 0)
        return pid;

    *target = NO_TARGET;
    target->tid = (pid_t)load_pid;
    target->pid = pid;
    target->loader = caller->tid;
    target->in_this_process = pid == service_process();
    return 0;
}

static bool is_cpu(uint32_t number)
{
    char storage[64];
    struct text path = TEXT_IN(storage);

    text_add(&path, "/sys/devices/system/cpu/cpu%u", number);
    return number == 0 || SYS(faccessat, AT_FDCWD, storage, F_OK) == 0;
}

int identity_of_cpu(uint32_t load_pid, const struct caller *caller, struct target *target)
{
    *target = NO_TARGET;
    target->loader = caller->tid;
    /* perfmon2 once ignored the number, and libpfm's own examples pass their pid. */
    if (is_cpu(load_pid))
        target->cpu = (int)load_pid;
    else if (load_pid == (uint32_t)caller->pid || load_pid == (uint32_t)caller->tid)
        target->cpu = proc_thread_cpu(caller->tid);
    if (sys_is_resource_error(target->cpu))
        return own_fd_refuse(-target->cpu, "a look at the caller's CPU");
    if (target->cpu < 0)
        return log_error(EINVAL,
                         "there is no CPU %u: a system-wide context takes a CPU's number as "
                         "its load_pid",
                         load_pid);
    return 0;
}
