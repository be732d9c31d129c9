/*
 * libpfm 3's event API: finds events by name and turns them into register values for perfmon.h.
 * Calls return PFMLIB_SUCCESS or a negative PFMLIB_ERR_ code. See pfm_dispatch_events(3pfmcompat).
 */
#ifndef PFMCOMPAT_PFMLIB_H
#define PFMCOMPAT_PFMLIB_H

/* Old sources count on all three. */
#include <inttypes.h>
#include <perfmon/perfmon.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PFMLIB_VERSION        (3 << 16 | 10)
#define PFMLIB_MAJ_VERSION(v) ((v) >> 16)
#define PFMLIB_MIN_VERSION(v) ((v)&0xffff)

typedef int pfm_err_t;

/* SWIG does not follow #include, and so may not have seen perfmon.h's definitions of these. */
#if defined(SWIG) && !defined(__extension__)
#define __inline__ inline
#define __extension__
#endif

/* Not uint64_t, since old programs print it with %llx. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
__extension__ typedef unsigned long long pfmlib_value_t;
#pragma GCC diagnostic pop

#define PFMLIB_SUCCESS        0
#define PFMLIB_ERR_NOTSUPP    (-1)
#define PFMLIB_ERR_INVAL      (-2)
#define PFMLIB_ERR_NOINIT     (-3)
#define PFMLIB_ERR_NOTFOUND   (-4)
#define PFMLIB_ERR_NOASSIGN   (-5)
#define PFMLIB_ERR_FULL       (-6)
#define PFMLIB_ERR_EVTMANY    (-7)
#define PFMLIB_ERR_MAGIC      (-8)
#define PFMLIB_ERR_FEATCOMB   (-9)
#define PFMLIB_ERR_EVTSET     (-10)
#define PFMLIB_ERR_EVTINCOMP  (-11)
#define PFMLIB_ERR_TOOMANY    (-12)
#define PFMLIB_ERR_IRRTOOBIG  (-13)
#define PFMLIB_ERR_IRREMPTY   (-14)
#define PFMLIB_ERR_IRRINVAL   (-15)
#define PFMLIB_ERR_IRRTOOMANY (-16)
#define PFMLIB_ERR_DRRINVAL   (-17)
#define PFMLIB_ERR_DRRTOOMANY (-18)
#define PFMLIB_ERR_BADHOST    (-19)
#define PFMLIB_ERR_IRRALIGN   (-20)
#define PFMLIB_ERR_IRRFLAGS   (-21)
#define PFMLIB_ERR_UMASK      (-22)
#define PFMLIB_ERR_NOMEM      (-23)

/* The PMU types that pfmcompat has. */
#define PFMLIB_AMD64_PMU      16
#define PFMLIB_GEN_IA32_PMU   63
#define PFMLIB_CORE_PMU       36
#define PFMLIB_INTEL_CORE_PMU 36
#define PFMLIB_INTEL_NHM_PMU  40

/* The others, which programs compare with. */
#define PFMLIB_NO_PMU               (-1)
#define PFMLIB_UNKNOWN_PMU          0
#define PFMLIB_GEN_IA64_PMU         1
#define PFMLIB_ITANIUM_PMU          2
#define PFMLIB_ITANIUM2_PMU         3
#define PFMLIB_MONTECITO_PMU        4
#define PFMLIB_I386_P6_PMU          32
#define PFMLIB_PENTIUM4_PMU         33
#define PFMLIB_COREDUO_PMU          34
#define PFMLIB_I386_PM_PMU          35
#define PFMLIB_INTEL_PPRO_PMU       37
#define PFMLIB_INTEL_PII_PMU        38
#define PFMLIB_INTEL_ATOM_PMU       39
#define PFMLIB_INTEL_WSM_PMU        41
#define PFMLIB_MIPS_20KC_PMU        64
#define PFMLIB_MIPS_24K_PMU         65
#define PFMLIB_MIPS_25KF_PMU        66
#define PFMLIB_MIPS_34K_PMU         67
#define PFMLIB_MIPS_5KC_PMU         68
#define PFMLIB_MIPS_74K_PMU         69
#define PFMLIB_MIPS_R10000_PMU      70
#define PFMLIB_MIPS_R12000_PMU      71
#define PFMLIB_MIPS_RM7000_PMU      72
#define PFMLIB_MIPS_RM9000_PMU      73
#define PFMLIB_MIPS_SB1_PMU         74
#define PFMLIB_MIPS_VR5432_PMU      75
#define PFMLIB_MIPS_VR5500_PMU      76
#define PFMLIB_MIPS_ICE9A_PMU       77
#define PFMLIB_MIPS_ICE9B_PMU       78
#define PFMLIB_POWERPC_PMU          90
#define PFMLIB_CRAYX2_PMU           96
#define PFMLIB_CELL_PMU             100
#define PFMLIB_PPC970_PMU           110
#define PFMLIB_PPC970MP_PMU         111
#define PFMLIB_POWER3_PMU           112
#define PFMLIB_POWER4_PMU           113
#define PFMLIB_POWER5_PMU           114
#define PFMLIB_POWER5p_PMU          115
#define PFMLIB_POWER6_PMU           116
#define PFMLIB_POWER7_PMU           117
#define PFMLIB_SPARC_ULTRA12_PMU    130
#define PFMLIB_SPARC_ULTRA3_PMU     131
#define PFMLIB_SPARC_ULTRA3I_PMU    132
#define PFMLIB_SPARC_ULTRA3PLUS_PMU 133
#define PFMLIB_SPARC_ULTRA4PLUS_PMU 134
#define PFMLIB_SPARC_NIAGARA1_PMU   135
#define PFMLIB_SPARC_NIAGARA2_PMU   136

/* Privilege levels. The middle two are not supported. */
#define PFM_PLM0 0x1 /* kernel mode */
#define PFM_PLM1 0x2
#define PFM_PLM2 0x4
#define PFM_PLM3 0x8 /* user mode */

#define PFMLIB_MAX_PMCS            512
#define PFMLIB_MAX_PMDS            512
#define PFMLIB_REG_MAX             512
#define PFMLIB_MAX_MASKS_PER_EVENT 48

typedef unsigned long pfmlib_regmask_bits_t;

#ifndef SWIG /* it cannot evaluate sizeof in a constant */
#define PFMLIB_WORD_BITS    (sizeof(pfmlib_regmask_bits_t) * 8)
#define PFMLIB_BVSIZE(bits) (((bits) + PFMLIB_WORD_BITS - 1) / PFMLIB_WORD_BITS)
#define PFMLIB_REG_BV       PFMLIB_BVSIZE(PFMLIB_REG_MAX)
#endif

/* Bit n stands for register n. */
typedef struct {
    pfmlib_regmask_bits_t bits[PFMLIB_REG_BV];
} pfmlib_regmask_t;

typedef struct {
    unsigned int event; /* its index */
    unsigned int plm;   /* 0 for pfp_dfl_plm */
    unsigned long flags;
    unsigned int unit_masks[PFMLIB_MAX_MASKS_PER_EVENT]; /* their indices within the event */
    unsigned int num_masks;
    unsigned long reserved[2];
} pfmlib_event_t;

typedef struct {
    pfmlib_value_t reg_value;
    pfmlib_value_t reg_addr; /* the old chip's MSR */
    unsigned int reg_num;
    unsigned int reg_reserved1;
    unsigned long reg_alt_addr; /* the old chip's rdpmc index, which means nothing on this one */
} pfmlib_reg_t;

#define PFMLIB_PFP_SYSTEMWIDE 0x1 /* in pfp_flags */

typedef struct {
    unsigned int pfp_event_count;
    unsigned int pfp_dfl_plm;
    unsigned int pfp_flags;
    unsigned int reserved1;
    pfmlib_event_t pfp_events[PFMLIB_MAX_PMCS];
    pfmlib_regmask_t pfp_unavail_pmcs;
    unsigned long reserved[6];
} pfmlib_input_param_t;

typedef struct {
    unsigned int pfp_pmc_count;
    unsigned int pfp_pmd_count;
    pfmlib_reg_t pfp_pmcs[PFMLIB_MAX_PMCS];
    pfmlib_reg_t pfp_pmds[PFMLIB_MAX_PMDS]; /* in the order of pfp_events */
    unsigned long reserved[7];
} pfmlib_output_param_t;

typedef struct {
    unsigned int pfm_debug : 1;
    unsigned int pfm_verbose : 1;
    unsigned int pfm_reserved : 30;
} pfmlib_options_t;

/* These work before pfm_initialize. */
pfm_err_t pfm_set_options(pfmlib_options_t *options);
pfm_err_t pfm_get_version(unsigned int *version);
char *pfm_strerror(int code);
pfm_err_t pfm_list_supported_pmus(int (*print)(const char *format, ...));
pfm_err_t pfm_get_pmu_name_bytype(int type, char *name, size_t maxlen);
pfm_err_t pfm_force_pmu(int type);
pfm_err_t pfm_initialize(void);

/* The PMU model. */
pfm_err_t pfm_get_pmu_name(char *name, int maxlen);
pfm_err_t pfm_get_pmu_type(int *type);
pfm_err_t pfm_is_pmu_supported(int type);
pfm_err_t pfm_get_impl_pmcs(pfmlib_regmask_t *pmcs);
pfm_err_t pfm_get_impl_pmds(pfmlib_regmask_t *pmds);
pfm_err_t pfm_get_impl_counters(pfmlib_regmask_t *counters);
pfm_err_t pfm_get_num_pmcs(unsigned int *count);
pfm_err_t pfm_get_num_pmds(unsigned int *count);
pfm_err_t pfm_get_num_counters(unsigned int *count);
pfm_err_t pfm_get_hw_counter_width(unsigned int *width);

/* Finding events. */
pfm_err_t pfm_find_full_event(const char *name, pfmlib_event_t *event);
pfm_err_t pfm_find_event(const char *name_or_code, unsigned int *event);
pfm_err_t pfm_find_event_byname(const char *name, unsigned int *event);
pfm_err_t pfm_find_event_bycode(int code, unsigned int *event);
pfm_err_t pfm_find_event_bycode_next(int code, unsigned int after, unsigned int *event);
pfm_err_t pfm_find_event_mask(unsigned int event, const char *name, unsigned int *mask);
pfm_err_t pfm_get_cycle_event(pfmlib_event_t *event);
pfm_err_t pfm_get_inst_retired_event(pfmlib_event_t *event);

/* Describing them. The caller frees a description. */
pfm_err_t pfm_get_num_events(unsigned int *count);
pfm_err_t pfm_get_max_event_name_len(size_t *length);
pfm_err_t pfm_get_full_event_name(pfmlib_event_t *event, char *name, size_t maxlen);
pfm_err_t pfm_get_event_name(unsigned int event, char *name, size_t maxlen);
pfm_err_t pfm_get_event_description(unsigned int event, char **description);
pfm_err_t pfm_get_event_code(unsigned int event, int *code);
pfm_err_t pfm_get_event_code_counter(unsigned int event, unsigned int counter, int *code);
pfm_err_t pfm_get_event_counters(unsigned int event, pfmlib_regmask_t *counters);
pfm_err_t pfm_get_num_event_masks(unsigned int event, unsigned int *count);
pfm_err_t pfm_get_event_mask_name(unsigned int event, unsigned int mask, char *name, size_t maxlen);
pfm_err_t pfm_get_event_mask_description(unsigned int event, unsigned int mask, char **description);
pfm_err_t pfm_get_event_mask_code(unsigned int event, unsigned int mask, unsigned int *code);

/* `model_in` and `model_out` are NULL, or of the types in the model's own header. */
pfm_err_t pfm_dispatch_events(pfmlib_input_param_t *in, void *model_in, pfmlib_output_param_t *out,
                              void *model_out);

static __inline__ unsigned long pfmlib_popcnt(unsigned long word)
{
    return (unsigned long)__builtin_popcountl(word);
}

static __inline__ int pfm_regmask_isset(const pfmlib_regmask_t *mask, unsigned int n)
{
    return n < PFMLIB_REG_MAX &&
           (mask->bits[n / PFMLIB_WORD_BITS] >> n % PFMLIB_WORD_BITS & 1) != 0;
}

static __inline__ int pfm_regmask_set(pfmlib_regmask_t *mask, unsigned int n)
{
    if (mask == NULL || n >= PFMLIB_REG_MAX)
        return PFMLIB_ERR_INVAL;
    mask->bits[n / PFMLIB_WORD_BITS] |= 1UL << n % PFMLIB_WORD_BITS;
    return PFMLIB_SUCCESS;
}

static __inline__ int pfm_regmask_clr(pfmlib_regmask_t *mask, unsigned int n)
{
    if (mask == NULL || n >= PFMLIB_REG_MAX)
        return PFMLIB_ERR_INVAL;
    mask->bits[n / PFMLIB_WORD_BITS] &= ~(1UL << n % PFMLIB_WORD_BITS);
    return PFMLIB_SUCCESS;
}

static __inline__ int pfm_regmask_weight(const pfmlib_regmask_t *mask, unsigned int *weight)
{
    unsigned int i;

    if (mask == NULL || weight == NULL)
        return PFMLIB_ERR_INVAL;
    for (i = 0, *weight = 0; i < PFMLIB_REG_BV; i++)
        *weight += (unsigned int)pfmlib_popcnt(mask->bits[i]);
    return PFMLIB_SUCCESS;
}

static __inline__ int pfm_regmask_eq(const pfmlib_regmask_t *a, const pfmlib_regmask_t *b)
{
    return a != NULL && b != NULL && __builtin_memcmp(a, b, sizeof(*a)) == 0;
}

static __inline__ int pfm_regmask_and(pfmlib_regmask_t *dst, const pfmlib_regmask_t *a,
                                      const pfmlib_regmask_t *b)
{
    unsigned int i;

    if (dst == NULL || a == NULL || b == NULL)
        return PFMLIB_ERR_INVAL;
    for (i = 0; i < PFMLIB_REG_BV; i++)
        dst->bits[i] = a->bits[i] & b->bits[i];
    return PFMLIB_SUCCESS;
}

static __inline__ int pfm_regmask_andnot(pfmlib_regmask_t *dst, const pfmlib_regmask_t *a,
                                         const pfmlib_regmask_t *b)
{
    unsigned int i;

    if (dst == NULL || a == NULL || b == NULL)
        return PFMLIB_ERR_INVAL;
    for (i = 0; i < PFMLIB_REG_BV; i++)
        dst->bits[i] = a->bits[i] & ~b->bits[i];
    return PFMLIB_SUCCESS;
}

static __inline__ int pfm_regmask_or(pfmlib_regmask_t *dst, const pfmlib_regmask_t *a,
                                     const pfmlib_regmask_t *b)
{
    unsigned int i;

    if (dst == NULL || a == NULL || b == NULL)
        return PFMLIB_ERR_INVAL;
    for (i = 0; i < PFMLIB_REG_BV; i++)
        dst->bits[i] = a->bits[i] | b->bits[i];
    return PFMLIB_SUCCESS;
}

static __inline__ int pfm_regmask_copy(pfmlib_regmask_t *dst, const pfmlib_regmask_t *src)
{
    return pfm_regmask_or(dst, src, src);
}

static __inline__ int pfm_regmask_not(pfmlib_regmask_t *mask)
{
    unsigned int i;

    if (mask == NULL)
        return PFMLIB_ERR_INVAL;
    for (i = 0; i < PFMLIB_REG_BV; i++)
        mask->bits[i] = ~mask->bits[i];
    return PFMLIB_SUCCESS;
}

#ifdef __cplusplus
}
#endif

#endif
