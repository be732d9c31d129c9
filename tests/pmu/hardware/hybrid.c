/* Threads that move between the P-cores and the E-cores of a hybrid CPU. */
#include "notifications.h"
#include "real_pmu.h"

#include <sched.h>

enum core_type {
    P_CORE,
    E_CORE
};

static int first_cpu(enum core_type type)
{
    return setting(type == P_CORE ? "/sys/bus/event_source/devices/cpu_core/cpus"
                                  : "/sys/bus/event_source/devices/cpu_atom/cpus");
}

static void need_both_core_types(void)
{
    if (lab_cpu_is("alderlake"))
        assert_int_equal(first_cpu(E_CORE), 1);
    if (first_cpu(P_CORE) < 0 || first_cpu(E_CORE) < 0)
        skip_because("this machine's PMU is not hybrid");
}

static void move_to(pid_t thread, enum core_type type)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(first_cpu(type), &cpus);
    assert_ok(sched_setaffinity(thread, sizeof(cpus), &cpus));
}

/* Half of the instructions run on each type, in that many slices. */
static void work_on_both(uint64_t instructions, unsigned slices)
{
    for (unsigned slice = 0; slice < slices; slice++) {
        move_to(0, slice % 2 == 0 ? P_CORE : E_CORE);
        run_instructions(instructions / slices);
    }
}

/* Of work that was shared equally. An E-core of the lab takes twice as many. */
static uint64_t lab_cycles(uint64_t instructions)
{
    return instructions * lab_cycles_per_instruction() * 3 / 2;
}

HARDWARE_CASE(the_counts_of_both_core_types_add_up)
{
    need_both_core_types();

    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, CYCLES);
    load_and_start(fd, gettid());
    work_on_both(10 * WORK, 10);
    assert_ok(pfm_stop(fd));
    assert_about(pmd_value(fd, 0), 10 * WORK);
    if (in_lab())
        assert_about(pmd_value(fd, 1), lab_cycles(10 * WORK));
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

HARDWARE_CASE(a_short_measurement_on_either_core_type_is_whole)
{
    need_both_core_types();

    const int fd = new_context(0);
    for (int round = 0; round < 4; round++) {
        move_to(0, round % 2 == 0 ? P_CORE : E_CORE);
        count_on(fd, 0, INSTRUCTIONS);
        load_and_start(fd, gettid());
        run_instructions(100000);
        assert_in_range(pmd_value(fd, 0), 100000, 120000);
        assert_ok(pfm_unload_context(fd));
    }
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

HARDWARE_CASE_WITH(a_software_event_counts_once_beside_both_core_types,
                   "PFMCOMPAT_MAP=RETIRED_BRANCH_INSTRUCTIONS=page-faults")
{
    need_both_core_types();

    struct worker child = worker_process();
    const int fd = new_context(0);
    worker_cause(&child, EVENT_FAULTS, 100);
    count_on(fd, 0, BRANCHES);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, child.tid);
    worker_cause(&child, EVENT_FAULTS, 30);
    move_to(child.tid, E_CORE);
    worker_cause(&child, EVENT_FAULTS, 40);
    assert_int_equal(pmd_value(fd, 0), 70);
    close(fd);
    worker_end(&child);
}

HARDWARE_CASE(each_cpu_is_counted_by_its_own_core_type)
{
    need_lab();
    need_both_core_types();
    for (enum core_type type = P_CORE; type <= E_CORE; type++) {
        const int fd = new_context(PFM_FL_SYSTEM_WIDE);

        count_on(fd, 0, CYCLES);
        load_and_start(fd, first_cpu(type));
        work_on_both(20 * WORK, 2);
        assert_about(pmd_value(fd, 0), 10 * WORK * lab_cycles_per_instruction() * (type + 1));
        close(fd);
    }
    assert_int_equal(logged_lines(""), 0);
}

/* Each core type has a period of its own under way, and the work leaves half of one on each. */
HARDWARE_CASE(a_thread_that_changes_core_type_keeps_its_samples)
{
    need_both_core_types();
    need_overflows();

    const struct sampler sampler = new_sampler(0, 200, 0);
    sample_on(sampler.fd, 0, INSTRUCTIONS, MILLION);
    load_and_start(sampler.fd, gettid());
    work_on_both(WORK + MILLION / 2, 30);
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(samples_in(&sampler), 100);
    assert_int_equal(sampler.header->hdr_lost, 0);
    close_sampler(&sampler);
}

static void assert_masking_keeps_the_counts(uint64_t period, unsigned slices)
{
    const uint64_t instructions = 96 * MILLION;

    need_both_core_types();
    need_overflows();

    const int fd = new_context(0);
    restart_at_each_signal(fd);
    sample_on(fd, 0, INSTRUCTIONS, period);
    count_on(fd, 1, INSTRUCTIONS);
    count_on(fd, 2, CYCLES);
    load_and_start(fd, gettid());
    work_on_both(instructions, slices);
    assert_ok(pfm_stop(fd));
    WAIT_UNTIL(notifications >= (int)(instructions / period));
    assert_in_range(pmd_value(fd, 1), instructions, instructions + instructions / 100);
    if (in_lab())
        assert_in_range(pmd_value(fd, 2), lab_cycles(instructions),
                        lab_cycles(instructions + instructions / 100));
    assert_int_equal(notifications, instructions / period);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

HARDWARE_CASE(an_overflow_keeps_what_the_other_core_type_counted)
{
    assert_masking_keeps_the_counts(10 * MILLION, 2);
}

HARDWARE_CASE(overflows_keep_the_counts_over_many_changes_of_core_type)
{
    assert_masking_keeps_the_counts(2900000, 64);
}

/* The lab's E-core is a Gracemont, which has no floating-point event. */
AMD64_CASE(an_event_that_only_p_cores_have_is_whole_or_refuses_to_be_read)
{
    need_lab();
    need_both_core_types();

    const int fd = new_context(0);
    count_on(fd, 0, FLOPS);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, gettid());
    run_instructions(WORK);
    assert_about(pmd_value(fd, 0), WORK * (0xc703 + 2 * 0xc704 + 4 * 0xc718 + 8 * 0xc720) / 65536);

    work_on_both(WORK, 2);
    move_to(0, P_CORE);
    assert_errno(try_read_pmd(fd, 0), EINVAL);
    assert_logged("taskset");
    assert_in_range(pmd_value(fd, 1), 2 * WORK, 2 * WORK + WORK / 1000);

    write_pmd(fd, (pfarg_pmd_t){0});
    assert_ok(try_read_pmd(fd, 0));
    close(fd);
}
