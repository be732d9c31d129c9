/*
 * Reads this thread's own counter in a tight loop. For a hardware event that takes no system call,
 * as `strace -c` shows; for a software event, one.
 *
 *     self_read [EVENT]        the default is instructions
 */
#include "common.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define READS 100000

int main(int argc, char **argv)
{
    const char *event = argc > 1 ? argv[1] : "instructions";
    const int fd = create_context(0, NULL, 0);
    pfarg_pmd_t first = {0};
    pfarg_pmd_t last = {0};

    program(fd, event, 0);
    load_and_start(fd, gettid());
    check(pfm_read_pmds(fd, &first, 1));
    for (int i = 0; i < READS; i++)
        check(pfm_read_pmds(fd, &last, 1));

    printf("%.1f %s for each read\n", (double)(last.reg_value - first.reg_value) / READS, event);
    close(fd);
    return EXIT_SUCCESS;
}
