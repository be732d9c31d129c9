/* Files that are read once and may block: `msg`, `messages` and `drain`. */
#pragma once

#include "files/files.h"
#include "files/lines.h"

#define WAIT_FOR_A_CHANGE 0

struct stream {
    struct handle handle;
    const struct source *source;
    struct poller poller;
    bool has_heading;

    /*
     * A read takes whole records while they fit, so that a reader that leaves takes none with it.
     * Only a read too small for one record, such as a shell's, leaves a rest here.
     */
    pthread_mutex_t lock;
    char record[LINE_SIZE];
    size_t record_size;
    size_t record_given;
};

/* What a source has for a reader. */
struct offer {
    char *data;
    size_t room;
    size_t size;
    unsigned retry_ms; /* with EAGAIN: when to ask again, or WAIT_FOR_A_CHANGE */
};

struct source {
    size_t least_read;
    /*
     * Offers records until one is turned down or none is left. With no offer taken, 0 is the end of
     * the file and EAGAIN means not yet. A probe's offer has no data, and takes nothing.
     */
    int (*fill)(struct stream *stream, struct offer *offer);
};

/* True if the record was taken, and must now leave its queue. */
bool stream_offer(struct stream *stream, struct offer *offer, const void *record, size_t size);

void stream_begin(struct handle *handle, const struct source *source);
int stream_read(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
                const struct fuse_file_info *info);
bool stream_is_readable(struct handle *handle, struct fuse_pollhandle *kernel_handle);
void stream_release(struct handle *handle);

#define STREAM_KIND(opener)                                                                        \
    {                                                                                              \
        .handle_size = sizeof(struct stream), .is_stream = true, .open = (opener),                 \
        .read = stream_read, .is_readable = stream_is_readable, .release = stream_release          \
    }
