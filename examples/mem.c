/*
 * Samples the data addresses that this thread touches.
 *
 *     mem [EVENT]        page-faults (the default) works everywhere; mem-loads needs PEBS or IBS
 */
#include "common.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FAULT_PERIOD  101
#define ACCESS_PERIOD 50021 /* IBS counts cycles, and the kernel throttles a short period */
#define PASSES        500
#define TABLE_SIZE    (8 << 20)

/* Without a recent kernel, AMD's IBS can sample only user and kernel mode together. */
static void sample(int fd, const char *event, uint64_t period)
{
    static pfmlib_input_param_t in = {.pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3};

    if (pfm_initialize() != PFMLIB_SUCCESS ||
        pfm_find_full_event(event, in.pfp_events) != PFMLIB_SUCCESS)
        errx(EXIT_FAILURE, "%s", pfmc_last_error());

    pfmc_plan_t *plan = pfmc_dispatch(&in, 1);
    if (plan == NULL) {
        warnx("trying kernel mode too");
        in.pfp_dfl_plm |= PFM_PLM0;
        plan = pfmc_dispatch(&in, 1);
    }
    if (plan == NULL)
        errx(EXIT_FAILURE, "%s cannot be sampled here", event);
    plan->pmds->reg_flags = PFM_REGFL_OVFL_NOTIFY;
    plan->pmds->reg_value = plan->pmds->reg_short_reset = plan->pmds->reg_long_reset = -period;
    check(pfmc_write_plan(fd, plan));
    free(plan);
}

int main(int argc, char **argv)
{
    const char *event = argc > 1 ? argv[1] : "page-faults";
    const int fd = create_context(0, PFMC_MEM_SMPL_NAME, 1 << 20);
    const volatile char *table = new_pages(TABLE_SIZE);

    sample(fd, event, strncmp(event, "mem-", 4) == 0 ? ACCESS_PERIOD : FAULT_PERIOD);
    load_and_start(fd, gettid());
    for (int pass = 0; pass < PASSES; pass++)
        for (size_t i = 0; i < TABLE_SIZE; i += 1000)
            (void)table[i];
    check(pfm_stop(fd));

    pfmc_iter_t it = pfmc_iter_buffer(pfmc_buffer(fd));
    for (const pfm_dfl_smpl_entry_t *entry; (entry = pfmc_iter_next(&it)) != NULL;) {
        const pfmc_mem_entry_t *access = (const pfmc_mem_entry_t *)entry;
        const uint64_t index = access->address - (uintptr_t)table;

        if (index < TABLE_SIZE)
            printf("%#" PRIx64 " touched table[%" PRIu64 "]: level %u, latency %" PRIu32 "\n",
                   entry->ip, index, access->level, access->latency);
    }
    close(fd);
    return EXIT_SUCCESS;
}
