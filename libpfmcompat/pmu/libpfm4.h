/* The only way into the private copy of libpfm4. Nothing here is safe in a signal handler. */
#pragma once

#include "pmu/tables.h"

/* Fills an empty table, with libpfm4's codes. The table stays empty on -ENOENT or -ENOMEM. */
int libpfm4_read_table(const char *name, struct table *table);

/* The core PMU that libpfm4 itself finds on this machine, or NULL. */
const char *libpfm4_detected(void);

/*
 * Gives the event select of "EVENT:MASK:modifier", and the value of its extra register or 0.
 * Returns 0, -EINVAL or -ENOMEM.
 */
int libpfm4_encode(const char *table, const char *event, uint64_t *select, uint64_t *extra);
