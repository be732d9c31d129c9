/* The stub of i386 programs only tells a libpfm its model. The supervisor's hooks do the rest. */
#include "injected/injected.h"
#include "preload/preload.h"

#include <stdlib.h>
#include <unistd.h>

/* A libpfm that has a model makes system calls, so it gets one only under the filter. */
const char *forced_pmu_for(const struct generation *generation, const void *caller)
{
    (void)generation;
    (void)caller;
    return syscall(PROBE_CALL, -1, NULL) >= 0 ? getenv(PRIVATE_FORCE_VARIABLE) : NULL;
}
