/* Counting known work on a real PMU driver. */
#include "real_pmu.h"

#include <fcntl.h>
#include <sched.h>

HARDWARE_CASE(counts_the_instructions_and_cycles_of_a_known_loop)
{
    const int fd = new_context(0);

    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, CYCLES);
    run_instructions(MILLION);
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));
    run_instructions(MILLION);
    assert_about(pmd_value(fd, 0), WORK);
    if (in_lab())
        assert_about(pmd_value(fd, 1), WORK * lab_cycles_per_instruction());
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

#ifndef __aarch64__ /* QEMU counts no branches there */
HARDWARE_CASE(counts_the_branches_of_a_known_loop)
{
    const int fd = count_myself(BRANCHES);

    run_instructions(10 * WORK);
    assert_about(pmd_value(fd, 0), 10 * WORK / INSTRUCTIONS_PER_ROUND);
    close(fd);
}
#endif

#ifndef __aarch64__
#define TAKEN_BRANCHES SELECT(0xc4) /* all branches, on Intel */

/* Under pfmrun too, which chooses a model for every libpfm that it meets. */
HARDWARE_CASE(a_code_that_the_vendors_disagree_on_is_refused_until_the_program_asks)
{
    const int fd = new_context(0);

    __builtin_cpu_init();
    if (__builtin_cpu_is("intel")) {
        assert_errno(try_write_pmc(fd, 0, TAKEN_BRANCHES), EINVAL);
        assert_logged("never asked which PMU it has");
        assert_ok(try_write_pmc(fd, 0, INSTRUCTIONS));

        char model[16];
        const int file = (int)assert_ok(open("/sys/kernel/perfmon/pmu_desc/model", O_RDONLY));
        assert_ok(read(file, model, sizeof(model)));
        close(file);
    }
    if (!lab_cpu_is("core2") && !lab_cpu_is("nehalem")) /* these have no table of equivalents */
        assert_ok(try_write_pmc(fd, 0, TAKEN_BRANCHES));
    close(fd);
}
#endif

HARDWARE_CASE(counts_past_the_width_of_a_32_bit_counter)
{
    const int fd = count_myself(INSTRUCTIONS);

    for (uint64_t part = 1; part <= 5; part++) {
        run_instructions(1000 * MILLION);
        assert_about(pmd_value(fd, 0), part * 1000 * MILLION);
    }
    close(fd);
}

HARDWARE_CASE(leaves_out_what_runs_between_stop_and_start)
{
    const int fd = count_myself(INSTRUCTIONS);

    for (int round = 0; round < 4; round++) {
        run_instructions(WORK);
        assert_ok(pfm_stop(fd));
        run_instructions(WORK / 10);
        assert_ok(pfm_start(fd, NULL));
    }
    assert_about(pmd_value(fd, 0), 4 * WORK);
    close(fd);
}

HARDWARE_CASE(counts_another_process_and_not_the_monitor)
{
    struct worker child = worker_process();
    const int fd = new_context(0);

    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, child.tid);
    have_work(&child, WORK);
    run_instructions(WORK / 2);
    worker_end(&child);
    next_message(fd, PFM_MSG_END);
    assert_about(pmd_value(fd, 0), WORK);
    close(fd);
}

HARDWARE_CASE(counts_every_process_on_a_cpu)
{
    need_lab();

    struct worker child = worker_process();
    const int fd = new_context(PFM_FL_SYSTEM_WIDE);
    count_on(fd, 0, INSTRUCTIONS);
    load_and_start(fd, sched_getcpu());
    have_work(&child, WORK);
    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), 2 * WORK);
    close(fd);
    worker_end(&child);
}

HARDWARE_CASE(every_available_counter_runs_at_once)
{
    const int fd = new_context(0);
    const unsigned counters =
        (unsigned)__builtin_popcountll(set_info(fd, 0).set_avail_pmds[0] & COUNTER_PMDS);

    /* The watchdog takes one of an Opteron's four. Core 2 has but two general counters. */
    if (lab_cpu_is("opteron"))
        assert_int_equal(counters, 4 - setting("/proc/sys/kernel/nmi_watchdog"));
    else if (in_lab())
        assert_int_equal(counters, lab_cpu_is("core2") ? 2 : 4);
    for (unsigned pmd = 0; pmd < counters; pmd++)
        count_on(fd, pmd, INSTRUCTIONS);
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_ok(pfm_stop(fd));
    for (unsigned pmd = 0; pmd < counters; pmd++)
        assert_about(pmd_value(fd, pmd), WORK);
    close(fd);
}

HARDWARE_CASE(user_and_kernel_mode_add_up)
{
    need_lab();
    if (lab_cpu_is("core2"))
        skip_because("this PMU has only two general counters");

    struct worker child = worker_process();
    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, INSTRUCTIONS ^ PMC_USER ^ PMC_KERNEL);
    count_on(fd, 2, INSTRUCTIONS | PMC_KERNEL);
    load_and_start(fd, child.tid);
    have_work(&child, WORK);
    worker_cause(&child, EVENT_FAULTS, 1000);
    assert_ok(pfm_stop(fd));
    assert_in_range(pmd_value(fd, 0), WORK, WORK + WORK / 1000);
    assert_in_range(pmd_value(fd, 1), MILLION, WORK);
    assert_about(pmd_value(fd, 0) + pmd_value(fd, 1), pmd_value(fd, 2));
    close(fd);
    worker_end(&child);
}
