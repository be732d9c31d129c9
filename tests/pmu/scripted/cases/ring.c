/* kernel/ring.c, against records that the scripted kernel writes. */
#include "scripted.h"
#include "support.h"

#include "kernel/ring.h"

#include <string.h>

#define MEMORY (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)
#define EVERY  1000
#define IP     0x401000

static struct ring ring;
static int event;

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

static int open_ring(uint64_t more_fields, size_t pages)
{
    const struct perf_event_attr attr = {
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .exclude_kernel = 1,
        .sample_period = EVERY,
        .sample_type = RING_SAMPLE_TYPE | more_fields,
        .read_format = RING_READ_FORMAT,
    };

    event = kernel->open(&attr, 0, -1, -1);
    assert_true(event >= 0);
    return ring_map(&ring, event, pages * page_size(), 0);
}

static void use_small_ring(uint64_t more_fields)
{
    scripted_use(&SCRIPTED_SKYLAKE);
    assert_int_equal(open_ring(more_fields, 1), 0);
}

static void close_ring(void)
{
    ring_unmap(&ring);
    kernel->close(event);
    assert_int_equal(scripted_mapped_pages(), 0);
}

/* Makes a pass, and spells it: s for a sample, t for a throttle. */
static const char *items(void)
{
    static char text[1024];
    struct ring_record record;
    size_t length = 0;

    if (ring_begin(&ring))
        for (enum ring_item item; (item = ring_next(&ring, RING_SAMPLE_TYPE, &record)) != RING_END;)
            text[length++] = item == RING_SAMPLE ? 's' : 't';
    text[length] = '\0';
    assert_false(ring_has_records(&ring));
    assert_int_equal(ring.page->data_tail, ring.page->data_head);
    return text;
}

CASE(the_ring_gives_every_field_wherever_a_sample_wraps)
{
    struct ring_record record;

    use_small_ring(MEMORY);
    /* A sample has 13 words, so 512 of them begin once at each word of a 4 KiB ring. */
    for (uint64_t i = 1; i <= page_size() / sizeof(uint64_t); i++) {
        SCRIPTED_RUN(.steps = EVERY, .cpu = 3, .ip = IP + i, .address = 2 * i, .weight = 3 * i,
                     .data_source = 5 * i);
        assert_true(ring_begin(&ring));
        assert_int_equal(ring_next(&ring, RING_SAMPLE_TYPE | MEMORY, &record), RING_SAMPLE);
        assert_int_equal(record.sample.ip, IP + i);
        assert_int_equal(record.sample.pid, getpid());
        assert_int_equal(record.sample.tid, gettid());
        assert_int_equal(record.sample.time, i * EVERY);
        assert_int_equal(record.sample.cpu, 3);
        assert_int_equal(record.sample.address, 2 * i);
        assert_int_equal(record.sample.latency, 3 * i);
        assert_int_equal(record.sample.data_source, 5 * i);
        assert_int_equal(record.reading.members, 1);
        assert_int_equal(record.reading.counts[0], i * EVERY);
        assert_int_equal(ring_next(&ring, RING_SAMPLE_TYPE | MEMORY, &record), RING_END);
        assert_false(ring.overran);
    }
    assert_int_equal(scripted_wrapped_records(), 12);
    close_ring();
}

CASE(the_ring_skips_records_of_other_types)
{
    use_small_ring(0);
    for (size_t size = 0; size <= 1024; size += sizeof(uint64_t)) {
        scripted_write_record(PERF_RECORD_MAX + 100, size);
        SCRIPTED_RUN(.steps = EVERY);
        scripted_write_record(PERF_RECORD_SWITCH, size);
        assert_string_equal(items(), "s");
    }
    close_ring();
}

CASE(the_ring_reports_a_throttle_in_its_place)
{
    use_small_ring(0);
    SCRIPTED_RUN(.steps = 2 * EVERY);
    SCRIPTED_RUN(.steps = 5 * EVERY, .throttled = true);
    SCRIPTED_RUN(.steps = EVERY);
    assert_string_equal(items(), "ssts");
    close_ring();
}

CASE(the_ring_says_that_it_overran_and_passes_the_lost_record)
{
    use_small_ring(0);
    SCRIPTED_RUN(.steps = page_size() * EVERY);
    assert_int_equal(strlen(items()), page_size() / (10 * sizeof(uint64_t)));
    assert_true(ring.overran);
    SCRIPTED_RUN(.steps = 2 * EVERY);
    assert_string_equal(items(), "ss");
    assert_false(ring.overran);
    close_ring();
}

/* The kernel has the room of what was read only once the pass has ended. */
CASE(the_ring_says_that_it_overran_during_a_pass)
{
    const size_t room = page_size() / (10 * sizeof(uint64_t));
    struct ring_record record;

    use_small_ring(0);
    SCRIPTED_RUN(.steps = room / 2 * EVERY);
    assert_true(ring_begin(&ring));
    for (size_t i = 0; i < room / 2; i++)
        assert_int_equal(ring_next(&ring, RING_SAMPLE_TYPE, &record), RING_SAMPLE);
    SCRIPTED_RUN(.steps = room * EVERY);
    assert_int_equal(ring_next(&ring, RING_SAMPLE_TYPE, &record), RING_END);
    assert_true(ring.overran);
    assert_int_equal(strlen(items()), room - room / 2);
    assert_false(ring.overran);
    close_ring();
}

CASE(the_ring_skips_a_sample_of_another_layout)
{
    use_small_ring(0);
    scripted_write_record(PERF_RECORD_SAMPLE, 0);
    scripted_write_record(PERF_RECORD_SAMPLE, 256);
    SCRIPTED_RUN(.steps = EVERY);
    assert_string_equal(items(), "s");
    close_ring();
}

CASE(the_ring_drops_the_rest_of_a_pass_after_a_broken_size)
{
    static const uint16_t SIZES[] = {0, 12, 4096};

    use_small_ring(0);
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        SCRIPTED_RUN(.steps = EVERY);

        char *next = (char *)ring.page + page_size() + ring.page->data_head;
        SCRIPTED_RUN(.steps = 2 * EVERY);
        memcpy(next + offsetof(struct perf_event_header, size), &SIZES[i], sizeof(SIZES[i]));
        assert_string_equal(items(), "s");
        assert_true(ring.overran);
    }
    close_ring();
}

CASE(the_ring_shrinks_to_the_memory_that_can_be_locked)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_SKYLAKE);

    machine->lockable_pages = 7;
    assert_int_equal(open_ring(0, 64), 0);
    assert_int_equal(ring.size, 4 * page_size());
    close_ring();
    machine->lockable_pages = 1;
    assert_int_equal(open_ring(0, 64), -EPERM);
    close_ring();
}
