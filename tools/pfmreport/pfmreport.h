/* What pfmreport's files share. Input that is not sound ends the program with an error. */
#pragma once

#include "common/message.h"
#include "proto/call.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct place {
    const char *object; /* a path, or a word in brackets */
    const char *symbol; /* NULL unless the address lies inside a symbol */
    uint64_t start;     /* of the symbol; without a symbol, the same for the whole object */
};

enum list {
    LIST_FUNCTION,
    LIST_ADDRESS,
    /* The last two lists are for the "mem" format. */
    LIST_DATA,
    LIST_LEVEL,
};

/* In the key of a level, this bit says that the access missed there. */
#define LEVEL_MISSED 0x100U

struct row {
    uint16_t set;
    uint16_t pmd;
    enum list list;
    uint32_t process; /* 0 for the kernel's addresses, and for levels */
    uint64_t key;     /* an address, or a PFMC_MEM_LEVEL_ value */

    uint64_t samples;
    uint64_t latency_sum;
    uint64_t latency_samples;
    struct place place; /* empty for levels, and with no symbols */
};

/* The rows of one list of one counter, hottest first. */
struct section {
    const struct row *rows;
    size_t count;
    uint64_t samples;
};

struct profile {
    uint64_t samples;
    uint64_t lost;
    uint64_t fills;

    pid_t wanted;     /* the process or thread that the maps are of, or 0 */
    uint32_t process; /* the process that `wanted` names, or else the first seen */
    bool has_other_processes;

    void *tree;
    struct row *rows;
    size_t row_count;
};

struct source {
    const char *path;
    FILE *file;
    char *bytes; /* read from `offset` on, and not yet used up */
    size_t size;
    uint64_t offset;
    pfm_dfl_smpl_entry_t previous_first; /* of the previous copy of the buffer */
    uint64_t previous_count;
};

/* symbols.c. Reads a file in the form of /proc/PID/maps. */
void symbols_load(const char *maps_path);

/* This is quickest with rising addresses. */
struct place symbols_find(uint64_t address);

/* saved.c. Adds each sample of the file to the profile, once. */
void saved_read(struct source *input, struct profile *profile);

/* profile.c. `mem` is the same entry if that has the "mem" format, else NULL. */
void profile_add(struct profile *profile, const pfm_dfl_smpl_entry_t *entry,
                 const pfmc_mem_entry_t *mem);

/* Sorts the rows, and names them if maps were loaded. */
void profile_finish(struct profile *profile, bool has_maps);

/* Steps to the next section, starting from a zeroed section. Returns false at the end. */
bool profile_next_section(const struct profile *profile, struct section *section);

/* print.c. Each prints the first `top` rows of every section on standard output. */
typedef void report_printer(const struct profile *profile, size_t top);
report_printer print_table, print_csv, print_json;
