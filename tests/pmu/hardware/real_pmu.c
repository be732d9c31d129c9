/* Finds out what the PMU can do, and what the lab's is like. */
#include "real_pmu.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LAB_TICK_NS 20000

bool in_lab(void)
{
    return getenv("PFMCOMPAT_LAB") != NULL;
}

bool lab_cpu_is(const char *name)
{
    const char *cpu = getenv("PFMCOMPAT_LAB");

    return cpu != NULL && strcmp(cpu, name) == 0;
}

uint64_t lab_skid(void)
{
    const char *skid = getenv("LAB_SKID");

    return skid != NULL ? strtoull(skid, NULL, 10) : 0;
}

uint64_t lab_cycles_per_instruction(void)
{
    return lab_cpu_is("arm64") ? 1 : 2;
}

void change_setting(const char *path, int value)
{
    assert_true(in_lab());

    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fprintf(file, "%d", value);
    assert_ok(fclose(file));
}

int setting(const char *path)
{
    FILE *file = fopen(path, "re");
    char text[16] = "-1";

    if (file != NULL) {
        (void)!fgets(text, sizeof(text), file);
        fclose(file);
    }
    return (int)strtol(text, NULL, 10);
}

static void work_for(void *instructions)
{
    run_instructions((uintptr_t)instructions);
}

void have_work(const struct worker *worker, uint64_t instructions)
{
    worker_call(worker, work_for, (void *)(uintptr_t)instructions); // NOLINT(*-int-to-ptr)
}

void need_lab(void)
{
    if (!in_lab())
        skip_because("it needs the lab's PMU");
}

bool has_true_time(void)
{
    return !in_lab() || sysconf(_SC_NPROCESSORS_CONF) == 1;
}

void need_exact_interrupts(void)
{
    need_lab();
    if (lab_cpu_is("arm64"))
        skip_because("this PMU's general counters interrupt late");
}

void need_true_time(void)
{
    if (!has_true_time())
        skip_because("the lab's CPUs take long turns on one clock");
}

int open_raw(struct perf_event_attr attr, int leader)
{
    attr.size = sizeof(attr);
    attr.type = PERF_TYPE_HARDWARE;
    attr.exclude_kernel = 1;
    attr.exclude_hv = 1;
    return (int)syscall(SYS_perf_event_open, &attr, 0L, -1L, (long)leader, 0L);
}

static void need(bool present, const char *reason)
{
    if (in_lab())
        assert_true(present);
    if (!present)
        skip_because(reason);
}

void need_working_pmu(void)
{
    uint64_t count = 0;

    pin_to_cpu(0);

    const int fd = open_raw((struct perf_event_attr){.config = PERF_COUNT_HW_INSTRUCTIONS}, -1);
    need(fd >= 0, "this machine has no hardware PMU that this user may use");
    run_instructions(10 * MILLION);
    assert_ok(read(fd, &count, sizeof(count)));
    close(fd);
    need(count >= 10 * MILLION && count < 11 * MILLION, "this machine's PMU miscounts known work");
}

/*
 * QEMU notices the overflow of an Arm general counter only at the next entry to the kernel. A timer
 * makes one every 20,000 instructions. The process that holds it ends with the case.
 */
static void hasten_overflows(void)
{
    struct perf_event_attr tick = {
        .size = sizeof(tick),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = LAB_TICK_NS,
    };
    const int fd = (int)assert_ok(syscall(SYS_perf_event_open, &tick, -1L, 0L, -1L, 0L));

    if (assert_ok(fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
        pause();
        _exit(0);
    }
    close(fd);
}

void need_overflows(void)
{
    const size_t size = 2 * (size_t)getpagesize();
    const int fd = open_raw(
        (struct perf_event_attr){.config = PERF_COUNT_HW_INSTRUCTIONS, .sample_period = MILLION},
        -1);

    need(fd >= 0, "this machine's PMU cannot sample");
    struct perf_event_mmap_page *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_ok(ring);
    if (lab_cpu_is("arm64"))
        hasten_overflows();
    run_instructions(100 * MILLION + MILLION / 2);

    /* A sample with no fields is a bare header. */
    const uint64_t samples = ring->data_head / sizeof(struct perf_event_header);
    munmap(ring, size);
    close(fd);
    need(samples == 100, "this machine's PMU does not interrupt once per period");
}

void check_about(uint64_t value, uint64_t expected, const char *what, const char *file, int line)
{
    const uint64_t margin = expected / (in_lab() ? 10000 : 100);

    printf("%s: %" PRIu64 " for %" PRIu64 "\n", what, value, expected);
    if (value < expected - margin || value > expected + margin)
        fail_at(file, line, "%s is not within %" PRIu64, what, margin);
}
