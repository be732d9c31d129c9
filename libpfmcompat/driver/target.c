/* Attaches to the monitored thread or CPU, maps its ring, and watches for its exit. */
#include "driver/state.h"

#include "support/log.h"
#include "support/loop.h"
#include "support/own_fd.h"
#include "support/slab.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

bool contexts_may_be_brief;

static void unwatch(struct attachment *attachment)
{
    if (attachment->is_watched)
        loop_unwatch(attachment->pidfd >= 0 ? attachment->pidfd : attachment->anchor);
    attachment->is_watched = false;
}

static struct perf_event_attr anchor_attr(void)
{
    struct perf_event_attr attr = kernel_attr(&(const struct kernel_event)KERNEL_DUMMY);

    attr.read_format = RING_READ_FORMAT;
    return attr;
}

static int open_late_anchor(struct attachment *attachment)
{
    const struct perf_event_attr attr = anchor_attr();
    const int anchor = kernel->open(&attr, attachment->tid, -1, -1);

    attachment->has_ended |= anchor == -ESRCH;
    if (anchor < 0)
        return set_error(-anchor, "the kernel refused an event on thread %d with %s",
                         attachment->tid, text_errno(-anchor));
    attachment->anchor = anchor;
    return 0;
}

int target_map(struct attachment *attachment, size_t size, size_t least)
{
    static uint64_t mappings;

    unwatch(attachment);
    ring_unmap(&attachment->ring);
    own_fd_close(&attachment->pidfd);

    int result = attachment->anchor < 0 ? open_late_anchor(attachment) : 0;
    if (result < 0)
        return result;

    result = ring_map(&attachment->ring, attachment->anchor, size, least);
    if (result == -EPERM)
        return set_error(EPERM,
                         "there is no locked memory left for another context: raise ulimit -l "
                         "or kernel.perf_event_mlock_kb, or close contexts");
    if (result < 0)
        return set_error(-result, "the kernel refused to map an event with %s%s",
                         text_errno(-result),
                         result == -ENOMEM ? ": free some memory, or raise ulimit -v" : "");
    attachment->ring_serial = ++mappings;
    return 0;
}

int target_refuse_mapping(int error)
{
    return log_error(error == EPERM ? ENOMEM : error, "%s", log_last_error());
}

/* An event with no mapping polls as if its thread had exited. A pidfd needs no locked memory. */
static int prepare_for_exit(struct attachment *attachment, bool is_needed)
{
    struct attachment *output = attachment->output;

    if (attachment->tid < 0 || attachment->pidfd >= 0 ||
        (output->ring.page != NULL && attachment->ring_serial == output->ring_serial))
        return 0;

    int result = output->ring.page == NULL ? target_map(output, 0, 0) : 0;
    if (result == 0 && output != attachment) {
        attachment->ring_serial = output->ring_serial;
        result =
            kernel->ioctl(attachment->anchor, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)output->anchor);
        return result < 0 ? own_fd_refuse(-result, "sharing a ring") : 0;
    }
    if (result == 0 || attachment->has_ended)
        return 0;
    if (attachment->is_inherited)
        return target_refuse_mapping(-result);

    const int pidfd = sys_open_thread(attachment->tid);
    if (pidfd < 0 && !is_needed)
        return pidfd;
    if (pidfd < 0)
        return pidfd == -EMFILE ? own_fd_refuse(EMFILE, "a target")
                                : target_refuse_mapping(-result);
    attachment->pidfd = own_fd_adopt(pidfd);
    return 0;
}

/* Mapping an anchor is dear, and a thread that counts itself is seldom asked about by another. */
static bool is_own_thread(const struct context *context)
{
    return context->target.locality == LOCALITY_SELF;
}

int target_watch(struct context *context)
{
    const struct driver_state *driver = context->driver;
    /* Each signal that a sample raises would also wake whoever watches the anchor. */
    const bool is_wanted = driver->key != 0 && !context->target.has_ended &&
                           (!driver->is_prompt || driver->alarm >= 0);

    FOR_EACH_ATTACHMENT(attachment, context)
    {
        int result = is_wanted || !is_own_thread(context) ? prepare_for_exit(attachment, true) : 0;
        const int fd =
            attachment->output->ring.page != NULL ? attachment->anchor : attachment->pidfd;

        if (!is_wanted)
            unwatch(attachment);
        else if (result == 0 && fd >= 0 && !attachment->is_watched)
            attachment->is_watched = (result = loop_watch_changes(fd, driver->key)) == 0;
        if (result < 0)
            return result;
    }
    return 0;
}

void driver_serve_as(struct context *context, uint64_t key)
{
    context->driver->key = key;
}

bool driver_is_served(const struct context *context)
{
    return context->driver->key != 0;
}

bool driver_watches_pidfd(const struct context *context)
{
    return context->driver->attachments != NULL && context->driver->attachments->pidfd >= 0;
}

static struct attachment *output_on(const struct context *context, int anchor_cpu)
{
    FOR_EACH_ATTACHMENT(attachment, context)
    {
        if (attachment->anchor_cpu == anchor_cpu)
            return attachment->output;
    }
    return NULL;
}

int target_add(struct context *context, pid_t tid, int cpu, int anchor_cpu)
{
    const bool can_wait = contexts_may_be_brief && is_own_thread(context) &&
                          !driver_is_served(context) && !has_flag(context, CONTEXT_FL_SIDEBAND);
    struct perf_event_attr attr = anchor_attr();
    struct attachment *output = output_on(context, anchor_cpu);
    struct attachment *attachment = slab_take(sizeof(*attachment));
    if (attachment == NULL)
        return -ENOMEM;

    attr.inherit = follows(context);
    sideband_request(context, &attr);

    int anchor = can_wait ? -1 : kernel->open(&attr, tid, anchor_cpu, -1);
    if (anchor == -EINVAL && attr.build_id) { /* before Linux 5.12 */
        attr.build_id = 0;
        anchor = kernel->open(&attr, tid, anchor_cpu, -1);
    }
    if (anchor >= 0 || can_wait) {
        *attachment = (struct attachment){.next = context->driver->attachments,
                                          .tid = tid,
                                          .cpu = cpu,
                                          .anchor = anchor,
                                          .output = output != NULL ? output : attachment,
                                          .anchor_cpu = anchor_cpu,
                                          .is_inherited = attr.inherit,
                                          .pidfd = -1};
        context->driver->attachments = attachment;
        return 0;
    }
    slab_give(attachment, sizeof(*attachment));
    if (anchor == -ESRCH)
        return set_error(ESRCH, "thread %d has exited", tid);
    if (anchor == -ENODEV && cpu >= 0)
        return log_error(EINVAL, "CPU %d is offline", cpu);
    /* The remedy must be enough for the context's events too. */
    FOR_EACH_BIT (pmd, context->active->counted)
        attr.exclude_kernel &= counter_of(context->active, pmd)->user_only;
    return kernel_refuse_open(-anchor, &attr, tid, tid < 0 ? cpu : -1, "a context's target");
}

void target_release(struct context *context)
{
    while (context->driver->attachments != NULL) {
        struct attachment *attachment = context->driver->attachments;

        context->driver->attachments = attachment->next;
        unwatch(attachment);
        ring_unmap(&attachment->ring);
        own_fd_close(&attachment->pidfd);
        if (attachment->anchor >= 0)
            kernel->close(attachment->anchor);
        slab_give(attachment, sizeof(*attachment));
    }
}

uint64_t target_time(const struct attachment *attachment)
{
    struct group_reading reading;

    return kernel->read(attachment->anchor, &reading, sizeof(reading)) > 0 ? reading.enabled : 0;
}

static bool has_ended(const struct context *context, struct attachment *attachment)
{
    if (is_own_thread(context) && prepare_for_exit(attachment, false) < 0)
        return SYS(tgkill, context->target.pid, attachment->tid, 0L) == -ESRCH;
    if (attachment->output->ring.page != NULL)
        return attachment->tid >= 0 && kernel->has_ended(attachment->anchor);
    return attachment->has_ended ||
           (attachment->pidfd >= 0 && sys_poll(attachment->pidfd, POLLIN, 0) > 0);
}

bool driver_target_has_ended(const struct context *context)
{
    FOR_EACH_ATTACHMENT(attachment, context)
    {
        attachment->has_ended = attachment->has_ended || has_ended(context, attachment);
        if (!attachment->has_ended)
            return false;
    }
    return context->driver->attachments != NULL;
}
