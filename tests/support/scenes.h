/* Contexts that many cases begin with. All are loaded on `target` and started. */
#pragma once

#include "contexts.h"

#define SCENE_PERIOD 10

/* PMD 0 counts EVENT_A from 0. */
int counting_context(pid_t target);

/* No buffer. PMD 0 notifies at every SCENE_PERIOD of EVENT_A, and PMD 1 counts EVENT_B from 0. */
int notifying_context(pid_t target, uint32_t flags);

/* The same on the calling thread, masked by one overflow whose message has been read. */
int masked_context(void);

struct sampler {
    int fd;
    const volatile pfm_dfl_smpl_hdr_t *header;
};

/* Mapped, and full at `entries` entries of `values` values. Nothing is written or loaded. */
struct sampler new_sampler(uint32_t flags, unsigned entries, unsigned values);

/* PMD 0 records an entry without values at every SCENE_PERIOD of EVENT_A. */
struct sampler running_sampler(pid_t target, uint32_t flags, unsigned entries);
void close_sampler(const struct sampler *sampler);

/* hdr_count after a call, which brings the buffer up to date at every frontend. */
uint64_t samples_in(const struct sampler *sampler);

/* Gives a message that is on its way the chance to arrive. */
void assert_no_message(int fd);
