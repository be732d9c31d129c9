/* Given a libpfm 3 number in LIBPFM_FORCE_PMU, libpfm4 knows no event at all. */
#include <perfmon/pfmlib.h>
#include <stdio.h>

int main(void)
{
    const int initialised = pfm_initialize();

    printf("libpfm %d: %d, %s\n", PFM_MAJ_VERSION(pfm_get_version()), initialised,
           pfm_find_event("PERF_COUNT_SW_TASK_CLOCK") >= 0 ? "has events" : "has no events");
    return 0;
}
