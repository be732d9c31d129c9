/*
 * A tree of threads and processes, some of which exec. Each of its 9 members touches PAGES fresh
 * pages at ARENA, and writes as often to the word at ARENA - 4096.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARENA   ((char *)0x60000000)
#define PAGES   500
#define MEMBERS 3 /* in each of three processes */

static void *work(void *member)
{
    for (size_t i = 0; i < PAGES; i++) {
        ARENA[((size_t)member * PAGES + i) * getpagesize()] = 1;
        *(volatile uint32_t *)(ARENA - 4096) = 1;
    }
    return NULL;
}

static void work_in_threads(void)
{
    const size_t page = getpagesize();
    const size_t size = (MEMBERS * PAGES + 1) * page;
    pthread_t threads[MEMBERS];

    if (mmap(ARENA - page, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) == MAP_FAILED)
        exit(EXIT_FAILURE);
    madvise(ARENA - page, size, MADV_NOHUGEPAGE);
    for (size_t i = 1; i < MEMBERS; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)i) != 0)
            exit(EXIT_FAILURE);
    work(0);
    for (size_t i = 1; i < MEMBERS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    /* The grandchild execs, and nobody waits for it. */
    if (argc == 1 && fork() == 0 && fork() == 0)
        execl(argv[0], argv[0], "again", (char *)NULL);
    work_in_threads();
    return EXIT_SUCCESS;
}
