/* The stub tells a libpfm 3 its PMU model, and hides that from libpfm4, which reads it too. */
#pragma once

#define FORCE_VARIABLE "LIBPFM_FORCE_PMU"

/* Holds the earlier value of FORCE_VARIABLE, where pfmrun has set that for static programs. */
#define HIDDEN_FORCE_VARIABLE "PFMCOMPAT_PRIVATE_OUTER_FORCE_PMU"

/* A libpfm 3 that takes its call numbers from sysfs has this string, and libpfm4 does not. */
#define OLD_LIBPFM_MARK "/sys/kernel/perfmon/syscall"

#define ASAN_ALLOWS_PRELOAD "verify_asan_link_order=0"

/* Each stub defines what a libpfm 3 is told, given the variable's real value. */
const char *forced_pmu_for_old_libpfm(const char *real_value);
