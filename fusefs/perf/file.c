/* Serves `perf.data`. Each reader gets every event and mapping, and each sample goes to one reader.
 */
#include "perf/perf.h"

#define LEAST_PRUNED_SIZE ((size_t)1 << 20)

static bool is_history(const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_LOST)
        return ((const struct perf_lost_record *)record)->lost > 0;
    return record->type != PERF_RECORD_SAMPLE && record->type != PERF_RECORD_LOST_SAMPLES &&
           record->type != PERF_DATA_FINISHED_ROUND;
}

/* Returns true once the reader has had everything, false if the reply is full, or ENOMEM. */
static int offer_records(struct stream *stream, struct offer *offer, struct recording *recording)
{
    while (stream->history_given < recording->history.size) {
        const struct perf_event_header *record =
            (const void *)(recording->history.data + stream->history_given);
        if (!stream_offer(stream, offer, record, record->size))
            return false;
        stream->history_given += record->size;
    }
    while (recording->given < recording->ready.size) {
        const struct perf_event_header *record =
            (const void *)(recording->ready.data + recording->given);
        if (is_history(record) && !bytes_reserve(&recording->history, record->size))
            return no_memory();
        if (!stream_offer(stream, offer, record, record->size))
            return false;
        if (is_history(record))
            bytes_add(&recording->history, record, record->size);
        stream->history_given = recording->history.size;
        recording->given += record->size;
    }
    free(recording->ready.data);
    recording->ready = (struct bytes){0};
    recording->given = 0;
    if (recording->readers == 1 &&
        recording->history.size > 2 * recording->pruned_size + LEAST_PRUNED_SIZE) {
        records_prune(&recording->history);
        stream->history_given = recording->pruned_size = recording->history.size;
    }
    return true;
}

static int fill_locked(struct stream *stream, struct offer *offer)
{
    static const struct perf_pipe_header HEADER = {PERF_DATA_MAGIC, sizeof(HEADER)};
    struct node *node = stream->handle.node;

    if (!stream->has_heading)
        stream->has_heading = stream_offer(stream, offer, &HEADER, sizeof(HEADER));
    for (int state = RECORDING_HAS_MORE; stream->has_heading; state = recording_gather(node)) {
        const int has_had_all = offer_records(stream, offer, node->drained.recording);

        if (has_had_all <= 0 || offer->size > 0)
            return MIN(has_had_all, 0);
        if (state != RECORDING_HAS_MORE)
            return state;
        if (offer->may_wait && drained_rests(node))
            return -EAGAIN;
    }
    return 0;
}

static int fill(struct stream *stream, struct offer *offer)
{
    pthread_mutex_lock(&stream->handle.node->drained.lock);
    const int result = fill_locked(stream, offer);
    pthread_mutex_unlock(&stream->handle.node->drained.lock);
    return result;
}

static int open_perf_data(struct handle *handle)
{
    struct node *node = handle->node;
    struct context_status status;

    pthread_mutex_lock(&node->drained.lock);
    int result = drained_look(node, &status);
    if (result == 0)
        result = recording_of(node) != NULL ? events_learn(node, status.buffer.format == BUFFER_MEM)
                                            : no_memory();
    if (result == 0)
        result = stream_begin(handle, fill, 1);
    if (result == 0)
        node->drained.recording->readers++;
    else if (node->drained.streams == 0)
        lookout_forget(node);
    pthread_mutex_unlock(&node->drained.lock);
    return result;
}

static void release_perf_data(struct handle *handle)
{
    pthread_mutex_lock(&handle->node->drained.lock);
    handle->node->drained.recording->readers--;
    pthread_mutex_unlock(&handle->node->drained.lock);
    stream_release(handle);
}

const struct file_kind PERF_DATA_KIND = STREAM_KIND(open_perf_data, release_perf_data, true);
