/*
 * Counts more events than there are counters, and scales each count by its share of the time.
 *
 *     multiplex [EVENT]...
 */
#include "common.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TURN_NS 2000000
#define ROUNDS  400
#define PAGES   250

int main(int argc, char **argv)
{
    static char *defaults[] = {
        "page-faults", "task-clock", "major-faults", "alignment-faults", "minor-faults",
        "cpu-clock",   NULL};
    static pfmlib_input_param_t in = {.pfp_dfl_plm = PFM_PLM3};
    static pfmc_count_t counts[PFMLIB_MAX_PMCS];
    char **names = argc > 1 ? argv + 1 : defaults;

    if (argc - 1 > PFMLIB_MAX_PMCS)
        errx(EXIT_FAILURE, "at most %d events", PFMLIB_MAX_PMCS);
    if (pfm_initialize() != PFMLIB_SUCCESS)
        check(-1);
    for (char **name = names; *name != NULL; name++)
        if (pfm_find_full_event(*name, &in.pfp_events[in.pfp_event_count++]) != PFMLIB_SUCCESS)
            check(-1);

    pfmc_plan_t *plan = pfmc_dispatch(&in, TURN_NS);
    if (plan == NULL)
        errx(EXIT_FAILURE, "%s", pfmc_last_error());

    const int fd = create_context(0, NULL, 0);
    check(pfmc_write_plan(fd, plan));
    load_and_start(fd, getpid());
    for (int round = 0; round < ROUNDS; round++)
        touch_new_pages(PAGES);
    check(pfm_stop(fd));
    check(pfmc_read_plan(fd, plan, counts));

    printf("%d pages touched\n%3s %14s %14s %8s  %s\n", ROUNDS * PAGES, "set", "counted",
           "estimate", "running", "event");
    for (unsigned i = 0; i < plan->num_events; i++) {
        const pfmc_count_t *count = &counts[i];

        printf("%3u ", plan->pmds[i].reg_set);
        if (count->never_ran)
            printf("%38s", "never ran");
        else
            printf("%14" PRIu64 " %14" PRIu64 " %7.1f%%", count->raw, count->estimate,
                   100.0 * (double)count->time_running / (double)count->time_enabled);
        printf("  %s\n", names[i]);
    }
    close(fd);
    free(plan);
    return EXIT_SUCCESS;
}
