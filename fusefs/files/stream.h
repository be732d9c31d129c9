/* Files that are read once and may block: `msg`, `messages` and `drain`. */
#pragma once

#include "files/files.h"

#define WAIT_FOR_A_CHANGE 0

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

    /*
     * A read takes whole records while they fit, so that a reader that leaves takes no unread
     * record along. Only a read too small for a record, such as a shell's, leaves a rest here.
     */
    pthread_mutex_t lock;
    char record[LINE_SIZE];
    size_t record_size;
    size_t record_given;
};

/* The reply to a read, as a filler builds it. */
struct offer {
    char *data;
    size_t room;
    size_t size;
    unsigned retry_ms; /* with EAGAIN: when to ask again, or WAIT_FOR_A_CHANGE */
};

/* Returns true if the record was taken, and must now leave its queue. */
bool stream_offer(struct stream *stream, struct offer *offer, const void *record, size_t size);

int stream_begin(struct handle *handle, filler *fill, size_t least_read);
int stream_read(struct handle *handle, const struct reading *reading);
bool stream_is_readable(struct handle *handle, struct fuse_pollhandle *kernel_handle);
void stream_release(struct handle *handle);

#define STREAM_KIND(opener)                                                                        \
    {                                                                                              \
        .handle_size = sizeof(struct stream), .is_stream = true, .open = (opener),                 \
        .read = stream_read, .is_readable = stream_is_readable, .release = stream_release          \
    }
