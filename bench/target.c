/* target faults|compute AMOUNT: does that work and prints the CPU time it took, in milliseconds. */
#include "load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;

    void (*work)(size_t) = strcmp(argv[1], "faults") == 0 ? load_faults : load_compute;
    const double start = cpu_ms();
    work(strtoul(argv[2], NULL, 10));
    printf("%f\n", cpu_ms() - start);
    return EXIT_SUCCESS;
}
