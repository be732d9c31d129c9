/* Contexts that are created, loaded and closed over and over leave no memory behind. */
#include "support.h"

#include <malloc.h>

#define CYCLES 10000

static void cycle_and_settle(unsigned cycles, const struct resources *idle)
{
    for (unsigned i = 0; i < cycles; i++) {
        const int fd = new_sampling_context(0, 65536);
        const struct sampler sampler = {fd, map_buffer(fd, 65536)};

        program_sampler(fd, 0, EVENT_FAULTS, 1000);
        load_and_start(fd, gettid());
        close_sampler(&sampler);
    }
    assert_resources_return_to(idle);
}

CASE_WITH(ten_thousand_cycles_leave_nothing_behind, .seconds = 200)
{
    const struct resources idle = resources_now();

    cycle_and_settle(100, &idle);
    const uint64_t mapped = resources_now().mapped_bytes;
    const size_t allocated = mallinfo2().uordblks;

    cycle_and_settle(CYCLES, &idle);
#ifdef __SANITIZE_ADDRESS__
    /* Its allocator holds freed memory back, and it has a leak check of its own. */
    (void)mapped;
    (void)allocated;
#else
    /* Less than a byte a cycle: freed blocks in malloc's cache count as allocated. */
    assert_in_range(mallinfo2().uordblks, 0, allocated + CYCLES / 2);
    assert_in_range(resources_now().mapped_bytes, 0, mapped);
#endif
}
