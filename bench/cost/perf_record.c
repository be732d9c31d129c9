/* The probe of perf record. The lab has one CPU, so the target's time includes perf's own work. */
#include "probe.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OUTPUT      "/tmp/cost-perf.data"
#define DATA_OFFSET 40 /* in the file's header: where the records start, and their size */

/* The ring is small enough for perf to empty it during the run. Cycles never overflow. */
#define RECORD                                                                                     \
    "perf record --quiet --no-buildid --no-bpf-event --mmap-pages 8 --output " OUTPUT              \
    " --event '{instructions/period=%d/u,cycles/period=1000000000000/u}' /proc/%d/exe target"

/* Gives the instructions that the target's spin took. */
static uint64_t record(void)
{
    char text[256];

    snprintf(text, sizeof(text), RECORD, PERIOD, getpid());

    FILE *output = popen(text, "re"); /* NOLINT(cert-env33-c): the command is a constant */
    MUST(output != NULL && fgets(text, sizeof(text), output) != NULL ? 0 : -1);
    expect_between("perf's status", (uint64_t)pclose(output), 0, 0);
    return strtoull(text, NULL, 10);
}

static uint64_t recorded_samples(void)
{
    FILE *file = fopen(OUTPUT, "re");
    uint64_t section[2];
    uint64_t samples = 0;
    struct perf_event_header header;

    MUST(file == NULL ? -1 : fseek(file, DATA_OFFSET, SEEK_SET));
    MUST(fread(section, sizeof(section), 1, file) == 1 ? 0 : -1);
    for (uint64_t at = section[0]; at < section[0] + section[1]; at += header.size) {
        MUST(fseek(file, (long)at, SEEK_SET));
        MUST(fread(&header, sizeof(header), 1, file) == 1 && header.size > 0 ? 0 : -1);
        samples += header.type == PERF_RECORD_SAMPLE;
    }
    fclose(file);
    return samples;
}

static double sample(void)
{
    const uint64_t length = record();
    const uint64_t samples = recorded_samples();

    expect_between("samples", samples, SAMPLES, SAMPLES + SAMPLES / 10);
    return excess_per_period(instructions_so_far() - length, SAMPLES);
}

static double target(void)
{
    const uint64_t start = instructions_so_far();

    spin(SAMPLES);
    return (double)(instructions_so_far() - start);
}

const struct work works[] = {{"sample", sample}, {"target", target}, {0}};
