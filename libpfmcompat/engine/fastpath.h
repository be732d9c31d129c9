/* What the fast path of calls/ may use of the engine without the lock. */
#pragma once

#include "driver/snapshot.h"

/* The snapshot that a context of this process has, or had. */
struct snapshot *engine_snapshot(context_id id);
