/* The engine as the fast path of calls/fastpath.c sees it: with no lock, through a snapshot. */
#pragma once

#include "driver/snapshot.h"

/* The snapshot may be a later context's, so the reader must compare its id. */
struct snapshot *engine_snapshot(context_id id);
