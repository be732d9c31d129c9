/* `drain`: samples as text, each given to one reader once. */
#pragma once

#include "node.h"

/* Forgets what `drain` has taken from the buffer but not given out, and the gaps up to `status`. */
void drain_discard(struct node *node, const struct context_status *status);
