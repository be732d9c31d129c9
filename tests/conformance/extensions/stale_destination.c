/* The calls of pfmcompat.h check a destination in each call, and a bad one loses nothing. */
#include "samples.h"

#include <sys/mman.h>

#define EVERY 10
#define SIZE  65536

CASE(a_drain_into_memory_that_has_become_read_only_is_efault_and_keeps_the_samples)
{
    static const size_t SIZES[] = {1024, 8192, SIZE};
    char *entries = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int fd = new_sampling_context(0, SIZE);

    program_sampler(fd, 0, EVENT_A, EVERY);
    load_and_start(fd, gettid());
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        cause(EVENT_A, 5 * EVERY);
        assert_int_equal(pfmc_drain(fd, entries, SIZES[i]), 5 * ENTRY_SIZE);
        cause(EVENT_A, 5 * EVERY);
        assert_ok(mprotect(entries, SIZE, PROT_READ));
        assert_errno(pfmc_drain(fd, entries, SIZES[i]), EFAULT);
        assert_ok(mprotect(entries, SIZE, PROT_READ | PROT_WRITE));
        assert_int_equal(pfmc_drain(fd, entries, SIZES[i]), 5 * ENTRY_SIZE);
    }
    munmap(entries, SIZE);
    close(fd);
}

CASE(a_plans_counts_are_efault_once_they_are_read_only)
{
    pfmc_count_t *counts =
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const pfmc_plan_t plan = {
        .num_sets = 1, .sets = &(pfarg_setdesc_t){0}, .num_events = 1, .pmds = &(pfarg_pmd_t){0}};
    const int fd = counting_context(gettid());

    assert_ok(pfmc_read_plan(fd, &plan, counts));
    assert_ok(mprotect(counts, SIZE, PROT_READ));
    assert_errno(pfmc_read_plan(fd, &plan, counts), EFAULT);
    munmap(counts, SIZE);
    close(fd);
}
