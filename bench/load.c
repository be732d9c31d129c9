#include "load.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES    64 /* too few for a huge page */
#define QUARTER  20000
#define DISTINCT __attribute__((noinline, used))

void load_faults(size_t count)
{
    static char *pages;
    const size_t page_size = (size_t)getpagesize();

    if (pages == NULL)
        pages = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                     -1, 0);
    if (pages == MAP_FAILED)
        abort();
    while (count > 0) {
        const size_t batch = count < PAGES ? count : PAGES;
        for (size_t i = 0; i < batch; i++)
            *(volatile char *)&pages[i * page_size] = 1;
        madvise(pages, batch * page_size, MADV_DONTNEED);
        count -= batch;
    }
}

static DISTINCT uint64_t hot_function(uint64_t state)
{
    for (unsigned i = 0; i < 3 * QUARTER; i++)
        state = state * state + i;
    return state;
}

static DISTINCT uint64_t warm_function(uint64_t state)
{
    for (unsigned i = 0; i < QUARTER; i++)
        state = state * state + i;
    return state;
}

void load_compute(size_t steps)
{
    static volatile uint64_t state;

    for (size_t i = 0; i < steps; i++)
        state = warm_function(hot_function(state));
}
