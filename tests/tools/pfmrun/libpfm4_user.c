/* Given a libpfm 3 number in LIBPFM_FORCE_PMU, libpfm4 knows no event at all. */
#include <stdio.h>

/* libpfm4's own; its header has the same name as ours. */
int pfm_initialize(void);
int pfm_get_version(void);
int pfm_find_event(const char *name);

int main(void)
{
    const int initialised = pfm_initialize();

    printf("libpfm %d: %d, %s\n", pfm_get_version() >> 16, initialised,
           pfm_find_event("PERF_COUNT_SW_TASK_CLOCK") >= 0 ? "has events" : "has no events");
    return 0;
}
