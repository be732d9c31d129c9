/* pfminfo's report on scripted machines. */
#include "scripted.h"
#include "support.h"

#include "pfminfo/pfminfo.h"
#include "pmu/pmu.h"

#include <string.h>
#include <unistd.h>

#define LOOP_INSTRUCTIONS 20000000

#define REPORT_CASE(name) CASE_WITH(name, .env = "PFMCOMPAT_MAP= PFMCOMPAT_LOG=quiet")

static struct findings findings;

/* The script counts `steps` instructions for each loop of the self-check. */
static void report(struct scripted_machine *machine, uint64_t steps)
{
    assert_int_equal(pmu_prepare(), 0);
    survey_machine(&findings);
    machine->steps_per_disable = steps;
    machine->software_events_per_disable = 64;
    check_known_work(&findings);
    for (size_t i = 0; i < findings.count; i++)
        assert_int_equal(findings.items[i].status == STATUS_OK,
                         findings.items[i].remedy[0] == '\0');
}

static const struct finding *find(const char *name)
{
    for (size_t i = 0; i < findings.count; i++)
        if (strcmp(findings.items[i].name, name) == 0)
            return &findings.items[i];
    return NULL;
}

/* `text` is a part of the value or of the remedy. */
static void assert_found(const char *name, enum status status, const char *text)
{
    const struct finding *finding = find(name);

    if (finding == NULL || finding->status != status ||
        (strstr(finding->value, text) == NULL && strstr(finding->remedy, text) == NULL)) {
        findings_print(&findings);
        fail_at(__FILE__, __LINE__, "%s does not have status %d and \"%s\"", name, status, text);
    }
}

REPORT_CASE(a_sound_pmu_passes)
{
    report(scripted_use(&SCRIPTED_SKYLAKE), LOOP_INSTRUCTIONS);
    assert_found("cpu", STATUS_OK, "Scripted Skylake");
    assert_found("counters", STATUS_OK, "4 free");
    assert_found("memory-sampling", STATUS_OK, "mem-loads");
    assert_found("user-space-reads", STATUS_LIMITED, "as root");
    assert_found("instructions", STATUS_OK, "20000000 for 20000000");
    assert_found("cycles", STATUS_OK, "60000000");
    assert_found("overflows", STATUS_OK, "120 samples for 120 periods");
    assert_false(findings_have_failure(&findings));
    assert_int_equal(scripted_open_events(), 0);
    assert_int_equal(scripted_mapped_pages(), 0);
}

REPORT_CASE(a_dead_virtual_pmu_fails)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    machine->dead = true;
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("instructions", STATUS_FAILED, "hypervisor");
    assert_found("cycles", STATUS_FAILED, "0 for");
    assert_true(findings_have_failure(&findings));
}

REPORT_CASE(a_pmu_that_miscounts_fails)
{
    report(scripted_use(&SCRIPTED_ZEN), LOOP_INSTRUCTIONS + LOOP_INSTRUCTIONS / 20);
    assert_found("instructions", STATUS_FAILED, "21000000 for 20000000");
}

REPORT_CASE(an_interrupt_that_never_arrives_fails)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    machine->never_interrupts = true;
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("instructions", STATUS_OK, "20000000");
    assert_found("overflows", STATUS_FAILED, "0 samples for 120 periods");
}

REPORT_CASE(a_pmu_that_refuses_to_sample_is_limited)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    machine->cannot_sample = true;
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("overflows", STATUS_LIMITED, "cannot sample");
    assert_false(findings_have_failure(&findings));
}

REPORT_CASE(a_busy_pmu_is_not_called_dead)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    machine->taken = 6;
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("counters", STATUS_LIMITED, "0 free");
    assert_found("instructions", STATUS_LIMITED, "another tool");
    assert_false(findings_have_failure(&findings));
}

REPORT_CASE(the_watchdog_is_named_with_its_remedy)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_OPTERON);

    machine->watchdog = true;
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("counters", STATUS_LIMITED, "kernel.nmi_watchdog=0");
    assert_string_equal(find("available-pmds")->value, "0 1 2");
}

REPORT_CASE(ibs_that_cannot_sample_user_mode_alone_is_limited)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    machine->capable = true;
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("memory-sampling", STATUS_LIMITED, "ask for both");
}

REPORT_CASE(a_cpu_that_libpfm4_lacks_is_named)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_SKYLAKE);

    scripted_set_file("/proc/cpuinfo", "vendor_id: GenuineIntel\ncpu family: 6\nmodel: 221");
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("host-event-names", STATUS_LIMITED, "libpfm4");
}

REPORT_CASE(a_hybrid_cpu_is_checked_through_both_core_types)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ALDER_LAKE);

    scripted_set_file("cpu_core/rdpmc", "1");
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("pmu", STATUS_OK, "cpu_core, cpu_atom");
    assert_found("counters", STATUS_OK, "6 free");
    assert_found("user-space-reads", STATUS_LIMITED, "hybrid");
    assert_found("instructions", STATUS_OK, "20000000 for 20000000");
}

REPORT_CASE(no_pmu_is_a_limit_and_no_failure)
{
    report(scripted_use(&SCRIPTED_NO_PMU), LOOP_INSTRUCTIONS);
    assert_found("pmu", STATUS_LIMITED, "PFMCOMPAT_MAP");
    assert_found("kernel-mode", STATUS_LIMITED, "perf_event_paranoid=1");
    assert_found("system-wide", STATUS_LIMITED, "perf_event_paranoid=0");
    assert_null(find("instructions"));
    assert_false(findings_have_failure(&findings));
}

REPORT_CASE(a_sandbox_that_counts_nothing_fails)
{
    scripted_use(&SCRIPTED_NO_PMU);
    check_known_work(&findings);
    assert_found("page-faults", STATUS_FAILED, "0 for 64");
}

REPORT_CASE(a_user_who_may_count_nothing_fails)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_SKYLAKE);

    machine->paranoid = 3;
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("pmu", STATUS_OK, "cpu");
    assert_found("user-mode", STATUS_FAILED, "perf_event_paranoid=2");
    assert_null(find("instructions"));
}

REPORT_CASE(low_limits_are_named)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_NO_PMU);

    scripted_set_file("/proc/sys/kernel/perf_event_max_sample_rate", "250");
    scripted_set_file("/proc/sys/kernel/perf_event_mlock_kb", "4");
    scripted_set_file("/proc/sys/kernel/yama/ptrace_scope", "3");
    report(machine, LOOP_INSTRUCTIONS);
    assert_found("sample-rate", STATUS_LIMITED, "250 a second");
    assert_found("ring-memory", STATUS_LIMITED, "perf_event_mlock_kb");
    assert_found("ptrace", STATUS_LIMITED, "reboot");
}

/* Runs `pfminfo check` on retired instructions, of which the script counts `steps`. */
static void assert_checked(struct scripted_machine *machine, uint64_t steps, int status,
                           const char *verdict)
{
    FILE *output = tmpfile();
    const int saved = dup(STDOUT_FILENO);
    char text[1024] = "";

    assert_int_equal(pmu_prepare(), 0);
    machine->steps_per_disable = steps;
    fflush(stdout);
    dup2(fileno(output), STDOUT_FILENO);
    const int result = check_events("RETIRED_INSTRUCTIONS", false);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    rewind(output);
    assert_true(fread(text, 1, sizeof(text) - 1, output) > 0);
    fclose(output);
    assert_int_equal(result, status);
    if (strstr(text, verdict) == NULL)
        fail_at(__FILE__, __LINE__, "%s", text);
    assert_int_equal(scripted_open_events(), 0);
}

REPORT_CASE(the_check_tells_a_right_count_from_a_wrong_a_filtered_and_a_starved_one)
{
    struct scripted_machine *machine = scripted_use(&SCRIPTED_ZEN);

    assert_checked(machine, 5000000, 0, "\nagrees           5000000   5000000");
    assert_checked(machine, 5500000, 1, "\ndiffers          5000000   5500000");
    machine->dead = true;
    assert_checked(machine, 5000000, 1, "\ncounts nothing");
    machine->dead = false;
    machine->taken = 6;
    assert_checked(machine, 5000000, 1, "\ndid not run");
}
