/* Hosts that the lab is not: one with no PMU, a guest, and one with off-core registers. */
#include "old_events.h"
#include "scripted.h"

static void assert_opened(unsigned nth, uint32_t type, uint64_t config)
{
    const struct perf_event_attr *attr = scripted_hardware_event(nth);

    assert_non_null(attr);
    assert_int_equal(attr->type, type);
    assert_int_equal(attr->config, config);
}

UNMAPPED_CASE(a_host_with_no_pmu_refuses_hardware_events)
{
    scripted_use(&SCRIPTED_NO_PMU);

    const int fd = new_context(0);
    assert_errno(try_write_pmc(fd, 0, INSTRUCTIONS), EINVAL);
    assert_last_error_has("PMU");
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

static void count_on_dead_counters(const char *cpuinfo)
{
    scripted_use(&SCRIPTED_SKYLAKE)->dead = true;
    scripted_set_file("/proc/cpuinfo", cpuinfo);

    const int fd = count_myself(INSTRUCTIONS);
    SCRIPTED_RUN(.steps = 50 * MILLISECOND);
    assert_int_equal(pmd_value(fd, 0), 0);
    assert_int_equal(logged_lines(""), 0);
    for (int i = 0; i < 2; i++) {
        SCRIPTED_RUN(.steps = 100 * MILLISECOND);
        assert_int_equal(pmd_value(fd, 0), 0);
    }
    assert_ok(pfm_stop(fd));
    assert_ok(pfm_unload_context(fd));
    close(fd);
}

#define SKYLAKE_WITH(flags)                                                                        \
    "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 94\nflags\t\t: " flags

UNMAPPED_CASE(a_count_that_stays_0_in_a_guest_gets_one_notice)
{
    count_on_dead_counters(SKYLAKE_WITH("fpu hypervisor avx"));
    assert_int_equal(logged_lines("pfminfo check"), 1);
}

UNMAPPED_CASE(a_count_that_stays_0_outside_a_guest_gets_no_notice)
{
    count_on_dead_counters(SKYLAKE_WITH("fpu avx"));
    assert_int_equal(logged_lines(""), 0);
}
