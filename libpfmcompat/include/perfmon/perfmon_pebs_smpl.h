/* The sampling format "pebs": see pfm_pebs_smpl_hdr_t(3pfmcompat). */
#ifndef PFMCOMPAT_PERFMON_PEBS_SMPL_H
#define PFMCOMPAT_PERFMON_PEBS_SMPL_H

#include <perfmon/perfmon.h>

#define PFM_PEBS_SMPL_NAME        "pebs"
#define PFM_PEBS_NUM_CNT_RESET    8
#define PFM_PEBS_SMPL_VERSION_MAJ 1U
#define PFM_PEBS_SMPL_VERSION_MIN 0U
#define PFM_PEBS_SMPL_VERSION     (PFM_PEBS_SMPL_VERSION_MAJ << 16 | PFM_PEBS_SMPL_VERSION_MIN)

typedef struct {
    uint64_t buf_size;
    uint64_t cnt_reset[PFM_PEBS_NUM_CNT_RESET];
    uint64_t reserved2[23];
} pfm_pebs_smpl_arg_t;

typedef struct {
    uint64_t overflows;
    uint64_t count;
    uint64_t buf_size;
    uint64_t pebs_size;
    uint32_t version;
    uint32_t entry_size;
    uint64_t reserved2[11];
} pfm_pebs_smpl_hdr_t;

typedef struct {
    uint64_t eflags, ip, eax, ebx, ecx, edx, esi, edi, ebp, esp;
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15;
} pfm_pebs_core_smpl_entry_t;

typedef struct {
    uint64_t eflags, ip, eax, ebx, ecx, edx, esi, edi, ebp, esp;
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15;
    uint64_t ia32_perf_global_status, daddr, dsrc_enc, latency;
} pfm_pebs_nhm_smpl_entry_t;

typedef struct {
    uintptr_t eflags, ip, eax, ebx, ecx, edx, esi, edi, ebp, esp;
#ifndef __i386__
    uintptr_t r8, r9, r10, r11, r12, r13, r14, r15;
#endif
} pfm_pebs_p4_smpl_entry_t;

#endif
