/* Makes the perfmon2 calls, through a library or as system calls. */
#include "transcript.h"

#include <stdlib.h>
#include <sys/mman.h>

static long first_number;

bool find_calls(void)
{
    first_number = strtol(text_of(SYSFS "/syscall"), NULL, 10);
    return first_number > 0;
}

long raw_call(enum call call, long first, const void *second, long third, long fourth)
{
    return syscall(first_number + call, first, second, third, fourth);
}

#ifdef LINKED

long create_with(pfarg_ctx_t *context, const char *format, void *argument, size_t size)
{
    return pfm_create_context(context, format, argument, size);
}

long call_with(enum call call, long wide_fd, void *argument, long wide_count)
{
    const int fd = (int)wide_fd, count = (int)wide_count;

    switch (call) {
    case WRITE_PMCS:
        return pfm_write_pmcs(fd, argument, count);
    case WRITE_PMDS:
        return pfm_write_pmds(fd, argument, count);
    case READ_PMDS:
        return pfm_read_pmds(fd, argument, count);
    case LOAD:
        return pfm_load_context(fd, argument);
    case START:
        return pfm_start(fd, argument);
    case STOP:
        return pfm_stop(fd);
    case RESTART:
        return pfm_restart(fd);
    case CREATE_SETS:
        return pfm_create_evtsets(fd, argument, count);
    case QUERY_SETS:
        return pfm_getinfo_evtsets(fd, argument, count);
    case DELETE_SETS:
        return pfm_delete_evtsets(fd, argument, count);
    case UNLOAD:
        return pfm_unload_context(fd);
    default:
        abort();
    }
}

#else

long create_with(pfarg_ctx_t *context, const char *format, void *argument, size_t size)
{
    return raw_call(CREATE, (long)context, format, (long)argument, (long)size);
}

long call_with(enum call call, long fd, void *argument, long count)
{
    return raw_call(call, fd, argument, count, 0);
}

#endif

long call_on(enum call call, int fd)
{
    return call_with(call, fd, NULL, 0);
}

int create(uint32_t flags)
{
    return (int)create_with(&(pfarg_ctx_t){.ctx_flags = flags}, NULL, NULL, 0);
}

int create_buffered(uint32_t flags, uint64_t size)
{
    pfm_dfl_smpl_arg_t argument = {.buf_size = size};

    return (int)create_with(&(pfarg_ctx_t){.ctx_flags = flags}, "default", &argument,
                            sizeof(argument));
}

long write_pmc(int fd, uint16_t set, uint16_t pmc, uint64_t value)
{
    return call_with(WRITE_PMCS, fd,
                     &(pfarg_pmc_t){.reg_num = pmc, .reg_set = set, .reg_value = value}, 1);
}

long write_pmd(int fd, pfarg_pmd_t pmd)
{
    return call_with(WRITE_PMDS, fd, &pmd, 1);
}

long try_read(int fd, uint16_t set, uint16_t pmd)
{
    return call_with(READ_PMDS, fd, &PMD(.reg_num = pmd, .reg_set = set), 1);
}

long load(int fd, pid_t target)
{
    return load_set(fd, target, 0);
}

long load_set(int fd, pid_t target, uint16_t set)
{
    return call_with(LOAD, fd, &(pfarg_load_t){.load_pid = (uint32_t)target, .load_set = set}, 0);
}

long start_set(int fd, uint16_t set)
{
    return call_with(START, fd, &(pfarg_start_t){.start_set = set}, 0);
}

long create_set(int fd, uint16_t set, uint32_t flags, uint64_t timeout)
{
    pfarg_setdesc_t description = {.set_id = set, .set_flags = flags, .set_timeout = timeout};

    return call_with(CREATE_SETS, fd, &description, 1);
}

long delete_set(int fd, uint16_t set)
{
    pfarg_setdesc_t room[4] = {{.set_id = set}}; /* perfmon2 read 200 bytes for each */

    return call_with(DELETE_SETS, fd, room, 1);
}

long try_query(int fd, uint16_t set)
{
    return call_with(QUERY_SETS, fd, &(pfarg_setinfo_t){.set_id = set}, 1);
}

long closed(long fd)
{
    return fd < 0 ? fd : close((int)fd);
}

pfarg_pmd_t read_pmd(int fd, uint16_t set, uint16_t pmd)
{
    pfarg_pmd_t answer = {.reg_num = pmd, .reg_set = set};

    if (call_with(READ_PMDS, fd, &answer, 1) != 0)
        say("(reading PMD%d of set %d: %s)", pmd, set, outcome(-1));
    return answer;
}

uint64_t value_of(int fd, uint16_t set, uint16_t pmd)
{
    return read_pmd(fd, set, pmd).reg_value;
}

intmax_t last_reset_of(int fd, uint16_t set, uint16_t pmd)
{
    return (intmax_t)read_pmd(fd, set, pmd).reg_last_reset_val;
}

uint64_t switch_count_of(int fd, uint16_t set)
{
    return read_pmd(fd, set, 0).reg_ovfl_switch_cnt;
}

pfarg_setinfo_t info_of(int fd, uint16_t set)
{
    pfarg_setinfo_t info = {.set_id = set};

    if (call_with(QUERY_SETS, fd, &info, 1) != 0)
        say("(querying set %d: %s)", set, outcome(-1));
    return info;
}

uint64_t runs_of(int fd, uint16_t set)
{
    return info_of(fd, set).set_runs;
}

void start_on_self(int fd)
{
    if (load(fd, gettid()) != 0 || call_on(START, fd) != 0)
        say("(load and start: %s)", outcome(-1));
}

void add_counter(int fd, uint16_t set, uint16_t pmd)
{
    write_pmc(fd, set, pmd, pmd % 2 != 0 ? CYCLES : INSTRUCTIONS);
    write_pmd(fd, PMD(.reg_num = pmd, .reg_set = set));
}

void add_sampler(int fd, pfarg_pmd_t pmd)
{
    write_pmc(fd, pmd.reg_set, pmd.reg_num, INSTRUCTIONS);
    write_pmd(fd, pmd);
}

int sampling_self(int fd, pfarg_pmd_t pmd)
{
    add_sampler(fd, pmd);
    start_on_self(fd);
    return fd;
}

const header_t *map_buffer(int fd, size_t size)
{
    return mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
}

void close_buffered(int fd, const header_t *header)
{
    munmap((void *)header, PAGE);
    close(fd);
}

const entry_t *entry_at(const header_t *header, size_t offset)
{
    return (const entry_t *)((const char *)(header + 1) + offset);
}
