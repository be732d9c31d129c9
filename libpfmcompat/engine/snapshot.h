/* The engine's side of fastpath.h. */
#pragma once

#include "contract/contract.h"

/* Returns the accumulator if the thread has stopped or started the context through the snapshot. */
const struct accumulator *snapshot_withdraw(struct context *context);

/* Leaves the snapshot withdrawn unless the context's thread counts itself and samples nothing. */
void snapshot_publish(struct context *context);

/* Shows the write that has put the PMCs as they are, or none if `count` is 0. */
void snapshot_show_pmcs(struct context *context, const pfarg_pmc_t *pmcs, size_t count);
