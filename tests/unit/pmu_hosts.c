/* What old events become on particular hosts. Raw codes here are from the vendors' lists. */
#include "hosts.h"

#include "pmu/explain.h"
#include "pmu/host.h"
#include "pmu/model.h"
#include "sysfs/sysfs.h"

#include <perfmon/pfmlib.h>
#include <string.h>

#define ATOM ((uint64_t)SCRIPTED_ATOM_TYPE << 32)
#define CORE ((uint64_t)PERF_TYPE_RAW << 32)

#define NONE_IN_A_CYCLE UINT64_C(0x1800000) /* threshold 1, inverted */

PLAIN(family_10h_on_zen_3)
{
    prepare_as(&SCRIPTED_ZEN, NULL);
    assert_raw(0xc4, 0xc4);
    assert_raw(0xcf, 0x2c);
    assert_raw(0x017d, 0x1060);
    assert_raw(0x5b03, 0x0b03);
    assert_not_logged("");
    assert_raw(0x027d, 0xe860);
    assert_raw(0x027e, 0x0864);
    assert_raw(0x80, UINT64_C(0x100001f8e));
    assert_logged("INSTRUCTION_CACHE_FETCHES is approximated by ic_tag_hit_miss");
    /* On Zen this code counts stalls of another kind. */
    assert_refused(0x87, "INSTRUCTION_FETCH_STALL cannot be counted: this CPU has no event");
}

PLAIN(family_10h_on_zen_5_whether_libpfm4_knows_it_or_not)
{
    prepare_as(&SCRIPTED_ZEN, CPU("AuthenticAMD", 26, 2));
    assert_raw(0xc4, 0xc4);
    assert_raw(0x027d, 0xe060);
    assert_int_equal(try_name("REQUESTS_TO_L2_GROUP1:CHANGE_TO_X", 0), -EINVAL);
}

PLAIN(family_10h_on_skylake)
{
    prepare_as(&SCRIPTED_SKYLAKE, NULL);
    assert_raw(0xc4, 0x20c4);
    assert_raw(0xc8, 0x08c4);
    assert_raw(0x41, 0x0151);
    assert_raw(0x027d, 0xe324);
    assert_raw(0x027e, 0x2324);
    assert_raw(0x1b03, 0x3fc7);
    assert_refused(0x4903, "no event known to mean the same");
}

ON(nehalem_on_sapphire_rapids, "PFMCOMPAT_PMU=nehalem")
{
    prepare_as(&SCRIPTED_SAPPHIRE_RAPIDS, NULL);
    assert_raw(0x010b, 0x81d0);
    assert_raw(0x0224, 0x2124);
    assert_raw(0x01c4, 0x11c4);
    assert_raw(0x10cb, 0x20d1);
    assert_event(counted_by(USER | 0x412e).on[0], PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
}

ON(the_last_level_cache_is_not_zens_l2, "PFMCOMPAT_PMU=nehalem")
{
    prepare_as(&SCRIPTED_ZEN, NULL);
    assert_raw(0x412e, 0x5c44);
    assert_int_equal(try_pmc(16, 0xa00), -EINVAL);
    assert_last_error("UNHALTED_REFERENCE_CYCLES");
}

PLAIN(an_unknown_cpu_has_the_generic_events_alone)
{
    prepare_as(&SCRIPTED_SKYLAKE, CPU("GenuineIntel", 99, 1));
    assert_string_equal(counted_by(USER | 0x41).name, "L1-dcache-load-misses");
    assert_logged("DATA_CACHE_MISSES is approximated");
    assert_refused(0xc4, "no event known");
}

PLAIN(on_arm_sysfs_says_which_events_the_core_has)
{
    use_arm();
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(host()->vendor, HOST_VENDOR_ARM);
    assert_raw(0xc2, 0x21);
    assert_raw(0x0746, 0x34);
    assert_not_logged("");
    assert_raw(0x40, 0x04);
    assert_logged("page-table walks");
    assert_string_equal(counted_by(USER | 0xc3).name, "branch-misses");
    assert_logged("speculative");
    assert_refused(0x0385, "no event known");
    assert_refused(0xc2 | NONE_IN_A_CYCLE, "threshold");
    assert_event(counted_as("L1D_CACHE").on[0], PERF_TYPE_RAW, 0x04);
}

PLAIN(a_condition_carries_over_only_where_it_means_the_same)
{
    prepare_as(&SCRIPTED_ZEN, NULL);
    assert_raw(0xc4 | NONE_IN_A_CYCLE, 0xc4 | NONE_IN_A_CYCLE);
    assert_refused(0xc4 | 0x2000000, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS:c=2 cannot");
    assert_refused(0xc4 | SELECT_EDGE, "threshold, invert or edge");
    assert_raw(0xc1 | NONE_IN_A_CYCLE, 0xc1 | NONE_IN_A_CYCLE);
    assert_refused(0x40 | NONE_IN_A_CYCLE, "threshold, invert or edge");
    assert_refused(0xc0 | NONE_IN_A_CYCLE, "threshold, invert or edge");
    assert_refused(0xc0 | SELECT_GUEST, "guest");
    assert_string_equal(counted_by(USER | 0xc0 | SELECT_GUEST | SELECT_HOST).name, "instructions");
}

PLAIN(the_old_cpu_itself_takes_its_codes_as_they_are)
{
    prepare_as(&SCRIPTED_OPTERON, NULL);
    assert_raw(0x87, 0x87);
    assert_raw(0x28400c0, 0x28400c0);
    assert_raw(UINT64_C(0x40000f7e1), UINT64_C(0x40000f7e1));
    assert_not_logged("");
}

ON(another_old_cpu_does_not, "PFMCOMPAT_PMU=core")
{
    prepare_as(&SCRIPTED_OPTERON, NULL);
    assert_refused(0x87, "ILD_STALL cannot be counted");
    assert_event(counted_as("INSTRUCTION_FETCH_STALL").on[0], PERF_TYPE_RAW, 0x87);
}

ON(a_real_nehalem_takes_any_off_core_response_but_lacks_pebs, "PFMCOMPAT_PMU=nehalem")
{
    prepare_as(&SCRIPTED_SKYLAKE, CPU("GenuineIntel", 6, 26));
    assert_raw(0x0114, 0x0114);
    assert_refused(0x100b, "PEBS");

    const struct kernel_event any = counted_as("OFFCORE_RESPONSE_0:ANY_REQUEST:ANY_RESPONSE").on[0];
    assert_event(any, PERF_TYPE_RAW, 0x01b7);
    assert_int_equal(any.config1, 0xf7ff);
}

PLAIN(the_hosts_own_events_are_found_after_the_models)
{
    prepare_as(&SCRIPTED_SKYLAKE, NULL);
    assert_event(counted_as("l2_rqsts:all_rfo").on[0], PERF_TYPE_RAW, 0xe224);
    assert_event(counted_as("L2_RQSTS:LD_MISS").on[0], PERF_TYPE_RAW, 0x2124);
    assert_event(counted_as("r1c2").on[0], PERF_TYPE_RAW, 0x1c2);
    assert_int_not_equal(counted_as("OFFCORE_RESPONSE_0:DMND_RFO:ANY_RESPONSE").on[0].config1, 0);
    assert_int_equal(try_name("host::RETIRED_INSTRUCTIONS", 0), -EINVAL);
    assert_int_equal(try_name("stalled-cycles-frontend", 0), -EINVAL);
    assert_last_error("does not offer");
}

PLAIN(the_watchdog_takes_a_counter_away)
{
    scripted_use(&SCRIPTED_OPTERON)->watchdog = true;
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(pmu_registers()->pmcs, 0x7);
    assert_int_equal(pmu_registers()->pmds, 0x7);
    assert_int_equal(pmu_refuse_pmc(3), -EINVAL);
    assert_last_error("nmi_watchdog");
}

PLAIN(on_intel_the_watchdog_leaves_the_general_counters)
{
    scripted_use(&SCRIPTED_SKYLAKE)->watchdog = true;
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(pmu_registers()->pmds, 0xf);
}

ON(no_general_counter_is_held_back_for_the_fixed_ones, "PFMCOMPAT_PMU=nehalem")
{
    scripted_use(&SCRIPTED_ZEN)->watchdog = true;
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(host()->counters, 5);
    assert_int_equal(pmu_registers()->pmds, 0x7000f);
    assert_int_equal(pmu_registers()->pmcs, 0x400f000f);
}

PLAIN(a_hybrid_cpu_has_a_form_for_each_core_type)
{
    prepare_on(&SCRIPTED_ALDER_LAKE);
    assert_int_equal(host()->counters, 6);

    const struct host_event event = counted_by(USER | 0xc0);
    assert_int_equal(event.core_types, 2);
    assert_event(event.on[0], PERF_TYPE_HARDWARE, CORE | PERF_COUNT_HW_INSTRUCTIONS);
    assert_event(event.on[1], PERF_TYPE_HARDWARE, ATOM | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(counted_as("page-faults").core_types, 1);
    assert_int_equal(try_name("r00c0", 0), -EINVAL);
    assert_int_equal(counted_as("mem-loads-aux").lacking, 0x2);
}

PLAIN(an_event_that_one_core_type_lacks_says_so_and_keeps_the_time_there)
{
    scripted_use(&SCRIPTED_ALDER_LAKE)->cores[1].lacks |= 1U << PERF_COUNT_HW_BRANCH_MISSES;
    assert_int_equal(pmu_prepare(), 0);

    const struct host_event event = counted_by(USER | 0xc3);
    assert_int_equal(event.lacking, 0x2);
    assert_event(event.on[0], PERF_TYPE_HARDWARE, CORE | PERF_COUNT_HW_BRANCH_MISSES);
    assert_event(event.on[1], PERF_TYPE_HARDWARE, ATOM | PERF_COUNT_HW_INSTRUCTIONS);
    assert_logged("only the P-cores have this event");
}

PLAIN(where_nothing_is_permitted_the_load_is_left_to_say_so)
{
    scripted_use(&SCRIPTED_ZEN)->paranoid = 3;
    assert_int_equal(pmu_prepare(), 0);
    assert_true(host()->forbidden && host()->has_pmu);
    assert_int_equal(pmu_registers()->pmds, 0xf);
    assert_string_equal(counted_by(USER | 0xc0).name, "instructions");
}

PLAIN(mem_loads_uses_pebs_at_the_best_precision_there_is)
{
    scripted_use(&SCRIPTED_SKYLAKE)->max_precise_ip = 1;
    assert_int_equal(pmu_prepare(), 0);

    const struct host_event loads = counted_as("mem-loads");
    assert_event(loads.on[0], PERF_TYPE_RAW, 0x01cd);
    assert_int_equal(loads.on[0].config1, 30);
    assert_int_equal(loads.on[0].precise_ip, 1);
    assert_int_equal(loads.leader_config[0], 0);
    assert_event(counted_as("mem-stores").on[0], PERF_TYPE_RAW, 0x82d0);
}

PLAIN(mem_loads_gets_its_leader_and_each_core_types_code)
{
    prepare_on(&SCRIPTED_ALDER_LAKE);

    const struct host_event loads = counted_as("mem-loads");
    assert_int_equal(loads.leader_config[0], 0x8203);
    assert_int_equal(loads.leader_config[1], 0xc0);
    assert_event(loads.on[1], SCRIPTED_ATOM_TYPE, 0x05d0);
    assert_int_equal(counted_as("mem-stores").leader_config[0], 0);
}

PLAIN(mem_loads_is_refused_without_pebs)
{
    scripted_use(&SCRIPTED_SKYLAKE)->max_precise_ip = 0;
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(try_name("mem-loads", 0), -EINVAL);
    assert_last_error("neither PEBS nor IBS");
}

PLAIN(mem_loads_uses_ibs_with_the_kernels_filter)
{
    scripted_use(&SCRIPTED_ZEN);
    scripted_set_file("ibs_op/format/swfilt", "config2:0");
    assert_int_equal(pmu_prepare(), 0);

    const struct kernel_event loads = counted_as("mem-loads").on[0];
    assert_event(loads, SCRIPTED_IBS_TYPE, 0);
    assert_true(loads.config2 == 1 && loads.user && !loads.kernel);
    assert_logged("micro-ops of every kind");
}

PLAIN(ibs_without_that_filter_needs_the_right_to_kernel_mode)
{
    prepare_on(&SCRIPTED_ZEN);
    assert_int_equal(try_name("mem-loads", 0), -EINVAL);
    assert_last_error("CAP_PERFMON");
}

PLAIN(ibs_without_that_filter_must_be_asked_for_both_modes)
{
    scripted_use(&SCRIPTED_ZEN)->capable = true;
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(try_name("mem-stores", 0), -EINVAL);
    assert_last_error("ask for both");
    assert_int_equal(counted_as("mem-stores:uk").on[0].type, SCRIPTED_IBS_TYPE);
}

PLAIN(explanations_take_names_and_values_and_print_nothing)
{
    struct explanation by_name;
    struct explanation by_value;

    prepare_as(&SCRIPTED_ZEN, NULL);
    assert_int_equal(explain_event("l2_cache_miss:data", &by_name), 0);
    assert_int_equal(explain_event(" 0x53027E\n", &by_value), 0);
    assert_string_equal(by_value.name, "L2_CACHE_MISS:DATA");
    assert_string_equal(by_value.counted, by_name.counted);
    assert_int_equal(by_name.pmc_value, 0x51027e);
    assert_int_equal(by_value.verdict, VERDICT_APPROXIMATE);
    assert_int_equal(explain_event("0xff", &by_value), 0);
    assert_int_equal(by_value.verdict, VERDICT_REFUSED);
    assert_non_null(strstr(by_value.note, "PFMCOMPAT_MAP"));
    assert_int_equal(explain_event("0x", &by_value), -EINVAL);
    assert_int_equal(explain_event("0x1g", &by_value), -EINVAL);
    assert_int_equal(explain_event("L2_CACHE_MISS", &by_name), -EINVAL);
    assert_not_logged("");
}

PLAIN(a_resource_error_at_any_probe_is_an_error_and_is_not_remembered)
{
    unsigned nth = 1;

    scripted_use(&SCRIPTED_SKYLAKE);
    for (scripted_fail(SCRIPTED_OPEN, nth, EMFILE); pmu_prepare() != 0;) {
        assert_last_error("descriptor");
        assert_int_equal(scripted_open_events(), 0);
        scripted_fail(SCRIPTED_OPEN, ++nth, EMFILE);
    }
    assert_true(nth > 6 && scripted_failure_is_pending(SCRIPTED_OPEN));
    assert_int_equal(host()->counters, 4);

    scripted_fail(SCRIPTED_OPEN, 1, EMFILE);
    assert_int_equal(try_pmc(0, USER | 0xc0), -EMFILE);
    assert_string_equal(counted_by(USER | 0xc0).name, "instructions");

    scripted_fail(SCRIPTED_OPEN, 1, ENOMEM);
    assert_int_equal(try_name("mem-loads", 0), -ENOMEM);
    assert_int_equal(counted_as("mem-loads").on[0].precise_ip, 2);
}

PLAIN(a_hybrid_model_with_no_e_core_online_has_the_p_cores_events)
{
    scripted_use(&SCRIPTED_ALDER_LAKE);
    scripted_set_file("cpu_atom/cpus", "");
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(host()->counters, 8);

    const struct host_event event = counted_by(USER | 0x41);
    assert_true(event.core_types == 1 && event.lacking == 0);
    assert_event(event.on[0], PERF_TYPE_RAW, 0x0151);
}

PLAIN(ibs_for_whole_cpus_alone_is_accepted_with_a_notice)
{
    scripted_use(&SCRIPTED_ZEN)->capable = true;
    scripted_set_file(SCRIPTED_IBS_FOR_CPUS_ONLY, "1");
    assert_int_equal(pmu_prepare(), 0);

    const struct kernel_event loads = counted_as("mem-loads:uk").on[0];
    struct perf_event_attr attr = kernel_attr(&loads);
    assert_logged("only in a system-wide context");
    attr.sample_period = 1024;
    assert_int_equal(kernel_refuse_open(EINVAL, &attr, 0, -1, "ibs_op"), -EINVAL);
    assert_last_error("only for whole CPUs");
}

PLAIN(a_code_that_the_vendors_disagree_on_needs_a_program_that_asked)
{
    int type;

    need_x86_tables();
    initialise_on(&SCRIPTED_SKYLAKE);
    assert_int_equal(pmu_prepare(), 0);
    assert_refused(0xc4, "never asked which PMU");
    assert_refused(0xc5, "PFMCOMPAT_PMU=amd64");
    assert_refused(0xc8, "such as core");
    assert_int_equal(try_pmc(0, USER | 0xc0), 0);
    assert_int_equal(try_pmc(0, USER | 0x76), 0);
    assert_int_equal(try_pmc(0, USER | 0x81), 0);
    assert_int_equal(pfm_get_pmu_type(&type), 0);
    assert_raw(0xc4, 0x20c4);
}

PLAIN(reading_the_model_from_sysfs_is_asking)
{
    char content[SYSFS_CONTENT_SIZE];

    scripted_use(&SCRIPTED_SKYLAKE);
    assert_int_equal(pmu_prepare(), 0);
    assert_true(
        sysfs_tree_read(&(struct sysfs_facts){&amd64_model, 2, 0, 0, 0}, "version", content) > 0);
    assert_refused(0xc4, "never asked");
    assert_true(sysfs_tree_read(&(struct sysfs_facts){&amd64_model, 2, 0, 0, 0}, "pmu_desc/model",
                                content) > 0);
    assert_raw(0xc4, 0x20c4);
}

PLAIN(such_a_code_needs_no_asking_on_the_models_own_vendor)
{
    scripted_use(&SCRIPTED_ZEN);
    assert_int_equal(pmu_prepare(), 0);
    assert_raw(0xc4, 0xc4);
}

ON(such_a_code_needs_no_asking_once_the_user_chose_the_model, "PFMCOMPAT_PMU=amd64")
{
    scripted_use(&SCRIPTED_SKYLAKE);
    assert_int_equal(pmu_prepare(), 0);
    assert_raw(0xc4, 0x20c4);
}

ON(an_off_core_select_and_its_response_may_come_in_any_order, "PFMCOMPAT_PMU=nehalem")
{
    struct host_event event;

    prepare_as(&SCRIPTED_SAPPHIRE_RAPIDS, NULL);
    assert_int_equal(try_pmc(0, USER | 0x01b7), 0);
    assert_false(pmu_event_counted(0, USER | 0x01b7, &event));
    assert_int_equal(pmu_response_pmc(USER | 0x01b7), 19);
    assert_int_equal(pmu_pmds_controlled_by(19), 0xf);
    assert_int_equal(try_pmc(19, 0x4001), 0);
    assert_true(pmu_event_counted(0, pmu_with_response(USER | 0x01b7, 0x4001), &event));
    assert_event(event.on[0], PERF_TYPE_RAW, 0x012a);
    assert_int_equal(event.on[0].config1, 0x104000001);

    assert_int_equal(try_pmc(19, 0x4008), -EINVAL);
    assert_last_error("OFFCORE_RESPONSE_0:WB:LOCAL_DRAM cannot be counted");
    assert_refused(0x01b7 | NONE_IN_A_CYCLE, "threshold");
}

PLAIN(an_unknown_name_says_when_libpfm4_lacks_this_cpu)
{
    prepare_as(&SCRIPTED_SKYLAKE, CPU("GenuineIntel", 6, 221));
    assert_int_equal(try_name("host::L2_REQUEST:MISS", 0), -EINVAL);
    assert_last_error("libpfm4 does not know this CPU");
}

/* Each open costs tens of thousands of instructions, so start-up may make only a few. */
PLAIN(preparing_opens_few_events)
{
    scripted_use(&SCRIPTED_SKYLAKE);
    scripted_fail(SCRIPTED_OPEN, 8, EMFILE);
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(pmu_prepare(), 0);
    assert_true(scripted_failure_is_pending(SCRIPTED_OPEN));
}
