/* Creating and ending contexts. */
#pragma once

#include "contract/contract.h"

int64_t lifetime_set_flags(struct context *context, const struct caller *caller, struct call *call);

/* Ends it if the last copy of its descriptor has been closed, and says whether it did. */
bool lifetime_collect(struct context *context);
void lifetime_end(struct context *context);

/* Hangs up on pfmfs. */
void lifetime_drop_watcher(struct context *context);
