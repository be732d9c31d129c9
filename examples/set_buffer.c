/* Turns a counting context into a sampling one, and enlarges its buffer, all while it is loaded. */
#include "common.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void sample_into(int fd, uint64_t buffer_size)
{
    const pfm_dfl_smpl_arg_t buffer = {.buf_size = buffer_size};

    check(pfmc_set_buffer(fd, PFM_DFL_SMPL_NAME, &buffer, sizeof(buffer)));
}

static void print_buffer(int fd)
{
    const pfm_dfl_smpl_hdr_t *header = pfmc_buffer(fd);

    printf("%" PRIu64 " samples in %" PRIu64 " bytes\n", header->hdr_count, header->hdr_buf_size);
}

int main(void)
{
    const int fd = create_context(0, NULL, 0);
    pfarg_pmd_t counter = {0};

    program(fd, "page-faults", 0);
    load_and_start(fd, gettid());
    touch_new_pages(5000);
    check(pfm_read_pmds(fd, &counter, 1));
    printf("%" PRIu64 " page faults\n", counter.reg_value);

    sample_into(fd, 4096);
    program(fd, "page-faults", 100);
    touch_new_pages(5000);
    print_buffer(fd);

    /* The samples so far move to the new buffer. */
    sample_into(fd, 65536);
    touch_new_pages(15000);
    print_buffer(fd);

    close(fd);
    return EXIT_SUCCESS;
}
