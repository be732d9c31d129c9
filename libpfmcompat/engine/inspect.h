/* The calls that show a context as a whole, and change nothing. */
#pragma once

#include "contract/contract.h"

int64_t inspect_status(struct context *context, const struct caller *caller, struct call *call);
int64_t inspect_pmcs(struct context *context, const struct caller *caller, struct call *call);
int64_t inspect_pmds(struct context *context, const struct caller *caller, struct call *call);
int64_t inspect_sets(struct context *context, const struct caller *caller, struct call *call);
int64_t inspect_copy_buffer(struct context *context, const struct caller *caller,
                            struct call *call);
int64_t inspect_map_buffer(struct context *context, const struct caller *caller, struct call *call);
int64_t inspect_locate_buffer(struct context *context, const struct caller *caller,
                              struct call *call);

/* Fills in the PMC and its present value; the event is encoded later, without the lock. */
int64_t inspect_controlling_pmc(struct context *context, const struct caller *caller,
                                struct call *call);
