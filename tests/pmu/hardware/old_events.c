#include "old_events.h"

#include <perfmon/pfmlib.h>
#include <string.h>

void count_on(int fd, unsigned pmd, uint64_t select)
{
    write_pmc(fd, 0, pmd, select);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = (uint16_t)pmd});
}

void sample_on(int fd, unsigned pmd, uint64_t select, uint64_t period)
{
    write_pmc(fd, 0, pmd, select);
    write_pmd(fd, sampling_pmd(pmd, period));
}

int count_myself(uint64_t select)
{
    const int fd = new_context(0);

    count_on(fd, 0, select);
    load_and_start(fd, gettid());
    return fd;
}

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

int try_write_pmc(int fd, unsigned pmc, uint64_t value)
{
    return pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_num = (uint16_t)pmc, .reg_value = value}, 1);
}

int try_read_pmd(int fd, unsigned pmd)
{
    return pfm_read_pmds(fd, &(pfarg_pmd_t){.reg_num = (uint16_t)pmd}, 1);
}

int error_of_load_and_start(int fd, pid_t target)
{
    return try_load(fd, target) == 0 && pfm_start(fd, NULL) == 0 ? 0 : errno;
}

void check_last_error(const char *text, const char *file, int line)
{
    if (strstr(pfmc_last_error(), text) == NULL)
        fail_at(file, line, "\"%s\" is not in \"%s\"", text, pfmc_last_error());
}
