/* Rules 96 to 99: contexts on a CPU, and /sys/kernel/perfmon. Other programs add to these counts.
 */
#include "support.h"

#include <stdio.h>

#define NO_SUCH_CPU 0x7ffffff0
#define FAULTS      200

static int cpu_context(pid_t cpu)
{
    const int fd = new_context(PFM_FL_SYSTEM_WIDE);

    program_counter(fd, 0, EVENT_FAULTS);
    load_and_start(fd, cpu);
    return fd;
}

static void assert_counts_this_cpu(int fd)
{
    const uint64_t before = pmd_value(fd, 0);

    cause(EVENT_FAULTS, FAULTS);
    assert_true(pmd_value(fd, 0) - before >= FAULTS);
}

CASE(rule_096_differs_any_cpu_can_be_loaded_from_any_other)
{
    need_system_wide();
    need_two_cpus();
    const int other = pin_to_cpu(1);

    pin_to_cpu(0);
    const int fd = cpu_context(other);
    pin_to_cpu(1);
    assert_counts_this_cpu(fd);
    close(fd);
}

CASE(rule_096_differs_the_callers_pid_stands_for_its_cpu)
{
    need_system_wide();
    if (getpid() < sysconf(_SC_NPROCESSORS_CONF))
        skip_because("this process's id is also a CPU's");
    const int cpu = pin_to_cpu(0);
    const int fd = cpu_context(getpid());
    const int second = new_context(PFM_FL_SYSTEM_WIDE);

    assert_counts_this_cpu(fd);
    assert_errno(try_load(second, cpu), EBUSY);
    close(fd);
    close(second);
}

CASE(rule_096_a_cpu_that_does_not_exist_is_einval)
{
    need_system_wide();
    const int fd = new_context(PFM_FL_SYSTEM_WIDE);

    assert_errno(try_load(fd, NO_SUCH_CPU), EINVAL);
    assert_errno(try_load(fd, -1), EINVAL);
    close(fd);
}

CASE(rule_097_differs_every_call_works_from_another_cpu)
{
    need_system_wide();
    need_two_cpus();
    const int fd = cpu_context(pin_to_cpu(0));

    cause(EVENT_FAULTS, FAULTS);
    pin_to_cpu(1);
    assert_ok(pfm_stop(fd));
    assert_true(pmd_value(fd, 0) >= FAULTS);
    program(fd, EVENT_FAULTS, (pfarg_pmd_t){.reg_value = 7});
    assert_int_equal(pmd_value(fd, 0), 7);
    assert_int_equal(set_info(fd, 0).set_runs, 1);
    assert_ok(pfm_start(fd, NULL));
    assert_ok(pfm_unload_context(fd));
    close(fd);
}

CASE(rule_098_a_cpu_has_one_context)
{
    need_system_wide();
    const int cpu = pin_to_cpu(0);
    const int first = cpu_context(cpu);
    const int second = new_context(PFM_FL_SYSTEM_WIDE);

    assert_errno(try_load(second, cpu), EBUSY);
    close(first);
    assert_ok(try_load(second, cpu));
    close(second);
}

CASE(rule_098_differs_thread_and_cpu_contexts_do_not_exclude_each_other)
{
    need_system_wide();
    const int cpu = pin_to_cpu(0);
    const int on_cpu = cpu_context(cpu);
    const int on_thread = counting_context(gettid());

    assert_ok(pfm_unload_context(on_cpu));
    load_and_start(on_cpu, cpu);
    assert_counts_this_cpu(on_cpu);
    cause(EVENT_A, 5);
    assert_int_equal(pmd_value(on_thread, 0), 5);
    close(on_cpu);
    close(on_thread);
}

CASE(a_cpu_is_sampled_whichever_process_runs_there)
{
    need_system_wide();
    const int cpu = pin_to_cpu(0);
    struct worker worker = worker_process();
    const struct sampler sampler = new_sampler(PFM_FL_SYSTEM_WIDE, 1000000, 0);
    uint64_t of_worker = 0;

    program_sampler(sampler.fd, 0, EVENT_FAULTS, 1);
    load_and_start(sampler.fd, cpu);
    worker_cause(&worker, EVENT_FAULTS, FAULTS);
    assert_ok(pfm_stop(sampler.fd));
    for (uint64_t i = 0; i < sampler.header->hdr_count; i++) {
        assert_int_equal(entry_at(sampler.header, i, 0)->cpu, cpu);
        of_worker += entry_at(sampler.header, i, 0)->pid == (uint32_t)worker.tid;
    }
    assert_in_range(FAULTS, of_worker, of_worker + sampler.header->hdr_lost);
    assert_int_equal(pmd_value(sampler.fd, 0), PERIOD(1));
    close_sampler(&sampler);
    worker_end(&worker);
}

CASE(a_cpu_overflows_masks_and_restarts)
{
    need_system_wide();
    const int cpu = pin_to_cpu(0);
    const int fd = cpu_context(cpu);

    write_pmd(fd, sampling_pmd(0, FAULTS));
    for (int round = 0; round < 3; round++) {
        cause(EVENT_FAULTS, 2 * FAULTS);
        assert_int_equal(next_message(fd, PFM_MSG_OVFL).msg_ovfl_cpu, cpu);
        assert_int_equal(pmd_value(fd, 0), 0);
        assert_ok(pfm_restart(fd));
    }
    close(fd);
}

CASE(a_cpus_sets_switch_by_wall_time)
{
    need_system_wide();
    const int fd = new_context(PFM_FL_SYSTEM_WIDE);

    for (uint16_t set = 0; set < 2; set++) {
        create_set(fd, set, PFM_SETFL_TIME_SWITCH, 5 * MILLISECOND);
        program(fd, EVENT_FAULTS, (pfarg_pmd_t){.reg_set = set});
    }
    const uint64_t began = now_ns();
    load_and_start(fd, pin_to_cpu(0));
    WAIT_UNTIL(set_info(fd, 1).set_runs >= 3);
    assert_ok(pfm_stop(fd));

    const uint64_t active = set_info(fd, 0).set_act_duration + set_info(fd, 1).set_act_duration;
    assert_in_range(active, 25 * MILLISECOND, (now_ns() - began) * 101 / 100);
    close(fd);
}

static void assert_sysfs_holds(const char *name, const char *expected)
{
    char text[64];

    snprintf(text, sizeof(text), "/sys/kernel/perfmon/%s", name);
    FILE *file = fopen(text, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
    fclose(file);
    assert_string_equal(text, expected);
}

CASE(rule_099_sysfs_gives_the_version_the_base_and_the_vector_limit)
{
    assert_sysfs_holds("version", "2.82\n");
    assert_sysfs_holds("syscall", "8000\n");
    assert_sysfs_holds("arg_mem_max", "4096\n");
}
