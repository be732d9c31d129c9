/*
 * What pfmcompat adds to perfmon2. Calls return -1 or NULL with errno, as the old ones do, work in
 * both modes, and are safe in signal handlers.
 */
#ifndef PFMCOMPAT_PFMCOMPAT_H
#define PFMCOMPAT_PFMCOMPAT_H

#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>
#include <perfmon/pfmlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ctx_flags */
#define PFMC_FL_FOLLOW   0x2000 /* a load takes in the whole process, and all that it starts */
#define PFMC_FL_RELAXED  0x4000 /* pfm_restart at any time, sets while loaded, longer vectors */
#define PFMC_FL_LONG_MSG 0x8000 /* messages are pfmc_msg_t */

typedef struct {
    pfarg_msg_t msg;
    const void *buffer; /* as pfmc_buffer gives it in the creating process; NULL with none */
} pfmc_msg_t;

#define PFMC_RESET_BUFFER  0x1
#define PFMC_RESET_PERIODS 0x2 /* each counter with a non-zero long reset value starts from it */

/* Resets at any time, and unmasks a context that a full buffer had masked. */
int pfmc_reset(int fd, unsigned what);

/* Moves whole entries out, oldest first, while the target runs. Returns their size in bytes. */
ssize_t pfmc_drain(int fd, void *dst, size_t size);

/* Adds, resizes or (with a NULL format) removes the buffer. Unread entries are carried over. */
int pfmc_set_buffer(int fd, const char *format, const void *arg, size_t arg_size);

/* The live, read-only buffer header. It stays readable until the context's last close. */
const void *pfmc_buffer(int fd);

/* Why this thread's last failed call failed. */
const char *pfmc_last_error(void);

/* Event sets and registers for more events than there are counters. */
typedef struct {
    unsigned int num_sets;
    unsigned int num_pmcs;
    unsigned int num_events;
    pfarg_setdesc_t *sets; /* numbered from 0 */
    pfarg_pmc_t *pmcs;
    pfarg_pmd_t *pmds; /* event i is in set pmds[i].reg_set, on PMD pmds[i].reg_num */
} pfmc_plan_t;

typedef struct {
    uint64_t raw;
    uint64_t estimate;     /* raw * time_enabled / time_running; 0 if it never ran */
    uint64_t time_enabled; /* nanoseconds in which any set of the plan counted */
    uint64_t time_running; /* those in which this event's set did */
    int never_ran;
} pfmc_count_t;

/*
 * Splits the events into as few sets as possible, which take turns of `timeout` nanoseconds.
 * Release the plan with free(). Unlike the other calls, this is not for signal handlers.
 */
pfmc_plan_t *pfmc_dispatch(const pfmlib_input_param_t *in, uint64_t timeout);

/* Creates the plan's sets and writes its registers, however many they are. */
int pfmc_write_plan(int fd, const pfmc_plan_t *plan);

/* Fills one count for each of the plan's events. */
int pfmc_read_plan(int fd, const pfmc_plan_t *plan, pfmc_count_t *counts);

/* The "mem" format takes the default format's argument and has its header. */
#define PFMC_MEM_SMPL_NAME "mem"

/* operation */
#define PFMC_MEM_OP_UNKNOWN  0
#define PFMC_MEM_OP_LOAD     1
#define PFMC_MEM_OP_STORE    2
#define PFMC_MEM_OP_PREFETCH 3
#define PFMC_MEM_OP_EXECUTE  4

/* level */
#define PFMC_MEM_LEVEL_UNKNOWN     0
#define PFMC_MEM_LEVEL_L1          1
#define PFMC_MEM_LEVEL_L2          2
#define PFMC_MEM_LEVEL_L3          3
#define PFMC_MEM_LEVEL_L4          4
#define PFMC_MEM_LEVEL_FILL_BUFFER 5
#define PFMC_MEM_LEVEL_OTHER_CACHE 6
#define PFMC_MEM_LEVEL_RAM         7
#define PFMC_MEM_LEVEL_PERSISTENT  8
#define PFMC_MEM_LEVEL_IO          9
#define PFMC_MEM_LEVEL_UNCACHED    10

/* flags */
#define PFMC_MEM_HIT      0x01 /* at that level */
#define PFMC_MEM_MISS     0x02
#define PFMC_MEM_REMOTE   0x04 /* on another node */
#define PFMC_MEM_TLB_MISS 0x08
#define PFMC_MEM_LOCKED   0x10
#define PFMC_MEM_MODIFIED 0x20 /* taken from another core's modified line */

typedef struct {
    pfm_dfl_smpl_entry_t entry;
    uint64_t address; /* of the data; 0 if the event has none */
    uint64_t source;  /* perf_event's union perf_mem_data_src, of which the rest is a digest */
    uint32_t latency; /* core cycles; 0 if the event has none */
    uint8_t operation;
    uint8_t level;
    uint16_t flags;
} pfmc_mem_entry_t;

/*
 * Walks entries of either format:
 *
 *     pfmc_iter_t it = pfmc_iter_buffer(header);
 *     while ((entry = pfmc_iter_next(&it)) != NULL)
 *         use(entry, pfmc_iter_pmds(&it, entry), entry->num_pmds);
 */
typedef struct {
    const char *next;
    size_t left;      /* bytes; not 0 at the end if the last entry was cut short */
    size_t head_size; /* of an entry without its values */
} pfmc_iter_t;

/* Over `size` bytes that pfmc_drain took from the buffer with this header. */
static __inline__ pfmc_iter_t pfmc_iter_drained(const void *header, const void *entries,
                                                size_t size)
{
    pfmc_iter_t it;

    it.next = (const char *)entries;
    it.left = size;
    it.head_size = sizeof(pfm_dfl_smpl_entry_t) +
                   (size_t)((const pfm_dfl_smpl_hdr_t *)header)->hdr_entry_extra;
    return it;
}

/* Over the entries that the buffer holds now. */
static __inline__ pfmc_iter_t pfmc_iter_buffer(const void *header)
{
    const pfm_dfl_smpl_hdr_t *hdr = (const pfm_dfl_smpl_hdr_t *)header;
    const uint64_t end = __atomic_load_n(&hdr->hdr_cur_offs, __ATOMIC_ACQUIRE);

    return pfmc_iter_drained(header, hdr + 1, (size_t)end - sizeof(*hdr));
}

static __inline__ const pfm_dfl_smpl_entry_t *pfmc_iter_next(pfmc_iter_t *it)
{
    const pfm_dfl_smpl_entry_t *entry = (const pfm_dfl_smpl_entry_t *)(const void *)it->next;
    size_t size;

    if (it->left < it->head_size)
        return NULL;
    size = it->head_size + entry->num_pmds * sizeof(uint64_t);
    if (it->left < size)
        return NULL;
    it->next += size;
    it->left -= size;
    return entry;
}

static __inline__ const uint64_t *pfmc_iter_pmds(const pfmc_iter_t *it,
                                                 const pfm_dfl_smpl_entry_t *entry)
{
    return (const uint64_t *)(const void *)((const char *)entry + it->head_size);
}

#ifdef __cplusplus
}
#endif

#endif
