/*
 * Records in a perf ring, read by the parser alone and then by a context that samples. The input is
 * options (1 byte), period (1), where in the ring the records start (2), and the records.
 */
#include "sandbox.h"

#include "kernel/ring.h"
#include "state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORD       sizeof(uint64_t)
#define SMALL_RING 512
#define MOST_BYTES 4096
/* A word of "ID" and n in the input becomes the id of the nth open event. */
#define ID_MARK      0x4449
#define INSTRUCTIONS 0x4100c0 /* both in user mode */
#define BRANCHES     0x4100c2

enum option {
    MEMORY_FORMAT = 0x01,
    NO_BUFFER = 0x02,
    NOTIFIES = 0x04,
    RANDOM = 0x08,
    SECOND_SAMPLER = 0x10,
};

static void parse(struct input input, bool memory, uint64_t start)
{
    struct perf_event_mmap_page page = {.data_head = start + input.left};
    uint64_t *words = calloc(1, SMALL_RING);
    struct ring ring = {.page = &page, .size = SMALL_RING, .words = words, .tail = start};
    const uint64_t type = RING_SAMPLE_TYPE | (memory ? PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER |
                                                           PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC
                                                     : 0);
    struct ring_record record;
    size_t items = 0;

    for (uint64_t at = start; input.left > 0 && at - start < SMALL_RING; at += WORD)
        words[at % SMALL_RING / WORD] = take_number(&input, WORD);
    if (ring_begin(&ring)) {
        for (enum ring_item item; (item = ring_next(&ring, type, &record)) != RING_END; items++)
            check(item != RING_SAMPLE || record.reading.members <= RING_MAX_MEMBERS);
        check(page.data_tail == page.data_head && items <= (page.data_head - start) / WORD);
    }
    free(words);
}

static int start_sampling(unsigned options, uint64_t period, context_id *id)
{
    const uint32_t format = options & MEMORY_FORMAT ? BUFFER_MEM : BUFFER_DEFAULT;
    const struct creation creation = {
        .flags = PFMC_FL_RELAXED,
        .buffer = options & NO_BUFFER ? (struct buffer_request){0}
                                      : (struct buffer_request){.size = 512, .format = format}};
    const int fd = engine_create(&(struct caller){gettid(), getpid(), -1}, &creation, id);
    pfarg_pmc_t pmcs[] = {{.reg_value = INSTRUCTIONS}, {.reg_num = 1, .reg_value = BRANCHES}};
    pfarg_pmd_t pmds[] = {{.reg_value = -period,
                           .reg_long_reset = -period,
                           .reg_short_reset = -period,
                           .reg_random_mask = 7,
                           .reg_smpl_pmds = {3}},
                          {.reg_num = 1, .reg_value = options & SECOND_SAMPLER ? -period : 0}};
    pfarg_load_t load = {.load_pid = (uint32_t)sandbox_target()};

    pmds[0].reg_flags = (options & NOTIFIES ? PFM_REGFL_OVFL_NOTIFY : 0) |
                        (options & RANDOM ? PFM_REGFL_RANDOM : 0);
    check(fd >= 0 && sandbox_call(*id, CALL_WRITE_PMCS, pmcs, sizeof(pmcs)) == 0);
    check(sandbox_call(*id, CALL_WRITE_PMDS, pmds, sizeof(pmds)) == 0);
    check(sandbox_call(*id, CALL_LOAD, &load, sizeof(load)) == 0);
    check(sandbox_call(*id, CALL_START, NULL, 0) == 0);
    return fd;
}

static uint64_t with_id(uint64_t word)
{
    uint64_t nth = word >> 16;

    FOR_EACH_EVENT (event)
        if ((word & 0xffff) == ID_MARK && nth-- == 0)
            return event->id;
    return word;
}

static void write_records(struct input input)
{
    const sigset_t mask = script_lock();
    struct perf_event_mmap_page *page = script.first->page;
    uint64_t *words = (uint64_t *)page + page->data_offset / WORD;
    uint64_t head = page->data_head;

    for (size_t written = 0; input.left > 0 && written < MOST_BYTES; written += WORD, head += WORD)
        words[head % page->data_size / WORD] = with_id(take_number(&input, WORD));
    __atomic_store_n(&page->data_head, head, __ATOMIC_RELEASE);
    script_unlock(&mask);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    const unsigned options = (unsigned)take_number(&input, 1);
    const uint64_t period = take_number(&input, 1) + 1;
    const uint64_t start = (take_number(&input, 2) - 64) * WORD; /* also just before 2^64 */
    context_id id = 0;

    parse(input, options & MEMORY_FORMAT, start);
    sandbox_enter(&SCRIPTED_SKYLAKE);

    const int fd = start_sampling(options, period, &id);
    write_records(input);
    sandbox_check(id);
    check(sandbox_call(id, CALL_RESTART, NULL, 0) == 0);
    sandbox_work(100);
    sandbox_check(id);
    sandbox_close(fd, id);
    return 0;
}
