/* The core model: its event select, and what pfm_dispatch_events takes for it. */
#ifndef PFMCOMPAT_PFMLIB_CORE_H
#define PFMCOMPAT_PFMLIB_CORE_H

#include <perfmon/pfmlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMU_CORE_NUM_FIXED_COUNTERS 3
#define PMU_CORE_NUM_GEN_COUNTERS   2
#define PMU_CORE_NUM_COUNTERS       5

__extension__ typedef union {
    pfmlib_value_t val;
    struct {
        unsigned long sel_event_select : 8;
        unsigned long sel_unit_mask : 8;
        unsigned long sel_usr : 1;
        unsigned long sel_os : 1;
        unsigned long sel_edge : 1;
        unsigned long sel_pc : 1;
        unsigned long sel_int : 1;
        unsigned long sel_res1 : 1;
        unsigned long sel_en : 1;
        unsigned long sel_inv : 1;
        unsigned long sel_cnt_mask : 8;
        unsigned long sel_res2 : 32;
    } perfevtsel;
} pfm_core_sel_reg_t;

/* The settings of the event at the same position in pfp_events. */
typedef struct {
    unsigned long cnt_mask; /* count cycles with at least so many events */
    unsigned int flags;
} pfmlib_core_counter_t;

#define PFM_CORE_SEL_INV  0x1
#define PFM_CORE_SEL_EDGE 0x2

typedef struct {
    unsigned int pebs_used; /* see pfm_pebs_smpl_hdr_t(3pfmcompat) */
} pfmlib_core_pebs_t;

typedef struct {
    pfmlib_core_counter_t pfp_core_counters[PMU_CORE_NUM_COUNTERS];
    pfmlib_core_pebs_t pfp_core_pebs;
    uint64_t reserved[4];
} pfmlib_core_input_param_t;

typedef struct {
    uint64_t reserved[8];
} pfmlib_core_output_param_t;

/* Whether the old chip could sample the event with PEBS. */
int pfm_core_is_pebs(pfmlib_event_t *event);

#ifdef __cplusplus
}
#endif

#endif
