/*
 * The perfmon2 context calls, versions 2 and 3. Names and layouts are frozen: old sources compile
 * against this file and old binaries pass these structures. Additions go in pfmcompat.h.
 */
#ifndef PFMCOMPAT_PERFMON_H
#define PFMCOMPAT_PERFMON_H

#if defined(PFMLIB_OLD_PFMV2) || defined(PFMLIB_VERSION_22)
#error "pfmcompat has the layouts of perfmon 2.5 and later only: build without PFMLIB_OLD_PFMV2"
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
#define PFM_BPL           (8 * sizeof(uint64_t))
#define PFM_BVSIZE(x)     (((x) + PFM_BPL - 1) / PFM_BPL)
#define PFM_PMC_BV        PFM_BVSIZE(PFM_MAX_PMCS)
#define PFM_PMD_BV        PFM_BVSIZE(PFM_MAX_PMDS)

/* ctx_flags, and the flags of pfm_create */
#define PFM_FL_NOTIFY_BLOCK 0x01 /* hold the target from a notification until the restart */
#define PFM_FL_SYSTEM_WIDE  0x02 /* watch a CPU instead of a thread */
#define PFM_FL_SMPL_FMT     0x04 /* pfm_create: a format name, argument and size follow */
#define PFM_FL_OVFL_NO_MSG  0x80 /* notify by signal alone */

/* reg_flags */
#define PFM_REGFL_OVFL_NOTIFY 0x1 /* PMD: notify when an overflow masks the context */
#define PFM_REGFL_RANDOM      0x2 /* PMD: lengthen each period by up to reg_random_mask */
#define PFM_REGFL_NO_EMUL64   0x4 /* PMC: request no interrupt */

/* set_flags */
#define PFM_SETFL_OVFL_SWITCH 0x01
#define PFM_SETFL_TIME_SWITCH 0x02

/* Message types */
#define PFM_MSG_OVFL 1
#define PFM_MSG_END  2

typedef int os_err_t; /* what the calls return: -1 with errno on failure */

/* Version 2 */

typedef struct {
    uint32_t ctx_flags;
    uint32_t ctx_reserved1;
    uint64_t ctx_reserved3[7];
} pfarg_ctx_t;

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

/* What read() on a context returns. */
typedef union {
    uint32_t type;
    pfarg_ovfl_msg_t pfm_ovfl_msg;
} pfarg_msg_t;

/* Each returns 0, or the descriptor for a creation; -1 with errno on failure. */
int pfm_create_context(pfarg_ctx_t *ctx, const char *format, void *arg, size_t arg_size);
int pfm_write_pmcs(int fd, pfarg_pmc_t *pmcs, int count);
int pfm_write_pmds(int fd, pfarg_pmd_t *pmds, int count);
int pfm_read_pmds(int fd, pfarg_pmd_t *pmds, int count);
int pfm_load_context(int fd, pfarg_load_t *load);
int pfm_start(int fd, pfarg_start_t *start);
int pfm_stop(int fd);
int pfm_restart(int fd);
int pfm_create_evtsets(int fd, pfarg_setdesc_t *sets, int count);
int pfm_getinfo_evtsets(int fd, pfarg_setinfo_t *sets, int count);
int pfm_delete_evtsets(int fd, pfarg_setdesc_t *sets, int count);
int pfm_unload_context(int fd);

static __inline__ int pfm_self_start(int fd)
{
    return pfm_start(fd, NULL);
}

static __inline__ int pfm_self_stop(int fd)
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
int pfm_create(int flags, pfarg_sinfo_t *info, ...);
int pfm_write(int fd, int flags, int type, void *registers, size_t size);
int pfm_read(int fd, int flags, int type, void *registers, size_t size);
int pfm_attach(int fd, int flags, int target);
int pfm_set_state(int fd, int flags, int state);
int pfm_create_sets(int fd, int flags, pfarg_set_desc_t *sets, size_t size);
int pfm_getinfo_sets(int fd, int flags, pfarg_set_info_t *sets, size_t size);

#ifdef __cplusplus
}
#endif

#endif
