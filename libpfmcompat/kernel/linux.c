/* The real kernel behind kernel.h. */
#include "kernel/kernel.h"

#include "support/own_fd.h"
#include "support/sys.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

static int open_event(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader)
{
    return own_fd_adopt(SYS_INT(perf_event_open, attr, tid, cpu, leader, PERF_FLAG_FD_CLOEXEC));
}

static int control_event(int fd, unsigned long request, uintptr_t argument)
{
    return SYS_INT(ioctl, fd, request, argument);
}

static ssize_t read_event(int fd, void *values, size_t size)
{
    return SYS(read, fd, values, size);
}

static int map_event(int fd, size_t size, struct perf_event_mmap_page **page)
{
    void *address = NULL;
    const int result = sys_map(size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, &address);

    *page = address;
    return result;
}

static void unmap_event(struct perf_event_mmap_page *page, size_t size)
{
    sys_unmap(page, size);
}

static int signal_samples(int fd, pid_t tid, int signal)
{
    const struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = tid};

    if (signal == 0)
        return SYS_INT(fcntl, fd, F_SETFL, 0L);

    int result = SYS_INT(fcntl, fd, F_SETOWN_EX, &owner);
    if (result == 0)
        result = SYS_INT(fcntl, fd, F_SETSIG, (long)signal);
    return result < 0 ? result : SYS_INT(fcntl, fd, F_SETFL, (long)O_ASYNC);
}

static bool has_ended(int fd)
{
    const int events = sys_poll(fd, 0, 0);

    return events > 0 && (events & POLLHUP) != 0;
}

static void close_event(int fd)
{
    own_fd_close(&fd);
}

const struct kernel_ops linux_kernel = {
    .open = open_event,
    .ioctl = control_event,
    .read = read_event,
    .map = map_event,
    .unmap = unmap_event,
    .signal_samples = signal_samples,
    .has_ended = has_ended,
    .close = close_event,
    .read_text = sys_read_text,
};

const struct kernel_ops *kernel = &linux_kernel;

struct perf_event_attr kernel_attr(const struct kernel_event *event)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = event->type,
        .config = event->config,
        .config1 = event->config1,
        .config2 = event->config2,
        .bp_type = event->bp_type,
        .precise_ip = event->precise_ip & 3U,
        .exclude_user = !event->user,
        .exclude_kernel = !event->kernel,
        /* Some PMUs, IBS for one, refuse any filter. */
        .exclude_hv = !event->user || !event->kernel,
        /* A host that lends its PMU to guests refuses a core event that would count them. */
        .exclude_guest = !event->own_pmu && event->type != PERF_TYPE_SOFTWARE &&
                         event->type != PERF_TYPE_BREAKPOINT,
    };
}
