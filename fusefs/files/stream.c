/* Blocks, polls and interrupts the readers of streams, and splits records for short reads. */
#include "files/stream.h"

int stream_begin(struct handle *handle, filler *fill, size_t least_read)
{
    struct stream *stream = (struct stream *)handle;

    stream->fill = fill;
    stream->least_read = least_read;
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

/* A reader whose interrupt gets no answer would outlive even SIGKILL. */
static int wait_and_fill(struct stream *stream, fuse_req_t request, struct offer *offer)
{
    struct node *node = stream->handle.node;
    int result = -EAGAIN;

    fuse_req_interrupt_func(request, on_interrupt, node);
    while (result == -EAGAIN) {
        const uint64_t seen = node->changes;
        result = fuse_req_interrupted(request) ? -EINTR : fill(stream, offer);
        if (result == -EAGAIN)
            wait_for_change(node, seen, offer->retry_ms);
    }
    fuse_req_interrupt_func(request, NULL, NULL);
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

    const bool is_readable = fill(stream, &probe) != -EAGAIN;
    /* After the wake-up the kernel polls again, without waking the program. */
    if (!is_readable && kernel_handle != NULL && probe.retry_ms != WAIT_FOR_A_CHANGE)
        watcher_wake_soon(handle->node);
    return is_readable;
}

void stream_release(struct handle *handle)
{
    replace_poller((struct stream *)handle, NULL);
}
