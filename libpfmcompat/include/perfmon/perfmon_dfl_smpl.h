/*
 * The default sampling format: a header, then packed entries. Each entry is followed by one 64-bit
 * value for each PMD in the overflowed counter's reg_smpl_pmds, lowest PMD first.
 */
#ifndef PFMCOMPAT_PERFMON_DFL_SMPL_H
#define PFMCOMPAT_PERFMON_DFL_SMPL_H

#include <perfmon/perfmon.h>

#define PFM_DFL_SMPL_NAME        "default"
#define PFM_DFL_SMPL_VERSION_MAJ 1U
#define PFM_DFL_SMPL_VERSION_MIN 0U
#define PFM_DFL_SMPL_VERSION     ((PFM_DFL_SMPL_VERSION_MAJ << 16) | PFM_DFL_SMPL_VERSION_MIN)

/* In hdr_features. A saved buffer without this bit has its count of fills in hdr_overflows. */
#define PFMC_HDR_HAS_FILLS 0x1

typedef struct {
    uint64_t buf_size; /* bytes, the header included */
    uint32_t buf_flags;
    uint32_t res1;
    uint64_t reserved[6];
} pfm_dfl_smpl_arg_t;

typedef struct {
    uint64_t hdr_count; /* entries in the buffer */
    __extension__ union {
        uint64_t hdr_cur_offs; /* where the next entry goes, from the start of this header */
        uint64_t hdr_cur_off;
    };
    uint64_t hdr_overflows; /* hdr_fills, and restarts that emptied the buffer early */
    uint64_t hdr_buf_size;
    uint64_t hdr_min_buf_space; /* with fewer bytes free, the buffer is full */
    uint32_t hdr_version;
    uint32_t hdr_buf_flags;
    __extension__ union {
        uint64_t hdr_reserved[10];
        __extension__ struct {
            uint64_t hdr_lost;        /* overflows that left no entry; never reset */
            uint64_t hdr_resets;      /* times the buffer was emptied */
            uint64_t hdr_smpl_pmds;   /* the most PMD values in any entry */
            uint64_t hdr_entry_extra; /* bytes that the format puts between entry and values */
            uint64_t hdr_fills;       /* times the buffer was found full; never reset */
            uint64_t hdr_features;    /* PFMC_HDR_* */
        };
    };
} pfm_dfl_smpl_hdr_t;

typedef struct {
    uint32_t pid; /* the thread id */
    uint16_t ovfl_pmd;
    __extension__ union {
        uint16_t reserved;
        uint16_t num_pmds; /* values that follow */
    };
    uint64_t last_reset_val; /* the negative of the period that this sample ends */
    uint64_t ip;
    uint64_t tstamp; /* scheduler clock, nanoseconds */
    uint16_t cpu;
    uint16_t set;
    uint32_t tgid;
} pfm_dfl_smpl_entry_t;

#endif
