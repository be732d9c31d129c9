/* The sampling format "pebs_core": see pfm_pebs_smpl_hdr_t(3pfmcompat). */
#ifndef PFMCOMPAT_PERFMON_PEBS_CORE_SMPL_H
#define PFMCOMPAT_PERFMON_PEBS_CORE_SMPL_H

#include <perfmon/perfmon.h>

#define PFM_PEBS_CORE_SMPL_NAME        "pebs_core"
#define PFM_PEBS_CORE_SMPL_VERSION_MAJ 1U
#define PFM_PEBS_CORE_SMPL_VERSION_MIN 0U
#define PFM_PEBS_CORE_SMPL_VERSION                                                                 \
    (PFM_PEBS_CORE_SMPL_VERSION_MAJ << 16 | PFM_PEBS_CORE_SMPL_VERSION_MIN)

typedef struct {
    uint64_t cnt_reset;
    uint64_t buf_size;
    uint64_t intr_thres;
    uint64_t reserved[6];
} pfm_pebs_core_smpl_arg_t;

typedef struct {
    uint64_t bts_buf_base, bts_index, bts_abs_max, bts_intr_thres;
    uint64_t pebs_buf_base, pebs_index, pebs_abs_max, pebs_intr_thres;
    uint64_t pebs_cnt_reset;
} pfm_ds_area_core_t;

typedef struct {
    uint64_t overflows;
    size_t buf_size;
    size_t start_offs;
    uint32_t version;
    uint32_t reserved1;
    uint64_t reserved2[5];
    pfm_ds_area_core_t ds;
} pfm_pebs_core_smpl_hdr_t;

typedef struct {
    uint64_t eflags, ip, eax, ebx, ecx, edx, esi, edi, ebp, esp;
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15;
} pfm_pebs_core_smpl_entry_t;

#endif
