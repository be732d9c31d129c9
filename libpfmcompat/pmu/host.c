/* Finds out which CPU this is, which PMUs it has, and how many counters are free. */
#include "pmu/host.h"

#include "support/own_fd.h"
#include "support/sys.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define MAX_TRIED     32
/* The driver opens a sampling event with its longest period, and IBS wants a multiple of 16. */
#define TRIAL_PERIOD (INT64_MAX - 63)

static struct host probed;
static THREAD_LOCAL int resource_error;

void resource_error_forget(void)
{
    resource_error = 0;
}

int resource_error_note(int result)
{
    if (sys_is_resource_error(result))
        resource_error = -result;
    return result;
}

int resource_error_swap(int error)
{
    const int earlier = resource_error;

    resource_error = error;
    return earlier;
}

int resource_error_check(void)
{
    return resource_error == 0 ? 0 : own_fd_refuse(resource_error, "finding this machine's events");
}

static bool read_text(const char *path, char *text, size_t size)
{
    return resource_error_note((int)kernel->read_text(path, text, size)) >= 0;
}

static int try_open(const struct kernel_event *event, uint64_t period, int cpu)
{
    struct perf_event_attr attr = kernel_attr(event);

    attr.disabled = 1;
    attr.sample_period = period;

    const int fd = resource_error_note(kernel->open(&attr, cpu < 0 ? 0 : -1, cpu, -1));
    if (fd >= 0)
        kernel->close(fd);
    return fd < 0 ? fd : 0;
}

int host_try(const struct kernel_event *event)
{
    return try_open(event, 0, -1);
}

int host_try_sampling(const struct kernel_event *event, int cpu)
{
    return try_open(event, TRIAL_PERIOD, cpu);
}

bool host_read_pmu_file(const char *pmu, const char *file, char *text, size_t size)
{
    char storage[256];
    struct text path = TEXT_IN(storage);

    text_add(&path, PMU_DIRECTORY "/%s/%s", pmu, file);
    if (!read_text(storage, text, size))
        return false;
    text[strcspn(text, "\n")] = '\0';
    return true;
}

uint64_t host_generic_config(unsigned core_type, uint64_t config)
{
    return probed.core_types > 1 ? config | (uint64_t)probed.cores[core_type].type << 32 : config;
}

/* Returns the text after "name<blanks>: " in the first line that begins so, or "". */
static const char *cpu_field(const char *cpuinfo, const char *name)
{
    const size_t length = strlen(name);

    for (const char *line = cpuinfo; line != NULL; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, name, length) != 0)
            continue;
        const char *colon = line + length + strspn(line + length, " \t");
        if (*colon == ':')
            return colon + 1 + strspn(colon + 1, " ");
    }
    return "";
}

static unsigned cpu_number(const char *cpuinfo, const char *name)
{
    return (unsigned)strtoul(cpu_field(cpuinfo, name), NULL, 0);
}

static void identify_cpu(void)
{
    char cpuinfo[2048];
    struct text name = TEXT_IN(probed.cpu_name);

    if (!read_text("/proc/cpuinfo", cpuinfo, sizeof(cpuinfo)))
        return;
    if (*cpu_field(cpuinfo, "CPU implementer") != '\0') {
        probed.vendor = HOST_VENDOR_ARM;
        probed.family = cpu_number(cpuinfo, "CPU implementer");
        probed.model = cpu_number(cpuinfo, "CPU part");
        text_add(&name, "Arm implementer 0x%x, part 0x%x", probed.family, probed.model);
        return;
    }

    const char *vendor = cpu_field(cpuinfo, "vendor_id");
    const char *model_name = cpu_field(cpuinfo, "model name");
    if (strncmp(vendor, "GenuineIntel", 12) == 0)
        probed.vendor = HOST_VENDOR_INTEL;
    else if (strncmp(vendor, "AuthenticAMD", 12) == 0 || strncmp(vendor, "HygonGenuine", 12) == 0)
        probed.vendor = HOST_VENDOR_AMD;
    probed.is_guest = strstr(cpu_field(cpuinfo, "flags"), " hypervisor") != NULL;
    probed.family = cpu_number(cpuinfo, "cpu family");
    probed.model = cpu_number(cpuinfo, "model");
    text_add(&name, "%.*s", (int)strcspn(model_name, "\n"), model_name);
}

/* The kernel registers a hybrid model's PMUs even for a kind of core of which none is online. */
static void add_core_type(const char *name)
{
    char text[16];

    for (unsigned i = 0; i < probed.core_types; i++)
        if (strcmp(probed.cores[i].name, name) == 0)
            return;
    if (probed.core_types == PMU_MAX_CORE_TYPES || strlen(name) >= sizeof(probed.cores[0].name) ||
        !host_read_pmu_file(name, "type", text, sizeof(text)))
        return;

    struct core_type core = {.type = (uint32_t)text_number(text, 10)};
    memcpy(core.name, name, strlen(name) + 1);
    if (!host_read_pmu_file(name, "cpus", text, sizeof(text)) || text[0] != '\0')
        probed.cores[probed.core_types++] = core;
}

static void find_core_types(void)
{
    /* The order makes the performance cores of a hybrid CPU core type 0. */
    static const char *const USUAL[] = {"cpu_core",    "cpu_atom",      "cpu_lowpower",
                                        "armv8_pmuv3", "armv8_pmuv3_0", "armv8_pmuv3_1"};
    char cpus[16];

    add_core_type("cpu");
    if (probed.core_types > 0)
        return;
    for (size_t i = 0; i < COUNT_OF(USUAL); i++)
        add_core_type(USUAL[i]);
    if (probed.vendor == HOST_VENDOR_INTEL || probed.vendor == HOST_VENDOR_AMD)
        return;

    DIR *directory = opendir(PMU_DIRECTORY);
    if (directory == NULL) {
        resource_error_note(-errno);
        return;
    }
    /* Only a core PMU has the file "cpus". */
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
        if (host_read_pmu_file(entry->d_name, "cpus", cpus, sizeof(cpus)))
            add_core_type(entry->d_name);
    closedir(directory);
}

static struct kernel_event generic(unsigned core_type, uint64_t config)
{
    return (struct kernel_event){
        .type = PERF_TYPE_HARDWARE, .config = host_generic_config(core_type, config), .user = true};
}

/* A pinned group that cannot get its counters reads as end of file. */
static bool can_run(int leader)
{
    uint64_t value = 0;

    kernel->ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    const bool ran = kernel->read(leader, &value, sizeof(value)) > 0;
    kernel->ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
    return ran;
}

/* Opens the largest group that the kernel takes, and shrinks it until it runs beside other users.
 */
static unsigned count_counters(unsigned core_type, uint64_t config)
{
    const struct kernel_event event = generic(core_type, config);
    struct perf_event_attr attr = kernel_attr(&event);
    int fds[MAX_TRIED];
    unsigned count = 0;

    for (; count < MAX_TRIED; count++) {
        attr.disabled = attr.pinned = count == 0;
        fds[count] = resource_error_note(kernel->open(&attr, 0, -1, count == 0 ? -1 : fds[0]));
        if (fds[count] < 0)
            break;
    }
    while (count > 0 && !can_run(fds[0]))
        kernel->close(fds[--count]);
    for (unsigned i = count; i > 0; i--)
        kernel->close(fds[i - 1]);
    return count;
}

/* No fixed counter serves mispredicted branches, but a virtual PMU may lack that event. */
static void count_all_counters(void)
{
    for (unsigned type = 0; type < probed.core_types; type++) {
        struct core_type *core = &probed.cores[type];

        core->counters = count_counters(type, PERF_COUNT_HW_BRANCH_MISSES);
        if (core->counters == 0)
            core->counters = count_counters(type, PERF_COUNT_HW_INSTRUCTIONS);
        if (type == 0 || core->counters < probed.counters)
            probed.counters = core->counters;
    }
}

static int probe(void)
{
    struct kernel_event nothing = KERNEL_DUMMY;
    char watchdog[8];

    resource_error_forget();
    probed = (struct host){0};
    identify_cpu();
    find_core_types();
    probed.has_pmu = probed.core_types > 0;
    if (probed.core_types == 0)
        probed.cores[probed.core_types++].type = PERF_TYPE_RAW;

    for (unsigned type = 0; type < probed.core_types; type++)
        probed.cores[type].known = known_core(&probed, probed.cores[type].name);

    nothing.kernel = true;
    probed.kernel_allowed = host_try(&nothing) == 0;
    nothing.kernel = false;
    probed.forbidden = !probed.kernel_allowed && host_try(&nothing) < 0;
    probed.watchdog = read_text("/proc/sys/kernel/nmi_watchdog", watchdog, sizeof(watchdog)) &&
                      watchdog[0] == '1';
    if (!probed.forbidden) {
        const struct kernel_event cycles = generic(0, PERF_COUNT_HW_CPU_CYCLES);

        count_all_counters();
        probed.has_pmu = probed.counters > 0 || host_try(&cycles) == 0;
    }
    return resource_error_check();
}

int host_probe(void)
{
    static struct once once;

    return once_until_done(&once, probe);
}

const struct host *host(void)
{
    host_probe();
    return &probed;
}
