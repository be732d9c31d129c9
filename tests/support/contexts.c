#include "contexts.h"

#include "machine.h"
#include "waiting.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

int new_context(uint32_t flags)
{
    return (int)assert_ok(pfm_create_context(&(pfarg_ctx_t){.ctx_flags = flags}, NULL, NULL, 0));
}

int new_sampling_context(uint32_t flags, uint64_t buffer_size)
{
    pfarg_ctx_t context = {.ctx_flags = flags};
    pfm_dfl_smpl_arg_t format = {.buf_size = buffer_size};

    return (int)assert_ok(pfm_create_context(&context, PFM_DFL_SMPL_NAME, &format, sizeof(format)));
}

uint64_t min_buffer_space(void)
{
    const int fd = new_context(0);
    const pfarg_setinfo_t info = set_info(fd, 0);
    const int counters = __builtin_popcountll(info.set_avail_pmds[0] & COUNTER_PMDS);

    close(fd);
    return ENTRY_SIZE + sizeof(uint64_t) * (uint64_t)counters;
}

uint64_t buffer_size_for(unsigned entries, unsigned values)
{
    return HEADER_SIZE + min_buffer_space() +
           (uint64_t)(entries - 1) * (ENTRY_SIZE + values * sizeof(uint64_t));
}

const volatile pfm_dfl_smpl_hdr_t *map_buffer(int fd, uint64_t size)
{
    void *header = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0);

    assert_ok(header);
    return header;
}

void unmap_buffer(const volatile pfm_dfl_smpl_hdr_t *header)
{
    assert_ok(munmap((void *)header, (size_t)header->hdr_buf_size));
}

const pfm_dfl_smpl_entry_t *entry_at(const volatile pfm_dfl_smpl_hdr_t *header, uint64_t index,
                                     unsigned values)
{
    const char *first = (const char *)(header + 1);

    return (const void *)(first + index * (ENTRY_SIZE + values * sizeof(uint64_t)));
}

const uint64_t *values_of(const pfm_dfl_smpl_entry_t *entry)
{
    return (const void *)(entry + 1);
}

uint64_t pmc_counting(enum event event)
{
    if (event == EVENT_FAULTS || event == EVENT_CLOCK)
        need_counting();
    else
        need_breakpoints();
    return (uint64_t)event | PMC_USER | PMC_ENABLE;
}

void write_pmc(int fd, unsigned set, unsigned pmc, uint64_t value)
{
    pfarg_pmc_t request = {.reg_num = (uint16_t)pmc, .reg_set = (uint16_t)set, .reg_value = value};

    assert_ok(pfm_write_pmcs(fd, &request, 1));
}

void write_pmd(int fd, pfarg_pmd_t pmd)
{
    assert_ok(pfm_write_pmds(fd, &pmd, 1));
}

pfarg_pmd_t sampling_pmd(unsigned pmd, uint64_t period)
{
    return (pfarg_pmd_t){
        .reg_num = (uint16_t)pmd,
        .reg_flags = PFM_REGFL_OVFL_NOTIFY,
        .reg_value = PERIOD(period),
        .reg_long_reset = PERIOD(period),
        .reg_short_reset = PERIOD(period),
    };
}

void program(int fd, enum event event, pfarg_pmd_t pmd)
{
    write_pmc(fd, pmd.reg_set, pmd.reg_num, pmc_counting(event));
    write_pmd(fd, pmd);
}

void program_counter(int fd, unsigned pmd, enum event event)
{
    program(fd, event, (pfarg_pmd_t){.reg_num = (uint16_t)pmd});
}

void program_sampler(int fd, unsigned pmd, enum event event, uint64_t period)
{
    program(fd, event, sampling_pmd(pmd, period));
}

int try_load(int fd, pid_t target)
{
    return pfm_load_context(fd, &(pfarg_load_t){.load_pid = (uint32_t)target});
}

void load_and_start(int fd, pid_t target)
{
    assert_ok(try_load(fd, target));
    assert_ok(pfm_start(fd, NULL));
}

pfarg_pmd_t read_pmd(int fd, unsigned set, unsigned pmd)
{
    pfarg_pmd_t request = {.reg_num = (uint16_t)pmd, .reg_set = (uint16_t)set};

    assert_ok(pfm_read_pmds(fd, &request, 1));
    return request;
}

uint64_t pmd_value(int fd, unsigned pmd)
{
    return read_pmd(fd, 0, pmd).reg_value;
}

void create_set(int fd, unsigned set, uint32_t flags, uint64_t timeout)
{
    pfarg_setdesc_t request = {.set_id = (uint16_t)set, .set_flags = flags, .set_timeout = timeout};

    assert_ok(pfm_create_evtsets(fd, &request, 1));
}

pfarg_setinfo_t set_info(int fd, unsigned set)
{
    pfarg_setinfo_t info = {.set_id = (uint16_t)set};

    assert_ok(pfm_getinfo_evtsets(fd, &info, 1));
    return info;
}

bool has_message(int fd)
{
    return assert_ok(TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0)));
}

pfarg_ovfl_msg_t next_message(int fd, uint32_t type)
{
    pfarg_msg_t message;

    WAIT_UNTIL(has_message(fd));
    assert_int_equal(read(fd, &message, sizeof(message)), sizeof(message));
    assert_int_equal(message.type, type);
    return message.pfm_ovfl_msg;
}

void request_signal(int fd, pid_t owner, int signal)
{
    assert_ok(fcntl(fd, F_SETFL, assert_ok(fcntl(fd, F_GETFL)) | O_ASYNC));
    assert_ok(fcntl(fd, F_SETOWN, owner));
    if (signal != 0)
        assert_ok(fcntl(fd, F_SETSIG, signal));
}
