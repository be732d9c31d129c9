/* The perfmon2 calls in short forms. Those that give a long give the call's result. */
#pragma once

#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>
#include <stdbool.h>
#include <unistd.h>

/* In the order of the system calls' numbers. */
enum call {
    CREATE,
    WRITE_PMCS,
    WRITE_PMDS,
    READ_PMDS,
    LOAD,
    START,
    STOP,
    RESTART,
    CREATE_SETS,
    QUERY_SETS,
    DELETE_SETS,
    UNLOAD,
    CALL_COUNT,
};

typedef volatile pfm_dfl_smpl_hdr_t header_t;
typedef pfm_dfl_smpl_entry_t entry_t;

/* Event selects of the AMD64 PMU, enabled in user mode. */
#define INSTRUCTIONS UINT64_C(0x4100c0)
#define CYCLES       UINT64_C(0x410076)

#define PERIOD UINT64_C(1000000)
#define PERIOD_STEP                                                                                \
    (PERIOD / 20) /* every period in a buffer is a multiple, unless it is random                   \
                   */
#define BIT(n) (UINT64_C(1) << (n))

#define PMD(...) ((pfarg_pmd_t){__VA_ARGS__})
#define NOTIFIES .reg_flags = PFM_REGFL_OVFL_NOTIFY
#define EVERY(events)                                                                              \
    .reg_value = -(events), .reg_long_reset = -(events), .reg_short_reset = -(events)
#define ONCE(events) .reg_value = -(events), .reg_long_reset = -900 * PERIOD

#define BY_TIME     PFM_SETFL_TIME_SWITCH
#define BY_OVERFLOW PFM_SETFL_OVFL_SWITCH

/* Reads the first call's number from sysfs. No call may be made if that fails. */
bool find_calls(void);
long raw_call(enum call call, long first, const void *second, long third, long fourth);

/* These two go through the library's functions if LINKED is defined, and are raw calls otherwise.
 */
long create_with(pfarg_ctx_t *context, const char *format, void *argument, size_t size);
long call_with(enum call call, long fd, void *argument, long count);

long call_on(enum call call, int fd);
int create(uint32_t flags);
int create_buffered(uint32_t flags, uint64_t size);
long write_pmc(int fd, uint16_t set, uint16_t pmc, uint64_t value);
long write_pmd(int fd, pfarg_pmd_t pmd);
long try_read(int fd, uint16_t set, uint16_t pmd);
long load(int fd, pid_t target);
long load_set(int fd, pid_t target, uint16_t set);
long start_set(int fd, uint16_t set);
long create_set(int fd, uint16_t set, uint32_t flags, uint64_t timeout);
long delete_set(int fd, uint16_t set);
long try_query(int fd, uint16_t set);

/* Closes a new descriptor, and gives 0 for it; or gives the failure. */
long closed(long fd);

/* These add a line to the transcript if a call fails. */
pfarg_pmd_t read_pmd(int fd, uint16_t set, uint16_t pmd);
uint64_t value_of(int fd, uint16_t set, uint16_t pmd);
intmax_t last_reset_of(int fd, uint16_t set, uint16_t pmd);
uint64_t switch_count_of(int fd, uint16_t set);
pfarg_setinfo_t info_of(int fd, uint16_t set);
uint64_t runs_of(int fd, uint16_t set);
void start_on_self(int fd);

/* An even PMD counts instructions from 0, and an odd one cycles. */
void add_counter(int fd, uint16_t set, uint16_t pmd);
/* Writes the PMD, and has it count instructions. */
void add_sampler(int fd, pfarg_pmd_t pmd);
/* The same, and then starts the context on the calling thread. Gives `fd`. */
int sampling_self(int fd, pfarg_pmd_t pmd);

const header_t *map_buffer(int fd, size_t size);
void close_buffered(int fd, const header_t *header);
const entry_t *entry_at(const header_t *header, size_t offset);
