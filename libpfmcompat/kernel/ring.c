#include "kernel/ring.h"

#include "support/sys.h"

#include <string.h>

#define WORD sizeof(uint64_t)
/* The longest sample, with the LOST record that may precede it. */
#define LONGEST_WRITE (sizeof(struct sample) + 8 * WORD)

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
    /* Acquire: the records up to the head are read after it. */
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

static bool take_sample(struct cursor *cursor, bool memory, struct sample *sample)
{
    struct group_reading *reading = &sample->reading;
    uint32_t reserved;

    sample->ip = take_word(cursor);
    take_halves(cursor, &sample->pid, &sample->tid);
    sample->time = take_word(cursor);
    sample->address = memory ? take_word(cursor) : 0;
    sample->id = take_word(cursor);
    take_halves(cursor, &sample->cpu, &reserved);
    reading->members = take_word(cursor);
    reading->enabled = take_word(cursor);
    reading->running = take_word(cursor);
    if (reading->members > RING_MAX_MEMBERS)
        return false;
    for (size_t i = 0; i < reading->members; i++)
        reading->counts[i] = take_word(cursor);
    sample->latency = memory ? take_word(cursor) : 0;
    sample->source = memory ? take_word(cursor) : 0;
    return true;
}

enum ring_item ring_next(struct ring *ring, bool memory_samples, struct sample *sample)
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
        if (header.type == PERF_RECORD_THROTTLE)
            return RING_THROTTLE;
        if (header.type == PERF_RECORD_SAMPLE && take_sample(&cursor, memory_samples, sample) &&
            cursor.at == ring->tail)
            return RING_SAMPLE;
    }
    /* The kernel may overwrite the records only after they have been read. */
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_SEQ_CST);
    /* It may have filled during the pass. */
    const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST);
    ring->overran |= head - ring->released + LONGEST_WRITE > ring->size;
    ring->released = ring->tail;
    return RING_END;
}
