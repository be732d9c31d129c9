/* A call on a context, in the flat form that every frontend uses and that can cross a socket. */
#pragma once

#include "proto/regmask.h"
#include "support/interface.h"

#include <perfmon/pfmcompat.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define RELAXED_MAX_ELEMENTS 65536 /* elements in a vector, in relaxed mode */
#define MAX_BUFFER_SIZE      (UINT64_C(1) << 30)
#define MAX_SETS             4096
#define MAX_EVENT_NAME       4096

/* Names a context within the engine's process. An id is never 0, and never used twice. */
typedef uint64_t context_id;

/* An id's low bits are the context's slot, which a later context may take. */
#define CONTEXT_SLOT_BITS 20

/* A context flag for pfmfs: keep the target's mappings, forks and execs for CALL_DRAIN_SIDEBAND. */
#define CONTEXT_FL_SIDEBAND 0x10000000

struct caller {
    pid_t tid;
    pid_t pid;
    int fd; /* the caller's own number for the context, or -1 if it holds none */
};

enum call_op {
    /* `data` is a vector of the version 2 structure. */
    CALL_WRITE_PMCS,
    CALL_WRITE_PMDS,
    CALL_READ_PMDS,
    CALL_CREATE_SETS,
    CALL_GETINFO_SETS,
    CALL_DELETE_SETS,

    CALL_LOAD,  /* data: pfarg_load_t */
    CALL_START, /* data: pfarg_start_t, or size 0 to keep the active set */
    CALL_STOP,
    CALL_RESTART,
    CALL_UNLOAD,

    CALL_RESET,      /* arg: PFMC_RESET_* */
    CALL_DRAIN,      /* data: receives entries; returns their size */
    CALL_SET_BUFFER, /* data: struct buffer_request */
    CALL_SET_FLAGS,  /* arg: ctx_flags, while unloaded */

    /* arg: the length to map, or CALL_MAP_WRITABLE. Gives the buffer's memfd in `descriptor`. */
    CALL_MAP_BUFFER,
    /* data: receives a `const void *`, the buffer's address in the engine's process. */
    CALL_LOCATE_BUFFER,

    CALL_STATUS, /* data: receives struct context_status */
    /* data: receives rows, or the buffer up to hdr_cur_offs, as of one moment. These return the
     * size of the whole answer, and fill `data` only if it has room for all of it. */
    CALL_LIST_PMCS, /* struct register_row, for each PMC that is not at its default */
    CALL_LIST_PMDS, /* struct register_row, for each PMD in use */
    CALL_LIST_SETS, /* struct set_row */
    CALL_COPY_BUFFER,

    /* data: struct event_request. Finds the PMC write that makes a PMD count a named event. */
    CALL_ENCODE_EVENT,

    /* data: receives whole perf records, each ending with a pid, a tid and a time. Returns their
     * size, which is 0 once none is left. */
    CALL_DRAIN_SIDEBAND,

    CALL_OP_COUNT
};

/* These calls name threads or events, so the caller must be in the engine's pid namespace. */
static inline bool call_chooses_events(enum call_op op)
{
    return op == CALL_LOAD || op == CALL_WRITE_PMCS || op == CALL_SET_FLAGS;
}

#define CALL_MAP_WRITABLE UINT64_MAX

struct call {
    enum call_op op;
    /* For a vector: its size as the program passed it, which is what the limit applies to. */
    uint64_t arg;
    /* NULL with a size for a vector that the frontend could not or would not copy. */
    void *data;
    size_t size;
    const uid_t *sender; /* the user, if the call has come over a socket */
    int descriptor;      /* out, for CALL_MAP_BUFFER alone; the caller closes it */
};

enum buffer_format {
    BUFFER_NONE,
    BUFFER_DEFAULT,
    BUFFER_MEM,
    BUFFER_PEBS,
    BUFFER_PEBS_CORE,
    BUFFER_FORMAT_COUNT
};

static inline const char *buffer_format_name(uint32_t format)
{
    static const char *const NAMES[BUFFER_FORMAT_COUNT] = {"none", PFM_DFL_SMPL_NAME,
                                                           PFMC_MEM_SMPL_NAME, "pebs", "pebs_core"};

    return NAMES[format];
}

/* The size of the largest format's argument. */
#define FORMAT_ARG_MAX 256

/* hdr_entry_extra of BUFFER_MEM. */
#define MEM_ENTRY_EXTRA (sizeof(pfmc_mem_entry_t) - sizeof(pfm_dfl_smpl_entry_t))

struct buffer_request {
    uint64_t size;
    uint32_t flags;
    uint32_t format; /* enum buffer_format */
    /* Only the PEBS formats have the rest. */
    uint64_t word_size; /* the program's size_t */
    uint64_t threshold; /* the entries that make the buffer full, or 0 for all that fit */
    uint64_t resets[4]; /* of the first PMDs, or 0 */
};

enum context_state {
    CONTEXT_UNLOADED,
    CONTEXT_LOADED,
    CONTEXT_MASKED,
};

struct context_status {
    uint32_t state; /* enum context_state */
    uint32_t flags; /* with PFMC_FL_RELAXED however that mode was chosen */
    int32_t target; /* the thread or CPU of the latest load, or -1 */
    uint16_t active_set;
    uint8_t started;
    uint8_t target_ended;
    regmask available_pmcs;
    regmask available_pmds;
    struct buffer_request buffer;
    uint64_t buffer_serial; /* changes when the buffer is replaced */
    uint64_t buffer_used;   /* hdr_cur_offs */
    uint64_t samples;       /* hdr_count */
    uint64_t overflows;     /* hdr_overflows */
    uint64_t fills;         /* hdr_fills */
    uint64_t lost;          /* hdr_lost */
    uint64_t resets;        /* hdr_resets */
    uint64_t throttles;     /* times the kernel paused the counters for sampling too fast */
};

struct register_row {
    uint16_t set;
    uint16_t number;
    uint32_t flags;
    uint64_t value;
    char event[128]; /* as pmu_describe_pmc gives it; for a PMD, the host event or nothing */

    /* The rest is for PMDs. */
    uint64_t total; /* events since the PMD was written, whatever its resets */
    uint64_t long_reset;
    uint64_t short_reset;
    uint64_t last_reset;
    uint64_t random_mask;
    uint64_t switch_count;
    regmask reset_pmds;
    regmask smpl_pmds;
    /* Nanoseconds since it was written: that the context counted, in whichever set; that its own
     * set did; and, of those, that it was really on a counter. */
    uint64_t time_enabled;
    uint64_t time_active;
    uint64_t time_running;
};

struct set_row {
    uint32_t id;
    uint32_t flags;
    uint64_t timeout;
    uint64_t runs;
    uint64_t duration;
};

struct event_request {
    uint16_t set;
    uint16_t pmd;
    uint32_t pmc;       /* out */
    uint64_t pmc_value; /* out */
    char name[MAX_EVENT_NAME + 8];
};

/* Whether a write gives the PMD a value and nothing else. */
static inline bool pmd_only_counts(const pfarg_pmd_t *pmd)
{
    uint64_t rest = pmd->reg_flags | pmd->reg_long_reset | pmd->reg_short_reset |
                    pmd->reg_ovfl_switch_cnt | pmd->reg_random_mask;

#pragma GCC unroll 8
    for (size_t word = 0; word < PFM_PMD_BV; word++)
        rest |= pmd->reg_reset_pmds[word] | pmd->reg_smpl_pmds[word];
    return rest == 0;
}
