/* Maps a ring, and parses its records. */
#include "kernel/ring.h"

#include "support/sys.h"

#include <string.h>

#define WORD sizeof(uint64_t)
/* The longest sample, with the LOST record that may precede it. */
#define LONGEST_WRITE (sizeof(struct ring_record) + 8 * WORD)

/* No sample that is asked for is longer. */
#define LONGEST_SAMPLE ((size_t)1536)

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

struct cursor {
    const uint64_t *at;
    const uint64_t *end; /* of the record */
};

static uint64_t word_at(const struct ring *ring, uint64_t offset)
{
    return ring->words[(offset & (ring->size - 1)) / WORD];
}

static void copy_words(const struct ring *ring, uint64_t offset, size_t size, uint64_t *to)
{
    for (const uint64_t end = offset + size; offset != end; offset += WORD)
        *to++ = word_at(ring, offset);
}

/*
 * The words after the header of the sample that ends at the tail. A sample near the ring's end is
 * copied, since it may wrap, and since the parser reads on past the end of a broken one.
 */
static struct cursor open_sample(const struct ring *ring, size_t size)
{
    static uint64_t copy[2 * LONGEST_SAMPLE / WORD];
    const size_t offset = (size_t)(ring->tail - size) & (ring->size - 1);
    const uint64_t *start = ring->words + offset / WORD;

    if (UNLIKELY(offset + size + LONGEST_SAMPLE > ring->size)) {
        copy_words(ring, offset, size, copy);
        start = copy;
    }
    return (struct cursor){start + 1, start + size / WORD};
}

static uint64_t take_word(struct cursor *cursor)
{
    return *cursor->at++;
}

static void take_halves(struct cursor *cursor, uint32_t *first, uint32_t *second)
{
    uint32_t halves[2];

    memcpy(halves, cursor->at++, sizeof(halves));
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
static ALWAYS_INLINE void take_payload(struct cursor *cursor, uint64_t words, struct sample *sample)
{
    if (cursor->at > cursor->end || words > (uint64_t)(cursor->end - cursor->at)) {
        cursor->at = cursor->end + 1;
        return;
    }
    payload.count = words < PAYLOAD_WORDS ? words : PAYLOAD_WORDS;
    memcpy(payload.words, cursor->at, (size_t)payload.count * WORD);
    cursor->at += words;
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

static bool take_reading(struct cursor *cursor, struct group_reading *reading)
{
    const uint64_t members = reading->members = take_word(cursor);

    reading->enabled = take_word(cursor);
    reading->running = take_word(cursor);
    if (members > RING_MAX_MEMBERS)
        return false;
    for (size_t i = 0; i < members; i++)
        reading->counts[i] = take_word(cursor);
    return true;
}

static bool take_sample(struct cursor *cursor, uint64_t type, unsigned misc,
                        struct ring_record *record)
{
    struct sample *sample = &record->sample;
    struct group_reading *reading = &record->reading;
    uint32_t reserved;

    sample->ip = take_word(cursor);
    take_halves(cursor, &sample->pid, &sample->tid);
    sample->time = take_if(cursor, type & PERF_SAMPLE_TIME);
    sample->address = take_if(cursor, type & PERF_SAMPLE_ADDR);
    record->id = take_if(cursor, type & PERF_SAMPLE_ID);
    take_halves(cursor, &sample->cpu, &reserved);
    reading->members = 0;
    if ((type & PERF_SAMPLE_READ) != 0 && !take_reading(cursor, reading))
        return false;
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
    const uint64_t id[] = {word_at(ring, ring->tail - 2 * WORD), word_at(ring, ring->tail - WORD)};
    struct cursor cursor = {id, id + COUNT_OF(id)};
    struct sample *sample = &record->sample;

    take_halves(&cursor, &sample->pid, &sample->tid);
    sample->time = take_word(&cursor);
    record->size = header.size;
    record->ends_exec =
        header.type == PERF_RECORD_EXIT && ring->exec_tid != 0 && ring->exec_tid == sample->tid;
    ring->ends_with_exit = header.type == PERF_RECORD_EXIT && !record->ends_exec;
    record->since_exec = sample->time - ring->exec_time;

    const bool is_exec =
        header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    ring->exec_tid = is_exec ? sample->tid : 0;
    ring->exec_time = sample->time;
}

enum ring_item ring_next(struct ring *ring, uint64_t sample_type, struct ring_record *record)
{
    while (ring->tail != ring->head) {
        const uint64_t first = word_at(ring, ring->tail);
        struct perf_event_header header;

        memcpy(&header, &first, sizeof(header));
        if (header.size == 0 || header.size % WORD != 0 || header.size > ring->head - ring->tail) {
            ring->tail = ring->head; /* nothing after a broken record can be trusted */
            ring->overran = true;
            break;
        }
        ring->tail += header.size;
        if (LIKELY(header.type == PERF_RECORD_SAMPLE && header.size <= LONGEST_SAMPLE)) {
            struct cursor cursor = open_sample(ring, header.size);
            if (take_sample(&cursor, sample_type, header.misc, record) && cursor.at == cursor.end)
                return RING_SAMPLE;
        }
        if (header.type == PERF_RECORD_THROTTLE) {
            record->id = word_at(ring, ring->tail - header.size + 2 * WORD); /* after the time */
            return RING_THROTTLE;
        }
        if (header.type == PERF_RECORD_MMAP2 || header.type == PERF_RECORD_COMM ||
            header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
            take_sideband(ring, header, record);
            return RING_SIDEBAND;
        }
        if (header.type == PERF_RECORD_LOST)
            ring->exec_tid = 0;
    }
    /* The kernel may overwrite the records only after they have been read. */
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_SEQ_CST);
    /* The ring may have filled during the pass. */
    const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST);
    const size_t longest = LONGEST_WRITE + (sample_type & PAYLOAD_TYPES ? sizeof(payload) : 0);
    ring->overran |= head - ring->released + longest + ring->margin > ring->size;
    ring->has_ever_overrun |= ring->overran;
    ring->released = ring->tail;
    return RING_END;
}

void ring_copy_latest(const struct ring *ring, size_t size, void *to)
{
    copy_words(ring, ring->tail - size, size, to);
}
