/* The commonest calls, made with no lock and at most one system call. */
#pragma once

#include <perfmon/perfmon.h>
#include <stdbool.h>

/* Each is false if the engine must be asked instead. */

/* On failure the three result fields may hold anything. */
bool quick_read(int fd, pfarg_pmd_t *pmds, int count);

bool quick_set_started(int fd, bool started);

/* True if the write repeats the one that is in force. */
bool quick_write_pmcs(int fd, const pfarg_pmc_t *pmcs, int count);
