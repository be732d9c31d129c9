/* The events that perf names on every machine. */
#pragma once

#include "pmu/table.h"

enum perf_name_kind {
    PERF_NAME_SOFTWARE,
    PERF_NAME_IN_KERNEL, /* a software event that never happens in user mode */
    PERF_NAME_CLOCK,
    PERF_NAME_HARDWARE,
    PERF_NAME_CACHE,
    PERF_NAME_MEMORY,
};

struct perf_name {
    struct event event; /* its code is the config */
    const char *alias;  /* or NULL */
    enum perf_name_kind kind;
};

extern const struct perf_name PERF_NAMES[];
extern const size_t PERF_NAME_COUNT;

/* By a name or alias of `length` bytes in any case, or NULL. */
const struct perf_name *perf_name_find(const char *name, size_t length);
