/* mem-loads and mem-stores: Intel's PEBS or AMD's IBS, set up from sysfs as perf mem does it. */
#pragma once

#include "pmu/outcome.h"

/* Completes an translation whose event has one of those two names. */
void memory_event_resolve(struct translation *translation);
