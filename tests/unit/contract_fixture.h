/* A context of contract/ alone. The test stands in for the driver, and writes the records. */
#pragma once

#include "cases.h"
#include "ideal.h"

/* The library has a BIT of its own. */
#undef BIT
#include "contract/contract.h"

/* Set 0 exists. With `entries`, so does a buffer that is full at that many of `values` values. */
struct context *fixture_new(uint32_t flags, unsigned entries, unsigned values);
void fixture_free(struct context *context);

struct set *fixture_set(struct context *context, uint16_t id, uint32_t flags, uint64_t timeout);

/* The PMD counts `source` exactly, and the kernel samples each of its events. */
struct counter *fixture_write(struct context *context, int source, pfarg_pmd_t pmd);

/* Loads and starts. */
void fixture_start(struct context *context);

/* Sends the message that is due, if any, and says that perfmon2 would have reached the target. */
bool fixture_notify(struct context *context);

pfarg_pmd_t fixture_read(const struct context *context, unsigned set, unsigned pmd);

static inline const pfm_dfl_smpl_hdr_t *header_of(const struct context *context)
{
    return (const void *)context->buffer.memory;
}
