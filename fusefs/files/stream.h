/* Files that are read once and may block: `msg`, `messages`, `drain` and `perf.data`. */
#pragma once

#include "files/files.h"

struct stream;
struct offer;

/*
 * Offers records until a record is turned down or none is left. With no record taken, 0 is the end
 * of the file and EAGAIN means not yet. A poll's offer has no data, and takes nothing.
 */
typedef int filler(struct stream *stream, struct offer *offer);

struct stream {
    struct handle handle;
    filler *fill;
    size_t least_read;
    struct poller poller;
    bool has_heading;
    size_t history_given; /* for perf.data */

    /*
     * A read takes whole records while they fit, so that a reader that leaves takes no unread
     * record along. Only a read too small for a record, such as a shell's, leaves a rest here.
     */
    pthread_mutex_t lock;
    char record[PATH_MAX + LINE_SIZE];
    size_t record_size;
    size_t record_given;
};

/* The reply to a read, as a filler builds it. */
struct offer {
    char *data;
    size_t room;
    size_t size;
    bool may_wait; /* the reader blocks, and EAGAIN is no answer to it */
};

/* Returns true if the record was taken, and must now leave its queue. */
bool stream_offer(struct stream *stream, struct offer *offer, const void *record, size_t size);

int stream_begin(struct handle *handle, filler *fill, size_t least_read);
int stream_read(struct handle *handle, const struct reading *reading);
bool stream_is_readable(struct handle *handle, struct fuse_pollhandle *kernel_handle);
void stream_release(struct handle *handle);

#define STREAM_KIND(opener, releaser, samples)                                                     \
    {                                                                                              \
        .handle_size = sizeof(struct stream), .is_stream = true, .gives_samples = (samples),       \
        .open = (opener), .read = stream_read, .is_readable = stream_is_readable,                  \
        .release = (releaser)                                                                      \
    }
