/* Reads what /proc says of mappings, for pfmfs and pfmreport. Not safe in a signal handler. */
#pragma once

#include "proto/perf_data.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* Parses a line of /proc/PID/maps. Returns where the line's name begins, or NULL for a bad line. */
static inline const char *mapping_parse(const char *line, struct perf_mmap2_record *mapping)
{
    char rights[5] = "";
    uint64_t end = 0;
    int name = 0;

    *mapping = (struct perf_mmap2_record){.header = {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0}};
    // NOLINTNEXTLINE(cert-err34-c): a number that is too large only gives a range without samples
    sscanf(line,
           "%" SCNx64 "-%" SCNx64 " %4[rwxsp-] %" SCNx64 " %" SCNx32 ":%" SCNx32 " %" SCNu64 " %n",
           &mapping->start, &end, rights, &mapping->offset, &mapping->major, &mapping->minor,
           &mapping->ino, &name);
    mapping->length = end - mapping->start;
    mapping->protection = (rights[0] == 'r' ? PROT_READ : 0U) |
                          (rights[1] == 'w' ? PROT_WRITE : 0U) |
                          (rights[2] == 'x' ? PROT_EXEC : 0U);
    mapping->flags = rights[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
    return name != 0 && mapping->start < end ? line + name : NULL;
}

/* Reads the 128 bits that tell this boot of this machine from any other; zeroes if it cannot. */
static inline void read_boot_id(uint64_t *high, uint64_t *low)
{
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    uint64_t parts[5] = {0};

    // NOLINTNEXTLINE(cert-err34-c): the kernel wrote the numbers
    if (file != NULL && fscanf(file, "%" SCNx64 "-%" SCNx64 "-%" SCNx64 "-%" SCNx64 "-%" SCNx64,
                               parts, parts + 1, parts + 2, parts + 3, parts + 4) != 5)
        memset(parts, 0, sizeof(parts));
    if (file != NULL)
        fclose(file);
    *high = parts[0] << 32 | parts[1] << 16 | parts[2];
    *low = parts[3] << 48 | parts[4];
}
