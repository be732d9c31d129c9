#include "hosts.h"

#include "pmu/model.h"
#include "support/log.h"

#include <perfmon/pfmlib.h>
#include <string.h>

void prepare_on(const struct scripted_machine *machine)
{
    scripted_use(machine);
    model_note_asked();
    assert_int_equal(pmu_prepare(), 0);
}

void initialise_on(const struct scripted_machine *machine)
{
    scripted_use(machine);
    assert_int_equal(pfm_initialize(), PFMLIB_SUCCESS);
}

void prepare_as(const struct scripted_machine *machine, const char *cpuinfo)
{
    need_x86_tables();
    scripted_use(machine);
    if (cpuinfo != NULL)
        scripted_set_file("/proc/cpuinfo", cpuinfo);
    model_note_asked();
    assert_int_equal(pmu_prepare(), 0);
}

struct scripted_machine *use_arm(void)
{
    static const struct scripted_file FILES[] = {
        {"/proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c"},
        {"armv8_pmuv3_0/type", "4"},
        {"armv8_pmuv3_0/format/event", "config:0-15"},
        {"armv8_pmuv3_0/events/br_retired", "event=0x0021"},
        {"armv8_pmuv3_0/events/l1d_cache", "event=0x0004"},
        {"armv8_pmuv3_0/events/dtlb_walk", "event=0x0034"},
        {NULL, NULL},
    };
    static const struct scripted_machine ARM = {
        .files = FILES, .core_types = 1, .cores = {{PERF_TYPE_RAW, 6, 0}}, .paranoid = 2};

    model_note_asked();
    return scripted_use(&ARM);
}

void need_x86_tables(void)
{
#if !defined(__x86_64__) && !defined(__i386__)
    skip_because("libpfm4 has no x86 tables on this architecture");
#endif
}

struct host_event counted_by(uint64_t value)
{
    struct host_event event;

    if (pmu_accept_pmc(0, false, &value) != 0)
        fail_at(__FILE__, __LINE__, "%s", log_last_error());
    assert_true(pmu_event_counted(0, value, &event));
    return event;
}

struct host_event counted_as(const char *name)
{
    uint64_t value = 0;

    if (pmu_encode_event(name, 0, &value) != 0)
        fail_at(__FILE__, __LINE__, "%s", log_last_error());
    return counted_by(value);
}

int try_pmc(unsigned pmc, uint64_t value)
{
    return pmu_accept_pmc(pmc, false, &value);
}

int try_name(const char *name, unsigned pmd)
{
    uint64_t value = 0;

    return pmu_encode_event(name, pmd, &value);
}

void assert_event(struct kernel_event event, uint32_t type, uint64_t config)
{
    assert_int_equal(event.type, type);
    assert_int_equal(event.config, config);
}

void assert_raw(uint64_t old_code, uint64_t config)
{
    assert_event(counted_by(USER | old_code).on[0], PERF_TYPE_RAW, config);
}

void assert_refused(uint64_t old_code, const char *why)
{
    assert_int_equal(try_pmc(0, USER | old_code), -EINVAL);
    assert_last_error(why);
}

void assert_last_error(const char *part)
{
    if (strstr(log_last_error(), part) == NULL)
        fail_at(__FILE__, __LINE__, "\"%s\" is not in \"%s\"", part, log_last_error());
}
