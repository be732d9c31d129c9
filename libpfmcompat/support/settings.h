/* The PFMCOMPAT_* variables. They are read once, and ignored in a setuid program. */
#pragma once

#include "proto/abi.h"
#include "support/log.h"

/* Strings are NULL when the variable is unset or blank. pmu/ interprets the last three. */
struct settings {
    bool relaxed;
    bool user_only;
    enum abi_id abi; /* of the system calls, as the sysfs tree reports it */
    enum log_level log_level;
    const char *log_file;
    const char *pmu;        /* PFMCOMPAT_PMU */
    const char *forced_pmu; /* LIBPFM_FORCE_PMU */
    const char *map;        /* PFMCOMPAT_MAP */
};

/* Reads the variables at the first call. Returns 0, or refuses a bad value with EINVAL. */
int settings_load(void);

/* Gives the defaults until settings_load has run, and is safe in a signal handler. */
const struct settings *settings(void);
