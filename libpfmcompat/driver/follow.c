/*
 * Attaches to every thread of a process, for PFMC_FL_FOLLOW. The kernel's inheritance takes in all
 * that those threads start. Inherited events can write only to rings that are each of one CPU.
 */
#include "driver/state.h"

#include "support/log.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/proc.h"

#include <string.h>

#define CPU_LIST_SIZE 1024

struct search {
    struct context *context;
    const char *cpus; /* as in sysfs: "0-3,8" */
    int *result;
};

static bool needs_rings(const struct context *context)
{
    return has_flag(context, CONTEXT_FL_SIDEBAND) || samplers_of(context->active) != 0;
}

/* A thread that only counts needs one group, and an anchor on each CPU for the sideband. */
static int attach_thread(struct context *context, pid_t tid, const char *cpus)
{
    int result = 0;

    for (const char *range = cpus; result == 0 && range != NULL;) {
        const char *end = range + strspn(range, "0123456789");
        const int first = (int)text_number(range, 10);
        const int last = *end == '-' ? (int)text_number(end + 1, 10) : first;

        for (int cpu = first; result == 0 && cpu <= last; cpu++) {
            result = target_add(context, tid, needs_rings(context) ? cpu : -1, cpu);
            if (result == 0 && !needs_rings(context))
                context->driver->attachments->has_no_groups = range != cpus || cpu != first;
        }
        range = strchr(range, ',');
        range = range != NULL ? range + 1 : NULL;
    }
    return result;
}

static bool fails_to_attach(int tid, const void *argument)
{
    const struct search *search = argument;
    const int result = tid != loop_thread() ? attach_thread(search->context, tid, search->cpus) : 0;

    *search->result = result == -ESRCH ? 0 : result;
    return *search->result < 0;
}

int follow_attach(struct context *context)
{
    static char cpus[CPU_LIST_SIZE];
    const pid_t pid = context->target.pid;
    int result = (int)sys_read_text("/sys/devices/system/cpu/online", cpus, sizeof(cpus));

    if (result < 0)
        return own_fd_refuse(-result, "the list of CPUs in /sys");
    result = 0;

    const int found =
        proc_find(pid, "task", fails_to_attach, &(struct search){context, cpus, &result});
    if (found < 0 && found != -ENOENT)
        return own_fd_refuse(-found, "the list of a process's threads");
    if (result == 0 && context->driver->attachments == NULL)
        return set_error(ESRCH, "process %d has exited, or /proc does not show it", pid);
    return result;
}

static bool is_missed(int tid, const void *context)
{
    FOR_EACH_ATTACHMENT(attachment, (const struct context *)context)
    {
        if (attachment->tid == tid)
            return false;
    }
    return tid != loop_thread() && proc_thread_lives_on(tid);
}

/* A thread or process that began while the events were being opened may have only some of them. */
bool follow_is_complete(const struct context *context)
{
    struct group_reading reading;

    FOR_EACH_GROUP(group, context->active->events)
    {
        if (kernel->read(group->members[0].fd, &reading, sizeof(reading)) == -ECHILD)
            return false;
    }
    return proc_find(context->target.pid, "task", is_missed, context) < 0;
}
