/* Maps a ring, and parses its records. */
#include "kernel/ring.h"

#include "support/sys.h"

#include <string.h>

#define WORD sizeof(uint64_t)
/* The longest sample, with the LOST record that may precede it. */
#define LONGEST_WRITE (sizeof(struct ring_record) + 8 * WORD)

#define PAYLOAD_TYPES (PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_INTR)

/* The engine's lock guards this, and a signal handler's stack may be small. */
static struct payload payload;

int ring_map(struct ring *ring, int fd, size_t size, size_t least)
{
    const size_t page_size = sys_page_size();
    struct perf_event_mmap_page *page = NULL;
    int result;

    while ((result = kernel->map(fd, page_size + size, &page)) < 0) {
        if ((result != -EPERM && result != -ENOMEM) || size <= page_size || size <= least)
            return result;
        size /= 2;
    }
    *ring = (struct ring){
        .page = page, .size = size, .words = (const uint64_t *)(void *)page + page_size / WORD};
    return 0;
}

void ring_unmap(struct ring *ring)
{
    if (ring->page != NULL)
        kernel->unmap(ring->page, sys_page_size() + ring->size);
    *ring = (struct ring){0};
}

bool ring_has_records(const struct ring *ring)
{
    return ring->size != 0 &&
           __atomic_load_n(&ring->page->data_head, __ATOMIC_RELAXED) != ring->tail;
}

bool ring_begin(struct ring *ring)
{
    if (ring->size == 0)
        return false;
    /* The records up to the head must be read after the head itself. */
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    ring->overran = false;
    return ring->head != ring->tail;
}

/* Records are whole words, so reading word by word needs no care where one wraps. */
struct cursor {
    const struct ring *ring;
    uint64_t at;
};

static uint64_t take_word(struct cursor *cursor)
{
    const uint64_t word = cursor->ring->words[(cursor->at & (cursor->ring->size - 1)) / WORD];

    cursor->at += WORD;
    return word;
}

static void take_halves(struct cursor *cursor, uint32_t *first, uint32_t *second)
{
    const uint64_t word = take_word(cursor);
    uint32_t halves[2];

    memcpy(halves, &word, sizeof(halves));
    *first = halves[0];
    *second = halves[1];
}

static uint64_t take_if(struct cursor *cursor, uint64_t present)
{
    return present != 0 ? take_word(cursor) : 0;
}

/*
 * A counter that excludes the kernel can still skid into it, and the sample's address is then the
 * kernel's or 0. Such a counter asks for the user's instruction pointer as its only register.
 */
static void take_user_ip(struct cursor *cursor, unsigned misc, struct sample *sample)
{
    if (take_word(cursor) == PERF_SAMPLE_REGS_ABI_NONE)
        return;

    const uint64_t user_ip = take_word(cursor);
    if (sample->ip == 0 || (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
        sample->ip = user_ip;
}

/* A sample has one kind of payload at most. */
static void take_payload(struct cursor *cursor, uint64_t words, struct sample *sample)
{
    payload.count = words < PAYLOAD_WORDS ? words : PAYLOAD_WORDS;
    for (size_t i = 0; i < payload.count; i++)
        payload.words[i] = take_word(cursor);
    cursor->at += (words - payload.count) * WORD;
    sample->payload = words != 0 ? &payload : NULL;
}

/* IBS's raw data is half a word of capabilities, beside the size, and then the registers. */
static void take_raw_or_branches(struct cursor *cursor, uint64_t type, struct sample *sample)
{
    uint32_t size, capabilities;

    if ((type & PERF_SAMPLE_RAW) != 0) {
        take_halves(cursor, &size, &capabilities);
        take_payload(cursor, size / WORD, sample);
    } else {
        take_payload(cursor, take_word(cursor) * (sizeof(struct perf_branch_entry) / WORD), sample);
    }
}

static bool take_sample(struct cursor *cursor, uint64_t type, unsigned misc,
                        struct ring_record *record)
{
    struct sample *sample = &record->sample;
    struct group_reading *reading = &record->reading;
    uint32_t reserved;

    sample->ip = take_word(cursor);
    take_halves(cursor, &sample->pid, &sample->tid);
    sample->time = take_word(cursor);
    sample->address = take_if(cursor, type & PERF_SAMPLE_ADDR);
    record->id = take_word(cursor);
    take_halves(cursor, &sample->cpu, &reserved);
    reading->members = take_if(cursor, type & PERF_SAMPLE_READ);
    reading->enabled = take_if(cursor, type & PERF_SAMPLE_READ);
    reading->running = take_if(cursor, type & PERF_SAMPLE_READ);
    if (reading->members > RING_MAX_MEMBERS)
        return false;
    for (size_t i = 0; i < reading->members; i++)
        reading->counts[i] = take_word(cursor);
    sample->payload = NULL;
    if ((type & (PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK)) != 0)
        take_raw_or_branches(cursor, type, sample);
    if ((type & PERF_SAMPLE_REGS_USER) != 0)
        take_user_ip(cursor, misc, sample);
    sample->latency = 0;
    sample->data_source = 0;
    if ((type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_REGS_INTR)) == 0)
        return true;

    const uint64_t latency = take_if(cursor, type & PERF_SAMPLE_WEIGHT);
    sample->latency = latency < UINT32_MAX ? (uint32_t)latency : UINT32_MAX;
    sample->data_source = take_if(cursor, type & PERF_SAMPLE_DATA_SRC);
    if (take_if(cursor, type & PERF_SAMPLE_REGS_INTR) != PERF_SAMPLE_REGS_ABI_NONE)
        take_payload(cursor, bit_count(PEBS_REGISTERS), sample);
    return true;
}

/* The record ends with the thread and the time. */
static void take_sideband(struct ring *ring, struct perf_event_header header,
                          struct ring_record *record)
{
    struct cursor cursor = {.ring = ring, .at = ring->tail - 2 * WORD};
    struct sample *sample = &record->sample;

    take_halves(&cursor, &sample->pid, &sample->tid);
    sample->time = take_word(&cursor);
    record->size = header.size;
    record->ends_exec =
        header.type == PERF_RECORD_EXIT && ring->exec_tid != 0 && ring->exec_tid == sample->tid;
    record->since_exec = sample->time - ring->exec_time;

    const bool is_exec =
        header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    ring->exec_tid = is_exec ? sample->tid : 0;
    ring->exec_time = sample->time;
}

enum ring_item ring_next(struct ring *ring, uint64_t sample_type, struct ring_record *record)
{
    while (ring->tail != ring->head) {
        struct cursor cursor = {.ring = ring, .at = ring->tail};
        const uint64_t first = take_word(&cursor);
        struct perf_event_header header;

        memcpy(&header, &first, sizeof(header));
        if (header.size == 0 || header.size % WORD != 0 || header.size > ring->head - ring->tail) {
            ring->tail = ring->head; /* nothing after a broken record can be trusted */
            ring->overran = true;
            break;
        }
        ring->tail += header.size;
        if (header.type == PERF_RECORD_THROTTLE) {
            take_word(&cursor); /* the time */
            record->id = take_word(&cursor);
            return RING_THROTTLE;
        }
        if (header.type == PERF_RECORD_MMAP2 || header.type == PERF_RECORD_COMM ||
            header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
            take_sideband(ring, header, record);
            return RING_SIDEBAND;
        }
        if (header.type == PERF_RECORD_LOST)
            ring->exec_tid = 0;
        if (header.type == PERF_RECORD_SAMPLE &&
            take_sample(&cursor, sample_type, header.misc, record) && cursor.at == ring->tail)
            return RING_SAMPLE;
    }
    /* The kernel may overwrite the records only after they have been read. */
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_SEQ_CST);
    /* The ring may have filled during the pass. */
    const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST);
    const size_t longest = LONGEST_WRITE + (sample_type & PAYLOAD_TYPES ? sizeof(payload) : 0);
    ring->overran |= head - ring->released + longest + ring->margin > ring->size;
    ring->released = ring->tail;
    return RING_END;
}

void ring_copy_latest(const struct ring *ring, size_t size, void *to)
{
    struct cursor cursor = {.ring = ring, .at = ring->tail - size};

    for (uint64_t *word = to; cursor.at != ring->tail; word++)
        *word = take_word(&cursor);
}
