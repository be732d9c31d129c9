/*
 * The engine opens events with its own process's rights, and must lend them to nobody. Every call
 * that decides what is opened comes here if its caller is another process.
 */
#include "engine/ops.h"

#include "support/log.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <linux/capability.h>

#define WIDEN_COUNTING (BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN) | BIT(CAP_SYS_PTRACE))

/* A tid of 0 stands for this thread. A thread that has gone has no capabilities. */
static uint64_t capabilities_of(pid_t tid)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = tid};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};

    SYS(capget, &header, sets);
    return (uint64_t)sets[1].effective << 32 | sets[0].effective;
}

/* A process with two threads cannot change its user namespace. */
static int64_t own_user_namespace(void)
{
    static pid_t known_for;
    static int64_t inode;

    if (known_for == 0 || known_for != loop_thread() || inode < 0) {
        known_for = loop_thread();
        inode = proc_user_namespace(gettid());
    }
    return inode;
}

/* True, false, or a negative errno. */
static int is_in_namespace(pid_t tid, int64_t inode)
{
    const int64_t own = inode < 0 ? inode : proc_user_namespace(tid);

    return own < 0 ? (int)own : own == inode;
}

/* Capabilities in another user namespace are worth nothing in the engine's. */
static int has_capabilities(const struct caller *caller, uint64_t needed)
{
    const long member = SYS(tgkill, caller->pid, caller->tid, 0L);

    if ((member < 0 && member != -EPERM) || (needed & ~capabilities_of(caller->tid)) != 0)
        return false;
    return is_in_namespace(caller->tid, own_user_namespace());
}

int rights_check(const struct caller *caller, const struct call *call)
{
    const uid_t *user = call->sender;

    if (caller->pid == table_process())
        return 0;
    if (user != NULL && *user != geteuid() && *user != getuid() && *user != 0)
        return set_error(EPERM, "the context was created by another user, who alone may choose its "
                                "target and its events");

    const uint64_t needed = capabilities_of(0) & WIDEN_COUNTING;
    const int result = needed != 0 ? has_capabilities(caller, needed) : true;
    if (sys_is_resource_error(result))
        return own_fd_refuse(-result, "a look at the caller's capabilities");
    if (result > 0)
        return 0;
    return log_error(EPERM, "the caller has given up capabilities that its context's engine still "
                            "has, so it may not choose the target or the events: do that first");
}

int rights_check_target(const struct caller *caller, pid_t tid)
{
    if (caller->pid == table_process() || tid == caller->tid ||
        is_in_namespace(caller->tid, own_user_namespace()) > 0 ||
        (tid > 0 && is_in_namespace(caller->tid, proc_user_namespace(tid)) > 0))
        return 0;
    return log_error(EPERM, "the caller is in another user namespace than its context's engine, so "
                            "it may load the context only on a thread of that namespace");
}
