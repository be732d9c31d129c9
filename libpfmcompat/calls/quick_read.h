/* pfm_read_pmds by the monitored thread itself, with no lock and at most one system call. */
#pragma once

#include <perfmon/perfmon.h>
#include <stdbool.h>

/* False if the engine must be asked; the three result fields may then hold anything. */
bool quick_read(int fd, pfarg_pmd_t *pmds, int count);
