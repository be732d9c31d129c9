/* perf_event_open gives a few errnos for many causes. This finds the cause and the remedy. */
#include "kernel/kernel.h"

#include "support/log.h"
#include "support/own_fd.h"
#include "support/sys.h"

#include <limits.h>
#include <sys/prctl.h>

#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"

int kernel_paranoid_level(void)
{
    char text[16];

    if (kernel->read_text(PARANOID_PATH, text, sizeof(text)) <= 0)
        return INT_MAX;
    return text[0] == '-' ? -1 : (int)text_number(text, 10);
}

/* The kernel's own check reads no argument but the flags, so only a filter can say otherwise. */
static bool is_filtered(void)
{
    return SYS(prctl, PR_GET_SECCOMP, 0L, 0L, 0L, 0L) > 0 &&
           SYS(perf_event_open, NULL, 0L, -1L, -1L, ~0UL) != -EINVAL;
}

static bool can_open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
    const int fd = kernel->open(attr, tid, cpu, -1);

    if (fd >= 0)
        kernel->close(fd);
    return fd >= 0;
}

/* Debian's and Ubuntu's levels above 2 yield to CAP_SYS_ADMIN alone. */
static int refuse_by_level(const char *what, int needed, const char *alternative)
{
    const int level = kernel_paranoid_level();

    return log_error(EPERM,
                     "%s is not permitted: kernel.perf_event_paranoid is %d; run "
                     "'sysctl kernel.perf_event_paranoid=%d' as root or give the program %s%s",
                     what, level, needed, level > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON", alternative);
}

/* Asks for less and less, so that the first thing to be refused names the cause. */
static int refuse_permission(const struct perf_event_attr *attr, pid_t tid, int cpu,
                             const char *name)
{
    const struct kernel_event nothing = KERNEL_DUMMY;
    struct perf_event_attr least = kernel_attr(&nothing);

    if (!can_open(&least, 0, -1)) {
        if (kernel_paranoid_level() > 2)
            return refuse_by_level("counting",
                                   cpu >= 0               ? 0
                                   : attr->exclude_kernel ? 2
                                                          : 1,
                                   cpu < 0 && attr->exclude_kernel ? "; kernel mode needs level 1"
                                                                   : "");
        return log_error(EPERM,
                         "counting is not permitted although kernel.perf_event_paranoid allows "
                         "it: look for a security module's rule on perf_event");
    }
    if (!can_open(&least, tid, cpu)) {
        if (cpu >= 0)
            return refuse_by_level("counting a whole CPU", 0, "");
        return log_error(EPERM,
                         "counting thread %d is not permitted: it is another user's or is not "
                         "dumpable; run as its user or with CAP_PERFMON",
                         tid);
    }
    least.exclude_kernel = 0;
    if (!attr->exclude_kernel && !can_open(&least, tid, cpu))
        return refuse_by_level("counting in kernel mode", 1,
                               ", or set PFMCOMPAT_USER_ONLY=1 to count user mode alone");
    return log_error(EPERM, "counting %s is not permitted: it needs CAP_PERFMON or CAP_SYS_ADMIN",
                     name);
}

static int refuse_event(int error, const struct perf_event_attr *attr, pid_t tid, const char *name)
{
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return log_error(EINVAL,
                         "this CPU cannot watch %s: align the address to its length, and use an "
                         "access that it supports (w, rw or x)",
                         name);
    if (attr->type >= PERF_TYPE_MAX && tid >= 0 && !can_open(attr, tid, -1) &&
        can_open(attr, -1, 0))
        return log_error(EINVAL,
                         "this kernel has %s only for whole CPUs: use a system-wide context, "
                         "or Linux 6.2 or later",
                         name);
    if (attr->sample_period != 0 && error == EOPNOTSUPP)
        return log_error(EINVAL, "this machine can count %s but cannot sample it: see pfminfo",
                         name);
    return log_error(
        EINVAL,
        "the kernel refused %s with %s: this machine lacks it, or cannot count it with "
        "the other events of its set; see pfminfo, or name another in PFMCOMPAT_MAP",
        name, text_errno(error));
}

int kernel_refuse_open(int error, const struct perf_event_attr *attr, pid_t tid, int cpu,
                       const char *name)
{
    if ((error == EPERM || error == EACCES || error == ENOSYS) && is_filtered())
        return log_error(EPERM,
                         "a seccomp filter, as containers have, blocks perf_event_open: allow "
                         "that call, for example with 'docker run --cap-add PERFMON'%s",
                         kernel_paranoid_level() > 2
                             ? ", and run 'sysctl kernel.perf_event_paranoid=2' as root on the host"
                             : "");
    switch (error) {
    case ENOSYS:
        return log_error(ENOSYS, "this kernel has no perf_event: use one with CONFIG_PERF_EVENTS");
    case EPERM:
    case EACCES:
        return refuse_permission(attr, tid, cpu, name);
    case ESRCH:
        return log_error(ESRCH, "there is no thread %d", tid);
    case EMFILE:
    case ENFILE:
    case ENOMEM:
        return own_fd_refuse(error, "a counter");
    case ENOSPC:
        return log_error(EBUSY,
                         "no %s is free for %s: the CPU has only a few, which debuggers use too; "
                         "count fewer at once, or use event sets",
                         attr->type == PERF_TYPE_BREAKPOINT ? "breakpoint" : "counter", name);
    case EBUSY:
        return log_error(EBUSY, "another tool holds the PMU for itself, so %s cannot run: end it",
                         name);
    default:
        return refuse_event(error, attr, tid, name);
    }
}
