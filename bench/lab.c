/*
 * The hardware path, in the lab. There an instruction takes exactly a nanosecond, so the clock
 * counts them, also where the kernel has the PMU turned off.
 */
#include "bench.h"

#include "common/known_work.h"
#include "kernel/user_registers.h"

#include <perfmon/perfmon.h>

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_COUNTERS     4
#define REPEATS           500
#define USER_INSTRUCTIONS 0x5100c0 /* of the amd64 model */
#define USER_ACCESS       0x2      /* in arm64's config1 */

static int counters;

static void do_nothing(void)
{
    __asm__ volatile("");
}

static double instructions_in(void (*work)(void))
{
    work();
    return bench_time_ns(work, REPEATS) - bench_time_ns(do_nothing, REPEATS);
}

static void work_a_thousand(void)
{
    known_work(1000);
}

static void check_the_clock(void)
{
    double least = instructions_in(work_a_thousand);

    /* A timer tick may fall into one try. */
    if (least > 1005)
        least = instructions_in(work_a_thousand);
    if (least < 995 || least > 1005)
        bench_skip("this clock does not count instructions: run scripts/bench --lab");
}

static int context;
static pfarg_pmd_t pmds[MOST_COUNTERS];

static void set_up_ours(int count)
{
    check_the_clock();
    counters = count;
    context = (int)BENCH_MUST(pfm_create_context(&(pfarg_ctx_t){0}, NULL, NULL, 0));
    for (uint16_t i = 0; i < (uint16_t)counters; i++) {
        pfarg_pmc_t pmc = {.reg_num = i, .reg_value = USER_INSTRUCTIONS};

        pmds[i].reg_num = i;
        BENCH_MUST(pfm_write_pmcs(context, &pmc, 1));
    }
    BENCH_MUST(pfm_write_pmds(context, pmds, counters));
}

static void read_ours(void)
{
    pfm_read_pmds(context, pmds, counters);
}

static void start_and_stop_ours(void)
{
    pfm_start(context, NULL);
    pfm_stop(context);
}

/* Each side has the counters only during its own round. The calls are checked by their effect. */
static double round_of_ours(void (*work)(void), bool started)
{
    const uint64_t before = pmds[counters - 1].reg_value;

    BENCH_MUST(pfm_load_context(context, &(pfarg_load_t){.load_pid = (uint32_t)gettid()}));
    if (started)
        BENCH_MUST(pfm_start(context, NULL));

    const double instructions = instructions_in(work);
    if (!started)
        read_ours();
    if (pmds[counters - 1].reg_value < before + REPEATS)
        bench_fail("our counters did not count");
    BENCH_MUST(pfm_unload_context(context));
    return instructions;
}

static double our_reads(void)
{
    return round_of_ours(read_ours, true);
}

static double our_starts_and_stops(void)
{
    return round_of_ours(start_and_stop_ours, false);
}

static int leader = -1;
static const volatile struct perf_event_mmap_page *pages[MOST_COUNTERS];
static uint64_t bare_counts[MOST_COUNTERS];

static void open_group(bool with_pages)
{
    for (int i = 0; i < counters; i++) {
        struct perf_event_attr attr = {
            .size = sizeof(attr),
            .config = PERF_COUNT_HW_INSTRUCTIONS,
            .config1 = with_pages ? USER_ACCESS : 0,
            .disabled = i == 0,
            .exclude_kernel = 1,
            .exclude_hv = 1,
        };
        const int fd = (int)BENCH_MUST(syscall(SYS_perf_event_open, &attr, 0L, -1L, leader, 0L));

        if (i == 0)
            leader = fd;
        if (with_pages && (pages[i] = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd,
                                           0)) == MAP_FAILED)
            bench_fail("cannot map a perf page");
    }
}

static void set_up_bare_loop(int count)
{
    set_up_ours(count);
    open_group(true);
}

static void set_up_ioctls(int count)
{
    set_up_ours(count);
    open_group(false);
}

/* The least that perf_event.h asks for: no times, and no way back to read(). */
static void read_bare(void)
{
    for (int i = 0; i < counters; i++) {
        const volatile struct perf_event_mmap_page *page = pages[i];
        uint32_t generation;
        uint64_t count, raw;

        do {
            generation = page->lock;

            const uint32_t index = page->index;
            count = (uint64_t)page->offset;
            if (page->cap_user_rdpmc && index != 0 && user_register(index - 1, &raw)) {
                const unsigned unused_bits = 64U - page->pmc_width;
                count += (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
            }
        } while (page->lock != generation);
        bare_counts[i] = count;
    }
}

static double bare_reads(void)
{
    const uint64_t before = bare_counts[counters - 1];

    BENCH_MUST(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));

    const double instructions = instructions_in(read_bare);
    BENCH_MUST(ioctl(leader, PERF_EVENT_IOC_DISABLE, 0));
    if (bare_counts[counters - 1] < before + REPEATS)
        bench_fail("the bare loop saw no counts");
    return instructions;
}

/* On the leader alone, which is cheaper than PERF_IOC_FLAG_GROUP. */
static void enable_and_disable(void)
{
    BENCH_MUST(ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
    BENCH_MUST(ioctl(leader, PERF_EVENT_IOC_DISABLE, 0));
}

static double enables_and_disables(void)
{
    return instructions_in(enable_and_disable);
}

static void *papi;
static int event_set = PAPI_NULL;
static __typeof__(PAPI_read) *papi_read;
static long long papi_counts[MOST_COUNTERS];

#define PAPI(function) ((__typeof__(function) *)dlsym(papi, #function))

static void papi_must(int result, const char *what)
{
    if (result < PAPI_OK)
        bench_fail("PAPI cannot %s: %s", what, PAPI(PAPI_strerror)(result));
}

static void set_up_papi(int count)
{
    static const int EVENTS[MOST_COUNTERS] = {PAPI_TOT_INS, PAPI_TOT_CYC, PAPI_BR_MSP, PAPI_L1_DCM};
    char library[32];

    set_up_ours(count);
    snprintf(library, sizeof(library), "libpapi.so.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION));
    /* Deep binding, since its libpfm4 has functions of the same names as ours. */
    papi = dlopen(library, RTLD_NOW | RTLD_DEEPBIND);
    if (papi == NULL)
        bench_fail("%s", dlerror());
    papi_must(PAPI(PAPI_library_init)(PAPI_VER_CURRENT), "start up");
    papi_must(PAPI(PAPI_create_eventset)(&event_set), "create a set");
    for (int i = 0; i < counters; i++)
        papi_must(PAPI(PAPI_add_event)(event_set, EVENTS[i]), "add an event");
    papi_read = PAPI(PAPI_read);
}

static void read_papi(void)
{
    papi_read(event_set, papi_counts);
}

static double papi_reads(void)
{
    papi_counts[0] = 0;
    papi_must(PAPI(PAPI_start)(event_set), "start");

    const double instructions = instructions_in(read_papi);
    if (papi_counts[0] < REPEATS)
        bench_fail("PAPI saw no counts");
    papi_must(PAPI(PAPI_stop)(event_set, NULL), "stop");
    return instructions;
}

#define LAB_ROW(identifier, count, ...)                                                            \
    BENCH_ROW(identifier##_##count, .unit = "instructions", .rounds = 9, .variant = (count),       \
              __VA_ARGS__)

#define LAB_ROWS(count, counters_text)                                                             \
    LAB_ROW(read, count, .name = "lab-read-" #count,                                               \
            .work = "pfm_read_pmds, self, " counters_text, .peer_name = "a bare seqlock loop",     \
            .factor = 2, .allowance = 100, .set_up = set_up_bare_loop, .ours = our_reads,          \
            .peer = bare_reads)                                                                    \
    LAB_ROW(papi, count, .name = "lab-read-papi-" #count,                                          \
            .work = "pfm_read_pmds, self, " counters_text, .peer_name = "PAPI_read", .factor = 1,  \
            .set_up = set_up_papi, .ours = our_reads, .peer = papi_reads)                          \
    LAB_ROW(start_stop, count, .name = "lab-start-stop-" #count,                                   \
            .work = "pfm_start + pfm_stop, self, " counters_text,                                  \
            .peer_name = "the group's ENABLE + DISABLE", .factor = 0.5, .set_up = set_up_ioctls,   \
            .ours = our_starts_and_stops, .peer = enables_and_disables)

LAB_ROWS(1, "1 hardware counter")
LAB_ROWS(4, "4 hardware counters")
