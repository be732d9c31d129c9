/*
 * The perfmon2 context calls, versions 2 and 3. Names and layouts are frozen: old sources compile
 * against this file and old binaries pass these structures. Additions go in pfmcompat.h.
 */
#ifndef PFMCOMPAT_PERFMON_H
#define PFMCOMPAT_PERFMON_H

/* Each of these macros selects the layouts of perfmon 2.4 and earlier, as it did in libpfm. */
#if defined(PFMLIB_OLD_PFMV2) || defined(PFMLIB_VERSION_22) || defined(PFMLIB_VERSION_23) ||       \
    defined(PFMLIB_VERSION_24)
#define PFMCOMPAT_OLD_LAYOUTS
#define pfm_create_evtsets  pfmc_create_evtsets_24
#define pfm_getinfo_evtsets pfmc_getinfo_evtsets_24
#ifdef PFMLIB_VERSION_22
#define pfm_create_context pfmc_create_context_22
#else
#define pfm_create_context pfmc_create_context_24
#endif
#endif

/* SWIG, with which libpfm's Python bindings are made, knows neither of these keywords. */
#ifdef SWIG
#define __inline__ inline
#define __extension__
#endif

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Old sources got these through <sys/wait.h>, which no longer brings them in. */
#include <signal.h>
#include <sys/resource.h>

/*
 * glibc dropped this tag from siginfo_t, and old signal handlers still use it. A source that
 * defines it for itself needs PFMCOMPAT_NO_STRUCT_SIGINFO.
 */
#if defined(__GLIBC__) && defined(si_fd) && !defined(PFMCOMPAT_NO_STRUCT_SIGINFO)
struct siginfo {
    int si_signo;
    int si_errno;
    int si_code;
    __typeof__(((siginfo_t *)0)->_sifields) _sifields;
};
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define PFM_VERSION_MAJ      2U
#define PFM_VERSION_MIN      82U
#define PFM_VERSION          ((PFM_VERSION_MAJ << 16) | PFM_VERSION_MIN)
#define PFM_VERSION_MAJOR(x) (((x) >> 16) & 0xffff)
#define PFM_VERSION_MINOR(x) ((x)&0xffff)

/* In a register vector, register n is bit n % 64 of word n / 64. */
#define PFM_ARCH_MAX_PMCS 320
#define PFM_ARCH_MAX_PMDS 320
#define PFM_MAX_PMCS      PFM_ARCH_MAX_PMCS
#define PFM_MAX_PMDS      PFM_ARCH_MAX_PMDS
#ifndef SWIG /* it cannot evaluate sizeof in a constant */
#define PFM_BPL       (8 * sizeof(uint64_t))
#define PFM_BVSIZE(x) (((x) + PFM_BPL - 1) / PFM_BPL)
#define PFM_PMC_BV    PFM_BVSIZE(PFM_MAX_PMCS)
#define PFM_PMD_BV    PFM_BVSIZE(PFM_MAX_PMDS)
#endif

/* ctx_flags, and the flags of pfm_create */
#define PFM_FL_NOTIFY_BLOCK 0x01 /* hold the target from a notification until the restart */
#define PFM_FL_SYSTEM_WIDE  0x02 /* watch a CPU instead of a thread */
#define PFM_FL_SMPL_FMT     0x04 /* pfm_create: a format name, argument and size follow */
#define PFM_FL_OVFL_NO_MSG  0x80 /* notify by signal alone */
#define PFM_FL_MAP_SETS     0x10 /* before perfmon 2.5: refused */

/* reg_flags */
#define PFM_REGFL_OVFL_NOTIFY 0x1 /* PMD: notify when an overflow masks the context */
#define PFM_REGFL_RANDOM      0x2 /* PMD: lengthen each period by up to reg_random_mask */
#define PFM_REGFL_NO_EMUL64   0x4 /* PMC: request no interrupt */

/* perfmon 2.3 marked the element that failed in reg_flags. No call sets these. */
#define PFM_REG_RETFL_NOTAVAIL 0x80000000U
#define PFM_REG_RETFL_EINVAL   0x40000000U
#define PFM_REG_RETFL_NOSET    0x20000000U
#define PFM_REG_RETFL_MASK     0xe0000000U
#define PFM_REG_HAS_ERROR(x)   (((x)&PFM_REG_RETFL_MASK) != 0)

/* set_flags */
#define PFM_SETFL_OVFL_SWITCH 0x01
#define PFM_SETFL_TIME_SWITCH 0x02
#define PFM_SETFL_EXPL_NEXT   0x04 /* before perfmon 2.5: refused */

/* Message types */
#define PFM_MSG_OVFL 1
#define PFM_MSG_END  2

typedef int os_err_t; /* what the calls return: -1 with errno on failure */

/* Version 2 */

#ifdef PFMLIB_VERSION_22
/* The default format's name in ctx_smpl_buf_id. */
#define PFM_DFL_SMPL_UUID                                                                          \
    {                                                                                              \
        0xd1, 0x39, 0xb2, 0x9e, 0x62, 0xe8, 0x40, 0xe4, 0xb4, 0x02, 0x73, 0x07, 0x87, 0x92, 0xe9,  \
            0x37                                                                                   \
    }

typedef struct {
    unsigned char ctx_smpl_buf_id[16]; /* zeros for no buffer */
    uint32_t ctx_flags;
    int32_t ctx_fd;             /* out */
    uint64_t ctx_smpl_buf_size; /* out */
    uint64_t ctx_reserved3[12];
} pfarg_ctx_t;
#else
typedef struct {
    uint32_t ctx_flags;
    uint32_t ctx_reserved1;
    uint64_t ctx_reserved3[7];
} pfarg_ctx_t;
#endif

typedef struct {
    uint16_t reg_num;
    uint16_t reg_set;
    uint32_t reg_flags;
    uint64_t reg_value;
    uint64_t reg_reserved2[4];
} pfarg_pmc_t;

typedef struct {
    uint16_t reg_num;
    uint16_t reg_set;
    uint32_t reg_flags;
    uint64_t reg_value;                  /* counts up; write -P to overflow after P events */
    uint64_t reg_long_reset;             /* loaded by pfm_restart */
    uint64_t reg_short_reset;            /* loaded after a sample that leaves room */
    uint64_t reg_last_reset_val;         /* out: what began the current period */
    uint64_t reg_ovfl_switch_cnt;        /* overflows until the next set */
    uint64_t reg_reset_pmds[PFM_PMD_BV]; /* also reset when this PMD overflows */
    uint64_t reg_smpl_pmds[PFM_PMD_BV];  /* recorded when this PMD overflows */
    uint64_t reg_smpl_eventid;
    uint64_t reg_random_mask;
    uint32_t reg_random_seed; /* ignored */
    uint32_t reg_reserved2[7];
} pfarg_pmd_t;

typedef struct {
    uint16_t start_set;
    uint16_t start_reserved1;
    uint32_t start_reserved2;
    uint64_t reserved3[3];
} pfarg_start_t;

typedef struct {
    uint32_t load_pid; /* a thread id, or a CPU for a system-wide context */
    uint16_t load_set;
    uint16_t load_reserved1;
    uint64_t load_reserved2[3];
} pfarg_load_t;

#ifdef PFMCOMPAT_OLD_LAYOUTS
#define PFM_MAX_HW_PMDS 256
#define PFM_HW_PMD_BV   4

typedef struct {
    uint16_t set_id;
    uint16_t set_id_next; /* unused */
    uint32_t set_flags;
    uint64_t set_timeout;     /* nanoseconds */
    uint64_t set_mmap_offset; /* unused */
    uint64_t reserved[5];
} pfarg_setdesc_t;

typedef struct {
    uint16_t set_id;
    uint16_t set_id_next; /* unused */
    uint32_t set_flags;
    uint64_t set_ovfl_pmds[PFM_PMD_BV];
    uint64_t set_runs;
    uint64_t set_timeout;
    uint64_t set_act_duration;
    uint64_t set_mmap_offset; /* unused */
    uint64_t set_avail_pmcs[PFM_PMC_BV];
    uint64_t set_avail_pmds[PFM_PMD_BV];
    uint64_t reserved[4];
} pfarg_setinfo_t;

typedef struct {
    uint32_t msg_type;
    uint32_t msg_ovfl_pid;
    uint64_t msg_ovfl_pmds[PFM_HW_PMD_BV];
    uint16_t msg_active_set;
    uint16_t msg_ovfl_cpu;
    uint32_t msg_ovfl_tid;
    uint64_t msg_ovfl_ip;
} pfarg_ovfl_msg_t;
#else
typedef struct {
    uint16_t set_id;
    uint16_t set_reserved1;
    uint32_t set_flags;
    uint64_t set_timeout; /* nanoseconds */
    uint64_t reserved[6];
} pfarg_setdesc_t;

typedef struct {
    uint16_t set_id;
    uint16_t set_reserved1;
    uint32_t set_flags;
    uint64_t set_ovfl_pmds[PFM_PMD_BV];
    uint64_t set_runs;
    uint64_t set_timeout;      /* nanoseconds left */
    uint64_t set_act_duration; /* nanoseconds spent counting */
    uint64_t set_avail_pmcs[PFM_PMC_BV];
    uint64_t set_avail_pmds[PFM_PMD_BV];
    uint64_t set_reserved3[6];
} pfarg_setinfo_t;

typedef struct {
    uint32_t msg_type;
    uint32_t msg_ovfl_pid;
    uint16_t msg_active_set;
    uint16_t msg_ovfl_cpu;
    uint32_t msg_ovfl_tid;
    uint64_t msg_ovfl_ip;
    uint64_t msg_ovfl_pmds[PFM_PMD_BV];
} pfarg_ovfl_msg_t;
#endif

/* What read() on a context returns. */
typedef union {
    uint32_t type;
    pfarg_ovfl_msg_t pfm_ovfl_msg;
} pfarg_msg_t;

/* The names of these two until late 2007. */
typedef pfarg_ovfl_msg_t pfm_ovfl_msg_t;
typedef pfarg_msg_t pfm_msg_t;

/* Each returns 0, or the descriptor for a creation; -1 with errno on failure. */
os_err_t pfm_create_context(pfarg_ctx_t *ctx, const char *format, void *arg, size_t arg_size);
os_err_t pfm_write_pmcs(int fd, pfarg_pmc_t *pmcs, int count);
os_err_t pfm_write_pmds(int fd, pfarg_pmd_t *pmds, int count);
os_err_t pfm_read_pmds(int fd, pfarg_pmd_t *pmds, int count);
os_err_t pfm_load_context(int fd, pfarg_load_t *load);
os_err_t pfm_start(int fd, pfarg_start_t *start);
os_err_t pfm_stop(int fd);
os_err_t pfm_restart(int fd);
os_err_t pfm_create_evtsets(int fd, pfarg_setdesc_t *sets, int count);
os_err_t pfm_getinfo_evtsets(int fd, pfarg_setinfo_t *sets, int count);
os_err_t pfm_delete_evtsets(int fd, pfarg_setdesc_t *sets, int count);
os_err_t pfm_unload_context(int fd);

static __inline__ os_err_t pfm_self_start(int fd)
{
    return pfm_start(fd, NULL);
}

static __inline__ os_err_t pfm_self_stop(int fd)
{
    return pfm_stop(fd);
}

/* Version 3 */

#define PFM_RW_PMD      1 /* pfarg_pmr_t */
#define PFM_RW_PMC      2 /* pfarg_pmr_t */
#define PFM_RW_PMD_ATTR 3 /* pfarg_pmd_attr_t */

#define PFM_ST_START   1
#define PFM_ST_STOP    2
#define PFM_ST_RESTART 3

#define PFM_NO_TARGET (-1) /* pfm_attach: unload */

typedef struct {
    uint64_t sif_avail_pmcs[PFM_PMC_BV];
    uint64_t sif_avail_pmds[PFM_PMD_BV];
    uint64_t sif_reserved[4];
} pfarg_sinfo_t;

typedef struct {
    uint16_t reg_num;
    uint16_t reg_set;
    uint32_t reg_flags;
    uint64_t reg_value;
} pfarg_pmr_t;

/* The two vectors are in the opposite order to pfarg_pmd_t's. */
typedef struct {
    uint16_t reg_num;
    uint16_t reg_set;
    uint32_t reg_flags;
    uint64_t reg_value;
    uint64_t reg_long_reset;
    uint64_t reg_short_reset;
    uint64_t reg_random_mask;
    uint64_t reg_smpl_pmds[PFM_PMD_BV];
    uint64_t reg_reset_pmds[PFM_PMD_BV];
    uint64_t reg_ovfl_swcnt;
    uint64_t reg_smpl_eventid;
    uint64_t reg_last_value;
    uint64_t reg_reserved[8];
} pfarg_pmd_attr_t;

typedef struct {
    uint16_t set_id;
    uint16_t set_reserved1;
    uint32_t set_flags;
    uint64_t set_timeout;
    uint64_t reserved[6];
} pfarg_set_desc_t;

typedef struct {
    uint16_t set_id;
    uint16_t set_reserved1;
    uint32_t set_reserved2;
    uint64_t set_ovfl_pmds[PFM_PMD_BV];
    uint64_t set_runs;
    uint64_t set_timeout;
    uint64_t set_duration;
    uint64_t set_reserved3[4];
} pfarg_set_info_t;

/* Sizes are in bytes, and `flags` is 0 everywhere but in pfm_create. */
os_err_t pfm_create(int flags, pfarg_sinfo_t *info, ...);
os_err_t pfm_write(int fd, int flags, int type, void *registers, size_t size);
os_err_t pfm_read(int fd, int flags, int type, void *registers, size_t size);
os_err_t pfm_attach(int fd, int flags, int target);
os_err_t pfm_set_state(int fd, int flags, int state);
os_err_t pfm_create_sets(int fd, int flags, pfarg_set_desc_t *sets, size_t size);
os_err_t pfm_getinfo_sets(int fd, int flags, pfarg_set_info_t *sets, size_t size);

#ifdef __cplusplus
}
#endif

#endif
