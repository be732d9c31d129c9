/* The helpers of old_events.h that need the version 2 calls alone. */
#include "old_events.h"

void count_on(int fd, unsigned pmd, uint64_t select)
{
    write_pmc(fd, 0, pmd, select);
    write_pmd(fd, (pfarg_pmd_t){.reg_num = (uint16_t)pmd});
}

void sample_on(int fd, unsigned pmd, uint64_t select, uint64_t period)
{
    write_pmc(fd, 0, pmd, select);
    write_pmd(fd, sampling_pmd(pmd, period));
}

int count_myself(uint64_t select)
{
    const int fd = new_context(0);

    count_on(fd, 0, select);
    load_and_start(fd, gettid());
    return fd;
}

int try_write_pmc(int fd, unsigned pmc, uint64_t value)
{
    return pfm_write_pmcs(fd, &(pfarg_pmc_t){.reg_num = (uint16_t)pmc, .reg_value = value}, 1);
}

int try_read_pmd(int fd, unsigned pmd)
{
    return pfm_read_pmds(fd, &(pfarg_pmd_t){.reg_num = (uint16_t)pmd}, 1);
}

int error_of_load_and_start(int fd, pid_t target)
{
    return try_load(fd, target) == 0 && pfm_start(fd, NULL) == 0 ? 0 : errno;
}
