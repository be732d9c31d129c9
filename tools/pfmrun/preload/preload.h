/* Telling a real libpfm 3 its PMU model, unheard by libpfm4, which reads the same variable. */
#pragma once

#define FORCE_VARIABLE "LIBPFM_FORCE_PMU"

/* Present where pfmrun has set FORCE_VARIABLE for static programs. Holds the value it replaced. */
#define HIDDEN_FORCE_VARIABLE "PFMCOMPAT_PRIVATE_OUTER_FORCE_PMU"

/* A libpfm 3 that takes its call numbers from us has this string. libpfm4 has not. */
#define OLD_LIBPFM_MARK "/sys/kernel/perfmon/syscall"

#define ASAN_ALLOWS_PRELOAD "verify_asan_link_order=0"

/* What a libpfm 3 in this process is told, given the variable's real value. One for each stub. */
const char *forced_pmu_for_old_libpfm(const char *real_value);
