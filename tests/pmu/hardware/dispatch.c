/* The helpers of old_events.h that need the library itself. */
#include "old_events.h"

#include <perfmon/pfmlib.h>
#include <string.h>

static unsigned dispatch(int fd, const pfmlib_event_t *event)
{
    static pfmlib_input_param_t in;
    static pfmlib_output_param_t out;
    const pfarg_setinfo_t info = set_info(fd, 0);

    memset(&in, 0, sizeof(in));
    memset(&out, 0, sizeof(out));
    in.pfp_dfl_plm = PFM_PLM3;
    in.pfp_event_count = 1;
    in.pfp_events[0] = *event;
    for (unsigned pmc = 0; pmc < 64; pmc++)
        if ((info.set_avail_pmcs[0] & BIT(pmc)) == 0)
            pfm_regmask_set(&in.pfp_unavail_pmcs, pmc);
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_SUCCESS);
    for (unsigned i = 0; i < out.pfp_pmc_count; i++)
        write_pmc(fd, 0, out.pfp_pmcs[i].reg_num, out.pfp_pmcs[i].reg_value);
    return out.pfp_pmds[0].reg_num;
}

unsigned dispatch_named(int fd, const char *name)
{
    pfmlib_event_t event = {0};

    assert_int_equal(pfm_initialize(), PFMLIB_SUCCESS);
    assert_int_equal(pfm_find_full_event(name, &event), PFMLIB_SUCCESS);
    return dispatch(fd, &event);
}

unsigned dispatch_instructions(int fd)
{
    pfmlib_event_t event = {0};

    assert_int_equal(pfm_initialize(), PFMLIB_SUCCESS);
    assert_int_equal(pfm_get_inst_retired_event(&event), PFMLIB_SUCCESS);

    const unsigned pmd = dispatch(fd, &event);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = (uint16_t)pmd});
    return pmd;
}

void check_last_error(const char *text, const char *file, int line)
{
    if (strstr(pfmc_last_error(), text) == NULL)
        fail_at(file, line, "\"%s\" is not in \"%s\"", text, pfmc_last_error());
}
