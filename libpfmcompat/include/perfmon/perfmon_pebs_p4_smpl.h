/* Lets sources that use the Pentium 4's PEBS compile. pfm_create_context refuses the format. */
#ifndef PFMCOMPAT_PERFMON_PEBS_P4_SMPL_H
#define PFMCOMPAT_PERFMON_PEBS_P4_SMPL_H

#include <perfmon/perfmon.h>

#ifdef __i386__
#define PFM_PEBS_P4_SMPL_NAME "pebs32_p4"
#else
#define PFM_PEBS_P4_SMPL_NAME "pebs64_p4"
#endif
#define PFM_PEBS_P4_SMPL_VERSION_MAJ 1U
#define PFM_PEBS_P4_SMPL_VERSION_MIN 0U
#define PFM_PEBS_P4_SMPL_VERSION     (PFM_PEBS_P4_SMPL_VERSION_MAJ << 16 | PFM_PEBS_P4_SMPL_VERSION_MIN)

typedef struct {
    uint64_t cnt_reset;
    size_t buf_size;
    size_t intr_thres;
    uint64_t reserved[6];
} pfm_pebs_p4_smpl_arg_t;

typedef struct {
    unsigned long bts_buf_base, bts_index, bts_abs_max, bts_intr_thres;
    unsigned long pebs_buf_base, pebs_index, pebs_abs_max, pebs_intr_thres;
    uint64_t pebs_cnt_reset;
} pfm_ds_area_p4_t;

typedef struct {
    uint64_t overflows;
    size_t buf_size;
    size_t start_offs;
    uint32_t version;
    uint32_t reserved1;
    uint64_t reserved2[5];
    pfm_ds_area_p4_t ds;
} pfm_pebs_p4_smpl_hdr_t;

typedef struct {
    unsigned long eflags, ip, eax, ebx, ecx, edx, esi, edi, ebp, esp;
#ifndef __i386__
    unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
#endif
} pfm_pebs_p4_smpl_entry_t;

#endif
