/* The libpfm 3 event API. Expected values are those of libpfm 3.10. */
#include "hosts.h"

#include "pmu/explain.h"

#include <perfmon/pfmlib_amd64.h>
#include <perfmon/pfmlib_core.h>
#include <perfmon/pfmlib_intel_atom.h>
#include <perfmon/pfmlib_intel_nhm.h>
#include <stdlib.h>
#include <string.h>

static pfmlib_input_param_t in = {.pfp_dfl_plm = PFM_PLM3};
static pfmlib_output_param_t out;

/* `names` end with NULL. */
static int dispatch_with(void *model_input, const char *const *names)
{
    for (in.pfp_event_count = 0; *names != NULL; names++)
        assert_int_equal(pfm_find_full_event(*names, &in.pfp_events[in.pfp_event_count++]), 0);
    return pfm_dispatch_events(&in, model_input, &out, NULL);
}

#define DISPATCH_WITH(input, ...) dispatch_with(input, (const char *[]){__VA_ARGS__, NULL})
#define DISPATCH(...)             DISPATCH_WITH(NULL, __VA_ARGS__)

static void assert_pmc(unsigned position, unsigned number, uint64_t value)
{
    assert_true(position < out.pfp_pmc_count);
    assert_int_equal(out.pfp_pmcs[position].reg_num, number);
    assert_int_equal(out.pfp_pmcs[position].reg_value, value);
}

static void assert_named(pfmlib_event_t *event, const char *expected)
{
    char name[512];

    assert_int_equal(pfm_get_full_event_name(event, name, sizeof(name)), PFMLIB_SUCCESS);
    assert_string_equal(name, expected);
}

PLAIN(only_a_few_calls_work_before_initialisation)
{
    pfmlib_event_t event;
    unsigned number = 0;
    char name[8];

    assert_int_equal(pfm_find_full_event("cycles", &event), PFMLIB_ERR_NOINIT);
    assert_int_equal(pfm_get_event_name(0, name, sizeof(name)), PFMLIB_ERR_NOINIT);
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_ERR_NOINIT);
    assert_int_equal(pfm_core_is_pebs(&event), 0);
    assert_int_equal(pfm_get_version(&number), PFMLIB_SUCCESS);
    assert_int_equal(number, 0x3000a);
    assert_int_equal(pfm_get_pmu_name_bytype(36, name, sizeof(name)), PFMLIB_SUCCESS);
    assert_string_equal(name, "Intel C");
    assert_string_equal(pfm_strerror(PFMLIB_ERR_UMASK), "invalid or missing unit mask");
    assert_string_equal(pfm_strerror(-24), "unknown error code");
    assert_string_equal(pfm_strerror(INT32_MIN), "unknown error code");
}

ON(an_unknown_model_fails_initialisation, "LIBPFM_FORCE_PMU=33")
{
    assert_int_equal(pfm_initialize(), PFMLIB_ERR_NOTSUPP);
    assert_logged("LIBPFM_FORCE_PMU=33");
}

PLAIN(the_model_can_be_forced_until_registers_depend_on_it)
{
    char name[64];
    pfmlib_regmask_t counters;

    initialise_on(&SCRIPTED_SKYLAKE);
    assert_int_equal(pfm_get_pmu_name(name, sizeof(name)), PFMLIB_SUCCESS);
    assert_string_equal(name, "AMD64 (Family 10h RevB, Barcelona)");
    assert_int_equal(pfm_force_pmu(PFMLIB_PENTIUM4_PMU), PFMLIB_ERR_NOTSUPP);
    assert_int_equal(pfm_force_pmu(PFMLIB_CORE_PMU), PFMLIB_SUCCESS);
    assert_int_equal(pfm_get_impl_counters(&counters), PFMLIB_SUCCESS);
    assert_int_equal(counters.bits[0], 0x70003);
    assert_int_equal(DISPATCH("INSTRUCTIONS_RETIRED"), PFMLIB_SUCCESS);
    assert_int_equal(pfm_force_pmu(PFMLIB_AMD64_PMU), PFMLIB_ERR_NOTSUPP);
}

PLAIN(names_and_masks_are_read_as_libpfm_3_read_them)
{
    pfmlib_event_t event;
    unsigned by_name;
    unsigned by_code;
    char small[14];

    need_x86_tables();
    initialise_on(&SCRIPTED_NO_PMU);
    assert_int_equal(pfm_find_full_event("l2_cache_miss:data:0x1:DATA", &event), 0);
    assert_named(&event, "L2_CACHE_MISS:DATA:INSTRUCTIONS");
    assert_int_equal(pfm_get_full_event_name(&event, small, sizeof(small)), PFMLIB_ERR_FULL);
    assert_int_equal(pfm_get_event_name(event.event, small, sizeof(small)), PFMLIB_SUCCESS);
    assert_int_equal(pfm_get_event_name(event.event, small, sizeof(small) - 1), PFMLIB_ERR_INVAL);
    assert_int_equal(pfm_find_full_event("L2_CACHE_MISS:6", &event), 0);
    assert_named(&event, "L2_CACHE_MISS:DATA:TLB_WALK");

    assert_int_equal(pfm_find_full_event("L2_CACHE_MISS", &event), PFMLIB_ERR_UMASK);
    assert_int_equal(pfm_find_full_event("L2_CACHE_MISS:", &event), PFMLIB_ERR_UMASK);
    assert_int_equal(pfm_find_full_event("L2_CACHE_MISS:0x41", &event), PFMLIB_ERR_UMASK);
    assert_int_equal(pfm_find_full_event("RETIRED_UOPS:u", &event), PFMLIB_ERR_UMASK);
    assert_int_equal(pfm_find_full_event("0xc0", &event), PFMLIB_ERR_NOTFOUND);
    assert_int_equal(pfm_find_full_event(NULL, &event), PFMLIB_ERR_INVAL);

    assert_int_equal(pfm_find_event("L3_CACHE_MISSES:whatever", &by_name), 0);
    assert_int_equal(pfm_find_event("0x4e1", &by_code), 0);
    assert_int_equal(by_name, by_code);
    assert_int_equal(pfm_find_event_bycode_next(0x4e1, by_code, &by_code), PFMLIB_ERR_NOTFOUND);
    assert_not_logged("");
}

PLAIN(host_events_are_listed_if_they_count_here)
{
    unsigned count;
    unsigned index;
    unsigned again;

    initialise_on(&SCRIPTED_NO_PMU);
    assert_int_equal(pfm_get_num_events(&count), 0);
    assert_int_equal(pfm_find_event("page-faults", &index), 0);
    assert_true(index < count);
    assert_int_equal(pfm_find_event("instructions", &index), 0);
    assert_int_equal(index, count);
    assert_int_equal(pfm_find_event("mem:0x1000:w", &index), 0);
    assert_int_equal(pfm_find_event("MEM:0X1000:W", &again), 0);
    assert_true(index == count + 1 && again == index);
}

PLAIN(indices_stay_below_1024)
{
    pfmlib_event_t event;
    int result = 0;

    initialise_on(&SCRIPTED_NO_PMU);
    for (unsigned i = 0; result == 0; i++) {
        char name[32];

        snprintf(name, sizeof(name), "mem:%u:w", 4 * i);
        result = pfm_find_full_event(name, &event);
        assert_true(event.event < 1024);
    }
    assert_int_equal(result, PFMLIB_ERR_FULL);
    assert_logged("1024 different events");
    assert_int_equal(DISPATCH("mem:0:w"), PFMLIB_SUCCESS);
}

PLAIN(the_cycle_and_instruction_events_are_the_models)
{
    initialise_on(&SCRIPTED_ZEN);
    in.pfp_event_count = 2;
    assert_int_equal(pfm_get_cycle_event(&in.pfp_events[0]), 0);
    assert_int_equal(pfm_get_inst_retired_event(&in.pfp_events[1]), 0);
    in.pfp_events[1].plm = PFM_PLM0;
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), 0);
    assert_pmc(0, 0, 0x510076);
    assert_pmc(1, 1, 0x5200c0);
    assert_int_equal(out.pfp_pmds[1].reg_addr, 0xc0010005);
    assert_not_logged("");
}

PLAIN(without_a_pmu_they_are_clocks_under_their_own_names)
{
    initialise_on(&SCRIPTED_NO_PMU);
    in.pfp_event_count = 2;
    assert_int_equal(pfm_get_cycle_event(&in.pfp_events[0]), 0);
    assert_int_equal(pfm_get_inst_retired_event(&in.pfp_events[1]), 0);
    assert_named(&in.pfp_events[0], "CPU-CLOCK");
    assert_named(&in.pfp_events[1], "TASK-CLOCK");
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), 0);
    assert_int_equal(counted_by(out.pfp_pmcs[1].reg_value).kind, HOST_EVENT_CLOCK);
    assert_int_equal(logged_lines(""), 1);
}

PLAIN(an_event_that_cannot_be_counted_is_found_but_not_dispatched)
{
    initialise_on(&SCRIPTED_NO_PMU);
    assert_int_equal(DISPATCH("page-faults", "RETIRED_INSTRUCTIONS"), PFMLIB_ERR_BADHOST);
    assert_logged("RETIRED_INSTRUCTIONS cannot be counted");
}

ON(a_mapped_event_keeps_its_name_and_code, "PFMCOMPAT_MAP=RETIRED_INSTRUCTIONS=page-faults")
{
    initialise_on(&SCRIPTED_NO_PMU);
    assert_int_equal(pfm_get_inst_retired_event(&in.pfp_events[0]), 0);
    assert_named(&in.pfp_events[0], "RETIRED_INSTRUCTIONS");
    assert_int_equal(DISPATCH("RETIRED_INSTRUCTIONS"), 0);
    assert_pmc(0, 0, 0x5100c0);
}

ON(dispatch_rejects_bad_input, ANYTHING)
{
    initialise_on(&SCRIPTED_ZEN);
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_ERR_INVAL);
    assert_int_equal(DISPATCH("cycles", "cycles", "cycles", "cycles"), 0);
    assert_int_equal(DISPATCH("cycles", "cycles", "cycles", "cycles", "cycles"),
                     PFMLIB_ERR_NOASSIGN);
    assert_int_equal(DISPATCH("L2_CACHE_MISS:DATA"), 0);
    assert_int_equal(pfm_dispatch_events(&in, NULL, NULL, NULL), PFMLIB_ERR_INVAL);
    in.pfp_events[0].plm = PFM_PLM1;
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_ERR_INVAL);
    in.pfp_events[0].unit_masks[0] = 99;
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_ERR_UMASK);
    in.pfp_events[0].num_masks = UINT32_MAX;
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_ERR_UMASK);
    in.pfp_events[0].event = 1000;
    assert_int_equal(pfm_dispatch_events(&in, NULL, &out, NULL), PFMLIB_ERR_INVAL);
    in.pfp_dfl_plm = 0;
    assert_int_equal(DISPATCH("cycles"), PFMLIB_ERR_INVAL);
}

PLAIN(dispatch_avoids_what_the_program_or_the_host_makes_unavailable)
{
    scripted_use(&SCRIPTED_OPTERON)->watchdog = true;
    assert_int_equal(pfm_initialize(), 0);
    pfm_regmask_set(&in.pfp_unavail_pmcs, 0);
    assert_int_equal(DISPATCH("RETIRED_INSTRUCTIONS", "CPU_CLK_UNHALTED"), 0);
    assert_pmc(0, 1, 0x5100c0);
    assert_pmc(1, 2, 0x510076);
    assert_int_equal(DISPATCH("cycles", "cycles", "cycles"), PFMLIB_ERR_NOASSIGN);
}

ON(intel_events_take_the_fixed_counters_first, "PFMCOMPAT_PMU=core")
{
    initialise_on(&SCRIPTED_SKYLAKE);
    assert_int_equal(
        DISPATCH("UNHALTED_CORE_CYCLES", "INSTRUCTIONS_RETIRED", "UNHALTED_CORE_CYCLES"), 0);
    assert_int_equal(out.pfp_pmc_count, 2);
    assert_pmc(0, 16, 0xaa);
    assert_pmc(1, 0, 0x51003c);
    assert_int_equal(out.pfp_pmds[0].reg_num, 17);
    assert_int_equal(out.pfp_pmds[1].reg_num, 16);
    assert_int_equal(out.pfp_pmds[1].reg_alt_addr, 0x40000000);

    pfm_regmask_set(&in.pfp_unavail_pmcs, 16);
    assert_int_equal(DISPATCH("INSTRUCTIONS_RETIRED"), 0);
    assert_pmc(0, 0, 0x5100c0);
    assert_int_equal(DISPATCH("UNHALTED_REFERENCE_CYCLES"), PFMLIB_ERR_NOASSIGN);
}

ON(counter_constraints_hold_in_any_order, ANYTHING "PFMCOMPAT_PMU=core")
{
    need_x86_tables();
    initialise_on(&SCRIPTED_NO_PMU);
    assert_int_equal(DISPATCH("L2_LD:ANY", "FP_COMP_OPS_EXE"), 0);
    assert_pmc(0, 1, 0x517f29);
    assert_pmc(1, 0, 0x510010);
    assert_int_equal(DISPATCH("MUL", "DIV"), PFMLIB_ERR_NOASSIGN);
}

PLAIN(amd_settings_reach_the_select_and_ibs_is_refused)
{
    pfmlib_amd64_input_param_t input = {.pfp_amd64_counters = {{3, PFM_AMD64_SEL_INV}}};

    initialise_on(&SCRIPTED_OPTERON);
    assert_int_equal(DISPATCH_WITH(&input, "RETIRED_UOPS"), 0);
    assert_pmc(0, 0, 0x3d100c1);
    input.pfp_amd64_counters[0].cnt_mask = 4;
    assert_int_equal(DISPATCH_WITH(&input, "RETIRED_UOPS"), PFMLIB_ERR_INVAL);
    input.flags = PFMLIB_AMD64_USE_IBSOP;
    assert_int_equal(pfm_dispatch_events(NULL, &input, &out, NULL), PFMLIB_ERR_NOTSUPP);
    assert_logged("IBS");
}

ON(intel_settings_bar_a_fixed_counter_and_pebs_is_refused, ANYTHING "PFMCOMPAT_PMU=nehalem")
{
    pfmlib_nhm_input_param_t input = {.pfp_nhm_counters = {{1, PFM_NHM_SEL_EDGE}}};

    need_x86_tables();
    initialise_on(&SCRIPTED_NO_PMU);
    assert_int_equal(DISPATCH_WITH(&input, "INSTRUCTIONS_RETIRED"), 0);
    assert_pmc(0, 0, 0x15500c0);
    input.pfp_nhm_lbr.lbr_used = 1;
    assert_int_equal(DISPATCH_WITH(&input, "INSTRUCTIONS_RETIRED"), PFMLIB_ERR_NOTSUPP);
    assert_last_error("LBR");
    input.pfp_nhm_pebs.pebs_used = 1;
    assert_int_equal(DISPATCH_WITH(&input, "INST_RETIRED:ANY_P"), PFMLIB_ERR_NOTSUPP);
    assert_last_error("PEBS");
    assert_true(pfm_nhm_is_pebs(&in.pfp_events[0]));
    assert_false(pfm_core_is_pebs(&in.pfp_events[0]));
}

/* Dispatches a name and gives what the value is decoded as. */
static uint64_t there_and_back(const char *name, char decoded[512])
{
    struct text text = text_in(decoded, 512);

    assert_int_equal(DISPATCH(name), 0);

    const pfmlib_reg_t *last = &out.pfp_pmcs[out.pfp_pmc_count - 1];
    pmu_describe_pmc(last->reg_num, last->reg_value, &text);
    decoded[strcspn(decoded, " ")] = '\0';
    return last->reg_value;
}

/* Names with one code are synonyms, so the decoded name may be another with the same value. */
static void round_trip(const struct explanation *event, void *count)
{
    char decoded[512];
    char again[512];
    struct explanation synonym;

    there_and_back(event->name, decoded);
    if (explain_event(decoded, &synonym) != 0 || synonym.pmc_value != event->pmc_value)
        fail_at(__FILE__, __LINE__, "%s came back as %s", event->name, decoded);
    there_and_back(decoded, again);
    assert_string_equal(again, decoded);
    ++*(unsigned *)count;
}

static void assert_described_and_found_again(unsigned index, size_t longest)
{
    pfmlib_event_t event = {.event = index};
    char *name = malloc(longest + 1);
    char *description = NULL;
    unsigned masks;
    unsigned found;

    assert_int_equal(pfm_get_num_event_masks(index, &masks), 0);
    for (; event.num_masks < masks && event.num_masks < PFMLIB_MAX_MASKS_PER_EVENT;
         event.num_masks++)
        event.unit_masks[event.num_masks] = event.num_masks;
    assert_int_equal(pfm_get_full_event_name(&event, name, longest + 1), 0);
    assert_int_equal(pfm_find_event(name, &found), 0);
    assert_int_equal(found, index);
    assert_int_equal(pfm_get_event_description(index, &description), 0);
    assert_true(strlen(description) > 0);
    free(description);
    free(name);
}

static void assert_every_event_comes_back(unsigned at_least)
{
    unsigned count = 0;
    size_t longest;

    need_x86_tables();
    initialise_on(&SCRIPTED_SKYLAKE);
    explain_each(EXPLAIN_MODEL, round_trip, &count);
    assert_true(count >= at_least);
    printf("%u names\n", count);

    assert_int_equal(pfm_get_num_events(&count), 0);
    assert_int_equal(pfm_get_max_event_name_len(&longest), 0);
    for (unsigned index = 0; index < count; index++)
        assert_described_and_found_again(index, longest);
}

ON(every_amd64_event_comes_back, ANYTHING "PFMCOMPAT_PMU=amd64")
{
    assert_every_event_comes_back(400);
}

ON(every_core_event_comes_back, ANYTHING "PFMCOMPAT_PMU=core")
{
    assert_every_event_comes_back(300);
}

ON(every_nehalem_event_comes_back, ANYTHING "PFMCOMPAT_PMU=nehalem")
{
    assert_every_event_comes_back(300);
}

ON(every_architectural_event_comes_back, ANYTHING "PFMCOMPAT_PMU=architectural")
{
    assert_every_event_comes_back(7);
}

ON(every_westmere_event_comes_back, ANYTHING "PFMCOMPAT_PMU=westmere")
{
    assert_every_event_comes_back(300);
}

ON(every_atom_event_comes_back, ANYTHING "PFMCOMPAT_PMU=atom")
{
    assert_every_event_comes_back(200);
}

ON(every_k8_event_comes_back, ANYTHING "PFMCOMPAT_PMU=k8")
{
    assert_every_event_comes_back(200);
}

ON(every_fam15h_event_comes_back, ANYTHING "PFMCOMPAT_PMU=fam15h")
{
    assert_every_event_comes_back(200);
}

static void assert_model(int type, const char *expected, unsigned counters)
{
    char name[64];
    int found;
    unsigned count;

    need_x86_tables();
    initialise_on(&SCRIPTED_SAPPHIRE_RAPIDS);
    assert_int_equal(pfm_get_pmu_type(&found), 0);
    assert_int_equal(found, type);
    assert_int_equal(pfm_force_pmu(type), 0);
    assert_int_equal(pfm_get_pmu_name(name, sizeof(name)), 0);
    assert_string_equal(name, expected);
    assert_int_equal(pfm_get_num_counters(&count), 0);
    assert_int_equal(count, counters);
}

ON(westmere_has_its_own_constraints_and_codes, ANYTHING "LIBPFM_FORCE_PMU=41")
{
    assert_model(41, "Intel Westmere", 7);
    assert_int_equal(DISPATCH("L3_LAT_CACHE:MISS", "OFFCORE_REQUESTS_OUTSTANDING:ANY_READ"), 0);
    assert_pmc(0, 1, 0x51012e);
    assert_pmc(1, 0, 0x510860);
    assert_int_equal(DISPATCH("UOPS_EXECUTED:PORT2_CORE"), 0);
    assert_pmc(0, 0, 0x7104b1);
}

ON(atom_has_its_own_codes_and_knows_its_precise_events, ANYTHING "PFMCOMPAT_PMU=atom")
{
    assert_model(39, "Intel Atom", 5);
    assert_int_equal(DISPATCH("INSTRUCTIONS_RETIRED", "BUS_TRANS_MEM:ALL_AGENTS", "HW_INT_RCV"), 0);
    assert_pmc(1, 0, 0x51206f);
    assert_pmc(2, 1, 0x5100c8);
    assert_false(pfm_intel_atom_has_pebs(&in.pfp_events[2]));
    assert_int_equal(DISPATCH("MEM_LOAD_RETIRED:L2_MISS"), 0);
    assert_true(pfm_intel_atom_has_pebs(&in.pfp_events[0]));
}

ON(k8_is_chosen_by_its_family_and_has_no_guest_bit, "LIBPFM_FORCE_PMU=16,15,65,2")
{
    pfmlib_amd64_input_param_t input = {.pfp_amd64_counters = {{0, PFM_AMD64_SEL_GUEST}}};

    assert_model(16, "AMD64 (K8 RevF)", 4);
    assert_int_equal(DISPATCH("L1_DTLB_AND_L2_DTLB_MISS"), 0);
    assert_pmc(0, 0, 0x510046);
    assert_int_equal(DISPATCH_WITH(&input, "RETIRED_INSTRUCTIONS"), PFMLIB_ERR_INVAL);
}

ON(family_15h_has_six_counters_at_other_addresses, "PFMCOMPAT_PMU=fam15h")
{
    assert_model(16, "AMD64 (Family 15h RevB)", 6);
    assert_int_equal(DISPATCH("cycles", "cycles", "cycles", "cycles", "cycles", "RETIRED_UOPS"), 0);
    assert_pmc(5, 5, 0x5100c1);
    assert_int_equal(out.pfp_pmcs[5].reg_addr, 0xc001020a);
    assert_int_equal(out.pfp_pmds[5].reg_addr, 0xc001020b);
}

#define LOCAL_READS  "OFFCORE_RESPONSE_0:DMND_DATA_RD:LOCAL_DRAM"
#define REMOTE_READS "DMND_DATA_RD:REMOTE_DRAM"

ON(an_off_core_response_goes_into_a_register_of_its_own, "PFMCOMPAT_PMU=westmere")
{
    need_x86_tables();
    initialise_on(&SCRIPTED_SAPPHIRE_RAPIDS);
    assert_int_equal(DISPATCH(LOCAL_READS, "OFFCORE_RESPONSE_1:" REMOTE_READS, LOCAL_READS), 0);
    assert_int_equal(out.pfp_pmc_count, 5);
    assert_pmc(0, 0, 0x5101b7);
    assert_pmc(1, 1, 0x5101bb);
    assert_pmc(3, 19, 0x4001);
    assert_pmc(4, 31, 0x2001);
    assert_int_equal(DISPATCH(LOCAL_READS, "OFFCORE_RESPONSE_0:" REMOTE_READS),
                     PFMLIB_ERR_NOASSIGN);
    assert_int_equal(DISPATCH("OFFCORE_RESPONSE_0:WB:LOCAL_DRAM"), PFMLIB_ERR_BADHOST);
    pfm_regmask_set(&in.pfp_unavail_pmcs, 19);
    assert_int_equal(DISPATCH(LOCAL_READS), PFMLIB_ERR_NOASSIGN);
}

#define ADDITIONS "DISPATCHED_FPU:OPS_ADD"

PLAIN(zens_count_of_operations_takes_two_counters)
{
    need_x86_tables();
    scripted_use(&SCRIPTED_ZEN)->watchdog = true;
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(DISPATCH(ADDITIONS, ADDITIONS, "cycles", "page-faults"), 0);
    assert_int_equal(DISPATCH(ADDITIONS, ADDITIONS, "cycles", "instructions"), PFMLIB_ERR_NOASSIGN);
}

#define TLB_MISSES "L1_DTLB_AND_L2_DTLB_MISS:ALL"

PLAIN(cache_events_share_the_first_four_counters_of_sapphire_rapids)
{
    need_x86_tables();
    initialise_on(&SCRIPTED_SAPPHIRE_RAPIDS);
    assert_int_equal(DISPATCH(TLB_MISSES, TLB_MISSES, "RETIRED_UOPS"), 0);
    assert_int_equal(DISPATCH(TLB_MISSES, TLB_MISSES, "DATA_CACHE_MISSES"), PFMLIB_ERR_NOASSIGN);
}

#define FOUR_EVENTS "L1D:REPL", "L2_RQSTS:LOADS", "UOPS_RETIRED:ANY", "BR_INST_EXEC:ANY"

ON(the_watchdog_costs_a_general_counter_only_beside_cycles, "PFMCOMPAT_PMU=nehalem")
{
    need_x86_tables();
    scripted_use(&SCRIPTED_SKYLAKE)->watchdog = true;
    assert_int_equal(pfm_initialize(), 0);
    assert_int_equal(DISPATCH(FOUR_EVENTS, "INSTRUCTIONS_RETIRED", "UNHALTED_REFERENCE_CYCLES"), 0);
    assert_int_equal(DISPATCH(FOUR_EVENTS, "UNHALTED_CORE_CYCLES"), PFMLIB_ERR_NOASSIGN);
}

static void assert_known_to_libpfm_3(const struct explanation *event, void *count)
{
    assert_null(strstr(event->name, "EXCL_PREFETCH"));
    assert_true(strcmp(event->name, "LLC_MISSES") != 0);
    ++*(unsigned *)count;
}

ON(names_that_libpfm_3_lacked_work_but_are_not_listed, "PFMCOMPAT_PMU=core")
{
    unsigned count = 0;

    need_x86_tables();
    initialise_on(&SCRIPTED_SKYLAKE);
    assert_int_equal(DISPATCH("LLC_MISSES"), 0);
    assert_int_equal(explain_each(EXPLAIN_MODEL, assert_known_to_libpfm_3, &count), 0);
    assert_true(count >= 340);
}
