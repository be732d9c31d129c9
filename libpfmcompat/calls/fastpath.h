/* The commonest calls, made with no lock and at most one system call. */
#pragma once

#include <perfmon/perfmon.h>
#include <stdbool.h>

typedef int read_call(int fd, pfarg_pmd_t *pmds, int count);

/*
 * Gives 0, or else what `ask_engine` gives; the three result fields may hold anything by then. It
 * is passed in so that pfm_read_pmds is a jump, with no registers of its own to save.
 */
int fastpath_read(int fd, pfarg_pmd_t *pmds, int count, read_call *ask_engine);

/* False if the engine must be asked instead. */
bool fastpath_set_started(int fd, bool started);
