#include "samples.h"

#include <sys/mman.h>

#define PAGES       300
#define BUFFER_SIZE (1 << 20)

struct touches {
    char *pages;
    size_t count;
};

/* A different byte of each page. */
static char *touched_byte(const struct touches *touches, size_t page)
{
    return touches->pages + page * (size_t)getpagesize() + page * 13 % 4096;
}

static __attribute__((no_sanitize("address"))) void touch(void *argument)
{
    const struct touches *touches = argument;

    for (size_t page = 0; page < touches->count; page++)
        *(volatile char *)touched_byte(touches, page) = 1;
}

/* The first is for warming up the worker. It inherits both. */
static struct touches touches[2];

static struct worker touching_worker(void)
{
    for (size_t i = 0; i < COUNT_OF(touches); i++) {
        const size_t size = PAGES * (size_t)getpagesize();
        touches[i].count = PAGES;
        touches[i].pages =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(touches[i].pages, size, MADV_NOHUGEPAGE);
    }

    const struct worker worker = worker_process();
    worker_call(&worker, touch, &touches[0]);
    return worker;
}

static int new_mem_context(uint64_t size)
{
    pfm_dfl_smpl_arg_t argument = {.buf_size = size};

    return (int)assert_ok(
        pfm_create_context(&(pfarg_ctx_t){0}, PFMC_MEM_SMPL_NAME, &argument, sizeof(argument)));
}

static void check_addresses(pfmc_iter_t it, size_t period)
{
    for (size_t page = period - 1; page < PAGES; page += period) {
        const pfmc_mem_entry_t *sample = (const void *)pfmc_iter_next(&it);

        assert_true(sample != NULL &&
                    sample->address == (uintptr_t)touched_byte(&touches[1], page));
    }
    assert_null(pfmc_iter_next(&it));
}

CASE(mem_entries_give_the_exact_byte_of_each_page_fault)
{
    struct worker worker = touching_worker();
    const int fd = new_mem_context(BUFFER_SIZE);

    program_sampler(fd, 0, EVENT_FAULTS, 1);
    load_and_start(fd, worker.tid);
    worker_call(&worker, touch, &touches[1]);

    const pfm_dfl_smpl_hdr_t *header = header_of(fd);
    assert_int_equal(header->hdr_version, PFM_DFL_SMPL_VERSION);
    assert_int_equal(header->hdr_count, PAGES);
    assert_int_equal(header->hdr_cur_offs, HEADER_SIZE + PAGES * sizeof(pfmc_mem_entry_t));
    check_addresses(pfmc_iter_buffer(header), 1);

    /* A page fault has no latency or source, and none is made up. */
    const pfmc_mem_entry_t *first = (const void *)(header + 1);
    assert_int_equal(first->latency, 0);
    assert_int_equal(first->operation, PFMC_MEM_OP_UNKNOWN);
    assert_int_equal(first->level, PFMC_MEM_LEVEL_UNKNOWN);
    assert_int_equal(first->flags, 0);
    close(fd);
    worker_end(&worker);
}

CASE(recorded_values_follow_a_mem_entry_and_drain_with_it)
{
    static uint64_t drained[BUFFER_SIZE / sizeof(uint64_t)];
    struct sampled sampled = {.worker = touching_worker(), .period = 7};

    sampled.fd = new_mem_context(BUFFER_SIZE);
    program_numbered_sampler(sampled.fd, EVENT_FAULTS, sampled.period);
    load_and_start(sampled.fd, sampled.worker.tid);
    worker_call(&sampled.worker, touch, &touches[1]);

    const size_t size = (size_t)assert_ok(pfmc_drain(sampled.fd, drained, sizeof(drained)));
    const pfmc_iter_t it = pfmc_iter_drained(header_of(sampled.fd), drained, size);
    assert_int_equal(check_entries(&sampled, it), PAGES / sampled.period);
    check_addresses(it, sampled.period);
    sampled_end(&sampled);
}

CASE(a_live_context_changes_to_the_mem_format)
{
    struct worker worker = touching_worker();
    const int fd = new_sampling_context(0, BUFFER_SIZE);

    program_sampler(fd, 0, EVENT_FAULTS, 3);
    load_and_start(fd, worker.tid);
    assert_ok(try_set_buffer(fd, PFMC_MEM_SMPL_NAME, BUFFER_SIZE));
    worker_call(&worker, touch, &touches[1]);
    check_addresses(pfmc_iter_buffer(header_of(fd)), 3);
    close(fd);
    worker_end(&worker);
}

CASE(a_mem_buffer_fills_by_its_own_entry_size)
{
    const uint64_t least = min_buffer_space() + sizeof(pfmc_mem_entry_t) - ENTRY_SIZE;
    const int fd = new_mem_context(HEADER_SIZE + least + 4 * sizeof(pfmc_mem_entry_t));

    assert_int_equal(header_of(fd)->hdr_min_buf_space, least);
    assert_errno(try_set_buffer(fd, PFMC_MEM_SMPL_NAME, HEADER_SIZE + least - 1), EINVAL);
    program_sampler(fd, 0, EVENT_A, 2);
    load_and_start(fd, gettid());
    cause(EVENT_A, 100);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(header_of(fd)->hdr_count, 5);
    close(fd);
}
