/*
 * Counts known work. Some virtual machines have a PMU that opens and runs but counts nothing, or
 * never interrupts. The check goes straight to the kernel, so PFMCOMPAT_MAP has no effect.
 */
#include "pfminfo.h"

#include "common/known_work.h"
#include "common/message.h"
#include "pmu/host.h"
#include "support/sys.h"

#include <inttypes.h>

#define PAGES        64 /* too few for a huge page */
#define INSTRUCTIONS UINT64_C(20000000)
#define PERIOD       UINT64_C(500000)
#define RING_SIZE    (5 * sys_page_size())

#define DEAD_PMU                                                                                   \
    "the PMU does not work, so its counts cannot be trusted: turn on the hypervisor's "            \
    "performance counters, or name software events in PFMCOMPAT_MAP"

/* A trial opens one event, once for each core type. */
struct trial {
    struct perf_event_attr attr;
    int error;
    unsigned opened;
    int fds[PMU_MAX_CORE_TYPES];
    struct perf_event_mmap_page *rings[PMU_MAX_CORE_TYPES];

    uint64_t count;
    uint64_t samples;
    uint64_t enabled;
    uint64_t running;
};

static int open_on(struct trial *trial, unsigned core_type)
{
    struct perf_event_attr attr = trial->attr;

    if (attr.type == PERF_TYPE_HARDWARE)
        attr.config = host_generic_config(core_type, attr.config);

    const int fd = kernel->open(&attr, 0, -1, -1);
    if (fd < 0)
        return fd;
    trial->fds[trial->opened++] = fd;
    return attr.sample_period == 0 ? 0 : kernel->map(fd, RING_SIZE, &trial->rings[core_type]);
}

/* Nothing is taken out of the ring, so the ring never wraps. */
static uint64_t samples_in(const struct perf_event_mmap_page *ring)
{
    const char *data = (const char *)ring + sys_page_size();
    const uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    uint64_t samples = 0;

    for (uint64_t at = 0; at < head;) {
        const struct perf_event_header *record = (const void *)(data + at);

        samples += record->type == PERF_RECORD_SAMPLE;
        at += record->size;
    }
    return samples;
}

static void collect(struct trial *trial, unsigned index)
{
    uint64_t values[3] = {0};
    const ssize_t result = kernel->read(trial->fds[index], values, sizeof(values));

    if (result < 0 && trial->error == 0)
        trial->error = (int)result;
    trial->count += values[0];
    trial->enabled = index == 0 || values[1] < trial->enabled ? values[1] : trial->enabled;
    trial->running += values[2];
    if (trial->rings[index] != NULL) {
        trial->samples += samples_in(trial->rings[index]);
        kernel->unmap(trial->rings[index], RING_SIZE);
    }
    kernel->close(trial->fds[index]);
}

static struct trial measure(uint32_t type, uint64_t config, uint64_t period, void (*work)(void))
{
    const unsigned forms = type == PERF_TYPE_HARDWARE ? host()->core_types : 1;
    struct trial trial = {
        .attr = kernel_attr(&(struct kernel_event){.type = type, .config = config, .user = true})};

    trial.attr.disabled = 1;
    trial.attr.sample_period = period;
    trial.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    for (unsigned i = 0; i < forms && trial.error == 0; i++)
        trial.error = open_on(&trial, i);
    for (unsigned i = 0; i < trial.opened; i++)
        kernel->ioctl(trial.fds[i], PERF_EVENT_IOC_ENABLE, 0);
    work();
    for (unsigned i = 0; i < trial.opened; i++)
        kernel->ioctl(trial.fds[i], PERF_EVENT_IOC_DISABLE, 0);
    for (unsigned i = 0; i < trial.opened; i++)
        collect(&trial, i);
    return trial;
}

/* Adds the finding itself if the trial can say nothing about the counter. */
static bool is_conclusive(struct findings *findings, const char *name, const struct trial *trial)
{
    if (trial->error < 0) {
        kernel_refuse_open(-trial->error, &trial->attr, 0, -1,
                           trial->attr.sample_period != 0 ? "cycles" : name);
        found_wanting(found(findings, name, "refused"), STATUS_LIMITED, log_last_error());
        return false;
    }
    if (trial->running < trial->enabled - trial->enabled / 100) {
        found_wanting(found(findings, name, "ran for %" PRIu64 "%% of the time",
                            100 * trial->running / trial->enabled),
                      STATUS_LIMITED, "another tool holds the counters: end it, and check again");
        return false;
    }
    return true;
}

static void touch_pages(void)
{
    volatile char *pages = must_have(sys_map_memory(PAGES * sys_page_size()));

    for (size_t page = 0; page < PAGES; page++)
        pages[page * sys_page_size()] = 1;
}

/* Code that runs for the first time faults too, so a higher count is no failure. */
static void check_page_faults(struct findings *findings)
{
    touch_pages();

    const struct trial trial =
        measure(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0, touch_pages);
    if (!is_conclusive(findings, "page-faults", &trial))
        return;

    struct finding *finding =
        found(findings, "page-faults", "%" PRIu64 " for %d fresh pages", trial.count, PAGES);
    if (trial.count == 0)
        found_wanting(finding, STATUS_FAILED,
                      "perf_event counts nothing here, as in some sandboxes: use a Linux kernel");
}

#ifdef KNOWN_WORK_LOOP

static void run_loop(void)
{
    known_work(INSTRUCTIONS);
}

static void check_count(struct findings *findings, const char *name, uint64_t config,
                        uint64_t least, uint64_t most)
{
    const struct trial trial = measure(PERF_TYPE_HARDWARE, config, 0, run_loop);

    if (!is_conclusive(findings, name, &trial))
        return;

    struct finding *finding = found(findings, name, "%" PRIu64 " for %" PRIu64 " instructions",
                                    trial.count, INSTRUCTIONS);
    if (trial.count < least || trial.count > most)
        found_wanting(finding, STATUS_FAILED, DEAD_PMU);
}

static void check_overflows(struct findings *findings)
{
    const struct trial trial =
        measure(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, PERIOD, run_loop);

    if (!is_conclusive(findings, "overflows", &trial))
        return;

    struct finding *finding =
        found(findings, "overflows", "%" PRIu64 " samples for %" PRIu64 " periods", trial.samples,
              trial.count / PERIOD);
    if (trial.samples == 0 || trial.samples < trial.count / PERIOD / 2)
        found_wanting(finding, STATUS_FAILED,
                      "the PMU's interrupt does not arrive, so sampling would lose samples: turn "
                      "it on in the hypervisor, or sample task-clock (PFMCOMPAT_MAP)");
}

#endif

void check_known_work(struct findings *findings)
{
    if (host()->forbidden)
        return;
    findings->section = "Self-check";
    check_page_faults(findings);
    if (!host()->has_pmu)
        return;
#ifdef KNOWN_WORK_LOOP
    /* No CPU retires 16 instructions in a cycle, or takes 100 cycles for one of this loop's. */
    check_count(findings, "instructions", PERF_COUNT_HW_INSTRUCTIONS,
                INSTRUCTIONS - INSTRUCTIONS / 50, INSTRUCTIONS + INSTRUCTIONS / 50);
    check_count(findings, "cycles", PERF_COUNT_HW_CPU_CYCLES, INSTRUCTIONS / 16,
                INSTRUCTIONS * 100);
    check_overflows(findings);
#else
    found_wanting(found(findings, "instructions", "not checked"), STATUS_LIMITED,
                  "there is no known work for this architecture: compare with 'perf stat'");
#endif
}
