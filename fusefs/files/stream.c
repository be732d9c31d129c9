#include "files/stream.h"

#include "files/buffer.h"
#include "support/sys.h"
#include "watcher.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void stream_begin(struct handle *handle, const struct source *source)
{
    struct stream *stream = (struct stream *)handle;

    stream->source = source;
    pthread_mutex_init(&stream->lock, NULL);
}

static void give_rest(struct stream *stream, struct offer *offer)
{
    offer->size = MIN(offer->room, stream->record_size - stream->record_given);
    memcpy(offer->data, stream->record + stream->record_given, offer->size);
    stream->record_given += offer->size;
}

bool stream_offer(struct stream *stream, struct offer *offer, const void *record, size_t size)
{
    if (offer->data == NULL)
        return false;
    if (size <= offer->room - offer->size) {
        memcpy(offer->data + offer->size, record, size);
        offer->size += size;
        return true;
    }
    if (offer->size > 0)
        return false;

    memcpy(stream->record, record, size);
    stream->record_size = size;
    stream->record_given = 0;
    give_rest(stream, offer);
    return true;
}

static int fill(struct stream *stream, struct offer *offer)
{
    int result = 0;

    pthread_mutex_lock(&stream->lock);
    if (stream->record_given == stream->record_size)
        result = stream->source->fill(stream, offer);
    else if (offer->data != NULL)
        give_rest(stream, offer);
    pthread_mutex_unlock(&stream->lock);

    if (result == -ENOENT || offer->size > 0)
        result = 0;
    if (result == 0)
        buffer_refresh_mappings(stream->handle.node);
    return result;
}

static uint64_t changes_so_far(struct node *node)
{
    pthread_mutex_lock(&node->lock);
    const uint64_t changes = node->changes;
    pthread_mutex_unlock(&node->lock);
    return changes;
}

static void wait_for_change(struct node *node, uint64_t seen, unsigned most_ms)
{
    const uint64_t deadline_ns = sys_now_ns() + most_ms * NS_PER_MS;
    const struct timespec deadline = {(time_t)(deadline_ns / NS_PER_S),
                                      (long)(deadline_ns % NS_PER_S)};
    int result = 0;

    pthread_mutex_lock(&node->lock);
    while (result == 0 && node->changes == seen)
        result = most_ms == WAIT_FOR_A_CHANGE ? pthread_cond_wait(&node->changed, &node->lock)
                                              : pthread_cond_clockwait(&node->changed, &node->lock,
                                                                       CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&node->lock);
}

static void on_interrupt(fuse_req_t request, void *node)
{
    (void)request;
    node_wake(node);
}

/* Unless we answer an interrupt, the reader outlives even SIGKILL. */
static int wait_and_fill(struct stream *stream, fuse_req_t request, struct offer *offer)
{
    struct node *node = stream->handle.node;
    int result = -EAGAIN;

    fuse_req_interrupt_func(request, on_interrupt, node);
    while (result == -EAGAIN) {
        const uint64_t seen = changes_so_far(node);
        result = fuse_req_interrupted(request) ? -EINTR : fill(stream, offer);
        if (result == -EAGAIN)
            wait_for_change(node, seen, offer->retry_ms);
    }
    fuse_req_interrupt_func(request, NULL, NULL);
    return result;
}

int stream_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
                const struct fuse_file_info *info)
{
    struct stream *stream = (struct stream *)handle;

    (void)offset;
    if (size < stream->source->least_read)
        return set_error(EINVAL, "a read of %s needs room for %zu bytes", handle->file->name,
                         stream->source->least_read);

    struct offer offer = {.data = malloc(size), .room = size};
    if (offer.data == NULL)
        return no_memory();

    const int result =
        info->flags & O_NONBLOCK ? fill(stream, &offer) : wait_and_fill(stream, request, &offer);
    if (result == 0)
        fuse_reply_buf(request, offer.data, offer.size);
    free(offer.data);
    return result;
}

static void replace_poller(struct stream *stream, struct fuse_pollhandle *kernel_handle)
{
    struct node *node = stream->handle.node;

    pthread_mutex_lock(&node->lock);
    if (stream->poller.kernel_handle != NULL) {
        struct poller **link = &node->pollers;
        while (*link != &stream->poller)
            link = &(*link)->next;
        *link = stream->poller.next;
        fuse_pollhandle_destroy(stream->poller.kernel_handle);
    }
    stream->poller = (struct poller){kernel_handle, node->pollers};
    if (kernel_handle != NULL)
        node->pollers = &stream->poller;
    pthread_mutex_unlock(&node->lock);
}

bool stream_is_readable(struct handle *handle, struct fuse_pollhandle *kernel_handle)
{
    struct stream *stream = (struct stream *)handle;
    struct offer probe = {0};

    if (kernel_handle != NULL)
        replace_poller(stream, kernel_handle);

    const bool is_readable = fill(stream, &probe) != -EAGAIN;
    /* The kernel then asks again, without waking the program. */
    if (!is_readable && kernel_handle != NULL && probe.retry_ms != WAIT_FOR_A_CHANGE)
        watcher_wake_soon(handle->node);
    return is_readable;
}

void stream_release(struct handle *handle)
{
    replace_poller((struct stream *)handle, NULL);
}
