#include "engine/target.h"

#include "engine/group.h"
#include "engine/service.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"

#include <fcntl.h>
#include <poll.h>

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL
#endif

int target_attach(struct context *context)
{
    struct target *target = &context->target;
    const struct kernel_event nothing = KERNEL_DUMMY;
    struct perf_event_attr attr = kernel_attr(&nothing);

    attr.disabled = 1;
    const int anchor = kernel->open(&attr, target->tid, target->cpu, -1);
    if (anchor == -ENODEV && target->cpu >= 0)
        return log_error(EINVAL, "CPU %d is offline", target->cpu);
    if (anchor < 0)
        return kernel_refuse_open(-anchor, &attr, target->tid, target->cpu, "a context's target");
    target->anchor = anchor;
    return 0;
}

static void unwatch(struct target *target)
{
    if (target->ring.page != NULL && target->pidfd < 0)
        service_unwatch(target->anchor);
    ring_unmap(&target->ring);
    service_unwatch(target->pidfd);
    own_fd_close(&target->pidfd);
}

/* Explains no failure of pidfd_open. */
static int watch_pidfd(struct context *context, long flags)
{
    struct target *target = &context->target;
    const int pidfd = own_fd_adopt(SYS_INT(pidfd_open, target->tid, flags), OWN_FD_CLOSE_ON_EXEC);
    const int result = pidfd < 0 ? pidfd : service_watch(context, SOURCE_TARGET, pidfd);

    target->pidfd = pidfd < 0 ? -1 : pidfd;
    if (result < 0)
        own_fd_close(&target->pidfd);
    return result;
}

/* Whoever watches the anchor is woken with each signal to the relay, and finds nothing to do. */
static bool relay_empties_ring(const struct context *context)
{
    return context->target.ring.size != 0 && context->target.in_this_process &&
           is_self_loaded(context) && !has_buffer(context);
}

/* An event with no mapping polls as if its thread had exited. */
int target_map(struct context *context, size_t size, size_t least)
{
    static uint64_t mappings;
    struct target *target = &context->target;

    unwatch(target);
    int result = ring_map(&target->ring, target->anchor, size, least);
    if (result == -EPERM)
        return set_error(EPERM,
                         "there is no locked memory left for another context: raise ulimit -l "
                         "or kernel.perf_event_mlock_kb, or close contexts");
    if (result < 0)
        return set_error(-result, "the kernel refused to map an event with %s%s",
                         text_errno(-result),
                         result == -ENOMEM ? ": free some memory, or raise ulimit -v" : "");
    target->ring_serial = ++mappings;
    if (relay_empties_ring(context) && watch_pidfd(context, PIDFD_THREAD) == 0)
        return 0;
    if ((result = service_watch(context, SOURCE_TARGET, target->anchor)) < 0)
        ring_unmap(&target->ring);
    return result;
}

int target_refuse_mapping(int error)
{
    return log_error(error == EPERM ? ENOMEM : error, "%s", log_last_error());
}

bool target_is_watched_fitly(const struct context *context)
{
    return context->target.pidfd < 0 || relay_empties_ring(context);
}

int target_watch(struct context *context)
{
    struct target *target = &context->target;

    if (target->tid < 0 || target->ring.page != NULL || target->pidfd >= 0)
        return 0;

    const int result = target_map(context, 0, 0);
    if (result == 0)
        return 0;

    int fallback = watch_pidfd(context, PIDFD_THREAD);
    if (fallback == -EINVAL) /* before Linux 6.9, for a main thread alone */
        fallback = watch_pidfd(context, 0);
    if (fallback == -EMFILE)
        return own_fd_refuse(EMFILE, "a target");
    return fallback < 0 ? target_refuse_mapping(-result) : 0;
}

void target_note_image(struct context *context)
{
    struct target *target = &context->target;
    const bool is_needed = !target->in_this_process && is_self_loaded(context);

    if (!is_needed || target_has_new_image(target))
        own_fd_close(&target->image);
    if (is_needed && target->image < 0) {
        const int maps = proc_open_maps(target->tid);
        target->image = maps < 0 ? -1 : own_fd_adopt(maps, OWN_FD_CLOSE_ON_EXEC);
    }
}

/* The file stays with the address space that it was opened on, and is empty once that is gone. */
bool target_has_new_image(const struct target *target)
{
    char byte;

    return target->image >= 0 && SYS(pread64, target->image, &byte, 1L, 0L) <= 0;
}

void target_release(struct context *context)
{
    struct target *target = &context->target;

    for (size_t i = 0; i < context->set_count && context->open_groups > 0; i++)
        group_close(context, context->sets[i]);
    unwatch(target);
    if (target->anchor >= 0)
        kernel->close(target->anchor);
    own_fd_close(&target->image);
    target->anchor = -1;
    target->ring_wanted = 0;
}

bool target_has_ended(const struct target *target)
{
    if (target->ring.page != NULL)
        return target->tid >= 0 && kernel->has_ended(target->anchor);
    return target->pidfd >= 0 && sys_poll(target->pidfd, POLLIN, 0) > 0;
}
