/* The atom model: its event select, and what pfm_dispatch_events takes for it. */
#ifndef PFMCOMPAT_PFMLIB_INTEL_ATOM_H
#define PFMCOMPAT_PFMLIB_INTEL_ATOM_H

#include <perfmon/pfmlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMU_INTEL_ATOM_NUM_COUNTERS 5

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
        unsigned long sel_any : 1;
        unsigned long sel_en : 1;
        unsigned long sel_inv : 1;
        unsigned long sel_cnt_mask : 8;
        unsigned long sel_res2 : 32;
    } perfevtsel;
} pfm_intel_atom_sel_reg_t;

/* The settings of the event at the same position in pfp_events. */
typedef struct {
    unsigned long cnt_mask; /* count cycles with at least so many events */
    unsigned int flags;
} pfmlib_intel_atom_counter_t;

#define PFM_INTEL_ATOM_SEL_INV    0x1
#define PFM_INTEL_ATOM_SEL_EDGE   0x2
#define PFM_INTEL_ATOM_SEL_ANYTHR 0x4

typedef struct {
    pfmlib_intel_atom_counter_t pfp_intel_atom_counters[PMU_INTEL_ATOM_NUM_COUNTERS];
    unsigned int pfp_intel_atom_pebs_used;
    uint64_t reserved[4];
} pfmlib_intel_atom_input_param_t;

/* Whether the old chip could sample the event with PEBS. */
int pfm_intel_atom_has_pebs(pfmlib_event_t *event);

#ifdef __cplusplus
}
#endif

#endif
