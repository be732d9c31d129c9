#include "common.h"

#include <perfmon/pfmlib.h>

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

long check(long result)
{
    if (result == -1)
        errx(EXIT_FAILURE, "%s", pfmc_last_error());
    return result;
}

int create_context(uint32_t flags, const char *format, uint64_t buffer_size)
{
    pfarg_ctx_t context = {.ctx_flags = flags};
    pfm_dfl_smpl_arg_t buffer = {.buf_size = buffer_size};

    return (int)check(pfm_create_context(&context, format, &buffer, sizeof(buffer)));
}

void program(int fd, const char *event, uint64_t period)
{
    pfmlib_input_param_t in = {.pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3};
    pfmlib_output_param_t out = {0};
    int status = pfm_initialize();

    if (status == PFMLIB_SUCCESS)
        status = pfm_find_full_event(event, &in.pfp_events[0]);
    if (status == PFMLIB_SUCCESS)
        status = pfm_dispatch_events(&in, NULL, &out, NULL);
    if (status != PFMLIB_SUCCESS)
        errx(EXIT_FAILURE, "%s: %s", event, pfm_strerror(status));

    pfarg_pmc_t pmc = {
        .reg_num = (uint16_t)out.pfp_pmcs[0].reg_num,
        .reg_value = out.pfp_pmcs[0].reg_value,
    };
    pfarg_pmd_t pmd = {
        .reg_num = (uint16_t)out.pfp_pmds[0].reg_num,
        .reg_flags = period != 0 ? PFM_REGFL_OVFL_NOTIFY : 0,
        .reg_value = -period,
        .reg_short_reset = -period,
        .reg_long_reset = -period,
    };
    check(pfm_write_pmcs(fd, &pmc, 1));
    check(pfm_write_pmds(fd, &pmd, 1));
}

void load_and_start(int fd, pid_t thread)
{
    pfarg_load_t load = {.load_pid = (uint32_t)thread};

    check(pfm_load_context(fd, &load));
    check(pfm_start(fd, NULL));
}

char *new_pages(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

void touch_new_pages(size_t count)
{
    const size_t page_size = (size_t)getpagesize();
    char *pages = new_pages(count * page_size);

    for (size_t page = 0; page < count; page++)
        *(volatile char *)&pages[page * page_size] = 1;
    munmap(pages, count * page_size);
}
