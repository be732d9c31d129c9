/*
 * Counts an event in this thread, with the perfmon2 API alone.
 *
 *     count [EVENT]        such as task-clock; the default is the cycle event
 */
#include <perfmon/perfmon.h>
#include <perfmon/pfmlib.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void check(int status, const char *what)
{
    if (status != PFMLIB_SUCCESS)
        errx(EXIT_FAILURE, "%s: %s", what, pfm_strerror(status));
}

int main(int argc, char **argv)
{
    pfmlib_input_param_t in = {.pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3};
    pfmlib_output_param_t out = {0};
    char name[256];

    /* Turn the event into register values. */
    check(pfm_initialize(), "pfm_initialize");
    if (argc > 1)
        check(pfm_find_full_event(argv[1], &in.pfp_events[0]), argv[1]);
    else
        check(pfm_get_cycle_event(&in.pfp_events[0]), "the cycle event");
    check(pfm_get_full_event_name(&in.pfp_events[0], name, sizeof(name)), "the event's name");
    check(pfm_dispatch_events(&in, NULL, &out, NULL), name);

    /* Write them to a context, and attach it to this thread. */
    pfarg_ctx_t context = {0};
    pfarg_pmc_t pmc = {
        .reg_num = (uint16_t)out.pfp_pmcs[0].reg_num,
        .reg_value = out.pfp_pmcs[0].reg_value,
    };
    pfarg_pmd_t pmd = {.reg_num = (uint16_t)out.pfp_pmds[0].reg_num};
    pfarg_load_t load = {.load_pid = (uint32_t)getpid()};
    const int fd = pfm_create_context(&context, NULL, NULL, 0);

    if (fd == -1 || pfm_write_pmcs(fd, &pmc, 1) == -1 || pfm_write_pmds(fd, &pmd, 1) == -1 ||
        pfm_load_context(fd, &load) == -1 || pfm_start(fd, NULL) == -1)
        err(EXIT_FAILURE, "cannot start counting");

    for (volatile int i = 0; i < 10000000; i++)
        continue;

    if (pfm_stop(fd) == -1 || pfm_read_pmds(fd, &pmd, 1) == -1)
        err(EXIT_FAILURE, "cannot read the counter");
    printf("%" PRIu64 " %s\n", pmd.reg_value, name);
    close(fd);
    return EXIT_SUCCESS;
}
