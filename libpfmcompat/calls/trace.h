/* PFMCOMPAT_LOG=trace: one line for each call. */
#pragma once

#include "engine/engine.h"
#include "support/text.h"

void trace_creation(struct text *arguments, const struct creation *creation);

/* After the call. A PMC's event is known only to the process that has the engine. */
void trace_call(struct text *arguments, const struct call *call, int64_t result, bool is_local);

void trace_line(pid_t tid, const char *name, const struct text *arguments, int64_t result);
