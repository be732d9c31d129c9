/* Rows of the translation table that are easy to get wrong. Codes are from the vendors' lists. */
#include "hosts.h"

#include "pmu/translation.h"

#include <stdio.h>

#define AMD(family, model) &SCRIPTED_ZEN, CPU("AuthenticAMD", family, model)
#define INTEL(model)       &SCRIPTED_SKYLAKE, CPU("GenuineIntel", 6, model)
#define HYBRID(model)      &SCRIPTED_ALDER_LAKE, CPU("GenuineIntel", 6, model)

#define AMD64   &amd64_model
#define CORE    &core_model
#define NEHALEM &nehalem_model

#define EXACT(model, code, ...) expect(__LINE__, model, code, VERDICT_EXACT, CONFIGS(__VA_ARGS__))
#define NEAR(model, code, ...)                                                                     \
    expect(__LINE__, model, code, VERDICT_APPROXIMATE, CONFIGS(__VA_ARGS__))
#define REFUSED(model, code) expect(__LINE__, model, code, VERDICT_REFUSED, CONFIGS(GENERIC))

/* One for each core type. */
#define CONFIGS(...) ((const uint64_t[PMU_MAX_CORE_TYPES]){__VA_ARGS__})
#define GENERIC      0

static struct translation expect(int line, const struct model *model, uint64_t code,
                                 enum verdict verdict, const uint64_t *configs)
{
    struct translation translation;

    translate_code(model, code, &translation);
    if (translation.verdict != verdict)
        fail_at(__FILE__, line, "it is %s", verdict_name(translation.verdict));
    for (unsigned i = 0; verdict != VERDICT_REFUSED && i < translation.event.core_types; i++) {
        const struct kernel_event *form = &translation.event.on[i];
        const bool is_generic =
            form->type == PERF_TYPE_HARDWARE || form->type == PERF_TYPE_HW_CACHE;

        if ((is_generic ? GENERIC : form->config) != configs[i])
            fail_at(__FILE__, line, "core type %u counts type %u, config 0x%llx", i, form->type,
                    (unsigned long long)form->config);
    }
    return translation;
}

static void assert_sum(struct translation translation, const char *expected)
{
    const struct host_sum *sum = &translation.event.sums[0];
    char text[256] = "";
    int length = 0;

    for (unsigned i = 0; i < sum->terms; i++)
        length += sprintf(text + length, "%s%+d*%llx", i > 0 ? " " : "", sum->term[i].weight,
                          (unsigned long long)sum->term[i].config);
    if (sum->divisor != 0)
        sprintf(text + length, " /%u", sum->divisor);
    assert_string_equal(text, expected);
}

PLAIN(zen_1_counts_operations_by_precision)
{
    prepare_as(AMD(23, 1));
    EXACT(AMD64, 0x5b03, 0xbb03);
    NEAR(AMD64, 0x4903, 0x1103);
    NEAR(AMD64, 0x5203, 0x2203);
    EXACT(AMD64, 0x6403, 0x4403);
    EXACT(AMD64, 0x4703, 0x0f03);
    EXACT(AMD64, 0x7803, 0xf003);
    EXACT(AMD64, 0x7f03, 0xff03);
    NEAR(AMD64, 0x3803, 0xf003);
    NEAR(AMD64, 0x01, 0x01);
    NEAR(NEHALEM, 0x0110, 0x0702);
    REFUSED(CORE, 0x8c); /* AMD does not list 0xd2 for it */
}

PLAIN(zen_2_gets_none_of_the_kernels_instruction_cache_or_stall_events)
{
    prepare_as(AMD(23, 49));
    REFUSED(AMD64, 0x80);
    NEAR(AMD64, 0x81, 0x1060);
    NEAR(AMD64, 0xd0, 0xa9);
    NEAR(AMD64, 0x41, 0xe860);
    NEAR(CORE, 0x8c, 0xd2);
    NEAR(AMD64, 0x01, 0x18007cb);
    EXACT(AMD64, 0x7f03, 0x0f03);
    REFUSED(AMD64, 0x4703);
}

PLAIN(zen_3_counts_fills_and_the_l1_caches_prefetches)
{
    prepare_as(AMD(25, 1));
    EXACT(NEHALEM, 0x0151, 0x5f44);
    NEAR(AMD64, 0x027d, 0xe860);
    NEAR(AMD64, 0x037d, 0xf860);
    NEAR(AMD64, 0x3f7d, 0xf860);
    NEAR(AMD64, 0x027e, 0x0864);
    NEAR(AMD64, 0x037e, 0x0964);
    NEAR(AMD64, 0xca, 0xca);
    EXACT(AMD64, 0x01cb, 0x01cb);
    NEAR(NEHALEM, 0x02c0, 0x01cb);
    NEAR(AMD64, 0x1b03, 0x04cb);
    NEAR(AMD64, UINT64_C(0x40000f7e1), 0x5c44);
    NEAR(NEHALEM, 0x10cb, 0x5c43);
    assert_sum(EXACT(CORE, 0x03c4, 0xc2), "+1*c2 -1*c4");
    assert_sum(EXACT(NEHALEM, 0x0224, 0xa060), "+1*a060 -1*e064");
    assert_int_equal(EXACT(AMD64, 0x5b03, 0x0b03).event.cost, 2);
}

PLAIN(zen_4_counts_floating_point_micro_ops)
{
    prepare_as(AMD(25, 17));
    NEAR(AMD64, 0x1b03, 0xff0a);
    NEAR(AMD64, 0x01, 0x1803f08);
    NEAR(NEHALEM, 0x1010, 0xf00a);
    NEAR(NEHALEM, 0x2010, 0x0f0a);
    NEAR(NEHALEM, 0x0110, 0x0702);
    NEAR(CORE, 0x10c7, 0xf00b);
    EXACT(CORE, CODE_REFERENCE_CYCLES, UINT64_C(0x100000120));
    assert_sum(NEAR(AMD64, 0xd1, UINT64_C(0x100001ea0)), "+1*100001ea0 /6");
    EXACT(NEHALEM, 0x0151, 0xff44);
}

PLAIN(zen_5_gets_no_mask_that_it_dropped)
{
    prepare_as(AMD(26, 68));
    NEAR(AMD64, 0x037d, 0xf060);
    NEAR(NEHALEM, 0xff24, 0xf760);
    EXACT(NEHALEM, 0x0c24, 0x4060);
    EXACT(NEHALEM, 0x0151, 0xff44);
    EXACT(NEHALEM, 0x07f1, UINT64_C(0x10000de65));
    EXACT(AMD64, 0x5b03, 0x0b03);
    assert_sum(EXACT(AMD64, 0x7803, 0x8f03), "+1*8f03 +1*af03");
    assert_int_equal(EXACT(AMD64, 0x4703, 0x4f03).event.cost, 4);
}

PLAIN(zen_6_is_not_taken_for_zen_5)
{
    prepare_as(AMD(26, 48));
    EXACT(AMD64, 0xc4, 0xc4);
    NEAR(AMD64, 0x1b03, 0xff0a);
    REFUSED(AMD64, 0x80); /* AMD no longer lists the event of the instruction cache's tags */
}

PLAIN(family_15h_has_the_kernels_stall_and_instruction_cache_events)
{
    prepare_as(AMD(21, 1));
    NEAR(AMD64, 0xd1, GENERIC);
    NEAR(AMD64, 0x80, GENERIC);
}

PLAIN(haswell_counts_all_l2_hits)
{
    prepare_as(INTEL(63));
    EXACT(NEHALEM, 0x0124, 0xc124);
    EXACT(NEHALEM, 0x0424, 0xc224);
    EXACT(NEHALEM, 0x1024, 0xc424);
    EXACT(NEHALEM, 0x0288, 0xc288);
    NEAR(NEHALEM, 0x02c0, 0x02c0);
    REFUSED(NEHALEM, 0x0410);
}

PLAIN(broadwell_counts_floating_point_instructions)
{
    prepare_as(INTEL(79));
    NEAR(AMD64, 0x1b03, 0x3fc7);
    assert_sum(NEAR(NEHALEM, 0x8010, 0x05c7), "+1*5c7 +2*10c7");
}

PLAIN(skylake_says_where_prefetches_count)
{
    prepare_as(INTEL(85));
    EXACT(NEHALEM, 0x0424, 0xc224);
    NEAR(NEHALEM, 0x010b, 0x81d0);
    NEAR(NEHALEM, 0xc024, 0xf824);
    NEAR(NEHALEM, 0x4f2e, GENERIC);
    NEAR(NEHALEM, 0x412e, GENERIC);
    NEAR(NEHALEM, 0x0110, 0x10b1);
    NEAR(AMD64, 0xc5, 0x20c5);
    NEAR(AMD64, 0xd0, 0x400019c);
    NEAR(AMD64, 0x01, 0x180ffc7);
    REFUSED(AMD64, 0x1800001); /* the host's event is inverted already */
    REFUSED(CORE, 0x4025);     /* modified lines are not misses */
}

/* PAPI_L2_TCH is the first less the second. */
PLAIN(family_10h_has_no_more_l2_misses_than_requests)
{
    prepare_as(INTEL(85));
    NEAR(AMD64, 0x037d, 0xe724);
    NEAR(AMD64, 0x0f7e, 0x2724);
}

PLAIN(ice_lake_has_no_count_of_all_l2_requests)
{
    prepare_as(INTEL(106));
    REFUSED(CORE, 0x7f2e);
    NEAR(NEHALEM, 0xaa24, 0x2724);
    EXACT(AMD64, 0xc9, 0x08c5);
    NEAR(AMD64, 0xd0, 0x500019c);
}

PLAIN(granite_rapids_has_what_libpfm4_lacks)
{
    prepare_as(INTEL(173));
    EXACT(NEHALEM, 0xff24, 0xff24);
    NEAR(NEHALEM, 0xaa24, 0x3f24);
    assert_sum(NEAR(AMD64, 0x0746, 0x0e12), "+1*e12 +1*e13");
    assert_sum(NEAR(AMD64, 0xd1, 0x02a4), "+1*2a4 /6");
    NEAR(NEHALEM, 0x18001c2, 0x18002c2);
    EXACT(NEHALEM, 0x07f1, 0x1f25);
    NEAR(NEHALEM, 0xc024, 0xf024);
    NEAR(NEHALEM, 0x0224, 0x2124);
    EXACT(AMD64, 0xcf, 0x01cb);
    NEAR(AMD64, 0xd0, 0x600019c);
}

PLAIN(alder_lake_has_each_core_types_own_code)
{
    prepare_as(HYBRID(151));
    EXACT(NEHALEM, 0x01c4, 0x11c4, 0x7ec4);
    EXACT(NEHALEM, 0x02c4, 0x02c4, 0xf9c4);
    EXACT(AMD64, 0xc9, 0x08c5, 0xf7c5);
    NEAR(AMD64, 0xc1, 0x02c2, 0xc2);
    NEAR(AMD64, 0x40, 0x83d0, 0x83d0);
    assert_int_equal(NEAR(AMD64, 0xc4, 0x20c4, 0xc0c4).event.on[1].type, SCRIPTED_ATOM_TYPE);
    assert_string_equal(NEAR(NEHALEM, 0x020b, 0x82d0, 0x82d0).note,
                        "on E-cores it counts micro-ops, not instructions");
    assert_int_equal(NEAR(AMD64, 0x1b03, 0x3fc7, GENERIC).event.lacking, 0x2);
    NEAR(AMD64, 0x41, 0x0151, 0x08d1);
    NEAR(AMD64, 0x0385, 0x0e11, 0x0e85); /* the kernel's own choice for E-cores is another event */
}

PLAIN(lunar_lake_gets_none_of_alder_lakes_codes_that_changed)
{
    prepare_as(HYBRID(189));
    EXACT(AMD64, 0xc8, 0x08c4, 0xf7c4);
    NEAR(AMD64, 0x40, 0x87d0, 0x83d0);
    REFUSED(NEHALEM, 0x01c4); /* only the E-cores have a code that every kernel passes on */
    NEAR(AMD64, 0x41, 0x0451, 0x40d1);
    NEAR(NEHALEM, 0x0124, 0x4124, 0x02d1);
    NEAR(AMD64, 0x5b03, 0x03c7, 0x03c8);
}

PLAIN(a_hybrid_cpu_behind_one_pmu_gets_no_raw_code)
{
    prepare_as(INTEL(151));
    EXACT(AMD64, 0xc2, GENERIC);
    REFUSED(AMD64, 0xc4);
}

PLAIN(an_arm_core_gets_no_event_of_a_narrower_meaning)
{
    use_arm();
    scripted_set_file("armv8_pmuv3_0/events/br_retired", NULL);
    scripted_set_file("armv8_pmuv3_0/events/ll_cache_rd", "event=0x0036");
    scripted_set_file("armv8_pmuv3_0/events/ld_retired", "event=0x0006");
    scripted_set_file("armv8_pmuv3_0/events/l1d_cache_refill", "event=0x0003");
    scripted_set_file("armv8_pmuv3_0/events/l2d_cache_refill", "event=0x0017");
    assert_int_equal(pmu_prepare(), 0);
    REFUSED(AMD64, 0xc2);
    REFUSED(NEHALEM, 0x4f2e);
    NEAR(NEHALEM, 0x010b, 0x06);
    NEAR(NEHALEM, 0x0151, 0x03);
    NEAR(NEHALEM, 0x07f1, 0x17);
}

PLAIN(another_vendors_branch_events_are_not_called_exact)
{
    prepare_as(&SCRIPTED_ZEN, CPU("CentaurHauls", 7, 59));
    EXACT(AMD64, 0xc0, GENERIC);
    NEAR(AMD64, 0xc2, GENERIC);
    NEAR(AMD64, 0xc3, GENERIC);
}

PLAIN(ivy_bridge_has_its_own_l2_codes)
{
    prepare_as(INTEL(62));
    EXACT(AMD64, 0x017d, 0x3024);
    assert_sum(EXACT(NEHALEM, 0x0224, 0x0324), "+1*324 -1*124");
    REFUSED(AMD64, 0x5b03); /* its floating-point events count each reissue */
}

PLAIN(sandy_bridge_is_known)
{
    prepare_as(INTEL(42));
    NEAR(AMD64, 0xc4, 0x20c4);
    NEAR(AMD64, 0x41, 0x0151);
}

PLAIN(panther_lake_has_the_new_branch_masks)
{
    prepare_as(HYBRID(204));
    NEAR(AMD64, 0xc4, 0xfbc4, 0xfbc4);
    NEAR(AMD64, 0x1b03, 0x3fc7, 0x3fc7);
}

PLAIN(clearwater_forest_is_all_e_cores)
{
    prepare_as(INTEL(221));
    EXACT(AMD64, 0x7f03, 0x03c8);
    EXACT(AMD64, 0x017d, 0xc424);
}

PLAIN(the_first_hygon_is_a_zen_1)
{
    prepare_as(&SCRIPTED_ZEN, CPU("HygonGenuine", 24, 1));
    EXACT(AMD64, 0x5b03, 0xbb03);
}

/* What one instruction adds to an old event. `mask` is its bit in Intel's floating-point event. */
static int weight_of(const struct model *model, uint64_t code, unsigned mask)
{
    struct translation translation;
    int weight = 0;

    translate_code(model, code, &translation);
    assert_int_not_equal(translation.verdict, VERDICT_REFUSED);

    const struct host_sum *sum = &translation.event.sums[0];
    assert_true(sum->terms > 1);
    for (unsigned i = 0; i < sum->terms; i++)
        weight += (int)(sum->term[i].config >> (8 + mask) & 1) * sum->term[i].weight;
    return weight;
}

/* The events are those behind PAPI_FP_OPS, PAPI_SP_OPS and PAPI_DP_OPS, with PAPI's formulas. */
static void assert_operations_are_elements(unsigned masks)
{
    static const int ELEMENTS[] = {1, 1, 2, 4, 4, 8, 8, 16}; /* double and single in turn */

    for (unsigned mask = 0; mask < masks; mask++) {
        const bool is_single = mask % 2 != 0;
        const int packed = is_single ? 3 : 1;

        assert_int_equal(weight_of(AMD64, 0x5b03, mask), ELEMENTS[mask]);
        assert_int_equal(weight_of(&k8_model, 0x0300, mask), ELEMENTS[mask]);
        assert_int_equal(weight_of(&fam15h_model, 0xff03, mask), ELEMENTS[mask]);
        assert_int_equal(weight_of(AMD64, 0x0703, mask), is_single ? ELEMENTS[mask] : 0);
        assert_int_equal(weight_of(AMD64, 0x3803, mask), is_single ? 0 : ELEMENTS[mask]);
        assert_int_equal(weight_of(NEHALEM, is_single ? 0x4010 : 0x8010, mask) +
                             packed * weight_of(NEHALEM, 0x1010, mask),
                         ELEMENTS[mask]);
        assert_int_equal(weight_of(CORE, 0x10, mask), ELEMENTS[mask]);
        assert_int_equal(weight_of(NEHALEM, SELECT_PAIRED | 0x0410, mask), ELEMENTS[mask]);
        assert_int_equal(weight_of(&westmere_model, SELECT_PAIRED | 0x0410, mask), ELEMENTS[mask]);
        assert_int_equal(weight_of(&atom_model, SELECT_PAIRED | 0x1fc7, mask), ELEMENTS[mask]);
        assert_int_equal(weight_of(CORE, SELECT_PAIRED | 0x10, mask) +
                             packed * weight_of(CORE, is_single ? 0x01ca : 0x04ca, mask),
                         ELEMENTS[mask]);
    }
}

PLAIN(operations_are_elements_of_vectors_up_to_256_bits)
{
    prepare_as(INTEL(94));
    assert_operations_are_elements(6);
}

PLAIN(operations_are_elements_of_vectors_up_to_512_bits)
{
    prepare_as(INTEL(85));
    assert_operations_are_elements(8);
}

PLAIN(operations_are_a_plain_sum_where_five_counters_are_free)
{
    prepare_as(&SCRIPTED_SAPPHIRE_RAPIDS, NULL);
    assert_operations_are_elements(8);
    assert_sum(NEAR(AMD64, 0x5b03, 0x03c7), "+1*3c7 +2*4c7 +4*18c7 +8*60c7 +16*80c7");
}

PLAIN(operations_fit_a_guest_that_has_four_counters)
{
    prepare_as(INTEL(143));
    assert_operations_are_elements(8);
    assert_int_equal(NEAR(AMD64, 0x5b03, 0x87c7).event.cost, 4);
}

/* The 35 events that PAPI 5.7's presets name for family 10h. */
static void assert_presets(unsigned expected)
{
    static const uint64_t CODES[] = {0xc0,   0x76,   0x80,   0x81,   0x82,   0x83,   0x40,
                                     0x41,   0x017d, 0x027d, 0x037d, 0x3f7d, 0x017e, 0x027e,
                                     0x037e, 0x0f7e, 0x0746, 0x0385, 0xc2,   0xc3,   0xc4,
                                     0xd0,   0xd1,   0xcf,   0x01,   0x0100, 0x0200, 0x04cb,
                                     0x1b03, 0x5b03, 0x0703, 0x3803, 0x4903, 0x5203, 0x6403};
    unsigned counted = 0;

    assert_int_equal(COUNT_OF(CODES), 35);
    for (size_t i = 0; i < COUNT_OF(CODES); i++)
        counted += try_pmc(0, USER | CODES[i]) == 0;
    assert_int_equal(counted, expected);
}

PLAIN(papis_presets_on_zen_3)
{
    prepare_as(AMD(25, 1));
    assert_presets(32);
}

PLAIN(papis_presets_on_zen_4)
{
    prepare_as(AMD(25, 17));
    assert_presets(33);
}

PLAIN(papis_presets_on_skylake)
{
    prepare_as(INTEL(94));
    assert_presets(30);
}

PLAIN(papis_presets_on_sapphire_rapids)
{
    prepare_as(INTEL(143));
    assert_presets(29);
}

PLAIN(papis_presets_on_alder_lake)
{
    prepare_as(HYBRID(151));
    assert_presets(28);
}
