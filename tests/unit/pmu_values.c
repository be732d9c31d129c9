/* Register values, names, tokens and the user's settings. */
#include "hosts.h"

#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <string.h>

static void assert_described(unsigned pmc, uint64_t value, const char *expected)
{
    char storage[256];
    struct text text = TEXT_IN(storage);

    pmu_describe_pmc(pmc, value, &text);
    assert_string_equal(storage, expected);
}

PLAIN(the_four_basic_events_become_the_kernels_generic_ones)
{
    prepare_on(&SCRIPTED_SKYLAKE);
    assert_event(counted_by(USER | 0x76).on[0], PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    assert_event(counted_by(USER | 0xc0).on[0], PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    assert_event(counted_by(USER | 0xc2).on[0], PERF_TYPE_HARDWARE,
                 PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    assert_event(counted_by(USER | 0xc3).on[0], PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
    assert_described(0, USER | 0xc0, "RETIRED_INSTRUCTIONS as instructions:u");
    assert_not_logged("");
    assert_int_equal(scripted_open_events(), 0);
}

PLAIN(privilege_bits_carry_over)
{
    prepare_on(&SCRIPTED_ZEN);
    assert_true(counted_by(USER | 0xc0).on[0].user && !counted_by(USER | 0xc0).on[0].kernel);
    assert_true(!counted_by(KERNEL | 0xc0).on[0].user && counted_by(KERNEL | 0xc0).on[0].kernel);
    assert_true(counted_by(BOTH | 0xc0).on[0].user && counted_by(BOTH | 0xc0).on[0].kernel);
    assert_true(counted_as("page-faults:uk").on[0].kernel);
    assert_false(counted_as("mem:0x1000:w:k").on[0].user);
}

PLAIN(without_a_pmu_an_old_event_is_refused_unless_it_is_off)
{
    struct host_event event;

    prepare_on(&SCRIPTED_NO_PMU);
    assert_int_equal(try_pmc(0, USER | 0xc0), -EINVAL);
    assert_logged("RETIRED_INSTRUCTIONS cannot be counted: this machine has no hardware PMU");
    assert_int_equal(try_pmc(0, 0x1100c0), 0);
    assert_int_equal(try_pmc(0, 0x5000c0), 0);
    assert_false(pmu_event_counted(0, 0x5000c0, &event));
    assert_int_equal(pmu_registers()->pmcs, 0xf);
}

PLAIN(reserved_bits_take_their_default)
{
    uint64_t value = UINT64_C(0xfffffcf0002100c0);

    prepare_on(&SCRIPTED_ZEN);
    assert_int_equal(pmu_accept_pmc(0, false, &value), 0);
    assert_int_equal(value, 0x1100c0);
    value = 0x4100c0;
    assert_int_equal(pmu_accept_pmc(0, true, &value), 0);
    assert_int_equal(value, 0x4100c0);
}

PLAIN(perfs_names_work_as_people_type_them)
{
    prepare_on(&SCRIPTED_NO_PMU);
    assert_event(counted_as(" Page-Faults\t").on[0], PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    assert_string_equal(counted_as("faults").name, "page-faults");
    assert_int_equal(counted_as("task-clock").kind, HOST_EVENT_CLOCK);
    assert_int_equal(logged_lines("kernel time included"), 1);

    const struct kernel_event watch = counted_as("MEM:0x7000/8:W").on[0];
    assert_int_equal(watch.type, PERF_TYPE_BREAKPOINT);
    assert_int_equal(watch.bp_type, HW_BREAKPOINT_W);
    assert_int_equal(watch.config1, 0x7000);
    assert_int_equal(watch.config2, 8);
    assert_int_equal(counted_as("mem:4096").on[0].bp_type, HW_BREAKPOINT_RW);
}

PLAIN(bad_names_are_refused)
{
    static const char *const NAMES[] = {"",
                                        ":",
                                        "nothing",
                                        "page-faults:x",
                                        "page-faults:",
                                        "mem:",
                                        "mem:0x1:q",
                                        "mem:0x10/3",
                                        "L2_CACHE_MISS",
                                        "RETIRED_INSTRUCTIONS:ALL",
                                        "../type",
                                        "r",
                                        "mem:0x1ffffffffffffffff"};
    char huge[10000] = "";

    prepare_on(&SCRIPTED_ZEN);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (try_name(NAMES[i], 0) != -EINVAL)
            fail_at(__FILE__, __LINE__, "'%s' was accepted", NAMES[i]);
    memset(huge, 'A', sizeof(huge) - 1);
    assert_int_equal(try_name(huge, 0), -EINVAL);
    assert_last_error("4096 bytes");
}

PLAIN(an_event_of_the_kernel_is_refused_where_it_would_count_nothing)
{
    prepare_on(&SCRIPTED_NO_PMU);
    assert_int_equal(try_name("context-switches", 0), -EINVAL);
    assert_last_error("perf_event_paranoid");
}

PLAIN(an_event_of_the_kernel_is_counted_there_even_for_user_mode)
{
    scripted_use(&SCRIPTED_NO_PMU)->paranoid = 1;
    assert_int_equal(pmu_prepare(), 0);
    assert_true(counted_as("context-switches").on[0].kernel);
}

PLAIN(a_token_is_stable_and_a_changed_one_is_refused)
{
    uint64_t first = 0;
    uint64_t again = 0;

    prepare_on(&SCRIPTED_NO_PMU);
    assert_int_equal(pmu_encode_event("page-faults", 0, &first), 0);
    assert_int_equal(pmu_encode_event("FAULTS", 1, &again), 0);
    assert_int_equal(first, again);
    assert_described(0, first, "page-faults as page-faults:u");
    assert_int_equal(try_pmc(0, first ^ 1), -EINVAL);
    assert_int_equal(try_pmc(0, first + (UINT64_C(1) << 42)), -EINVAL);
    assert_last_error("another process");
    assert_int_equal(try_pmc(0, first | 0x1000000), -EINVAL);
    assert_last_error("threshold");
}

ON(the_map_comes_before_the_equivalent_and_the_star_after_it,
   "PFMCOMPAT_MAP=retired_instructions=page-faults,*=task-clock,0x21=major-faults")
{
    prepare_on(&SCRIPTED_ZEN);
    assert_string_equal(counted_by(USER | 0xc0).name, "page-faults");
    assert_string_equal(counted_by(USER | 0x76).name, "cycles");
    assert_string_equal(counted_by(USER | 0x21).name, "major-faults");
    assert_not_logged("");
    assert_string_equal(counted_by(USER | 0xff).name, "task-clock");
    assert_logged("amd64 event 0xff is really task-clock");
    assert_string_equal(counted_as("ref-cycles").name, "task-clock");
}

PLAIN(a_rule_with_masks_beats_one_without)
{
    setenv("PFMCOMPAT_MAP", " L2_CACHE_MISS:DATA = faults ,\r\n L2_CACHE_MISS=cpu-clock,", 1);
    prepare_on(&SCRIPTED_NO_PMU);
    assert_string_equal(counted_by(USER | 0x027e).name, "page-faults");
    assert_string_equal(counted_by(USER | 0x017e).name, "cpu-clock");
    assert_int_equal(try_pmc(0, USER | 0x100027e), -EINVAL);
}

static void assert_map_is_refused(const char *part)
{
    scripted_use(&SCRIPTED_NO_PMU);
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_int_equal(pmu_prepare(), -EINVAL);
        assert_last_error(part);
    }
    assert_int_equal(logged_lines("PFMCOMPAT_MAP"), 1);
}

ON(a_map_entry_needs_an_equals_sign, "PFMCOMPAT_MAP=page-faults")
{
    assert_map_is_refused("not OLD=NEW");
}

ON(a_map_entry_needs_a_known_old_event, "PFMCOMPAT_MAP=RETIRED_TYPOS=page-faults")
{
    assert_map_is_refused("RETIRED_TYPOS");
}

ON(a_map_entry_needs_a_known_host_event, "PFMCOMPAT_MAP=*=tusk-clock")
{
    assert_map_is_refused("tusk-clock");
}

ON(user_only_drops_kernel_mode_with_a_notice, "PFMCOMPAT_USER_ONLY=1")
{
    prepare_on(&SCRIPTED_ZEN);
    assert_false(counted_by(BOTH | 0xc0).on[0].kernel);
    assert_logged("user mode is counted alone");
    assert_int_equal(try_pmc(0, KERNEL | 0xc0), -EINVAL);
}

ON(user_only_keeps_kernel_mode_where_it_is_permitted, "PFMCOMPAT_USER_ONLY=1")
{
    scripted_use(&SCRIPTED_ZEN)->capable = true;
    assert_int_equal(pmu_prepare(), 0);
    assert_true(counted_by(BOTH | 0xc0).on[0].kernel);
    assert_not_logged("");
}

ON(each_fixed_counter_has_its_own_field, "PFMCOMPAT_PMU=core")
{
    struct host_event event;
    uint64_t control = 0x888;

    prepare_on(&SCRIPTED_SKYLAKE);
    assert_int_equal(pmu_encode_event("INSTRUCTIONS_RETIRED", 16, &control), 0);
    assert_int_equal(pmu_encode_event("UNHALTED_REFERENCE_CYCLES:k", 18, &control), 0);
    assert_int_equal(control, 0x98a);
    assert_described(16, control,
                     "INSTRUCTIONS_RETIRED as instructions:u, "
                     "UNHALTED_REFERENCE_CYCLES as ref-cycles:k");
    assert_false(pmu_event_counted(17, control, &event));
    assert_int_equal(try_name("page-faults", 17), -EINVAL);
    assert_last_error("PMD17 counts UNHALTED_CORE_CYCLES alone");
    assert_int_equal(try_pmc(17, 1), -EINVAL);
    assert_last_error("PEBS");
}
