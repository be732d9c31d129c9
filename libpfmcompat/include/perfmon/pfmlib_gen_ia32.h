/* The architectural model: its event select, and what pfm_dispatch_events takes for it. */
#ifndef PFMCOMPAT_PFMLIB_GEN_IA32_H
#define PFMCOMPAT_PFMLIB_GEN_IA32_H

#include <perfmon/pfmlib.h>

#define PMU_GEN_IA32_MAX_COUNTERS  PFMLIB_MAX_PMCS
#define PMU_GEN_IA32_COUNTER_WIDTH 32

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
} pfm_gen_ia32_sel_reg_t;

/* The settings of the event at the same position in pfp_events. */
typedef struct {
    unsigned long cnt_mask; /* count cycles with at least so many events */
    unsigned int flags;
} pfmlib_gen_ia32_counter_t;

#define PFM_GEN_IA32_SEL_INV    0x1
#define PFM_GEN_IA32_SEL_EDGE   0x2
#define PFM_GEN_IA32_SEL_ANYTHR 0x4

typedef struct {
    pfmlib_gen_ia32_counter_t pfp_gen_ia32_counters[PMU_GEN_IA32_MAX_COUNTERS];
    uint64_t reserved[4];
} pfmlib_gen_ia32_input_param_t;

typedef struct {
    uint64_t reserved[8];
} pfmlib_gen_ia32_output_param_t;

#endif
