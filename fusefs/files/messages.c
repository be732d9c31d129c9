/* Serves `msg` and `messages`, which share a queue. A read gives one message, as in perfmon2. */
#include "files/stream.h"

#include <sys/socket.h>

static int fill(struct stream *stream, struct offer *offer)
{
    pfarg_msg_t message;
    char line[LINE_SIZE];
    const int result =
        node_message(stream->handle.node, &message, offer->data == NULL ? MSG_PEEK : 0);

    if (result == 0 && stream->handle.file->kind == &MSG_KIND) {
        stream_offer(stream, offer, &message, sizeof(message));
    } else if (result == 0) {
        line_of_message(&message, line);
        stream_offer(stream, offer, line, strlen(line));
    }
    return result;
}

static int open_queue(struct handle *handle)
{
    if (handle->node->program != 0)
        return set_error(EPERM, "the messages belong to process %d, which would miss any read here",
                         handle->node->program);
    return stream_begin(handle, fill, handle->file->kind == &MSG_KIND ? sizeof(pfarg_msg_t) : 1);
}

const struct file_kind MSG_KIND = STREAM_KIND(open_queue, stream_release, false);
const struct file_kind MESSAGES_KIND = STREAM_KIND(open_queue, stream_release, false);
