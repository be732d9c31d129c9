/* Serves `drain`, which gives each sample as text to one reader, once. */
#include "files/stream.h"

#include <inttypes.h>

/* The engine tells nobody of a sample that leaves room in the buffer, so a reader asks. */
#define COUNTING_RETRY_MS 2
#define IDLE_RETRY_MS     50

static void forget(struct drained *drained)
{
    free(drained->entries);
    drained->entries = NULL;
    drained->unread = (pfmc_iter_t){0};
}

static void note_gaps(struct drained *drained, const struct context_status *status)
{
    drained->gap_follows |= status->fills > drained->fills || status->lost > drained->lost;
    drained->fills = status->fills;
    drained->lost = status->lost;
}

void drain_discard(struct node *node, const struct context_status *status)
{
    pthread_mutex_lock(&node->drained.lock);
    forget(&node->drained);
    note_gaps(&node->drained, status);
    node->drained.gap_follows = false;
    pthread_mutex_unlock(&node->drained.lock);
}

/* Takes every entry at once, since the engine has to move up any entries that stay. */
static int take_entries(struct node *node, const struct context_status *status)
{
    const size_t room = MAX(status->buffer.size, 1);
    struct call call = {.op = CALL_DRAIN, .data = malloc(room), .size = room};
    if (call.data == NULL)
        return no_memory();

    const int64_t size = node_call(node, &call);
    if (size < 0 || (size_t)size > room) {
        free(call.data);
        return size < 0 ? (int)size : set_error(EPROTO, "more was drained than the buffer holds");
    }

    /* If the context has ended by now, the earlier status is still true of these entries. */
    struct context_status after;
    if (node_status(node, &after) < 0)
        after = *status;
    if (after.buffer.format != status->buffer.format && size > 0) {
        free(call.data);
        return set_error(ECANCELED, "the buffer's format changed during the read");
    }
    note_gaps(&node->drained, &after);

    const pfm_dfl_smpl_hdr_t header = {
        .hdr_entry_extra = status->buffer.format == BUFFER_MEM ? MEM_ENTRY_EXTRA : 0};
    forget(&node->drained);
    node->drained.entries = call.data;
    node->drained.unread = pfmc_iter_drained(&header, call.data, (size_t)size);
    return 0;
}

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
    forget(drained);
    return rest.left == 0 ? 0 : set_error(EPROTO, "a drained entry is damaged");
}

/* A reader's samples look unbroken, so a line marks each place where some are missing. */
static void offer_gap(struct stream *stream, struct offer *offer, struct drained *drained)
{
    char line[LINE_SIZE];

    snprintf(line, sizeof(line), "# gap: overflows %" PRIu64 " lost %" PRIu64 "\n", drained->fills,
             drained->lost);
    drained->gap_follows = !stream_offer(stream, offer, line, strlen(line));
}

static bool has_something(const struct drained *drained)
{
    return drained->unread.left > 0 || drained->gap_follows;
}

/* Returns true once the context has had a target and has none. */
static bool is_over(const struct context_status *status)
{
    return status->state == CONTEXT_UNLOADED && status->target >= 0;
}

static int refill(struct node *node, struct offer *offer)
{
    struct context_status status;
    int result = node_status(node, &status);

    if (result < 0)
        return result;
    if (status.buffer.format == BUFFER_NONE)
        return set_error(EINVAL, "the context has no buffer: write \"buffer BYTES\" to ctl");
    if (status.samples > 0 && offer->data == NULL)
        return 0;
    if (status.samples > 0)
        result = take_entries(node, &status);
    else
        note_gaps(&node->drained, &status);
    if (result < 0 || has_something(&node->drained) || is_over(&status))
        return result;

    offer->retry_ms = status.started ? COUNTING_RETRY_MS : IDLE_RETRY_MS;
    return -EAGAIN;
}

static int fill(struct stream *stream, struct offer *offer)
{
    struct node *node = stream->handle.node;
    struct drained *drained = &node->drained;
    int result = 0;

    pthread_mutex_lock(&drained->lock);
    if (!has_something(drained))
        result = refill(node, offer);
    if (drained->unread.left > 0)
        result = offer_entries(stream, offer, drained);
    if (result == 0 && drained->unread.left == 0 && drained->gap_follows)
        offer_gap(stream, offer, drained);
    pthread_mutex_unlock(&drained->lock);
    return result;
}

static int open_drain(struct handle *handle)
{
    return stream_begin(handle, fill, 1);
}

const struct file_kind DRAIN_KIND = STREAM_KIND(open_drain);
