/* Blocks, polls and interrupts the readers of streams, and splits records for short reads. */
#include "files/stream.h"

int stream_begin(struct handle *handle, filler *fill, size_t least_read)
{
    struct stream *stream = (struct stream *)handle;

    stream->fill = fill;
    stream->least_read = least_read;
    file_set_size(handle, 0);
    handle->node->drained.streams += handle->file->kind->gives_samples;
    return -pthread_mutex_init(&stream->lock, NULL);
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
        result = stream->fill(stream, offer);
    else if (offer->data != NULL)
        give_rest(stream, offer);
    pthread_mutex_unlock(&stream->lock);

    if (result == -ENOENT || offer->size > 0)
        result = 0;
    if (result == 0)
        mirrors_refresh(stream->handle.node);
    return result;
}

static void wait_for_change(const struct handle *handle, uint64_t seen)
{
    struct node *node = handle->node;

    pthread_mutex_lock(&node->lock);
    while (node->changes == seen)
        pthread_cond_wait(handle->file->kind->gives_samples ? &node->sampled : &node->changed,
                          &node->lock);
    pthread_mutex_unlock(&node->lock);
}

static void on_interrupt(fuse_req_t request, void *node)
{
    (void)request;
    node_wake(node);
}

/* A reader whose interrupt gets no answer would outlive even SIGKILL. */
static int wait_and_fill(struct stream *stream, fuse_req_t request, struct offer *offer)
{
    struct node *node = stream->handle.node;
    int result = -EAGAIN;

    offer->may_wait = true;
    fuse_req_interrupt_func(request, on_interrupt, node);
    while (result == -EAGAIN) {
        const uint64_t seen = node->changes;
        result = fuse_req_interrupted(request) ? -EINTR : fill(stream, offer);
        if (result == -EAGAIN)
            wait_for_change(&stream->handle, seen);
    }
    fuse_req_interrupt_func(request, NULL, NULL);
    if (stream->handle.file->kind->gives_samples)
        node_wake_one(node);
    return result;
}

int stream_read(struct handle *handle, const struct reading *reading)
{
    struct stream *stream = (struct stream *)handle;

    if (reading->size < stream->least_read)
        return set_error(EINVAL, "a read of %s needs room for %zu bytes", handle->file->name,
                         stream->least_read);

    struct offer offer = {.data = malloc(reading->size), .room = reading->size};
    if (offer.data == NULL)
        return no_memory();

    const int result = reading->info->flags & O_NONBLOCK
                           ? fill(stream, &offer)
                           : wait_and_fill(stream, reading->request, &offer);
    /* A splice from a position past the size would take that for the end of the stream. */
    if (reading->offset + offer.size >= file_size(handle))
        file_set_size(handle, 2 * (reading->offset + offer.size));
    if (result == 0)
        fuse_reply_buf(reading->request, offer.data, offer.size);
    free(offer.data);
    return result;
}

static void replace_poller(struct stream *stream, struct fuse_pollhandle *kernel_handle)
{
    struct node *node = stream->handle.node;

    pthread_mutex_lock(&node->lock);
    list_remove(&stream->poller.among_pollers);
    if (stream->poller.kernel_handle != NULL)
        fuse_pollhandle_destroy(stream->poller.kernel_handle);
    stream->poller.kernel_handle = kernel_handle;
    if (kernel_handle != NULL)
        list_add(&node->pollers, &stream->poller.among_pollers);
    pthread_mutex_unlock(&node->lock);
}

bool stream_is_readable(struct handle *handle, struct fuse_pollhandle *kernel_handle)
{
    struct stream *stream = (struct stream *)handle;
    struct offer probe = {0};

    if (kernel_handle != NULL)
        replace_poller(stream, kernel_handle);

    return fill(stream, &probe) != -EAGAIN;
}

void stream_release(struct handle *handle)
{
    struct drained *drained = &handle->node->drained;

    replace_poller((struct stream *)handle, NULL);
    if (!handle->file->kind->gives_samples)
        return;
    pthread_mutex_lock(&drained->lock);
    if (--drained->streams == 0)
        lookout_forget(handle->node);
    pthread_mutex_unlock(&drained->lock);
}
