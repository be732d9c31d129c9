/* A static program for pfmrun: prints the nanoseconds that reading its four counters takes. */
#include "bench.h"

#include <perfmon/perfmon.h>

#include <err.h>
#include <stdio.h>
#include <unistd.h>

#define COUNTERS     4
#define CALLS        1000
#define USER_ENABLED 0x510000

enum call {
    CREATE_CONTEXT = 8000,
    WRITE_PMCS,
    WRITE_PMDS,
    READ_PMDS,
    LOAD_CONTEXT,
    START,
};

static long context;
static pfarg_pmd_t pmds[COUNTERS];

static long must(long result)
{
    if (result < 0)
        err(1, "a perfmon call failed");
    return result;
}

static void read_pmds(void)
{
    must(syscall(READ_PMDS, context, pmds, COUNTERS));
}

int main(void)
{
    static const uint64_t EVENTS[COUNTERS] = {0x76, 0xc0, 0xc1, 0xc2};
    pfarg_pmc_t pmcs[COUNTERS];

    for (uint16_t i = 0; i < COUNTERS; i++) {
        pmcs[i] = (pfarg_pmc_t){.reg_num = i, .reg_value = USER_ENABLED | EVENTS[i]};
        pmds[i].reg_num = i;
    }
    context = must(syscall(CREATE_CONTEXT, &(pfarg_ctx_t){0}, NULL, NULL, 0L));
    must(syscall(WRITE_PMCS, context, pmcs, COUNTERS));
    must(syscall(WRITE_PMDS, context, pmds, COUNTERS));
    must(syscall(LOAD_CONTEXT, context, &(pfarg_load_t){.load_pid = (uint32_t)getpid()}));
    must(syscall(START, context, NULL));
    printf("%.0f\n", bench_time_ns(read_pmds, CALLS));
    return pmds[0].reg_value > 0 ? 0 : 1;
}
