/* A sampled worker whose entries can be told apart: each records the count so far. */
#pragma once

#include "support.h"

#include <perfmon/pfmcompat.h>

/* PMD 0 samples, and PMD 1 counts the same event and is recorded. */
#define NUMBERED_SIZE (ENTRY_SIZE + sizeof(uint64_t))

struct sampled {
    struct worker worker;
    int fd;
    uint64_t period;
    uint64_t seen; /* entries checked so far */
};

/* Samples a new process's page faults, into a buffer that is full at `entries`, or into none. */
struct sampled sampled_start(uint64_t period, unsigned entries);
void sampled_end(struct sampled *sampled);

void program_numbered_sampler(int fd, enum event event, uint64_t period);

/* Checks that each entry is the next one due, so that none is missing, doubled or out of order. */
uint64_t check_entries(struct sampled *sampled, pfmc_iter_t it);

/* Drains and checks them; returns their number. */
uint64_t drain_and_check(struct sampled *sampled);

const pfm_dfl_smpl_hdr_t *header_of(int fd);
int try_set_buffer(int fd, const char *format, uint64_t size);
