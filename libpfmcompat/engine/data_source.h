/* Digests perf_event's data source, whose level is in either of two fields, by the PMU's age. */
#pragma once

#include "kernel/ring.h"

#include <perfmon/pfmcompat.h>

/* Fills in what the mem format adds to an entry. */
void data_source_describe(const struct sample *sample, pfmc_mem_entry_t *entry);
