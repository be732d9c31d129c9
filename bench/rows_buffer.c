/* What it costs a thread that samples its own page faults to fill its buffer and to empty it. */
#include "load.h"
#include "sides.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGE_BUFFER (64 << 20)
#define PIECE        8192
#define RESTARTS     500
#define FAULTS       100000
#define PERIOD       UINT64_C(1024)

static int sample_every_fault(uint64_t buffer_size)
{
    const int fd = ours_create(PFMC_FL_RELAXED, buffer_size);

    ours_program(fd, 0, 0, PAGE_FAULTS, 1);
    ours_load_and_start(fd, gettid());
    return fd;
}

static double restart_ns(uint64_t buffer_size)
{
    const int fd = sample_every_fault(buffer_size);
    double times[RESTARTS];

    for (unsigned i = 0; i < RESTARTS; i++) {
        load_faults(10);

        const uint64_t start = bench_now_ns();
        BENCH_MUST(pfm_restart(fd));
        times[i] = (double)(bench_now_ns() - start);
    }
    return bench_median(times, RESTARTS);
}

static double restart_large(void)
{
    return restart_ns(LARGE_BUFFER);
}

static double restart_small(void)
{
    return restart_ns(4096);
}

BENCH_ROW(restart, .name = "restart-64mib",
          .work = "a relaxed pfm_restart of a 64 MiB buffer, after 10 samples",
          .peer_name = "the same for 4 KiB", .unit = "ns", .factor = 1.5, .isolated = true,
          .ours = restart_large, .peer = restart_small)

static size_t entries;
static size_t room;

static void choose_entries(int count)
{
    entries = (size_t)count;
    room = (entries + 1000) * sizeof(pfm_dfl_smpl_entry_t);
}

static char *present_memory(void)
{
    char *memory = malloc(room);

    if (memory == NULL)
        bench_fail("out of memory");
    return memset(memory, 1, room);
}

static double drain_in_pieces_of(size_t piece)
{
    char *destination = present_memory();
    const int fd = sample_every_fault(LARGE_BUFFER);

    load_faults(entries);
    BENCH_MUST(pfm_stop(fd));

    const double start = bench_cpu_ms();
    size_t size = 0;
    while (size < entries * sizeof(pfm_dfl_smpl_entry_t)) {
        const size_t moved = (size_t)BENCH_MUST(pfmc_drain(fd, destination, piece));
        if (moved == 0)
            bench_fail("the buffer held only %zu bytes", size);
        size += moved;
    }

    const double end = bench_cpu_ms();
    free(destination);
    return (end - start) * 1e3;
}

static double ours_draining(void)
{
    return drain_in_pieces_of(room);
}

static double ours_draining_pieces(void)
{
    return drain_in_pieces_of(PIECE);
}

static double peer_copying(void)
{
    char *source = present_memory();
    char *destination = present_memory();

    load_faults(entries); /* leaves the caches as the other side finds them */

    const double start = bench_cpu_ms();
    memcpy(destination, source, entries * sizeof(pfm_dfl_smpl_entry_t));
    __asm__ volatile("" : : "r"(destination) : "memory");

    const double end = bench_cpu_ms();
    free(source);
    free(destination);
    return (end - start) * 1e3;
}

#define DRAINING                                                                                   \
    .peer_name = "memcpy of as many bytes", .unit = "CPU us", .no_target = true, .isolated = true, \
    .rounds = 7, .set_up = choose_entries, .ours = ours_draining, .peer = peer_copying

BENCH_ROW(drain_small, .name = "drain-1000", .work = "pfmc_drain of 1,000 entries", .variant = 1000,
          DRAINING)
BENCH_ROW(drain_large, .name = "drain-200000", .work = "pfmc_drain of 200,000 entries",
          .variant = 200000, DRAINING)

BENCH_ROW(drain_pieces, .name = "drain-pieces",
          .work = "pfmc_drain of 200,000 entries, 8 KiB at a time", .peer_name = "the same at once",
          .unit = "CPU us", .no_target = true, .isolated = true, .rounds = 5, .variant = 200000,
          .set_up = choose_entries, .ours = ours_draining_pieces, .peer = ours_draining)

static double sample_faults(uint64_t mask)
{
    const int fd = ours_create(0, LARGE_BUFFER);
    const uint64_t reset = -PERIOD;
    pfarg_pmc_t pmc = ours_pmc(0, PAGE_FAULTS);
    pfarg_pmd_t pmd = {
        .reg_flags = mask != 0 ? PFM_REGFL_RANDOM : 0,
        .reg_value = reset,
        .reg_long_reset = reset,
        .reg_short_reset = reset,
        .reg_random_mask = mask,
    };

    BENCH_MUST(pfm_write_pmcs(fd, &pmc, 1));
    BENCH_MUST(pfm_write_pmds(fd, &pmd, 1));
    ours_load_and_start(fd, gettid());

    const double start = bench_cpu_ms();
    load_faults(FAULTS);
    BENCH_MUST(pfm_stop(fd));

    const double end = bench_cpu_ms();
    const pfm_dfl_smpl_hdr_t *header = pfmc_buffer(fd);
    if (header == NULL || header->hdr_count < FAULTS / (PERIOD + mask * 2))
        bench_fail("samples are missing");
    return end - start;
}

static double at_random_periods(void)
{
    return sample_faults(0xff);
}

static double at_a_fixed_period(void)
{
    return sample_faults(0);
}

BENCH_ROW(random, .name = "sample-random",
          .work = "100,000 page faults, sampled at random periods near 1,024",
          .peer_name = "the same at a fixed period", .unit = "CPU ms", .no_target = true,
          .isolated = true, .rounds = 9, .ours = at_random_periods, .peer = at_a_fixed_period)
