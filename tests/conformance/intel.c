/* Rules 18, 19, 29 and 100: the registers of the Intel models. */
#include "support.h"

#define FIXED_CTRL         16
#define PEBS_ENABLE        17
#define FIXED_INSTRUCTIONS 16
#define FIXED_COUNTERS     3
#define FIXED_USER         0x2

#define CORE    "PFMCOMPAT_PMU=core PFMCOMPAT_MAP=INSTRUCTIONS_RETIRED=mem:0x70000000:w"
#define NEHALEM "PFMCOMPAT_PMU=nehalem PFMCOMPAT_MAP="

/* Makes the kernel, not the program, write to the word behind EVENT_A. */
static void hit_in_kernel_mode(void)
{
    int ends[2];

    assert_ok(pipe(ends));
    assert_ok(write(ends[1], "x", 1));
    assert_ok(read(ends[0], (void *)WATCHED_ADDRESS, 1));
    close(ends[0]);
    close(ends[1]);
}

CASE_WITH(rule_018_the_fixed_control_register_refuses_no_emul64, .env = CORE)
{
    pfarg_pmc_t pmc = {.reg_num = FIXED_CTRL};
    const int fd = new_context(0);

    assert_ok(pfm_write_pmcs(fd, &pmc, 1));
    pmc.reg_flags = PFM_REGFL_NO_EMUL64;
    assert_errno(pfm_write_pmcs(fd, &pmc, 1), EINVAL);
    close(fd);
}

CASE_WITH(rule_019_pebs_cannot_be_enabled_without_its_format, .env = CORE)
{
    const int fd = new_context(0);

    assert_errno(pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_num = PEBS_ENABLE, .reg_value = 1}, 1),
                 EINVAL);
    assert_logged("PEBS");
    write_pmc(fd, 0, PEBS_ENABLE, 0);
    close(fd);
}

CASE_WITH(rule_029_one_pmc_enables_each_fixed_counter_by_itself, .env = CORE)
{
    need_breakpoints();
    const int fd = new_context(0);
    const uint64_t available = set_info(fd, 0).set_avail_pmds[0];

    write_pmc(fd, 0, FIXED_CTRL, FIXED_USER);
    for (uint16_t pmd = FIXED_INSTRUCTIONS; pmd < FIXED_INSTRUCTIONS + FIXED_COUNTERS; pmd++)
        if (available & BIT(pmd))
            write_pmd(fd, (pfarg_pmd_t){.reg_num = pmd});
    load_and_start(fd, gettid());
    cause(EVENT_A, 25);
    hit_in_kernel_mode();

    assert_int_equal(pmd_value(fd, FIXED_INSTRUCTIONS), 25);
    for (unsigned pmd = FIXED_INSTRUCTIONS + 1; pmd < FIXED_INSTRUCTIONS + FIXED_COUNTERS; pmd++)
        if (available & BIT(pmd))
            assert_int_equal(pmd_value(fd, pmd), 0);
    close(fd);
}

CASE_WITH(rule_100_differs_nehalem_has_no_uncore_registers, .env = NEHALEM)
{
    const uint64_t generic_and_fixed = 0x7000f;
    const uint64_t below_branch_records = BIT(31) - 1;
    const int fd = new_context(0);
    const uint64_t available = set_info(fd, 0).set_avail_pmds[0] & below_branch_records;

    /* A real PMU may have fewer counters free. */
    assert_int_equal(has_hardware_pmu() ? available | generic_and_fixed : available,
                     generic_and_fixed);
    assert_errno(pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_num = 21}, 1), EINVAL);
    assert_logged("uncore");
    close(fd);
}

CASE_WITH(report_07_a_fixed_counter_overflows_under_its_own_number, .env = CORE)
{
    need_breakpoints();
    const int fd = new_context(0);

    write_pmd(fd, (pfarg_pmd_t){.reg_num = 0});
    write_pmc(fd, 0, FIXED_CTRL, FIXED_USER);
    write_pmd(fd, sampling_pmd(FIXED_INSTRUCTIONS, 10));
    load_and_start(fd, gettid());
    cause(EVENT_A, 10);
    assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_ovfl_pmds[0], BIT(FIXED_INSTRUCTIONS));
    close(fd);
}
