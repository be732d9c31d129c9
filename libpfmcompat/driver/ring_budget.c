/* Sizes the rings, and shares the user's locked memory among them when that runs short. */
#include "driver/state.h"

#define SMALLEST_RING ((size_t)16 << 10)
/* A target that runs on past its overflow fills the ring until the service thread gets to it. */
#define BACKLOG_RING     ((size_t)256 << 10)
#define OVERSAMPLED_RING ((size_t)2 << 20)
#define LARGEST_RING     ((size_t)8 << 20)
/* A record is about this many times an entry. A ring that holds a full buffer can lose nothing. */
#define RECORD_RATIO 3
#define SHRINK_RATIO 4

static size_t size_for_buffer(size_t size, const struct buffer_request *request)
{
    while (size < sys_page_size() || (size < LARGEST_RING && size / RECORD_RATIO < request->size))
        size *= 2;
    return size;
}

bool driver_ring_suits(const struct context *context, const struct buffer_request *request)
{
    const struct attachment *attachment = context->driver->attachments;

    return attachment == NULL ||
           size_for_buffer(SMALLEST_RING, request) <= attachment->output->ring.size * SHRINK_RATIO;
}

static size_t size_wanted(const struct context *context, const struct events *events,
                          bool signals_late)
{
    const bool may_run_on =
        signals_late ||
        has_flag(context, PFM_FL_NOTIFY_BLOCK | PFMC_FL_FOLLOW | CONTEXT_FL_SIDEBAND) ||
        context->target.locality == LOCALITY_OTHER_SELF ||
        (is_self_loaded(context) && has_buffer(context));
    const size_t size = may_run_on ? BACKLOG_RING : SMALLEST_RING;

    return size_for_buffer(events->is_oversampled ? OVERSAMPLED_RING : size,
                           &context->buffer.request);
}

static struct {
    struct context *context;
    struct attachment *attachment;
} largest;

static void compare_rings(struct context *context)
{
    FOR_EACH_ATTACHMENT(attachment, context)
    {
        const size_t bar =
            largest.attachment != NULL ? largest.attachment->ring.size : sys_page_size();
        if (attachment->ring.size > bar) {
            largest.context = context;
            largest.attachment = attachment;
        }
    }
}

/*
 * The context's events count on meanwhile, and a sample that finds no ring is counted as lost. The
 * service thread does the rest, such as watching the new ring.
 */
static void shrink(struct context *context, struct attachment *attachment)
{
    struct driver_state *driver = context->driver;
    const size_t size = attachment->ring.size / SHRINK_RATIO;

    driver_collect(context);
    if (target_map(attachment, size > sys_page_size() ? size : sys_page_size(), 0) == 0 &&
        driver->enabled != NULL)
        group_direct_samples(driver->enabled);
    driver->may_have_lost = driver->is_counting;
    deadline_now(context);
}

/* A small ring would lose samples beside a large one, so the largest gives way. */
static int map_fair_share(struct attachment *attachment, size_t wanted)
{
    int result = target_map(attachment, wanted, wanted);

    while (result == -EPERM || result == -ENOMEM) {
        largest.attachment = NULL;
        table_for_each(compare_rings);
        if (largest.attachment == NULL || result == -ENOMEM)
            return target_map(attachment, wanted, 0);
        result = target_map(attachment, wanted, largest.attachment->ring.size / SHRINK_RATIO);
        if (result == -EPERM)
            shrink(largest.context, largest.attachment);
    }
    return result;
}

int ring_budget_map(struct context *context, const struct events *events, bool signals_late)
{
    const size_t wanted = size_wanted(context, events, signals_late);
    const struct events *enabled = context->driver->enabled;
    const bool is_in_use =
        enabled != NULL && (enabled->sampled != 0 || has_flag(context, CONTEXT_FL_SIDEBAND));

    FOR_EACH_ATTACHMENT(attachment, context)
    {
        /* Events that are on would lose samples while their ring is replaced. */
        if (attachment->output != attachment ||
            (attachment->ring.size != 0 && (attachment->ring_wanted >= wanted || is_in_use)))
            continue;
        if (attachment->ring.size != 0)
            driver_collect(context); /* for the sideband */

        const int result = map_fair_share(attachment, wanted);
        if (result < 0)
            return target_refuse_mapping(-result);
        attachment->ring_wanted = wanted;
    }
    return 0;
}

void ring_budget_try_page(struct context *context)
{
    FOR_EACH_ATTACHMENT(attachment, context)
    {
        if (attachment->output == attachment && attachment->ring.size == 0 &&
            attachment->tid >= 0 && attachment->pidfd < 0)
            target_map(attachment, sys_page_size(), 0);
    }
}
