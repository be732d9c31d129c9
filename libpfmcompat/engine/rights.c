#include "engine/rights.h"

#include "engine/service.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <linux/capability.h>

#define CAPABILITY(number) (UINT64_C(1) << (number))
#define WIDEN_COUNTING                                                                             \
    (CAPABILITY(CAP_PERFMON) | CAPABILITY(CAP_SYS_ADMIN) | CAPABILITY(CAP_SYS_PTRACE))

static uint64_t our_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};

    SYS(capget, &header, sets);
    return (uint64_t)sets[1].effective << 32 | sets[0].effective;
}

int rights_check(const struct caller *caller, enum call_op op)
{
    if (!call_chooses_events(op) || caller->pid == service_process())
        return 0;

    const uint64_t needed = our_capabilities() & WIDEN_COUNTING;
    if (needed == 0)
        return 0;

    struct thread_status status;
    const int result = proc_thread_status(caller->tid, &status);
    if (sys_is_resource_error(result))
        return own_fd_refuse(-result, "a look at the caller's capabilities");
    if (result == 0 && (needed & ~status.capabilities) == 0)
        return 0;
    return log_error(EPERM, "the caller has given up capabilities that its context's engine still "
                            "has, so it may not choose the target or the events: do that first");
}
