/* Moves entries out of a node's buffer, for the readers of `drain` and `perf.data`. */
#include "files/files.h"

/* A message tells of an own target's exit, but nothing tells of what a watched program does. */
#define OWN_RECHECK_NS     (5 * NS_PER_S)
#define WATCHED_RECHECK_NS (250 * NS_PER_MS)

void drained_forget(struct drained *drained)
{
    free(drained->entries);
    drained->entries = NULL;
    drained->unread = (pfmc_iter_t){0};
}

void drained_note_gaps(struct drained *drained, uint64_t fills, uint64_t lost)
{
    if (!drained->samples_wait)
        drained->untold_fills += fills - MIN(fills, drained->fills);
    drained->untold_lost += lost - MIN(lost, drained->lost);
    drained->fills = fills;
    drained->lost = lost;
}

bool drained_has_something(const struct drained *drained)
{
    return drained->unread.left > 0 || drained->untold_fills > 0 || drained->untold_lost > 0;
}

static void keep(struct drained *drained, char *entries, size_t size, bool is_mem_format)
{
    const pfm_dfl_smpl_hdr_t header = {.hdr_entry_extra = is_mem_format ? MEM_ENTRY_EXTRA : 0};

    drained_forget(drained);
    drained->entries = entries;
    drained->unread = pfmc_iter_drained(&header, entries, size);
}

/* Takes every entry at once, since the engine has to move up any entries that stay. */
static int take_entries(struct node *node, const struct context_status *status)
{
    const size_t room = MIN(status->buffer.size, 2 * status->buffer_used + (64 << 10));
    struct call call = {.op = CALL_DRAIN, .data = malloc(room + 1), .size = room};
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
    drained_note_gaps(&node->drained, after.fills, after.lost);
    keep(&node->drained, call.data, (size_t)size, status->buffer.format == BUFFER_MEM);

    const bool may_rest =
        (uint64_t)size < status->buffer.size / 4 && after.state != CONTEXT_UNLOADED;
    node->drained.rest_until = may_rest ? sys_now_ns() + node->drained.lookout.interval_ns : 0;
    return 0;
}

/* A context that has ended answers no call, but its last entries are still in the mapped buffer. */
static int take_last_entries(struct node *node)
{
    const struct lookout *lookout = &node->drained.lookout;
    if (lookout->buffer == NULL)
        return 0;

    const pfm_dfl_smpl_hdr_t header = *lookout->buffer;
    const size_t size =
        MAX(MIN(header.hdr_cur_offs, lookout->size), sizeof(header)) - sizeof(header);
    char *entries = malloc(size + 1);
    if (entries == NULL)
        return no_memory();

    drained_note_gaps(&node->drained, header.hdr_fills, header.hdr_lost);
    keep(&node->drained, memcpy(entries, lookout->buffer + 1, size), size,
         header.hdr_entry_extra != 0);
    lookout_forget(node);
    return 0;
}

int drained_look(struct node *node, struct context_status *status)
{
    const int result = node_status(node, status);

    if (result == 0 && status->buffer.format == BUFFER_NONE)
        return set_error(EINVAL, "the context has no buffer: write \"buffer BYTES\" to ctl");
    if (result < 0)
        return result;
    node->drained.samples_wait = (status->flags & PFMC_FL_FOLLOW) != 0;
    return lookout_follow_buffer(node, status);
}

bool drained_rests(struct node *node)
{
    const uint64_t now = sys_now_ns();

    if (now >= node->drained.rest_until || node->ended)
        return false;
    lookout_arm(node, false, node->drained.rest_until - now);
    node->drained.rest_until = 0; /* a full buffer's message cuts the rest short */
    return true;
}

int drained_refill(struct node *node, bool only_looks)
{
    struct context_status status;
    int result = drained_look(node, &status);

    if (result == 0 && status.samples > 0 && only_looks)
        return 0;
    if (result == 0 && status.samples > 0)
        result = take_entries(node, &status);
    else if (result == 0)
        drained_note_gaps(&node->drained, status.fills, status.lost);
    if (result == -ENOENT)
        return take_last_entries(node);
    if (result < 0 || drained_has_something(&node->drained) ||
        (status.state == CONTEXT_UNLOADED && status.target >= 0))
        return result;

    const bool is_told_of_exit = node->program == 0 && !(status.flags & PFM_FL_OVFL_NO_MSG);
    lookout_arm(node, status.started || node->program != 0,
                is_told_of_exit ? OWN_RECHECK_NS : WATCHED_RECHECK_NS);
    return -EAGAIN;
}
