/* `msg` and `messages`: one queue, and one message to a read, as perfmon2 gave them. */
#include "files/stream.h"

#include <string.h>
#include <sys/socket.h>

static int next_message(const struct stream *stream, const struct offer *offer,
                        pfarg_msg_t *message)
{
    return node_message(stream->handle.node, message, offer->data == NULL ? MSG_PEEK : 0);
}

static int fill_binary(struct stream *stream, struct offer *offer)
{
    pfarg_msg_t message;
    const int result = next_message(stream, offer, &message);

    if (result == 0)
        stream_offer(stream, offer, &message, sizeof(message));
    return result;
}

static int fill_text(struct stream *stream, struct offer *offer)
{
    pfarg_msg_t message;
    const int result = next_message(stream, offer, &message);

    if (result == 0) {
        char line[LINE_SIZE];
        line_of_message(&message, line);
        stream_offer(stream, offer, line, strlen(line));
    }
    return result;
}

static int open_queue(struct handle *handle, pid_t opener)
{
    static const struct source BINARY = {sizeof(pfarg_msg_t), fill_binary};
    static const struct source TEXT = {1, fill_text};

    (void)opener;
    if (handle->node->program != 0)
        return set_error(EPERM, "the messages belong to process %d, which would miss any read here",
                         handle->node->program);
    stream_begin(handle, handle->file->kind == &MSG_KIND ? &BINARY : &TEXT);
    return 0;
}

const struct file_kind MSG_KIND = STREAM_KIND(open_queue);
const struct file_kind MESSAGES_KIND = STREAM_KIND(open_queue);
