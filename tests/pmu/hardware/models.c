/* Each old PMU model on a real PMU driver. */
#include "real_pmu.h"

#define FIXED_PMC          16
#define FIXED_INSTRUCTIONS 16
#define FIXED_CYCLES       17
#define TWO_FIXED_USER     0x22
#define INTEL_BRANCHES     SELECT(0xc4)

static void count_a_loop(void)
{
    const int fd = new_context(0);
    const unsigned pmd = dispatch_instructions(fd);

    run_instructions(MILLION);
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));
    run_instructions(MILLION);
    assert_about(pmd_value(fd, pmd), WORK);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

HARDWARE_CASE(counts_a_known_loop_as_amd64)
{
    count_a_loop();
}

HARDWARE_CASE_WITH(counts_a_known_loop_as_core, "PFMCOMPAT_PMU=core")
{
    count_a_loop();
}

HARDWARE_CASE_WITH(counts_a_known_loop_as_nehalem, "PFMCOMPAT_PMU=nehalem")
{
    count_a_loop();
}

HARDWARE_CASE_WITH(counts_a_known_loop_as_architectural, "PFMCOMPAT_PMU=architectural")
{
    count_a_loop();
}

#ifndef __aarch64__

HARDWARE_CASE_WITH(fixed_and_general_counters_run_together, "PFMCOMPAT_PMU=nehalem")
{
    const int fd = new_context(0);
    const unsigned offered =
        (unsigned)__builtin_popcountll(set_info(fd, 0).set_avail_pmcs[0] & 0xf);

    need_lab();
    if (lab_cpu_is("skylake"))
        assert_int_equal(offered, 4);

    /* An Opteron has no counter to spare. Elsewhere the watchdog pushes cycles onto a general one.
     */
    const unsigned general =
        offered - (lab_cpu_is("opteron") ? 2 : setting("/proc/sys/kernel/nmi_watchdog"));
    write_pmc(fd, 0, FIXED_PMC, TWO_FIXED_USER);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = FIXED_INSTRUCTIONS});
    write_pmd(fd, (pfarg_pmd_t){.reg_num = FIXED_CYCLES});
    for (unsigned pmd = 0; pmd < general; pmd++)
        count_on(fd, pmd, INTEL_BRANCHES);
    load_and_start(fd, gettid());
    run_instructions(10 * WORK);
    assert_ok(pfm_stop(fd));
    assert_about(pmd_value(fd, FIXED_INSTRUCTIONS), 10 * WORK);
    assert_about(pmd_value(fd, FIXED_CYCLES), 10 * WORK * lab_cycles_per_instruction());
    for (unsigned pmd = 0; pmd < general; pmd++)
        assert_about(pmd_value(fd, pmd), 10 * WORK / INSTRUCTIONS_PER_ROUND);
    close(fd);
}

/* The lab counts an event that it does not know at a rate that names the code in the register. */
HARDWARE_CASE(a_code_with_no_equivalent_counts_on_its_own_cpu_alone)
{
    const uint64_t segment_load_stalls = 0xd4;
    const int fd = new_context(0);

    need_lab();
    if (lab_cpu_is("opteron")) {
        count_on(fd, 0, SELECT(segment_load_stalls));
        load_and_start(fd, gettid());
        run_instructions(WORK);
        assert_about(pmd_value(fd, 0), WORK * segment_load_stalls / 256);
    } else {
        assert_errno(try_write_pmc(fd, 0, SELECT(segment_load_stalls)), EINVAL);
    }
    close(fd);
}

#endif
