/* The seven version 3 calls. */
#include "support.h"

#include <string.h>

static void write_short(int fd, int type, uint16_t set, uint16_t number, uint64_t value)
{
    pfarg_pmr_t reg = {.reg_num = number, .reg_set = set, .reg_value = value};

    assert_ok(pfm_write(fd, 0, type, &reg, sizeof(reg)));
}

static uint64_t read_short(int fd, uint16_t set, uint16_t number)
{
    pfarg_pmr_t reg = {.reg_num = number, .reg_set = set};

    assert_ok(pfm_read(fd, 0, PFM_RW_PMD, &reg, sizeof(reg)));
    return reg.reg_value;
}

static void attach_and_start(int fd)
{
    assert_ok(pfm_attach(fd, 0, gettid()));
    assert_ok(pfm_set_state(fd, 0, PFM_ST_START));
}

CASE(v3_creation_reports_the_available_registers)
{
    pfarg_sinfo_t info;

    memset(&info, 0xff, sizeof(info));
    const int fd = (int)assert_ok(pfm_create(0, &info));
    const pfarg_setinfo_t expected = set_info(fd, 0);
    assert_memory_equal(info.sif_avail_pmcs, expected.set_avail_pmcs, sizeof(info.sif_avail_pmcs));
    assert_memory_equal(info.sif_avail_pmds, expected.set_avail_pmds, sizeof(info.sif_avail_pmds));
    close(fd);

    assert_errno(pfm_create(0, memory_ending_after(0)), EFAULT);
    assert_errno(pfm_create(PFM_FL_SYSTEM_WIDE | PFM_FL_NOTIFY_BLOCK, NULL), EINVAL);
}

CASE(v3_counts_between_start_and_stop_or_detach)
{
    const int fd = (int)assert_ok(pfm_create(0, NULL));

    write_short(fd, PFM_RW_PMC, 0, 1, pmc_counting(EVENT_A));
    write_short(fd, PFM_RW_PMD, 0, 1, 100);
    attach_and_start(fd);
    cause(EVENT_A, 5);
    assert_ok(pfm_set_state(fd, 0, PFM_ST_STOP));
    cause(EVENT_A, 50);
    assert_ok(pfm_set_state(fd, 0, PFM_ST_START));
    cause(EVENT_A, 2);
    assert_ok(pfm_attach(fd, 0, PFM_NO_TARGET));
    cause(EVENT_A, 50);
    assert_int_equal(read_short(fd, 0, 1), 107);
    assert_errno(pfm_set_state(fd, 0, PFM_ST_START), EINVAL);
    close(fd);
}

CASE(v3_samples_with_its_vectors_in_their_own_order)
{
    pfm_dfl_smpl_arg_t format = {.buf_size = buffer_size_for(2, 1)};
    const int fd = (int)assert_ok(
        pfm_create(PFM_FL_SMPL_FMT, NULL, PFM_DFL_SMPL_NAME, &format, sizeof(format)));
    const struct sampler sampler = {fd, map_buffer(fd, format.buf_size)};
    pfarg_pmd_attr_t pmds[] = {{.reg_num = 1, .reg_value = 111},
                               {.reg_num = 2, .reg_long_reset = 222},
                               {.reg_flags = PFM_REGFL_OVFL_NOTIFY,
                                .reg_value = PERIOD(10),
                                .reg_short_reset = PERIOD(10),
                                .reg_long_reset = PERIOD(30),
                                .reg_ovfl_swcnt = 6,
                                .reg_smpl_pmds = {BIT(1)},
                                .reg_reset_pmds = {BIT(2)}}};

    write_short(fd, PFM_RW_PMC, 0, 0, pmc_counting(EVENT_A));
    assert_ok(pfm_write(fd, 0, PFM_RW_PMD_ATTR, pmds, sizeof(pmds)));
    attach_and_start(fd);
    assert_errno(pfm_set_state(fd, 0, PFM_ST_RESTART), EBUSY);
    cause(EVENT_A, 20);
    next_message(fd, PFM_MSG_OVFL);
    assert_int_equal(values_of(entry_at(sampler.header, 1, 1))[0], 111);
    assert_ok(pfm_set_state(fd, 0, PFM_ST_RESTART));

    cause(EVENT_A, 1);
    assert_ok(pfm_read(fd, 0, PFM_RW_PMD_ATTR, pmds, sizeof(pmds)));
    assert_int_equal(pmds[0].reg_value, 111);
    assert_int_equal(pmds[1].reg_value, 222);
    assert_int_equal(pmds[2].reg_value, PERIOD(29));
    assert_int_equal(pmds[2].reg_last_value, PERIOD(30));
    assert_int_equal(pmds[2].reg_ovfl_swcnt, 6);
    assert_int_equal(pmds[2].reg_smpl_pmds[0], BIT(1));
    close_sampler(&sampler);
}

CASE(v3_sets_switch_and_report_their_runs)
{
    pfarg_set_desc_t sets[] = {{.set_flags = PFM_SETFL_TIME_SWITCH, .set_timeout = MILLISECOND},
                               {.set_id = 6}};
    pfarg_set_info_t infos[] = {{.set_id = 0}, {.set_id = 6}};
    const int fd = (int)assert_ok(pfm_create(0, NULL));

    assert_ok(pfm_create_sets(fd, 0, sets, sizeof(sets)));
    write_short(fd, PFM_RW_PMC, 6, 0, pmc_counting(EVENT_A));
    write_short(fd, PFM_RW_PMD, 6, 0, 0);
    attach_and_start(fd);
    while (infos[1].set_runs == 0) {
        cause(EVENT_CLOCK, MILLISECOND);
        assert_ok(pfm_getinfo_sets(fd, 0, infos, sizeof(infos)));
    }
    cause(EVENT_A, 8);
    assert_int_equal(read_short(fd, 6, 0), 8);
    assert_int_equal(infos[0].set_runs, 1);
    assert_true(infos[0].set_duration >= MILLISECOND);
    assert_errno(pfm_create_sets(fd, 0, sets, sizeof(sets)), EBUSY);
    close(fd);
}

CASE(v3_flags_types_and_sizes_are_checked_before_the_descriptor)
{
    pfarg_pmd_attr_t any[2] = {0};

    assert_errno(pfm_write(-1, 1, PFM_RW_PMD, any, sizeof(pfarg_pmr_t)), EINVAL);
    assert_errno(pfm_write(-1, 0, 4, any, sizeof(pfarg_pmr_t)), EINVAL);
    assert_errno(pfm_write(-1, 0, PFM_RW_PMD, any, 0), EINVAL);
    assert_errno(pfm_write(-1, 0, PFM_RW_PMD_ATTR, any, sizeof(pfarg_pmr_t)), EINVAL);
    assert_errno(pfm_read(-1, 1, PFM_RW_PMD, any, sizeof(pfarg_pmr_t)), EINVAL);
    assert_errno(pfm_read(-1, 0, PFM_RW_PMD, any, sizeof(pfarg_pmr_t) + 1), EINVAL);
    assert_errno(pfm_attach(-1, 1, gettid()), EINVAL);
    assert_errno(pfm_set_state(-1, 1, PFM_ST_START), EINVAL);
    assert_errno(pfm_set_state(-1, 0, 4), EINVAL);
    assert_errno(pfm_create_sets(-1, 1, (void *)any, sizeof(pfarg_set_desc_t)), EINVAL);
    assert_errno(pfm_getinfo_sets(-1, 0, (void *)any, sizeof(pfarg_set_desc_t)), EINVAL);

    assert_errno(pfm_write(-1, 0, PFM_RW_PMD, any, sizeof(pfarg_pmr_t)), EBADF);
    assert_errno(pfm_read(-1, 0, PFM_RW_PMC, any, sizeof(pfarg_pmr_t)), EBADF);
    assert_errno(pfm_attach(-1, 0, gettid()), EBADF);
    assert_errno(pfm_set_state(-1, 0, PFM_ST_START), EBADF);
}

CASE(v3_vectors_are_limited_by_their_own_size)
{
    static pfarg_pmr_t regs[257];
    const int fd = (int)assert_ok(pfm_create(0, NULL));

    regs[255].reg_value = 42;
    assert_ok(pfm_write(fd, 0, PFM_RW_PMD, regs, 4096));
    assert_ok(pfm_read(fd, 0, PFM_RW_PMD, regs, 4096));
    assert_int_equal(regs[0].reg_value, 42);
    assert_errno(pfm_write(fd, 0, PFM_RW_PMD, regs, sizeof(regs)), E2BIG);
    assert_errno(pfm_read(fd, 0, PFM_RW_PMC, regs, sizeof(regs[0])), EINVAL);
    assert_errno(pfm_read(fd, 0, PFM_RW_PMD, NULL, sizeof(regs[0])), EFAULT);
    close(fd);
}
