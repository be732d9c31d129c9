/* A program that reads its counters with its own rdpmc instruction. Its argument says how. */
#include "workload.h"

#include <perfmon/perfmon.h>

#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static unsigned long long read_counter(uint32_t counter)
{
    uint32_t low = 0;
    uint32_t high = 0;

    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter));
    return (unsigned long long)high << 32 | low;
}

static void own_handler(int number)
{
    static const char TEXT[] = "the program's handler has its fault\n";

    (void)number;
    _exit(write(STDOUT_FILENO, TEXT, sizeof(TEXT) - 1) < 0);
}

/* On hardware the kernel gives the only event its first counter, whichever PMD the event has. */
static int compare_with_read(void)
{
    pfarg_pmc_t pmc = {.reg_num = 2, .reg_value = 0x510000 | EVENT_A};
    pfarg_pmd_t before = {.reg_num = 2, .reg_value = 1000000000};
    pfarg_pmd_t after = {.reg_num = 2};
    const int fd = pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0);

    if (pfm_write_pmcs(fd, &pmc, 1) < 0 || pfm_write_pmds(fd, &before, 1) < 0 ||
        pfm_load_context(fd, &(pfarg_load_t){.load_pid = (uint32_t)getpid()}) < 0 ||
        pfm_start(fd, NULL) < 0 || pfm_read_pmds(fd, &before, 1) < 0)
        err(1, "the start");

    const unsigned long long between = read_counter(2);
    const bool agrees = pfm_read_pmds(fd, &after, 1) == 0 && before.reg_value < between &&
                        between < after.reg_value;
    printf("1..1\n%s 1 - rdpmc lies between two reads\n", agrees ? "ok" : "not ok");
    return !agrees;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    volatile char *word = mmap((void *)WATCHED_ADDRESS, 4096, PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    pfarg_pmc_t pmc = {.reg_num = 2, .reg_value = 0x510000 | EVENT_A};
    pfarg_pmd_t pmds[] = {{.reg_num = 2, .reg_value = 1000}, {.reg_num = 0, .reg_value = 7}};

    if (strcmp(how, "compare") == 0)
        return compare_with_read();
    signal(SIGSEGV, strcmp(how, "read") == 0 ? own_handler : SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    const int fd = pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0);
    if (pfm_write_pmcs(fd, &pmc, 1) < 0 || pfm_write_pmds(fd, pmds, 2) < 0)
        err(1, "a write");
    if (strcmp(how, "unloaded") != 0 &&
        (pfm_load_context(fd, &(pfarg_load_t){.load_pid = (uint32_t)getpid()}) < 0 ||
         pfm_start(fd, NULL) < 0))
        err(1, "the start");
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 5; i++)
            *word = 1;

        const unsigned long long counted = read_counter(strcmp(how, "absent") == 0 ? 9 : 2);
        printf("%llu and %llu\n", counted, read_counter(0));
    }
    fflush(stdout);
    munmap((void *)word, 4096);
    return *word;
}
