/* Counting on Intel, AMD and hybrid hosts, with and without the NMI watchdog. */
#include "old_events.h"
#include "scripted.h"

#define FIXED_PMC          16
#define FIXED_INSTRUCTIONS 16
#define FIXED_CYCLES       17
#define ALL_FIXED_USER     0x222
#define INTEL_BRANCHES     SELECT(0xc4)

static unsigned general_counters(int fd)
{
    return (unsigned)__builtin_popcountll(set_info(fd, 0).set_avail_pmcs[0] & (BIT(FIXED_PMC) - 1));
}

static void assert_opened(unsigned nth, uint32_t type, uint64_t config)
{
    const struct perf_event_attr *attr = scripted_hardware_event(nth);

    assert_non_null(attr);
    assert_int_equal(attr->type, type);
    assert_int_equal(attr->config, config);
}

static void count_instructions_and_cycles(const struct scripted_machine *machine)
{
    scripted_use(machine);

    const int fd = new_context(0);
    count_on(fd, 0, INSTRUCTIONS);
    count_on(fd, 1, CYCLES);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);
    SCRIPTED_RUN(.steps = 77, .in_kernel = true);
    assert_ok(pfm_stop(fd));
    SCRIPTED_RUN(.steps = 55);
    assert_int_equal(pmd_value(fd, 0), 1000);
    assert_int_equal(pmd_value(fd, 1), 1000 * SCRIPTED_CYCLES_PER_STEP);
    assert_opened(0, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    assert_opened(1, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

UNMAPPED_CASE(amd_codes_count_on_skylake)
{
    count_instructions_and_cycles(&SCRIPTED_SKYLAKE);
}

UNMAPPED_CASE(amd_codes_count_on_zen)
{
    count_instructions_and_cycles(&SCRIPTED_ZEN);
}

UNMAPPED_CASE(the_old_cpu_itself_gets_its_own_codes)
{
    scripted_use(&SCRIPTED_OPTERON);

    const int fd = count_myself(SELECT(0xd1)); /* DISPATCH_STALLS */
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 1000);
    assert_opened(0, PERF_TYPE_RAW, 0xd1);
    close(fd);
}

UNMAPPED_CASE(a_code_with_no_equivalent_never_reaches_the_kernel)
{
    scripted_use(&SCRIPTED_SKYLAKE);

    const int fd = new_context(0);
    assert_errno(try_write_pmc(fd, 0, SELECT(0xd4)), EINVAL); /* a stall for a segment load */
    assert_logged("PFMCOMPAT_MAP");
    load_and_start(fd, gettid());
    assert_null(scripted_hardware_event(0));
    close(fd);
}

UNMAPPED_CASE(a_host_with_no_pmu_refuses_hardware_events)
{
    scripted_use(&SCRIPTED_NO_PMU);

    const int fd = new_context(0);
    assert_errno(try_write_pmc(fd, 0, INSTRUCTIONS), EINVAL);
    assert_last_error_has("PMU");
    close(fd);
}

/* Fills every general counter that is offered, and gives their number. */
static unsigned run_all_counters(int fd, uint64_t select)
{
    const unsigned counters = general_counters(fd);

    for (unsigned pmd = 0; pmd < counters; pmd++)
        count_on(fd, pmd, select);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);
    for (unsigned pmd = 0; pmd < counters; pmd++)
        assert_int_equal(pmd_value(fd, pmd), 1000);
    assert_not_logged("of the time");
    return counters;
}

UNMAPPED_CASE(the_watchdog_takes_one_of_an_opterons_counters)
{
    scripted_use(&SCRIPTED_OPTERON)->watchdog = true;

    const int fd = new_context(0);
    assert_int_equal(run_all_counters(fd, BRANCHES), 3);
    assert_errno(try_write_pmc(fd, 3, BRANCHES), EINVAL);
    assert_last_error_has("kernel.nmi_watchdog=0");
    close(fd);
}

UNMAPPED_CASE(zen_has_a_counter_to_spare_for_the_watchdog)
{
    scripted_use(&SCRIPTED_ZEN)->watchdog = true;

    const int fd = new_context(0);
    assert_int_equal(run_all_counters(fd, BRANCHES), 4);
    close(fd);
}

static unsigned run_fixed_and_general_counters(void)
{
    const int fd = new_context(0);

    write_pmc(fd, 0, FIXED_PMC, ALL_FIXED_USER);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = FIXED_INSTRUCTIONS});
    write_pmd(fd, (pfarg_pmd_t){.reg_num = FIXED_CYCLES});

    const unsigned counters = run_all_counters(fd, INTEL_BRANCHES);
    assert_int_equal(pmd_value(fd, FIXED_INSTRUCTIONS), 1000);
    assert_int_equal(pmd_value(fd, FIXED_CYCLES), 1000 * SCRIPTED_CYCLES_PER_STEP);
    close(fd);
    return counters;
}

MODEL_CASE(fixed_and_general_counters_run_together, "nehalem")
{
    scripted_use(&SCRIPTED_SKYLAKE);
    assert_int_equal(run_fixed_and_general_counters(), 4);
}

MODEL_CASE(the_watchdog_leaves_every_general_counter_to_a_program_with_no_fixed_one, "nehalem")
{
    scripted_use(&SCRIPTED_SKYLAKE)->watchdog = true;

    const int fd = new_context(0);
    assert_int_equal(run_all_counters(fd, INTEL_BRANCHES), 4);
    close(fd);
}

MODEL_CASE(fixed_counters_take_general_ones_on_amd, "nehalem")
{
    scripted_use(&SCRIPTED_ZEN);

    const int fd = new_context(0);
    write_pmc(fd, 0, FIXED_PMC, 0x22); /* Zen has no reference cycles */
    write_pmd(fd, (pfarg_pmd_t){.reg_num = FIXED_INSTRUCTIONS});
    write_pmd(fd, (pfarg_pmd_t){.reg_num = FIXED_CYCLES});
    assert_int_equal(run_all_counters(fd, INTEL_BRANCHES), 4);
    assert_int_equal(pmd_value(fd, FIXED_INSTRUCTIONS), 1000);
    close(fd);
}

#define OFF_CORE_PMC 19

MODEL_CASE(an_off_core_event_follows_its_response_register, "nehalem")
{
    scripted_use(&SCRIPTED_SAPPHIRE_RAPIDS);

    const int fd = new_context(0);
    count_on(fd, 0, SELECT(0x01b7));
    write_pmc(fd, 0, OFF_CORE_PMC, 0x4001); /* data reads from local memory */
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 1000);
    assert_int_equal(pmd_value(fd, 0), 1000);
    assert_opened(0, PERF_TYPE_RAW, 0x012a);
    assert_int_equal(scripted_hardware_event(0)->config1, 0x104000001);

    write_pmc(fd, 0, OFF_CORE_PMC, 0x2001); /* from remote memory */
    SCRIPTED_RUN(.steps = 500);
    assert_int_equal(pmd_value(fd, 0), 1500);
    assert_int_equal(scripted_hardware_event(0)->config1, 0x730000001);
    close(fd);
}

UNMAPPED_CASE(a_hybrid_cpu_adds_the_raw_counts_of_its_core_types)
{
    scripted_use(&SCRIPTED_ALDER_LAKE);

    const int fd = count_myself(INSTRUCTIONS);
    SCRIPTED_RUN(.steps = 4000, .cpu = 0);
    SCRIPTED_RUN(.steps = 996000, .cpu = 1);
    assert_int_equal(pmd_value(fd, 0), 1000000);
    assert_opened(0, PERF_TYPE_HARDWARE,
                  (uint64_t)PERF_TYPE_RAW << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_opened(1, PERF_TYPE_HARDWARE,
                  (uint64_t)SCRIPTED_ATOM_TYPE << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

/* The core types are enabled and read in turn, so their times differ by as long as those calls. */
UNMAPPED_CASE(a_short_measurement_on_either_core_type_is_whole)
{
    scripted_use(&SCRIPTED_ALDER_LAKE)->enable_ns = 2000;

    const int fd = new_context(0);
    for (int round = 0; round < 4; round++) {
        count_on(fd, 0, INSTRUCTIONS);
        assert_ok(try_load(fd, gettid()));
        SCRIPTED_RUN(.steps = 5, .cpu = round % 2);
        assert_ok(pfm_start(fd, NULL));
        SCRIPTED_RUN(.steps = 10000, .cpu = round % 2);
        assert_int_equal(pmd_value(fd, 0), 10000);
        assert_ok(pfm_unload_context(fd));
    }
    assert_int_equal(logged_lines(""), 0);
    close(fd);
}

CASE_WITH(a_software_event_counts_once_on_a_hybrid_cpu,
          .env = "PFMCOMPAT_MAP=RETIRED_BRANCH_INSTRUCTIONS=page-faults")
{
    scripted_use(&SCRIPTED_ALDER_LAKE);

    const int fd = new_context(0);
    count_on(fd, 0, BRANCHES);
    count_on(fd, 1, INSTRUCTIONS);
    load_and_start(fd, gettid());
    SCRIPTED_RUN(.steps = 100000, .software_events = 3, .cpu = 0);
    SCRIPTED_RUN(.steps = 200000, .software_events = 4, .cpu = 1);
    assert_int_equal(pmd_value(fd, 0), 7);
    assert_int_equal(pmd_value(fd, 1), 300000);
    close(fd);
}

UNMAPPED_CASE(each_cpu_of_a_hybrid_is_counted_by_its_own_core_type)
{
    need_two_cpus();
    scripted_use(&SCRIPTED_ALDER_LAKE)->capable = true;
    for (int cpu = 0; cpu < 2; cpu++) {
        const int fd = new_context(PFM_FL_SYSTEM_WIDE);

        count_on(fd, 0, INSTRUCTIONS);
        load_and_start(fd, cpu);
        SCRIPTED_RUN(.steps = 1000, .cpu = cpu);
        SCRIPTED_RUN(.steps = 77, .cpu = 1 - cpu);
        assert_int_equal(pmd_value(fd, 0), 1000);
        close(fd);
    }
    assert_int_equal(logged_lines(""), 0);
}

/* Each core type has a period of its own under way, so a sample can come up to a period late. */
UNMAPPED_CASE(a_thread_that_changes_core_type_keeps_its_samples)
{
    scripted_use(&SCRIPTED_ALDER_LAKE);

    const struct sampler sampler = new_sampler(0, 200, 0);
    sample_on(sampler.fd, 0, INSTRUCTIONS, 1000);
    load_and_start(sampler.fd, gettid());
    for (int slice = 0; slice < 40; slice++)
        SCRIPTED_RUN(.steps = 2500, .cpu = slice % 2);
    assert_ok(pfm_stop(sampler.fd));
    assert_int_equal(sampler.header->hdr_count + sampler.header->hdr_lost, 100);
    assert_int_equal(sampler.header->hdr_lost, 0);
    close_sampler(&sampler);
}
