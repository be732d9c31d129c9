/* Counts samples by function and by address. Each counter is counted apart: its event differs. */
#pragma once

#include "symbols.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum list {
    LIST_FUNCTION,
    LIST_ADDRESS,
    /* These two are for the "mem" format. */
    LIST_DATA,
    LIST_LEVEL,
};

/* In the key of a level: the access missed there. */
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

    pid_t wanted;     /* in: the process or thread whose maps we have, or 0 */
    uint32_t process; /* the process that `wanted` names, or else the first seen */
    bool has_other_processes;

    void *tree;
    struct row *rows;
    size_t row_count;
};

void profile_add_file(struct profile *profile, const char *path);

/* Names and sorts the rows. `symbols` may be NULL. */
void profile_finish(struct profile *profile, struct symbols *symbols);

/* Steps to the next section, from one that was zeroed. False at the end. */
bool profile_next_section(const struct profile *profile, struct section *section);

void profile_free(struct profile *profile);
