/* What sampling costs its target, and whether the samples are all there and rightly named. */
#include "sides.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGE_BUFFER (64 << 20)

enum plan {
    AT_1_KHZ,
    AT_10_KHZ,
    EVERY_10TH_FAULT,
    EVERY_FAULT,
    FOR_SHARES,
};

static const struct {
    const struct software_event *event;
    const char *period;
    const char *work;
    const char *amount;
} plans[] = {
    [AT_1_KHZ] = {TASK_CLOCK, "1000000", "compute", "1000"},
    [AT_10_KHZ] = {TASK_CLOCK, "100000", "compute", "1000"},
    [EVERY_10TH_FAULT] = {PAGE_FAULTS, "10", "faults", "50000"},
    [EVERY_FAULT] = {PAGE_FAULTS, "1", "faults", "1000000"},
    [FOR_SHARES] = {TASK_CLOCK, "250000", "compute", "10000"},
};

static enum plan plan;

static void set_up_with_perf(int variant)
{
    plan = (enum plan)variant;
    need_perf();
    scratch_enter();
}

/* Returns the target's CPU time. */
static double sample_target(int fd)
{
    const char *const argv[] = {TARGET_PATH, plans[plan].work, plans[plan].amount, NULL};
    const struct program target = program_prepare(argv);

    ours_program(fd, 0, 0, plans[plan].event, strtoull(plans[plan].period, NULL, 10));
    ours_load_and_start(fd, target.pid);
    return strtod(program_finish(target), NULL);
}

static uint64_t samples_in(int fd)
{
    const pfm_dfl_smpl_hdr_t *header = pfmc_buffer(fd);

    if (header == NULL || header->hdr_count == 0)
        bench_fail("no sample was taken");
    return header->hdr_count;
}

static double ours_sampling(void)
{
    const int fd = ours_create(0, LARGE_BUFFER);
    const double cpu_ms = sample_target(fd);

    samples_in(fd);
    return cpu_ms;
}

static double perf_record(void)
{
    const char *const argv[] = {
        "perf",
        "record",
        "--quiet",
        "--output=perf.data",
        "--no-buildid",
        "--no-bpf-event",
        "--all-user",
        "--event",
        plans[plan].event->name,
        "--count",
        plans[plan].period,
        TARGET_PATH,
        plans[plan].work,
        plans[plan].amount,
        NULL,
    };
    return strtod(program_finish(program_prepare(argv)), NULL);
}

#define AGAINST_PERF_RECORD                                                                        \
    .peer_name = "perf record, same event and period", .unit = "CPU ms", .factor = 1,              \
    .within_noise = true, .isolated = true, .set_up = set_up_with_perf, .ours = ours_sampling,     \
    .peer = perf_record, .tear_down = scratch_remove

BENCH_ROW(slow, .name = "sample-1khz", .work = "the target's CPU time, sampled at 1 kHz",
          .variant = AT_1_KHZ, AGAINST_PERF_RECORD)
BENCH_ROW(fast, .name = "sample-10khz", .work = "the target's CPU time, sampled at 10 kHz",
          .variant = AT_10_KHZ, AGAINST_PERF_RECORD)
BENCH_ROW(faults, .name = "sample-10th-fault",
          .work = "the target's CPU time, sampled at every 10th page fault",
          .variant = EVERY_10TH_FAULT, AGAINST_PERF_RECORD)

static double samples_missing(void)
{
    const int fd = ours_create(0, LARGE_BUFFER);

    plan = EVERY_FAULT;
    ours_program(fd, 0, 1, PAGE_FAULTS, 0);
    sample_target(fd);

    const uint64_t faults = ours_read(fd, 0, 1);
    if (faults < strtoull(plans[plan].amount, NULL, 10))
        bench_fail("the counter stopped at %llu faults", (unsigned long long)faults);
    return fabs((double)faults - (double)samples_in(fd));
}

/* One long round, since a median would hide a loss. */
BENCH_ROW(flat_out, .name = "sample-flat-out",
          .work = "samples missing when each of a million page faults is sampled",
          .unit = "samples", .isolated = true, .rounds = 1, .ours = samples_missing)

#ifdef PFMREPORT_PATH

/* Both tools begin a function's line with its share. */
static double share_of(const char *report, const char *function)
{
    const char *line = strstr(report, function);

    if (line == NULL)
        bench_fail("%s is not in the report", function);
    while (line > report && line[-1] != '\n')
        line--;
    return strtod(line, NULL);
}

static const char *only_file(const char *pattern)
{
    glob_t found;

    if (glob(pattern, 0, NULL, &found) != 0)
        bench_fail("the monitor saved no %s", pattern);
    return found.gl_pathv[0];
}

static const char *our_report(void)
{
    static const char command[] = "'" TARGET_PATH "' compute 1000000";
    const char *const monitor[] = {
        MONITOR_PATH, "-e", plans[plan].event->name, "-p", plans[plan].period, "-r1", "-o.",
        command,      NULL,
    };

    setenv("PFMCOMPAT_MODE", "relaxed", 1);
    program_finish(program_prepare(monitor));

    const char *maps = only_file("*.maps");
    const char *samples = only_file("*.samples");
    const char *const pfmreport[] = {PFMREPORT_PATH, "--maps", maps, samples, NULL};
    const char *report = program_finish(program_prepare(pfmreport));
    unlink(maps);
    unlink(samples);
    return report;
}

static double difference_in_shares(void)
{
    static const char *const perf_report[] = {
        "perf", "report", "--input=perf.data", "--stdio", "--sort=symbol", NULL,
    };
    const char *report = our_report();
    const double hot = share_of(report, "hot_function");
    const double warm = share_of(report, "warm_function");

    perf_record();
    report = program_finish(program_prepare(perf_report));
    return fmax(fabs(hot - share_of(report, "hot_function")),
                fabs(warm - share_of(report, "warm_function")));
}

BENCH_ROW(shares, .name = "report-shares",
          .work = "how far pfmreport's shares of two hot functions lie from perf report's",
          .unit = "points", .allowance = 3, .isolated = true, .rounds = 5, .variant = FOR_SHARES,
          .set_up = set_up_with_perf, .ours = difference_in_shares, .tear_down = scratch_remove)

#endif
