/* Gathers a node's samples, losses and sideband into its recording. */
#include "perf/perf.h"
#include "support/proc.h"

#include <dirent.h>

#define SIDEBAND_CHUNK ((size_t)64 << 10)

/* The engine's sideband records end with the start of a perf_sample_id. */
#define ENGINE_ID_SIZE offsetof(struct perf_sample_id, cpu)

static void free_recording(struct recording *recording)
{
    mappings_forget(recording);
    free(recording->held.data);
    free(recording->ready.data);
    free(recording->history.data);
    free(recording->labels.data);
    free(recording);
}

struct recording *recording_of(struct node *node)
{
    if (node->drained.recording == NULL)
        node->drained.recording = calloc(1, sizeof(struct recording));
    node->drained.free_recording = free_recording;
    return node->drained.recording;
}

/* Room is made first, since records that have left the engine cannot be put back. */
static int take_sideband(struct node *node, struct recording *recording)
{
    struct bytes chunk = {0};
    int64_t size = 1;

    while (recording->has_sideband && size > 0) {
        const bool has_room = bytes_reserve(&chunk, SIDEBAND_CHUNK) &&
                              bytes_reserve(&recording->held, 2 * SIDEBAND_CHUNK);
        struct call call = {.op = CALL_DRAIN_SIDEBAND, .data = chunk.data, .size = SIDEBAND_CHUNK};

        size = has_room ? node_call(node, &call) : no_memory();
        FOR_EACH_RECORD (record, &((struct bytes){chunk.data, (size_t)MAX(size, 0), 0})) {
            const size_t body = record->size - ENGINE_ID_SIZE;
            struct perf_sample_id id = {0};

            memcpy(&id, (const char *)record + body, ENGINE_ID_SIZE);
            if (id.time == 0) /* the engine does not date its own record of a loss */
                id.time = recording->newest;
            records_add(&recording->held, record, body, NULL, &id);
            if (record->type == PERF_RECORD_LOST) /* perf knows no event by the engine's id */
                ((struct perf_lost_record *)(void *)(recording->held.data + recording->held.size -
                                                     body - sizeof(id)))
                    ->id = 0;
            recording->newest = MAX(recording->newest, id.time);
        }
    }
    free(chunk.data);
    return size < 0 && size != -ENOENT ? (int)size : 0;
}

static struct batch batch_of(pfmc_iter_t entries)
{
    struct batch batch = {UINT64_MAX, 0, entries.head_size == sizeof(pfmc_mem_entry_t)};

    for (const pfm_dfl_smpl_entry_t *entry;
         entries.left > 0 && (entry = pfmc_iter_next(&entries)) != NULL;) {
        batch.first = MIN(batch.first, entry->tstamp);
        batch.last = MAX(batch.last, entry->tstamp);
    }
    return batch;
}

static int take_samples(struct node *node, struct recording *recording)
{
    struct drained *drained = &node->drained;
    const struct batch batch = batch_of(drained->unread);
    const int result = recording->labels_are_current ? 0 : events_learn(node, batch.has_data);
    pfmc_iter_t rest = drained->unread;

    if (result < 0)
        return result;
    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&rest)) != NULL;
         drained->unread = rest) {
        const uint64_t id = events_id(recording, entry, batch.has_data);

        if (id == 0 ||
            (!recording->has_sideband && !mappings_look(recording, (pid_t)entry->tgid, &batch)) ||
            !records_add_sample(&recording->held, id, entry, batch.has_data))
            return no_memory();
    }
    recording->newest = MAX(recording->newest, batch.last + 1);
    drained_forget(drained);
    return rest.left == 0 ? 0 : set_error(EPROTO, "a drained entry is damaged");
}

static bool take_gaps(struct drained *drained, struct recording *recording)
{
    const struct perf_sample_id id = {.time = recording->newest};
    const struct perf_lost_record full = {.header.type = PERF_RECORD_LOST};
    const struct perf_lost_samples_record lost = {{PERF_RECORD_LOST_SAMPLES, 0, 0},
                                                  drained->untold_lost};

    /* A watched program's count of fills is its own word, and must not make work without end. */
    for (drained->untold_fills = MIN(drained->untold_fills, UINT16_MAX); drained->untold_fills > 0;
         drained->untold_fills--)
        if (!records_add(&recording->held, &full, sizeof(full), NULL, &id))
            return false;
    if (lost.lost > 0 && !records_add(&recording->held, &lost, sizeof(lost), NULL, &id))
        return false;
    drained->untold_lost = 0;
    return true;
}

/*
 * Records come from several rings. Whatever happened before the newest record of the previous
 * round has arrived by the end of this round, so the records up to that time can be given out.
 */
int recording_gather(struct node *node)
{
    struct drained *drained = &node->drained;
    struct recording *recording = drained->recording;
    const bool had_entries = drained_has_something(drained);
    const uint64_t settled = recording->newest;
    const int state = had_entries ? 0 : drained_refill(node, false);
    const bool is_over = state == 0 && !drained_has_something(drained);
    int result = state == -EAGAIN ? 0 : state;

    if (result == 0 && !mappings_add_kernel(recording))
        result = no_memory();
    if (result == 0 && drained->unread.left > 0)
        result = take_samples(node, recording);
    if (result == 0)
        result = take_sideband(node, recording);
    if (result == 0 && !take_gaps(drained, recording))
        result = no_memory();
    if (result < 0)
        return result;

    /* perf cannot parse any record before it knows an event. */
    if (recording->events == 0)
        return state;
    if (!had_entries && !records_release(recording, is_over ? UINT64_MAX : settled))
        return no_memory();
    if (state == -EAGAIN && recording->held.size > 0)
        lookout_arm(node, true, drained->lookout.interval_ns);
    return is_over || state == -EAGAIN ? state : RECORDING_HAS_MORE;
}

/* Notes the time of the last sample so far, without taking any sample from the buffer. */
static int note_last_sample(struct node *node, const struct context_status *status, uint64_t *time)
{
    struct answer buffer = {0};
    const int result = status->samples > 0 ? node_fetch(node, CALL_COPY_BUFFER, &buffer) : 0;
    const pfm_dfl_smpl_hdr_t *header = buffer.data;

    *time = MAX(*time, batch_of(node->drained.unread).last);
    if (buffer.size > sizeof(*header) && header->hdr_entry_extra <= MEM_ENTRY_EXTRA)
        *time = MAX(
            *time,
            batch_of(pfmc_iter_drained(header, header + 1, buffer.size - sizeof(*header))).last);
    free(buffer.data);
    return result;
}

int recording_begin_change(struct node *node, const struct context_status *status)
{
    pthread_mutex_lock(&node->drained.lock);
    if (status->samples == 0 && node->drained.unread.left == 0)
        return 0;

    struct recording *recording = recording_of(node);
    if (recording == NULL)
        return no_memory();

    const int result = events_learn(node, status->buffer.format == BUFFER_MEM);
    return result < 0 ? result : note_last_sample(node, status, &recording->changed_at);
}

void recording_end_change(struct node *node)
{
    if (node->drained.recording != NULL)
        node->drained.recording->labels_are_current = false;
    pthread_mutex_unlock(&node->drained.lock);
}

static bool look_at_every_process(struct recording *recording, const struct batch *batch)
{
    DIR *processes = opendir("/proc");
    bool has_room = processes != NULL;

    for (const struct dirent *entry; has_room && (entry = readdir(processes)) != NULL;)
        if (text_number(entry->d_name, 10) != 0)
            has_room = mappings_look(recording, (pid_t)text_number(entry->d_name, 10), batch);
    if (processes != NULL)
        closedir(processes);
    return has_room;
}

/* The mappings found now are dated after the samples of earlier loads, which may still be unread.
 */
static bool look_at_target(struct node *node, struct recording *recording,
                           const struct context_status *status)
{
    struct thread_status target;
    struct batch batch = {recording->newest, 0, status->buffer.format == BUFFER_MEM};

    if (note_last_sample(node, status, &batch.first) < 0)
        return false;
    batch.first = batch.last = batch.first + (batch.first != 0);
    if (status->flags & PFM_FL_SYSTEM_WIDE)
        return look_at_every_process(recording, &batch);

    const int result = proc_thread_status(status->target, &target);
    return result == 0 ? mappings_look(recording, target.pid, &batch)
                       : !sys_is_resource_error(result);
}

/* If this fails, the mappings are read with each batch, as for a context without sideband. */
void recording_note_load(struct node *node)
{
    struct context_status status;

    pthread_mutex_lock(&node->drained.lock);
    const bool has_sideband =
        node_status(node, &status) == 0 && (status.flags & CONTEXT_FL_SIDEBAND);
    struct recording *recording = has_sideband ? recording_of(node) : node->drained.recording;
    if (recording != NULL) {
        mappings_forget(recording);
        recording->has_sideband = has_sideband && look_at_target(node, recording, &status);
        mappings_forget(recording);
    }
    pthread_mutex_unlock(&node->drained.lock);
}

void recording_prepare_load(struct node *node)
{
    pthread_mutex_lock(&node->drained.lock);
    if (node->drained.recording != NULL)
        take_sideband(node, node->drained.recording);
    pthread_mutex_unlock(&node->drained.lock);
}

static void drop_samples(struct bytes *records, size_t from)
{
    size_t kept = 0;

    FOR_EACH_RECORD (record, records) {
        const size_t size = record->size;
        const bool is_gap = record->type == PERF_RECORD_LOST_SAMPLES ||
                            (record->type == PERF_RECORD_LOST &&
                             ((const struct perf_lost_record *)record)->lost == 0);

        if ((const char *)record >= records->data + from && record->type != PERF_RECORD_SAMPLE &&
            !is_gap) {
            memmove(records->data + kept, record, size);
            kept += size;
        }
    }
    records->size = kept;
}

void recording_discard(struct node *node, const struct context_status *status)
{
    struct drained *drained = &node->drained;

    pthread_mutex_lock(&drained->lock);
    drained_forget(drained);
    drained_note_gaps(drained, status->fills, status->lost);
    drained->untold_fills = drained->untold_lost = 0;
    if (drained->recording != NULL) {
        drop_samples(&drained->recording->held, 0);
        drop_samples(&drained->recording->ready, drained->recording->given);
        drained->recording->given = 0;
    }
    pthread_mutex_unlock(&drained->lock);
}
