/* Writing PMCs and PMDs. An element that the kernel refuses changes nothing. */
#pragma once

#include "contract/contract.h"

int64_t registers_write_pmcs(struct context *context, const struct caller *caller,
                             struct call *call);
int64_t registers_write_pmds(struct context *context, const struct caller *caller,
                             struct call *call);

/* Returns a set's PMCs to their defaults. Its perf events must be closed. */
void registers_clear_pmcs(struct set *set);
