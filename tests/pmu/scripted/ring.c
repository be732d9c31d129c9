/* Records, as Linux writes them to a ring. */
#include "state.h"

#include "support/sys.h"

#include <assert.h>
#include <string.h>

#define MAX_WORDS 1024
#define KNOWN_FIELDS                                                                               \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |     \
     PERF_SAMPLE_CPU | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_WEIGHT |             \
     PERF_SAMPLE_DATA_SRC)

struct record {
    struct perf_event_header header;
    uint64_t words[MAX_WORDS];
};

static _Atomic unsigned samples, wrapped;

void wake(const struct event *event)
{
    const uint64_t one = 1;

    SYS(write, event->fd, &one, sizeof(one));
}

static void put(struct record *record, uint64_t word)
{
    record->words[record->header.size / sizeof(word) - 1] = word;
    record->header.size += sizeof(word);
}

static void begin(struct record *record, uint32_t type)
{
    record->header = (struct perf_event_header){.type = type, .size = sizeof(record->header)};
}

static bool has_room(const struct perf_event_mmap_page *page, size_t size)
{
    const uint64_t tail = __atomic_load_n(&page->data_tail, __ATOMIC_ACQUIRE);

    return page->data_head - tail + size < page->data_size;
}

static void append(struct event *owner, const struct record *record)
{
    struct perf_event_mmap_page *page = owner->page;
    char *const data = (char *)page + page->data_offset;
    const size_t size = record->header.size;
    const size_t start = page->data_head % page->data_size;
    const size_t first = size < page->data_size - start ? size : page->data_size - start;
    const uint64_t watermark =
        owner->attr.watermark ? owner->attr.wakeup_watermark : page->data_size / 2;

    memcpy(data + start, record, first);
    memcpy(data, (const char *)record + first, size - first);
    wrapped += first < size;
    __atomic_store_n(&page->data_head, page->data_head + size, __ATOMIC_RELEASE);
    if (page->data_head - owner->woken_at > watermark) {
        owner->woken_at = page->data_head;
        wake(owner);
    }
}

/* A loss is reported only when a later record finds room. */
static void write_record(struct event *event, const struct record *record)
{
    struct event *owner = event->output;
    static struct record loss;

    assert(!event->attr.sample_id_all && "the script adds no ids to other records");
    if (owner->page == NULL)
        return;
    begin(&loss, PERF_RECORD_LOST);
    put(&loss, event->id);
    put(&loss, owner->lost);
    if (!has_room(owner->page, record->header.size + (owner->lost > 0 ? loss.header.size : 0))) {
        owner->lost++;
        return;
    }
    if (owner->lost > 0)
        append(owner, &loss);
    owner->lost = 0;
    append(owner, record);
}

static void put_if(struct record *record, uint64_t wanted, uint64_t word)
{
    if (wanted != 0)
        put(record, word);
}

void ring_add_sample(struct event *event, const struct scripted_work *work)
{
    const uint64_t fields = event->attr.sample_type;
    static uint64_t values[MAX_WORDS];
    static struct record record;

    assert((fields & ~(uint64_t)KNOWN_FIELDS) == 0);
    samples++;
    if (work->dropped) {
        event->output->lost++;
        return;
    }
    begin(&record, PERF_RECORD_SAMPLE);
    record.header.misc =
        work->in_kernel || work->skid_ip != 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    put_if(&record, fields & PERF_SAMPLE_IP, work->skid_ip != 0 ? work->skid_ip : work->ip);
    put_if(&record, fields & PERF_SAMPLE_TID, (uint64_t)work->tid << 32 | (uint32_t)getpid());
    put_if(&record, fields & PERF_SAMPLE_TIME, script.now);
    put_if(&record, fields & PERF_SAMPLE_ADDR, work->address);
    put_if(&record, fields & PERF_SAMPLE_ID, event->id);
    put_if(&record, fields & PERF_SAMPLE_CPU, (uint32_t)work->cpu);
    const uint64_t age = script.machine.stale_precise_counts && event->attr.precise_ip != 0
                             ? event->attr.sample_period
                             : 0;
    event->count -= age;
    for (size_t i = 0, count = event_values(event, values); i < count; i++)
        put_if(&record, fields & PERF_SAMPLE_READ, values[i]);
    event->count += age;
    put_if(&record, fields & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_64);
    put_if(&record, fields & PERF_SAMPLE_REGS_USER, work->ip);
    put_if(&record, fields & PERF_SAMPLE_WEIGHT, work->weight);
    put_if(&record, fields & PERF_SAMPLE_DATA_SRC, work->data_source);
    write_record(event, &record);
    if (!event->attr.watermark && event->attr.wakeup_events == 1)
        wake(event->output);
}

void ring_add_throttle(struct event *event, uint32_t type)
{
    static struct record record;

    begin(&record, type);
    put(&record, script.now);
    put(&record, event->id);
    put(&record, event->id);
    write_record(event, &record);
}

void scripted_write_record(uint32_t type, size_t size)
{
    const sigset_t mask = script_lock();
    static struct record record;

    assert(size <= sizeof(record.words));
    begin(&record, type);
    /* A reader that lost its place would take this filler for a sample. */
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        put(&record, UINT64_C(64) << 48 | PERF_RECORD_SAMPLE);
    FOR_EACH_EVENT (event)
        if (event->page != NULL && event->page->data_size > 0)
            write_record(event, &record);
    script_unlock(&mask);
}

unsigned scripted_samples(void)
{
    return samples;
}

unsigned scripted_wrapped_records(void)
{
    return wrapped;
}
