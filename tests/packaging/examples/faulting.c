/* Causes 6,000 page faults in one function and 2,000 in another, says so, and sleeps. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 8000

static volatile char *pages;
static size_t page_size;

static __attribute__((noinline)) void three_quarters(void)
{
    for (size_t page = PAGES / 4; page < PAGES; page++)
        pages[page * page_size] = 3;
}

static __attribute__((noinline)) void one_quarter(void)
{
    for (size_t page = 0; page < PAGES / 4; page++)
        pages[page * page_size] = 1;
}

int main(void)
{
    page_size = (size_t)getpagesize();
    pages =
        mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return EXIT_FAILURE;
    madvise((void *)pages, PAGES * page_size, MADV_NOHUGEPAGE);
    three_quarters();
    one_quarter();
    if (write(STDOUT_FILENO, "done\n", 5) == 5)
        pause();
    return EXIT_SUCCESS;
}
