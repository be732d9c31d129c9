/* Reads pfmfs's perf.data, and keeps each process's mappings as they were at each sample. */
#include "pfmreport.h"

#include <time.h>

struct event {
    uint64_t id;
    bool is_mem_format;
    struct counter *counter; /* NULL until the event has its name */
};

struct stream {
    struct source *source;
    struct profile *profile;
    struct evidence evidence;
    void *processes;
    struct process *latest;
    struct event *events;
    size_t event_count;
};

static union {
    struct perf_event_header header;
    struct perf_attr_record attr;
    struct perf_update_record update;
    struct perf_sample_record sample;
    struct perf_comm_record comm;
    struct perf_task_record task;
    struct perf_mmap2_record mmap2;
    struct perf_lost_record lost;
    struct perf_lost_samples_record lost_samples;
    char bytes[UINT16_MAX + 1];
    uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
} record;

static _Noreturn void refuse(const struct stream *stream, const char *fault)
{
    fail(EXIT_FAILURE, "%s %s, at byte %" PRIu64, stream->source->path, fault,
         stream->source->offset);
}

/* Checks that the record has `size` bytes, and gives the text that follows them. */
static const char *text_after(const struct stream *stream, size_t size)
{
    if (record.header.size < size)
        refuse(stream, "is damaged: a record is too short");
    record.bytes[record.header.size] = '\0';
    return record.bytes + size;
}

static int compare_processes(const void *left, const void *right)
{
    return COMPARE(((const struct process *)left)->pid, ((const struct process *)right)->pid);
}

static void free_process(void *process)
{
    free(((struct process *)process)->mappings);
    free(process);
}

static struct process *process_of(struct stream *stream, uint32_t pid)
{
    if (stream->latest != NULL && stream->latest->pid == pid)
        return stream->latest;

    const struct process key = {.pid = pid};
    struct process **found = must_have(tsearch(&key, &stream->processes, compare_processes));
    if (*found == &key)
        *found = memcpy(must_have(malloc(sizeof(key))), &key, sizeof(key));
    return stream->latest = *found;
}

static struct event *event_of(const struct stream *stream, uint64_t id)
{
    const uint64_t index = (id >> 32) - 1;

    if (index >= stream->event_count || stream->events[index].id != id)
        refuse(stream, "is damaged: a record is of no event");
    return &stream->events[index];
}

/* The ids come last, since the size of the attributes depends on the build. */
static void add_event(struct stream *stream)
{
    text_after(stream, sizeof(record.header) + PERF_ATTR_SIZE_VER0 + sizeof(uint64_t));

    const uint64_t type = record.attr.attr.sample_type;
    const uint64_t id = record.words[record.header.size / sizeof(uint64_t) - 1];
    if ((type != PERF_DATA_SAMPLE_TYPE && type != PERF_DATA_MEM_SAMPLE_TYPE) ||
        id >> 32 != stream->event_count + 1)
        refuse(stream, "is not from pfmfs, so use perf report: it has an event of another kind");
    stream->events =
        must_have(reallocarray(stream->events, stream->event_count + 1, sizeof(struct event)));
    stream->events[stream->event_count++] =
        (struct event){id, type == PERF_DATA_MEM_SAMPLE_TYPE, NULL};
}

static void name_event(struct stream *stream)
{
    const char *name = intern(text_after(stream, sizeof(record.update)));
    const uint64_t id = record.update.id;

    event_of(stream, id)->counter = profile_counter(
        stream->profile,
        (struct counter){.set = (uint16_t)(id >> 16), .pmd = (uint16_t)id, .event = name});
    if (strcmp(name, "task-clock:u") == 0 || strcmp(name, "cpu-clock:u") == 0)
        stream->profile->user_clock = name;
}

static bool is_wanted(struct profile *profile, uint32_t pid, uint32_t tid)
{
    bool has_pids = false;

    for (struct maps *maps = profile->maps;
         maps != NULL && maps < profile->maps + profile->maps_count; maps++) {
        if (maps->path != NULL || maps->wanted == 0)
            continue;
        has_pids = true;
        if ((uint32_t)maps->wanted == pid || (uint32_t)maps->wanted == tid) {
            maps->process.pid = pid;
            return true;
        }
    }
    return !has_pids;
}

static void add_sample(struct stream *stream)
{
    text_after(stream, sizeof(record.sample));

    const struct event *event = event_of(stream, record.sample.id);
    const uint64_t *rest = record.words + sizeof(record.sample) / sizeof(uint64_t);
    struct perf_sample_cpu cpu;

    if (event->counter == NULL)
        refuse(stream, "is damaged: a sample's event has no name");
    if (event->is_mem_format)
        text_after(stream, sizeof(record.sample) + 5 * sizeof(uint64_t));
    memcpy(&cpu, &rest[1], sizeof(cpu));

    const pfmc_mem_entry_t access = {
        .address = rest[0], .latency = (uint32_t)rest[3], .level = cpu.level, .flags = cpu.flags};
    if (is_wanted(stream->profile, record.sample.pid, record.sample.tid))
        profile_add(stream->profile,
                    &(struct sample){event->counter, record.sample.pid, record.sample.ip,
                                     event->is_mem_format ? &access : NULL,
                                     process_of(stream, record.sample.pid),
                                     stream->evidence.is_this_boot});
}

static void add_mapping(struct stream *stream)
{
    const char *name = text_after(stream, sizeof(record.mmap2));
    uint64_t boot[2];

    if (record.mmap2.pid != UINT32_MAX) {
        process_map(process_of(stream, record.mmap2.pid), &record.mmap2, name, &stream->evidence);
        return;
    }
    read_boot_id(&boot[0], &boot[1]);
    stream->evidence.is_this_boot =
        boot[0] != 0 && boot[0] == record.mmap2.ino && boot[1] == record.mmap2.ino_generation;
}

static void name_process(struct stream *stream)
{
    const char *name = text_after(stream, sizeof(record.comm));
    struct process *process = process_of(stream, record.comm.pid);

    if (record.comm.pid == record.comm.tid)
        process->command = intern(name);
    if (record.header.misc & PERF_RECORD_MISC_COMM_EXEC)
        process->count = 0;
}

static void fork_process(struct stream *stream)
{
    text_after(stream, sizeof(record.task));

    const struct process *parent = process_of(stream, record.task.ppid);
    struct process *child = process_of(stream, record.task.pid);
    if (child == parent)
        return;
    child->command = parent->command;
    child->count = parent->count;
    child->mappings =
        must_have(reallocarray(child->mappings, parent->count + 1, sizeof(struct mapping)));
    if (parent->count > 0)
        memcpy(child->mappings, parent->mappings, parent->count * sizeof(struct mapping));
}

static void forget_processes(struct stream *stream)
{
    tdestroy(stream->processes, free_process);
    stream->processes = NULL;
    stream->latest = NULL;
}

/* A record that was lost may have replaced any mapping. */
static void add_loss(struct stream *stream)
{
    text_after(stream, sizeof(record.lost));
    if (record.lost.lost == 0) {
        stream->profile->fills++;
        return;
    }
    stream->profile->has_lost_mappings = true;
    forget_processes(stream);
}

static void add_lost_samples(struct stream *stream)
{
    text_after(stream, sizeof(record.lost_samples));
    stream->profile->lost += record.lost_samples.lost;
}

/* Returns false at the end of the file. */
static bool read_record(const struct stream *stream)
{
    FILE *file = stream->source->file;
    const size_t head = (fread_unlocked)(&record.header, 1, sizeof(record.header), file);
    const size_t rest = record.header.size - sizeof(record.header);

    if (head == sizeof(record.header) &&
        (record.header.size < head || rest % sizeof(uint64_t) != 0))
        refuse(stream, "is damaged: a record has an impossible size");

    const bool is_whole = head == sizeof(record.header) &&
                          (fread_unlocked)(record.bytes + head, 1, rest, file) == rest;
    if (ferror_unlocked(file))
        fail(EXIT_FAILURE, "%s: %s", stream->source->path, strerror(errno));
    if (head > 0 && !is_whole)
        refuse(stream, "is truncated inside a record");
    return is_whole;
}

bool stream_read(struct source *source, struct profile *profile)
{
    static void (*const READERS[])(struct stream *) = {
        [PERF_RECORD_SAMPLE] = add_sample, [PERF_RECORD_MMAP2] = add_mapping,
        [PERF_RECORD_COMM] = name_process, [PERF_RECORD_FORK] = fork_process,
        [PERF_RECORD_LOST] = add_loss,     [PERF_RECORD_LOST_SAMPLES] = add_lost_samples,
        [PERF_DATA_ATTR] = add_event,      [PERF_DATA_EVENT_UPDATE] = name_event,
    };
    /* Static, so that the memory stays reachable if a refusal ends the reading. */
    static struct stream stream;
    struct perf_pipe_header header;
    struct stat file;

    if (!source_has_bytes(source, sizeof(header)))
        return false;
    memcpy(&header, source->bytes, sizeof(header));
    if (header.magic != PERF_DATA_MAGIC)
        return false;
    if (header.size != sizeof(header))
        fail(EXIT_FAILURE, "%s is from perf record, not from pfmfs: use perf report", source->path);

    forget_processes(&stream);
    stream = (struct stream){.source = source, .profile = profile, .events = stream.events};
    /* pfmfs's own file is as old as its context, and has no time of saving. */
    if (fstat(fileno(source->file), &file) == 0 && lseek(fileno(source->file), 0, SEEK_CUR) >= 0)
        stream.evidence.seen_by = file.st_mtim;
    for (source->offset = sizeof(header); read_record(&stream);
         source->offset += record.header.size)
        if (record.header.type < sizeof(READERS) / sizeof(READERS[0]) &&
            READERS[record.header.type] != NULL)
            READERS[record.header.type](&stream);
    return true;
}
