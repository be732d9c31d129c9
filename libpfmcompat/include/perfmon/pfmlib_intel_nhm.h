/* The nehalem model: its registers, and what pfm_dispatch_events takes for it. */
#ifndef PFMCOMPAT_PFMLIB_INTEL_NHM_H
#define PFMCOMPAT_PFMLIB_INTEL_NHM_H

#include <perfmon/pfmlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMU_NHM_NUM_COUNTERS 16

__extension__ typedef union {
    pfmlib_value_t val;
    struct {
        unsigned long sel_event : 8;
        unsigned long sel_umask : 8;
        unsigned long sel_usr : 1;
        unsigned long sel_os : 1;
        unsigned long sel_edge : 1;
        unsigned long sel_pc : 1;
        unsigned long sel_int : 1;
        unsigned long sel_anythr : 1;
        unsigned long sel_en : 1;
        unsigned long sel_inv : 1;
        unsigned long sel_cnt_mask : 8;
        unsigned long sel_res2 : 32;
    } perfevtsel;
    struct {
        unsigned long usel_event : 8;
        unsigned long usel_umask : 8;
        unsigned long usel_res1 : 1;
        unsigned long usel_occ : 1;
        unsigned long usel_edge : 1;
        unsigned long usel_res2 : 1;
        unsigned long usel_int : 1;
        unsigned long usel_res3 : 1;
        unsigned long usel_en : 1;
        unsigned long usel_inv : 1;
        unsigned long usel_cnt_mask : 8;
        unsigned long usel_res4 : 32;
    } unc_perfevtsel;
    struct {
        unsigned long cpl_eq0 : 1;
        unsigned long cpl_neq0 : 1;
        unsigned long jcc : 1;
        unsigned long near_rel_call : 1;
        unsigned long near_ind_call : 1;
        unsigned long near_ret : 1;
        unsigned long near_ind_jmp : 1;
        unsigned long near_rel_jmp : 1;
        unsigned long far_branch : 1;
        unsigned long reserved1 : 23;
        unsigned long reserved2 : 32;
    } lbr_select;
} pfm_nhm_sel_reg_t;

/* The settings of the event at the same position in pfp_events. */
typedef struct {
    unsigned long cnt_mask; /* count cycles with at least so many events */
    unsigned int flags;
} pfmlib_nhm_counter_t;

#define PFM_NHM_SEL_INV     0x1
#define PFM_NHM_SEL_EDGE    0x2
#define PFM_NHM_SEL_ANYTHR  0x4
#define PFM_NHM_SEL_OCC_RST 0x8 /* for uncore events, and so refused */

typedef struct {
    unsigned int lbr_used; /* see pfmlib_nhm_lbr_t(3pfmcompat) */
    unsigned int lbr_plm;
    unsigned int lbr_filter;
} pfmlib_nhm_lbr_t;

#define PFM_NHM_LBR_JCC           0x4
#define PFM_NHM_LBR_NEAR_REL_CALL 0x8
#define PFM_NHM_LBR_NEAR_IND_CALL 0x10
#define PFM_NHM_LBR_NEAR_RET      0x20
#define PFM_NHM_LBR_NEAR_IND_JMP  0x40
#define PFM_NHM_LBR_NEAR_REL_JMP  0x80
#define PFM_NHM_LBR_FAR_BRANCH    0x100
#define PFM_NHM_LBR_ALL           0x1fc

typedef struct {
    unsigned int pebs_used; /* see pfm_pebs_smpl_hdr_t(3pfmcompat) */
    unsigned int ld_lat_thres;
} pfmlib_nhm_pebs_t;

typedef struct {
    pfmlib_nhm_counter_t pfp_nhm_counters[PMU_NHM_NUM_COUNTERS];
    pfmlib_nhm_pebs_t pfp_nhm_pebs;
    pfmlib_nhm_lbr_t pfp_nhm_lbr;
    uint64_t reserved[4];
} pfmlib_nhm_input_param_t;

/* Whether the old chip could sample the event with PEBS. */
int pfm_nhm_is_pebs(pfmlib_event_t *event);

/* Always 0, since the model has no uncore events. */
int pfm_nhm_is_uncore(pfmlib_event_t *event);

/* Describes the data source of a load-latency record, from 0 to 15. The caller frees the text. */
int pfm_nhm_data_src_desc(unsigned int source, char **description);

#ifdef __cplusplus
}
#endif

#endif
