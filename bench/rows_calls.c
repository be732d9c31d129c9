/* What a call costs a thread that counts its own software events. */
#include "sides.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define CYCLE_EVENTS 2

static int context;
static pfarg_pmc_t pmcs[SOFTWARE_EVENTS];
static pfarg_pmd_t pmds[SOFTWARE_EVENTS];
static pfarg_load_t self;

static int group[SOFTWARE_EVENTS];
static uint64_t group_values[1 + SOFTWARE_EVENTS];

static void prepare_context(void)
{
    for (uint16_t i = 0; i < SOFTWARE_EVENTS; i++) {
        pmcs[i] = ours_pmc(i, &software_events[i]);
        pmds[i].reg_num = i;
    }
    self.load_pid = (uint32_t)gettid();
    context = ours_create(0, 0);
}

static void write_and_load(int events)
{
    BENCH_MUST(pfm_write_pmcs(context, pmcs, events));
    BENCH_MUST(pfm_write_pmds(context, pmds, events));
    BENCH_MUST(pfm_load_context(context, &self));
}

static void open_group(int events)
{
    for (int i = 0; i < events; i++) {
        struct perf_event_attr attributes = peer_attributes(&software_events[i]);
        attributes.read_format = PERF_FORMAT_GROUP;
        group[i] = peer_open(attributes, 0, i == 0 ? -1 : group[0]);
    }
}

static void read_pmds(void)
{
    BENCH_MUST(pfm_read_pmds(context, pmds, SOFTWARE_EVENTS));
}

static void read_group(void)
{
    BENCH_MUST(read(group[0], group_values, sizeof(group_values)));
}

static double ours_reading(void)
{
    prepare_context();
    write_and_load(SOFTWARE_EVENTS);
    BENCH_MUST(pfm_start(context, NULL));
    return bench_time_ns(read_pmds, 10000);
}

static double peer_reading(void)
{
    open_group(SOFTWARE_EVENTS);
    BENCH_MUST(ioctl(group[0], PERF_EVENT_IOC_ENABLE, 0));
    return bench_time_ns(read_group, 10000);
}

BENCH_ROW(read, .name = "read-software", .work = "pfm_read_pmds, self, 4 software counters",
          .peer_name = "one group read()", .unit = "ns", .factor = 1.15, .isolated = true,
          .rounds = 41, .ours = ours_reading, .peer = peer_reading)

static void start_and_stop(void)
{
    BENCH_MUST(pfm_start(context, NULL));
    BENCH_MUST(pfm_stop(context));
}

static void enable_and_disable(void)
{
    BENCH_MUST(ioctl(group[0], PERF_EVENT_IOC_ENABLE, 0));
    BENCH_MUST(ioctl(group[0], PERF_EVENT_IOC_DISABLE, 0));
}

static double ours_toggling(void)
{
    prepare_context();
    write_and_load(SOFTWARE_EVENTS);
    return bench_time_ns(start_and_stop, 4000);
}

static double peer_toggling(void)
{
    open_group(SOFTWARE_EVENTS);
    return bench_time_ns(enable_and_disable, 4000);
}

BENCH_ROW(start_stop, .name = "start-stop-software",
          .work = "pfm_start + pfm_stop, self, 4 software counters",
          .peer_name = "ENABLE + DISABLE on the group's leader", .unit = "ns", .factor = 0.9,
          .isolated = true, .rounds = 41, .ours = ours_toggling, .peer = peer_toggling)

static void context_cycle(void)
{
    write_and_load(CYCLE_EVENTS);
    BENCH_MUST(pfm_start(context, NULL));
    BENCH_MUST(pfm_read_pmds(context, pmds, CYCLE_EVENTS));
    BENCH_MUST(pfm_stop(context));
    BENCH_MUST(pfm_unload_context(context));
}

static void group_cycle(void)
{
    open_group(CYCLE_EVENTS);
    BENCH_MUST(ioctl(group[0], PERF_EVENT_IOC_ENABLE, 0));
    read_group();
    BENCH_MUST(ioctl(group[0], PERF_EVENT_IOC_DISABLE, 0));
    for (int i = CYCLE_EVENTS - 1; i >= 0; i--)
        close(group[i]);
}

static double ours_cycling(void)
{
    prepare_context();
    return bench_time_ns(context_cycle, 1000);
}

static double peer_cycling(void)
{
    return bench_time_ns(group_cycle, 1000);
}

/* Otherwise each open and close of the peer's would patch the kernel's code. */
static void keep_events_open(int variant)
{
    (void)variant;
    open_group(CYCLE_EVENTS);
}

BENCH_ROW(cycle, .name = "cycle-software",
          .work = "write PMCs, write PMDs, load, start, read, stop, unload; 2 software counters",
          .peer_name = "open, enable, read, disable, close", .unit = "ns", .factor = 0.35,
          .isolated = true, .set_up = keep_events_open, .ours = ours_cycling, .peer = peer_cycling)
