/* Takes samples from a child while it runs, with no ptrace stop and none lost. */
#include "common.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define PERIOD 100

static uint64_t drain(int fd)
{
    uint64_t entries[1024];
    uint64_t samples = 0;

    for (size_t size; (size = (size_t)check(pfmc_drain(fd, entries, sizeof(entries)))) > 0;) {
        pfmc_iter_t it = pfmc_iter_drained(pfmc_buffer(fd), entries, size);
        while (pfmc_iter_next(&it) != NULL)
            samples++;
    }
    return samples;
}

int main(void)
{
    const int fd = create_context(0, PFM_DFL_SMPL_NAME, 1 << 20);
    int gate[2];

    program(fd, "page-faults", PERIOD);
    if (pipe(gate) == -1)
        err(EXIT_FAILURE, "pipe");

    const pid_t child = fork();
    if (child == -1)
        err(EXIT_FAILURE, "fork");
    close(gate[child == 0 ? 1 : 0]);
    if (child == 0) {
        char go = 0;
        if (read(gate[0], &go, 1) == 1)
            for (int i = 0; i < 50; i++)
                touch_new_pages(1000);
        _exit(EXIT_SUCCESS);
    }
    load_and_start(fd, child);
    if (write(gate[1], "", 1) != 1)
        err(EXIT_FAILURE, "write");

    uint64_t samples = 0;
    for (pid_t ended = 0; ended == 0;) {
        usleep(20000);
        ended = waitpid(child, NULL, WNOHANG);
        samples += drain(fd);
        printf("%" PRIu64 " samples so far\n", samples);
    }

    const pfm_dfl_smpl_hdr_t *header = pfmc_buffer(fd);
    printf("%" PRIu64 " samples, one every %d page faults; %" PRIu64 " lost\n", samples, PERIOD,
           header->hdr_lost);
    close(fd);
    return EXIT_SUCCESS;
}
