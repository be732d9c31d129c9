/* The stub of i386 programs. It serves nothing: they reach the engine through seccomp alone. */
#include "forced_pmu.h"

/* The real variable is set if, and only if, the filter is in place. */
const char *forced_pmu_for_old_libpfm(const char *real_value)
{
    return real_value;
}
