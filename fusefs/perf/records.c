/* Builds perf's records, and puts them in time order. */
#include "perf/perf.h"

#include <signal.h>

#define PID_LIMIT (1 << 22) /* the kernel's PID_MAX_LIMIT */

bool bytes_reserve(struct bytes *bytes, size_t more)
{
    if (bytes->data != NULL && more <= bytes->room - bytes->size)
        return true;

    const size_t room = MAX(bytes->size + more + 1, 2 * bytes->room);
    char *data = realloc(bytes->data, room);
    if (data != NULL)
        *bytes = (struct bytes){data, bytes->size, room};
    return data != NULL;
}

bool bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    if (!bytes_reserve(bytes, size))
        return false;
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return true;
}

bool records_add(struct bytes *records, const void *record, size_t size, const char *name,
                 const struct perf_sample_id *id)
{
    const size_t length = name != NULL ? strnlen(name, PATH_MAX - 1) : 0;
    const size_t body = size + (name != NULL ? roundup(length + 1, sizeof(uint64_t)) : 0);
    const size_t whole = body + (id != NULL ? sizeof(*id) : 0);
    if (!bytes_reserve(records, whole))
        return false;

    char *start = memset(records->data + records->size, 0, whole);
    memcpy(start, record, size);
    if (name != NULL)
        memcpy(start + size, name, length);
    if (id != NULL)
        memcpy(start + body, id, sizeof(*id));
    ((struct perf_event_header *)(void *)start)->size = (uint16_t)whole;
    records->size += whole;
    return true;
}

bool records_add_sample(struct bytes *records, uint64_t id, const pfm_dfl_smpl_entry_t *entry,
                        bool is_mem_format)
{
    const pfmc_mem_entry_t *access = (const void *)entry;
    const uint16_t mode = entry->ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    struct {
        struct perf_sample_record start;
        uint64_t rest[5];
    } sample = {
        .start = {
            {PERF_RECORD_SAMPLE, mode, 0}, id, entry->ip, entry->tgid, entry->pid, entry->tstamp}};
    const struct perf_sample_cpu cpu =
        is_mem_format
            ? (struct perf_sample_cpu){entry->cpu, access->operation, access->level, access->flags}
            : (struct perf_sample_cpu){.cpu = entry->cpu};
    uint64_t *end = sample.rest;

    if (is_mem_format)
        *end++ = access->address;
    memcpy(end++, &cpu, sizeof(cpu));
    *end++ = -entry->last_reset_val;
    if (is_mem_format) {
        *end++ = access->latency;
        *end++ = access->source;
    }
    sample.start.header.size = (uint16_t)((char *)end - (char *)&sample);
    return bytes_add(records, &sample, sample.start.header.size);
}

static uint64_t time_of(const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_SAMPLE)
        return ((const struct perf_sample_record *)record)->time;
    return ((const struct perf_sample_id *)(const void *)((const char *)record + record->size))[-1]
        .time;
}

typedef const struct perf_event_header *record_pointer;

/* Records of the same time keep their order. */
static int compare_times(const void *left, const void *right)
{
    const record_pointer a = *(const record_pointer *)left;
    const record_pointer b = *(const record_pointer *)right;

    return time_of(a) != time_of(b) ? (time_of(a) < time_of(b) ? -1 : 1) : (a > b) - (a < b);
}

/* Gives an array that points to each record, or NULL. */
static record_pointer *index_of(const struct bytes *records, size_t *count)
{
    struct bytes index = {0};
    bool has_room = bytes_reserve(&index, 0);

    FOR_EACH_RECORD (record, records)
        has_room = has_room && bytes_add(&index, &record, sizeof(record_pointer));
    *count = index.size / sizeof(record_pointer);
    if (!has_room)
        free(index.data);
    return has_room ? (void *)index.data : NULL;
}

bool records_release(struct recording *recording, uint64_t time)
{
    static const struct perf_event_header ROUND = {PERF_DATA_FINISHED_ROUND, 0, sizeof(ROUND)};
    struct bytes later = {0};
    size_t count = 0;
    record_pointer *index = index_of(&recording->held, &count);

    if (index == NULL || !bytes_reserve(&later, recording->held.size) ||
        !bytes_reserve(&recording->ready, recording->held.size + sizeof(ROUND))) {
        free(later.data);
        free((void *)index);
        return false;
    }
    for (size_t i = 1; i < count; i++)
        if (compare_times(&index[i - 1], &index[i]) > 0)
            qsort((void *)index, count, sizeof(record_pointer), compare_times);
    for (size_t i = 0; i < count; i++)
        bytes_add(time_of(index[i]) <= time ? &recording->ready : &later, index[i], index[i]->size);
    /* The mark tells perf that it need not keep the records for sorting. */
    if (later.size < recording->held.size)
        bytes_add(&recording->ready, &ROUND, sizeof(ROUND));
    free((void *)index);
    free(recording->held.data);
    recording->held = later;
    return true;
}

/* Walks backwards, since a live process needs its parent's records from before the fork. */
static void mark_unneeded(record_pointer *index, size_t count, bool *has_exited)
{
    while (count-- > 0) {
        const struct perf_task_record *task = (const void *)index[count];
        const uint32_t type = task->header.type;
        const bool is_task = type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;

        if ((!is_task && type != PERF_RECORD_COMM && type != PERF_RECORD_MMAP2) ||
            task->pid >= PID_LIMIT)
            continue;
        if (type == PERF_RECORD_EXIT && task->pid == task->tid)
            has_exited[task->pid] = kill((pid_t)task->pid, 0) != 0 && errno == ESRCH;
        if (has_exited[task->pid])
            index[count] = NULL;
        else if (type == PERF_RECORD_FORK && task->ppid < PID_LIMIT)
            has_exited[task->ppid] = false;
    }
}

void records_prune(struct bytes *history)
{
    size_t count = 0;
    record_pointer *index = index_of(history, &count);
    bool *has_exited = calloc(PID_LIMIT, sizeof(bool));

    if (index != NULL && has_exited != NULL) {
        mark_unneeded(index, count, has_exited);
        history->size = 0;
        for (size_t i = 0; i < count; i++) {
            const size_t size = index[i] != NULL ? index[i]->size : 0;
            if (size > 0)
                memmove(history->data + history->size, index[i], size);
            history->size += size;
        }
    }
    free(has_exited);
    free((void *)index);
}
