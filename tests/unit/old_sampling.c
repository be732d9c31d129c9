/* IBS, PEBS and branch records on scripted machines: what is dispatched, opened and converted. */
#include "hosts.h"

#include "contract/contract.h"
#include "kernel/ring.h"
#include "pmu/precise.h"

#include <perfmon/perfmon_pebs_smpl.h>
#include <perfmon/pfmlib_amd64.h>
#include <perfmon/pfmlib_core.h>
#include <perfmon/pfmlib_intel_nhm.h>
#include <string.h>

#define CORE    "PFMCOMPAT_PMU=core"
#define NEHALEM "PFMCOMPAT_PMU=nehalem"

static pfmlib_input_param_t in = {.pfp_dfl_plm = PFM_PLM3};
static pfmlib_output_param_t out;
static pfmlib_amd64_output_param_t amd_out;

static struct scripted_machine *use_zen(void)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    machine->capable = true;
    scripted_set_file("ibs_fetch/type", "12");
    return machine;
}

static void start_on_intel(const struct scripted_machine *machine)
{
    need_x86_tables();
    scripted_use(machine);
    scripted_set_file("cpu/caps/max_precise", "3");
    scripted_set_file("cpu/caps/branches", "32");
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(pmu_prepare(), 0);
}

static int dispatch(void *model_in, const char *first, const char *second)
{
    assert_int_equal(pfm_find_full_event(first, &in.pfp_events[0]), 0);
    assert_true(second == NULL || pfm_find_full_event(second, &in.pfp_events[1]) == 0);
    in.pfp_event_count = second != NULL ? 2 : 1;
    return pfm_dispatch_events(&in, model_in, &out, &amd_out);
}

static void assert_pmc(unsigned index, unsigned number, uint64_t value)
{
    assert_in_range(index, 0, out.pfp_pmc_count - 1);
    assert_int_equal(out.pfp_pmcs[index].reg_num, number);
    assert_int_equal(out.pfp_pmcs[index].reg_value, value);
}

static pfmlib_amd64_input_param_t both_units = {
    .flags = PFMLIB_AMD64_USE_IBSFETCH | PFMLIB_AMD64_USE_IBSOP,
    .ibsfetch = {0x12340, IBS_OPTIONS_RANDEN},
    .ibsop = {0xffff0, IBS_OPTIONS_UOPS},
};

PLAIN(ibs_is_dispatched_after_the_counters_with_family_10hs_numbers)
{
    use_zen();
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(dispatch(&both_units, "RETIRED_INSTRUCTIONS", NULL), 0);
    assert_pmc(1, 4, 0x0201000000001234);
    assert_pmc(2, 5, 0xaffff);
    assert_int_equal(out.pfp_pmds[amd_out.ibsfetch_base].reg_num, 4);
    assert_int_equal(out.pfp_pmds[amd_out.ibsop_base].reg_num, 7);
    assert_int_equal(pfm_dispatch_events(NULL, &both_units, &out, NULL), PFMLIB_ERR_INVAL);
    both_units.ibsfetch.maxcnt = 0x100000;
    assert_int_equal(pfm_dispatch_events(NULL, &both_units, &out, &amd_out), PFMLIB_ERR_INVAL);
    assert_last_error("the longest is 1048560");
}

ON(family_15h_has_the_later_numbers_alone, "PFMCOMPAT_PMU=fam15h")
{
    use_zen();
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(pfm_dispatch_events(NULL, &both_units, &out, &amd_out), 0);
    assert_pmc(0, 6, 0x0201000000001234);
    assert_pmc(1, 7, 0xaffff);
    assert_int_equal(out.pfp_pmds[1].reg_num, 9);
    assert_int_equal(pmu_registers()->latched, 0xffc0);
}

ON(k8_has_no_ibs, "PFMCOMPAT_PMU=k8")
{
    use_zen();
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(pfm_dispatch_events(NULL, &both_units, &out, &amd_out), PFMLIB_ERR_NOTSUPP);
    assert_last_error("has no IBS");
}

PLAIN(ibs_is_found_in_the_shorter_argument_of_libpfm_3_9)
{
    uint32_t shorter[16] = {[8] = PFMLIB_AMD64_USE_IBSOP, [12] = 0xffff3};

    use_zen();
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(pfm_dispatch_events(NULL, (void *)shorter, &out, &amd_out), 0);
    assert_int_equal(out.pfp_pmc_count, 1);
    assert_pmc(0, 5, 0x2ffff);
}

PLAIN(ibs_without_the_kernels_filter_needs_the_right_to_kernel_mode)
{
    use_zen()->capable = false;
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(try_pmc(5, 0x2ffff), -EPERM);
    assert_last_error("CAP_PERFMON");
    assert_int_equal(try_pmc(5, 0), 0);
}

ON(ibs_with_that_filter_can_keep_to_user_mode, "PFMCOMPAT_USER_ONLY=1")
{
    struct host_event event;

    use_zen()->capable = false;
    scripted_set_file("ibs_op/format/swfilt", "config2:0");
    assert_int_equal(pmu_prepare(), 0);
    assert_int_equal(try_pmc(7, 0xaffff), 0);
    assert_true(pmu_event_counted(9, 0xaffff, &event));
    assert_event(event.on[0], SCRIPTED_IBS_TYPE, BIT(19));
    assert_int_equal(event.on[0].config2, 1);
    assert_false(event.on[0].kernel);
}

PLAIN(zens_ibs_data_is_given_in_family_10hs_terms)
{
    /* A cache of another node, Zen 4's far cache, its memory on a link, and its peer agent. */
    static const uint64_t SOURCES[][2] = {{0x14, 0x12}, {0x15, 0x12}, {0x40, 0x3}, {0x44, 0x7}};
    struct payload raw = {8,
                          {0x1234000600ff, 0x400000, BIT(40) | 9, 0, UINT64_MAX, 0x5000, 0x6000}};
    uint64_t values[IBS_OP_VALUES];

    use_zen();
    assert_int_equal(pmu_prepare(), 0);
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        raw.words[3] = SOURCES[i][0];
        ibs_values(ibs_unit_of_pmc(5), 0x2ffff, &raw, values);

        const uint64_t due[] = {0x6ffff,        0x400000, 9,     SOURCES[i][1],
                                0xffff0007e1ff, 0x5000,   0x6000};
        assert_memory_equal(values, due, sizeof(due));
    }
    raw.words[2] = BIT(38); /* the address is not valid */
    ibs_values(ibs_unit_of_pmc(5), 0x2ffff, &raw, values);
    assert_int_equal(values[1], 0);
}

ON(core_2_gives_pebs_to_its_first_counter, CORE)
{
    pfmlib_core_input_param_t input = {.pfp_core_pebs.pebs_used = 1};

    start_on_intel(&SCRIPTED_SKYLAKE);
    assert_int_equal(dispatch(&input, "BRANCH_INSTRUCTIONS_RETIRED", "INST_RETIRED:ANY_P"), 0);
    assert_pmc(0, 1, USER | 0xc4);
    assert_pmc(1, 0, USER | 0xc0);
    assert_pmc(2, 17, 1);
    pfm_regmask_set(&in.pfp_unavail_pmcs, 17);
    assert_int_equal(dispatch(&input, "INST_RETIRED:ANY_P", NULL), PFMLIB_ERR_NOASSIGN);
}

ON(load_latency_is_dispatched_with_its_threshold, NEHALEM)
{
    const char *name = "MEM_INST_RETIRED:LATENCY_ABOVE_THRESHOLD";
    pfmlib_nhm_input_param_t input = {.pfp_nhm_pebs = {.pebs_used = 1, .ld_lat_thres = 50}};

    start_on_intel(&SCRIPTED_SKYLAKE);
    assert_int_equal(dispatch(&input, "INST_RETIRED:ANY_P", name), 0);
    assert_pmc(1, 1, USER | 0x100b);
    assert_pmc(2, 17, 0x200000003);
    assert_pmc(3, 18, 50);
    input.pfp_nhm_pebs.ld_lat_thres = 2;
    assert_int_equal(dispatch(&input, name, NULL), PFMLIB_ERR_INVAL);
    assert_int_equal(dispatch(NULL, name, NULL), PFMLIB_ERR_BADHOST);
    assert_last_error("only under PEBS");
}

static struct host_event precise(uint64_t code, uint64_t latency)
{
    struct host_event event;

    assert_int_equal(pebs_event(USER | code, latency, &event), 0);
    assert_int_equal(event.on[0].precise_ip, 1);
    return event;
}

ON(skylake_samples_only_its_precise_events, NEHALEM)
{
    struct host_event event;

    start_on_intel(&SCRIPTED_SKYLAKE);
    assert_event(precise(0xc0, 0).on[0], PERF_TYPE_RAW, 0x01c0);
    assert_event(precise(0x04c4, 0).on[0], PERF_TYPE_RAW, 0x04c4);
    assert_event(precise(0x02cb, 0).on[0], PERF_TYPE_RAW, 0x02d1);
    assert_event(precise(0x100b, 50).on[0], PERF_TYPE_RAW, 0x01cd);
    assert_int_equal(precise(0x100b, 50).on[0].config1, 50);
    assert_int_equal(pebs_event(USER | 0x02c7, 0, &event), -EINVAL);
    assert_last_error("no precise records");
}

ON(sapphire_rapids_samples_any_event_and_load_latency_behind_its_leader, NEHALEM)
{
    start_on_intel(&SCRIPTED_SAPPHIRE_RAPIDS);
    precise(0x02c7, 0);
    assert_int_equal(precise(0x100b, 3).leader_config[0], 0x8203);
}

ON(a_stand_in_gives_no_pebs_record, NEHALEM " PFMCOMPAT_MAP=INST_RETIRED:ANY_P=page-faults")
{
    struct host_event event;

    start_on_intel(&SCRIPTED_SKYLAKE);
    assert_int_equal(pebs_event(USER | 0xc0, 0, &event), -EINVAL);
}

ON(a_pebs_entry_has_the_old_order_and_the_old_sources, NEHALEM)
{
#define HIT(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))
    static const uint64_t SOURCES[][2] = {
        {HIT(L1), 1},
        {HIT(LFB), 2},
        {HIT(L2), 3},
        {HIT(L3) | PERF_MEM_S(SNOOP, NONE), 4},
        {HIT(L3) | PERF_MEM_S(SNOOP, HIT), 5},
        {HIT(L3) | PERF_MEM_S(SNOOP, HITM), 6},
        {HIT(REM_CCE1), 8},
        {HIT(LOC_RAM), 0xa},
        {HIT(REM_RAM1), 0xb},
        {HIT(UNC), 0xf},
        {PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3), 0},
    };
    const struct payload registers = {18, {1, 2, 3, 4, 5, 6, 7, 8, 0x400, 0x20a, 9, [17] = 16}};
    static struct set set = {.pmcs = {USER | 0xc0, USER | 0x100b}};
    struct sample sample = {.address = 0x5000, .latency = 90, .payload = &registers};
    pfm_pebs_nhm_smpl_entry_t entry;

    start_on_intel(&SCRIPTED_SKYLAKE);
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        const pfm_pebs_nhm_smpl_entry_t due = {
            0x202,  0x400,         1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0, 0, 0, 0, 16, 2,
            0x5000, SOURCES[i][1], 90};

        sample.data_source = SOURCES[i][0];
        pebs_format.write_entry(&entry, &set, 1, &sample);
        assert_memory_equal(&entry, &due, sizeof(due));
    }
    pebs_format.write_entry(&entry, &set, 0, &sample);
    assert_int_equal(entry.daddr | entry.latency, 0);
}

ON(branch_records_are_dispatched_with_their_filter, NEHALEM)
{
    pfmlib_nhm_input_param_t input = {.pfp_nhm_lbr = {1, 0, PFM_NHM_LBR_JCC}};

    start_on_intel(&SCRIPTED_SKYLAKE);
    assert_int_equal(dispatch(&input, "BR_INST_RETIRED:ALL_BRANCHES", NULL), 0);
    assert_pmc(1, 30, 0x5);
    assert_int_equal(out.pfp_pmd_count, 34);
    assert_int_equal(out.pfp_pmds[33].reg_num, 63);
    assert_int_equal(out.pfp_pmds[33].reg_addr, 0x6cf);
    assert_int_equal(lbr_sample_type(0x1fd & ~PFM_NHM_LBR_NEAR_RET),
                     PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY_RETURN |
                         PERF_SAMPLE_BRANCH_TYPE_SAVE);
    assert_int_equal(lbr_sample_type(PFM_NHM_LBR_ALL), 0);
}

CASE(a_kernel_address_keeps_bit_63_for_the_misprediction)
{
    const struct perf_branch_entry newest_first[] = {
        {.from = 0xffffffff81000000, .to = 0x30, .type = PERF_BR_SYSRET},
        {.from = 0x10, .to = 0x20, .type = PERF_BR_COND, .mispred = 1},
    };
    struct payload stack = {.count = 3 * COUNT_OF(newest_first)};
    uint64_t values[LBR_VALUES];

    memcpy(stack.words, newest_first, sizeof(newest_first));
    lbr_values(0, &stack, values);

    const uint64_t due[LBR_VALUES] = {15, [29] = BIT(63) | 0x10, 0x20, 0x7fffffff81000000, 0x30};
    assert_memory_equal(values, due, sizeof(due));
    lbr_values(PFM_NHM_LBR_FAR_BRANCH, &stack, values);
    assert_int_equal(values[32], 0x20);
    assert_int_equal(values[30], 0);
}

CASE(the_backlog_keeps_each_samples_own_payload)
{
    struct backlog backlog = {0};
    struct payload payload = {.count = 7};
    struct record record = {.sample.payload = &payload};

    for (payload.words[6] = 0; payload.words[6] < 500; payload.words[6]++)
        backlog_add(&backlog, &record);
    for (uint64_t i = 0; i < 300; i++) {
        assert_true(backlog_take(&backlog, &record));
        assert_int_equal(record.sample.payload->words[6], i);
    }
    backlog_clear(&backlog);
    assert_true(backlog_is_empty(&backlog));
}

/* Parses a sample that has these words after an empty reading. */
static enum ring_item parse(uint64_t type, const uint64_t *rest, size_t size, struct sample *sample)
{
    static struct perf_event_mmap_page page;
    static uint64_t words[64];
    const struct perf_event_header header = {PERF_RECORD_SAMPLE, 0, (uint16_t)(9 * 8 + size)};
    struct ring ring = {.page = &page, .size = sizeof(words), .words = words};
    struct ring_record record = {0};

    memcpy(words, &header, sizeof(header));
    memcpy(words + 9, rest, size);
    page.data_head = header.size;
    assert_true(ring_begin(&ring));

    const enum ring_item item = ring_next(&ring, RING_SAMPLE_TYPE | type, &record);
    *sample = record.sample;
    return item;
}

CASE(a_ring_gives_payloads_and_skips_a_sample_that_lies_about_its_length)
{
    const uint64_t raw[] = {UINT64_C(0x5f00000000) | 20, 11, 12};
    const uint64_t no_registers[] = {BIT(32) + 5, PERF_SAMPLE_REGS_ABI_NONE};
    const uint64_t too_many_branches[] = {1000, 1, 2, 3};
    struct sample sample;

    assert_int_equal(parse(PERF_SAMPLE_RAW, raw, sizeof(raw), &sample), RING_SAMPLE);
    assert_int_equal(sample.payload->count, 2);
    assert_int_equal(sample.payload->words[1], 12);
    assert_int_equal(parse(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_REGS_INTR, no_registers,
                           sizeof(no_registers), &sample),
                     RING_SAMPLE);
    assert_null(sample.payload);
    assert_int_equal(sample.latency, UINT32_MAX);
    assert_int_equal(
        parse(PERF_SAMPLE_BRANCH_STACK, too_many_branches, sizeof(too_many_branches), &sample),
        RING_END);
}
