/* One rank of an MPI job. It samples its own writes, and rank 0 prints what every rank has got. */
#include "workload.h"

#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>

#include <err.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUFFER_SIZE 65536
#define PERIOD      UINT64_C(10)
#define MAX_RANKS   4

int pfm_initialize(void);

static int start_sampling(void)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = BUFFER_SIZE};
    pfarg_pmc_t pmcs[] = {{.reg_value = 0x510000 | EVENT_A},
                          {.reg_num = 1, .reg_value = 0x510000 | EVENT_A}};
    pfarg_pmd_t pmds[] = {{.reg_value = -PERIOD, .reg_short_reset = -PERIOD}, {.reg_num = 1}};
    const int fd = pfm_initialize() == 0 ? pfm_create_context(&(pfarg_ctx_t){0}, PFM_DFL_SMPL_NAME,
                                                              &format, sizeof(format))
                                         : -1;

    if (fd < 0 || pfm_write_pmcs(fd, pmcs, 2) < 0 || pfm_write_pmds(fd, pmds, 2) < 0 ||
        pfm_load_context(fd, &(pfarg_load_t){.load_pid = (uint32_t)getpid()}) < 0 ||
        pfm_start(fd, NULL) < 0)
        err(1, "a perfmon call");
    return fd;
}

int main(int argc, char **argv)
{
    volatile char *word = mmap((void *)WATCHED_ADDRESS, 4096, PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    pfarg_pmd_t total = {.reg_num = 1};
    int results[MAX_RANKS][2];
    int rank = 0;
    int ranks = 0;
    int samples = 0;

    *word = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const int fd = start_sampling();
    const pfm_dfl_smpl_hdr_t *header = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 25 * (rank + 1); i++)
            *word = 1;
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (ranks > MAX_RANKS || header == MAP_FAILED || pfm_stop(fd) < 0 ||
        pfm_read_pmds(fd, &total, 1) < 0)
        err(1, "the results");

    const pfm_dfl_smpl_entry_t *entries = (const void *)(header + 1);
    for (uint64_t i = 0; i < header->hdr_count; i++)
        samples += entries[i].pid == (uint32_t)getpid();
    MPI_Gather(((int[]){(int)total.reg_value, samples}), 2, MPI_INT, results, 2, MPI_INT, 0,
               MPI_COMM_WORLD);
    for (int each = 0; rank == 0 && each < ranks; each++)
        printf("rank %d: %d writes, %d samples\n", each, results[each][0], results[each][1]);
    return MPI_Finalize();
}
