/*
 * A program with an early libpfm inside, reduced to how that finds its model and its call numbers.
 * The build defines GENERATION: the number of the first call on x86-64, or one of the names below.
 */
#include "workload.h"

#include <perfmon/perfmon.h>

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#define BY_UNAME    1 /* libpfm 3.4 */
#define OLD_LAYOUTS 2 /* libpfm 3.10 with PFMLIB_OLD_PFMV2 */
#define STANDALONE  3 /* no libpfm, and the numbers of Linux 2.6.27 */

#ifdef __i386__
#define FOR_ABI(first) ((first) == 280 ? 320 : (first) + 39)
#else
#define FOR_ABI(first) (first)
#endif

#if GENERATION == BY_UNAME || GENERATION == OLD_LAYOUTS || GENERATION == STANDALONE
static volatile int first = GENERATION == STANDALONE ? FOR_ABI(295) : 0;
#else
#define first FOR_ABI(GENERATION)
#endif

#define WRAPPER(offset)                                                                            \
    __attribute__((noinline, used)) static int call_##offset(long a, const void *b, long c)        \
    {                                                                                              \
        return (int)syscall(first + (offset), a, b, c, 0L);                                        \
    }
// clang-format off
WRAPPER(0) WRAPPER(1) WRAPPER(2) WRAPPER(3) WRAPPER(4) WRAPPER(5)
WRAPPER(6) WRAPPER(7) WRAPPER(8) WRAPPER(9) WRAPPER(10) WRAPPER(11)
    // clang-format on

    static void print_cpuinfo(const char *field)
{
    FILE *file = fopen("/proc/cpuinfo", "r");
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, file) > 0 && strncmp(line, field, strlen(field)) != 0) {
    }
    fputs(strchr(line, ':') + 2, stdout);
    free(line);
    fclose(file);
}

static void find_numbers(void)
{
#if GENERATION == BY_UNAME
    struct utsname system;

    uname(&system);
    first = strncmp(system.release, "2.6.", 4) == 0 ? FOR_ABI(286) : 0;
    if (first == 0)
        errx(3, "sycall base %d", first);
#elif GENERATION == OLD_LAYOUTS
    FILE *file = fopen("/sys/kernel/perfmon/syscall", "r");
    char text[16];

    if (getenv("LIBPFM_FORCE_PMU") == NULL || file == NULL ||
        fgets(text, sizeof(text), file) == NULL)
        errx(3, "major version %d\nminor version %d\n", 0, 0);
    first = (int)strtol(text, NULL, 10);
    fclose(file);
#endif
}

/* The layouts differ in where the mask of available PMCs lies. */
static void print_layout(int fd)
{
    uint64_t info[64] = {0};

    if (call_9(fd, info, 1) < 0)
        err(1, "pfm_getinfo_evtsets");
    puts(info[10] != 0 ? "old layouts" : "new layouts");
}

int main(int argc, char **argv)
{
    const pfarg_pmc_t pmc = {.reg_value = 0x510000 | (argc > 1 ? strtoul(argv[1], NULL, 16) : 0)};
    const pfarg_load_t load = {.load_pid = (uint32_t)getpid()};
    pfarg_pmd_t pmd = {0};
    uint64_t context[32] = {0};

    if (mmap((void *)WATCHED_ADDRESS, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED)
        err(1, "mmap");
    if (argc > 3 && access("/sys/kernel/perfmon/version", R_OK) < 0) /* as PAPI begins */
        err(1, "the version file");
    find_numbers();
    if (argc > 2) { /* pfm_initialize, which a program may skip */
        print_cpuinfo("vendor_id");
        print_cpuinfo("cpu family");
    }

    const int fd = call_0((long)context, NULL, 0);
    if (fd < 0 || call_1(fd, &pmc, 1) < 0 || call_2(fd, &pmd, 1) < 0 || call_4(fd, &load, 0) < 0 ||
        call_5(fd, NULL, 0) < 0)
        err(1, "a perfmon call");
    for (int i = 0; i < 32; i++)
        *(volatile char *)WATCHED_ADDRESS = 1;
    if (call_6(fd, NULL, 0) < 0 || call_3(fd, &pmd, 1) < 0)
        err(1, "a perfmon call");
    printf("count %d\n", (int)pmd.reg_value);
    print_layout(fd);

    /* libc's own calls with the same numbers still reach the kernel. */
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    if (timerfd_settime(timer, 0, &(struct itimerspec){0}, NULL) < 0)
        err(1, "timerfd_settime");
    return 0;
}
