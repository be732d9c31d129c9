/* Serves `drain`, which gives each sample as text to one reader, once. */
#include "files/stream.h"

#include <inttypes.h>

static bool offer_heading(struct stream *stream, struct offer *offer, bool is_mem_format)
{
    const char *heading = line_heading(is_mem_format);

    if (!stream->has_heading)
        stream->has_heading = stream_offer(stream, offer, heading, strlen(heading));
    return stream->has_heading;
}

static int offer_entries(struct stream *stream, struct offer *offer, struct drained *drained)
{
    pfmc_iter_t rest = drained->unread;
    char line[LINE_SIZE];

    if (!offer_heading(stream, offer, rest.head_size == sizeof(pfmc_mem_entry_t)))
        return 0;
    while (line_of_next_entry(&rest, line)) {
        if (!stream_offer(stream, offer, line, strlen(line)))
            return 0;
        drained->unread = rest;
    }
    if (rest.left > 0 && offer->size > 0)
        return 0; /* the next read gets the error */
    drained_forget(drained);
    return rest.left == 0 ? 0 : set_error(EPROTO, "a drained entry is damaged");
}

/* A reader's samples look unbroken, so a line marks each place where some are missing. */
static void offer_gap(struct stream *stream, struct offer *offer, struct drained *drained)
{
    char line[LINE_SIZE];

    snprintf(line, sizeof(line), "# gap: overflows %" PRIu64 " lost %" PRIu64 "\n", drained->fills,
             drained->lost);
    if (stream_offer(stream, offer, line, strlen(line)))
        drained->untold_fills = drained->untold_lost = 0;
}

static int fill(struct stream *stream, struct offer *offer)
{
    struct node *node = stream->handle.node;
    struct drained *drained = &node->drained;
    int result = 0;

    pthread_mutex_lock(&drained->lock);
    if (!drained_has_something(drained))
        result = offer->may_wait && drained_rests(node) ? -EAGAIN
                                                        : drained_refill(node, offer->data == NULL);
    if (drained->unread.left > 0)
        result = offer_entries(stream, offer, drained);
    if (result == 0 && drained->unread.left == 0 && drained_has_something(drained))
        offer_gap(stream, offer, drained);
    pthread_mutex_unlock(&drained->lock);
    return result;
}

/* The buffer is mapped now, for the entries that a watched program leaves behind at its exit. */
static int open_drain(struct handle *handle)
{
    struct context_status status;

    pthread_mutex_lock(&handle->node->drained.lock);
    const int result = handle->node->program != 0 ? drained_look(handle->node, &status) : 0;
    if (result == 0)
        stream_begin(handle, fill, 1);
    pthread_mutex_unlock(&handle->node->drained.lock);
    return result;
}

const struct file_kind DRAIN_KIND = STREAM_KIND(open_drain, stream_release, true);
