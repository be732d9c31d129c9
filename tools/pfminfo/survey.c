/* Reports what this machine lets this user do. Permissions are tried, not deduced. */
#include "pfminfo.h"

#include "kernel/user_read.h"
#include "pmu/explain.h"
#include "pmu/host.h"
#include "pmu/tables.h"
#include "support/sys.h"

#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#define MAX_BREAKPOINTS   16
#define USUAL_SAMPLE_RATE 10000
#define USUAL_LOCKED_KIB  516
#define USUAL_DESCRIPTORS 1024

#ifdef __aarch64__
#define ALLOW_USER_READS "'sysctl kernel.perf_user_access=1'"
#else
#define ALLOW_USER_READS "'echo 1 | tee /sys/bus/event_source/devices/cpu*/rdpmc'"
#endif

/* Gives -1 if the kernel has no such setting. */
static long setting(const char *path)
{
    char text[32];

    return kernel->read_text(path, text, sizeof(text)) > 0 ? (long)text_number(text, 10) : -1;
}

static void survey_pmu(struct findings *findings)
{
    const struct host *machine = host();
    char names[PMU_MAX_CORE_TYPES * (sizeof(machine->cores[0].name) + 2)];
    struct text list = TEXT_IN(names);

    if (!machine->has_pmu) {
        found_wanting(found(findings, "pmu", "none"), STATUS_LIMITED,
                      "only software events and breakpoints can be counted: give the virtual "
                      "machine a PMU, or name substitutes in PFMCOMPAT_MAP (pfmrun --clock)");
        return;
    }
    for (unsigned i = 0; i < machine->core_types; i++)
        text_add(&list, "%s%s", i == 0 ? "" : ", ", machine->cores[i].name);
    found(findings, "pmu", "%s%s", names[0] != '\0' ? names : "present",
          machine->core_types > 1 ? " (hybrid: the counts of all core types are added)" : "");
}

static void survey_counters(struct findings *findings)
{
    const struct host *machine = host();

    if (!machine->has_pmu || machine->forbidden)
        return;

    struct finding *counters = found(findings, "counters", "%u free%s", machine->counters,
                                     machine->watchdog ? ", with the NMI watchdog on" : "");
    if (machine->counters == 0 || pmu_general_counters(model_in_use()) < model_in_use()->counters)
        found_wanting(counters, STATUS_LIMITED,
                      machine->watchdog
                          ? "the old PMU has more: 'sysctl kernel.nmi_watchdog=0' as root frees one"
                          : "the old PMU has more: end other tools that hold counters, or use "
                            "event sets");
    if (machine->core_types > 1)
        found_wanting(found(findings, "user-space-reads", "not used"), STATUS_LIMITED,
                      "on a hybrid CPU, pfm_read_pmds makes a system call for each core type: "
                      "read several PMDs in one call");
    else if (user_read_is_allowed())
        found(findings, "user-space-reads", "on");
    else
        found_wanting(found(findings, "user-space-reads", "off"), STATUS_LIMITED,
                      "each pfm_read_pmds is a system call: run " ALLOW_USER_READS " as root");
}

static void survey_host_events(struct findings *findings)
{
    if (host()->has_pmu && table_of_host(0)->count > 0)
        found(findings, "host-event-names", "%u, from libpfm4's table %s", table_of_host(0)->count,
              table_of_host(0)->name);
    else if (host()->has_pmu)
        found_wanting(
            found(findings, "host-event-names", "only perf's and those in sysfs"), STATUS_LIMITED,
            "this build's libpfm4 does not know this CPU, which costs old events nothing: give "
            "the CPU's own events as rCODE, or build with a newer libpfm4");
}

static void survey_breakpoints(struct findings *findings)
{
    static uint64_t words[MAX_BREAKPOINTS];
    int fds[MAX_BREAKPOINTS];
    unsigned count = 0;

    for (; count < MAX_BREAKPOINTS; count++) {
        const struct perf_event_attr attr = kernel_attr(&(struct kernel_event){
            .type = PERF_TYPE_BREAKPOINT,
            .bp_type = HW_BREAKPOINT_W,
            .config1 = (uintptr_t)&words[count],
            .config2 = HW_BREAKPOINT_LEN_4,
            .user = true,
        });

        fds[count] = kernel->open(&attr, 0, -1, -1);
        if (fds[count] < 0)
            break;
    }
    for (unsigned i = 0; i < count; i++)
        kernel->close(fds[i]);

    struct finding *finding = found(findings, "breakpoints", "%u per thread", count);
    if (count == 0)
        found_wanting(finding, STATUS_LIMITED,
                      "mem:0xADDRESS events need debug registers, which this machine hides or "
                      "another tool holds");
}

static void survey_memory_sampling(struct findings *findings)
{
    struct explanation loads;

    const bool failed = explain_event("mem-loads", &loads) < 0;
    if (failed || loads.verdict == VERDICT_REFUSED)
        found_wanting(found(findings, "memory-sampling", "page faults only, for user mode"),
                      STATUS_LIMITED, failed ? log_last_error() : loads.note);
    else if (strstr(loads.note, "system-wide") != NULL)
        found_wanting(found(findings, "memory-sampling", "%s, for whole CPUs", loads.counted),
                      STATUS_LIMITED, "sampling one thread with IBS needs Linux 6.2 or later");
    else
        found(findings, "memory-sampling", "%s", loads.counted);
}

static void count_verdict(const struct explanation *event, void *counts)
{
    ((unsigned *)counts)[event->verdict]++;
}

static void survey_model(struct findings *findings)
{
    unsigned counts[VERDICT_REFUSED + 1] = {0};
    char numbers[PMU_MAX_REGISTERS * 4];
    struct text list = TEXT_IN(numbers);

    found(findings, "model", "%s: %s", model_in_use()->name, model_in_use()->libpfm_name);
    FOR_EACH_BIT (pmd, pmu_registers()->pmds)
        text_add(&list, "%s%u", list.length == 0 ? "" : " ", pmd);
    found(findings, "available-pmds", "%s", numbers);

    explain_each(EXPLAIN_MODEL, count_verdict, counts);
    const unsigned same = counts[VERDICT_EXACT] + counts[VERDICT_NATIVE];
    struct finding *events =
        found(findings, "events", "%u exact, %u approximate, %u mapped, %u refused", same,
              counts[VERDICT_APPROXIMATE], counts[VERDICT_MAPPED], counts[VERDICT_REFUSED]);
    if (same + counts[VERDICT_APPROXIMATE] + counts[VERDICT_MAPPED] == 0)
        found_wanting(events, STATUS_LIMITED, "'pfminfo events' lists what can be counted instead");
}

static void try_counting(struct findings *findings, const char *name, bool kernel_mode, int cpu)
{
    const struct perf_event_attr attr = kernel_attr(&(struct kernel_event){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .user = true,
        .kernel = kernel_mode,
    });
    const pid_t tid = cpu < 0 ? 0 : -1;
    const int fd = kernel->open(&attr, tid, cpu, -1);

    if (fd >= 0) {
        kernel->close(fd);
        found(findings, name, "permitted");
        return;
    }
    kernel_refuse_open(-fd, &attr, tid, cpu, "page-faults");
    found_wanting(found(findings, name, "not permitted"),
                  kernel_mode || cpu >= 0 ? STATUS_LIMITED : STATUS_FAILED, log_last_error());
}

/* Old monitors stop their targets with ptrace, although pfmcompat does not need it. */
static void survey_ptrace(struct findings *findings)
{
    const long scope = setting("/proc/sys/kernel/yama/ptrace_scope");

    if (scope <= 0 || (scope < 3 && geteuid() == 0))
        found(findings, "ptrace", "permitted");
    else
        found_wanting(found(findings, "ptrace", "%s (kernel.yama.ptrace_scope is %ld)",
                            scope == 1 ? "descendants only" : "not permitted", scope),
                      STATUS_LIMITED,
                      scope < 3 ? "monitors that attach to a running process need "
                                  "'sysctl kernel.yama.ptrace_scope=0' as root"
                                : "monitors that stop their target need a lower scope, which takes "
                                  "a reboot");
}

static void survey_permissions(struct findings *findings)
{
    const int cpu = sched_getcpu();

    if (kernel_paranoid_level() != INT_MAX)
        found(findings, "paranoid-level", "%d", kernel_paranoid_level());
    try_counting(findings, "user-mode", false, -1);
    if (!host()->forbidden) {
        try_counting(findings, "kernel-mode", true, -1);
        try_counting(findings, "system-wide", false, cpu < 0 ? 0 : cpu);
    }
    survey_ptrace(findings);
}

static void add_limit(struct findings *findings, const char *name, long value, const char *unit,
                      long usual, const char *remedy)
{
    struct finding *finding = value < 0 ? NULL : found(findings, name, "%ld %s", value, unit);

    if (finding != NULL && value < usual)
        found_wanting(finding, STATUS_LIMITED, remedy);
}

static void survey_limits(struct findings *findings)
{
    struct rlimit descriptors;

    add_limit(findings, "sample-rate", setting("/proc/sys/kernel/perf_event_max_sample_rate"),
              "a second", USUAL_SAMPLE_RATE,
              "faster sampling is throttled: lengthen the period, or raise "
              "kernel.perf_event_max_sample_rate");
    add_limit(findings, "ring-memory", setting("/proc/sys/kernel/perf_event_mlock_kb"),
              "KiB per CPU and user, then 'ulimit -l'", USUAL_LOCKED_KIB,
              "small rings lose samples sooner: raise kernel.perf_event_mlock_kb");
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        add_limit(findings, "descriptors", (long)descriptors.rlim_cur, "per process",
                  USUAL_DESCRIPTORS,
                  "each context takes several, and one more per counter: raise 'ulimit -n'");
}

void survey_machine(struct findings *findings)
{
    struct utsname system;

    findings->section = "Machine";
    if (uname(&system) == 0)
        found(findings, "kernel", "%s %s %s", system.sysname, system.release, system.machine);
    found(findings, "cpu", "%s", host()->cpu_name[0] != '\0' ? host()->cpu_name : "unnamed");
    survey_pmu(findings);
    survey_counters(findings);
    survey_host_events(findings);
    if (!host()->forbidden) {
        survey_breakpoints(findings);
        survey_memory_sampling(findings);
    }
    findings->section = "What old programs see";
    survey_model(findings);
    findings->section = "Permissions";
    survey_permissions(findings);
    findings->section = "Limits";
    survey_limits(findings);
}
