/* The engine as the fast path of calls/fastpath.c sees it: with no lock, through a snapshot. */
#pragma once

#include "driver/snapshot.h"

extern __attribute__((visibility("hidden"))) struct snapshot *_Atomic *const engine_snapshots;

/* The snapshot may be a later context's, so the reader must compare its id. */
static inline struct snapshot *engine_snapshot(context_id id)
{
    return snapshot_in(engine_snapshots, id);
}
