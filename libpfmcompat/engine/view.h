/* The engine's side of quick_view.h. */
#pragma once

#include "engine/context.h"

/* Returns the tally if the thread has stopped or started the context through the view. */
const struct quick_tally *view_withdraw(struct context *context);

/* Leaves the view withdrawn unless the context's thread counts itself and samples nothing. */
void view_publish(struct context *context);

/* Shows the write that has put the PMCs as they are, or none if `count` is 0. */
void view_show_pmcs(struct context *context, const pfarg_pmc_t *pmcs, size_t count);
