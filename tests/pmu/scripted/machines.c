/* The machines that the script knows, and their files. */
#include "state.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define MAX_CHANGED_FILES 16

#define FILES(...) ((const struct scripted_file[]){__VA_ARGS__, {NULL, NULL}})
#define CPUINFO(vendor, family, model, name)                                                       \
    {                                                                                              \
        "/proc/cpuinfo", "processor\t: 0\nvendor_id\t: " vendor "\ncpu family\t: " #family         \
                         "\nmodel\t\t: " #model "\nmodel name\t: " name "\nstepping\t: 2\n"        \
    }

// clang-format off
#define CORE_PMU(name, type, event_bits) \
    {name "/type", #type}, \
    {name "/rdpmc", "0"}, \
    {name "/format/event", "config:" event_bits}, \
    {name "/format/umask", "config:8-15"}, \
    {name "/format/edge", "config:18"}, \
    {name "/format/inv", "config:23"}, \
    {name "/format/cmask", "config:24-31"}, \
    {name "/events/instructions", "event=0xc0"}

#define INTEL_PMU(name, type, loads, stores) \
    CORE_PMU(name, type, "0-7"), \
    {name "/format/ldlat", "config1:0-15"}, \
    {name "/caps/max_precise", "3"}, \
    {name "/events/mem-loads", loads ",ldlat=3"}, \
    {name "/events/mem-stores", stores}

#define GOLDEN_COVE_PMU(name) \
    INTEL_PMU(name, 4, "event=0xcd,umask=0x1", "event=0xcd,umask=0x2"), \
    {name "/events/mem-loads-aux", "event=0x03,umask=0x82"}
// clang-format on

#define LACKS(event) (1U << PERF_COUNT_HW_##event)
#define INTEL_LACKS  (LACKS(STALLED_CYCLES_FRONTEND) | LACKS(STALLED_CYCLES_BACKEND))
#define AMD_LACKS    (LACKS(BUS_CYCLES) | LACKS(REF_CPU_CYCLES))

const struct scripted_machine SCRIPTED_NO_PMU = {
    .files = FILES(CPUINFO("GenuineIntel", 6, 85, "Scripted virtual CPU")),
    .paranoid = 2,
};

const struct scripted_machine SCRIPTED_SKYLAKE = {
    .files = FILES(CPUINFO("GenuineIntel", 6, 94, "Scripted Skylake"),
                   INTEL_PMU("cpu", 4, "event=0xcd,umask=0x1", "event=0xd0,umask=0x82")),
    .core_types = 1,
    .cores = {{PERF_TYPE_RAW, 4, INTEL_LACKS}},
    .has_fixed = true,
    .max_precise_ip = 3,
    .paranoid = 2,
};

const struct scripted_machine SCRIPTED_SAPPHIRE_RAPIDS = {
    .files =
        FILES(CPUINFO("GenuineIntel", 6, 143, "Scripted Sapphire Rapids"), GOLDEN_COVE_PMU("cpu")),
    .core_types = 1,
    .cores = {{PERF_TYPE_RAW, 8, INTEL_LACKS}},
    .has_fixed = true,
    .max_precise_ip = 3,
    .paranoid = 2,
};

const struct scripted_machine SCRIPTED_ALDER_LAKE = {
    .files = FILES(CPUINFO("GenuineIntel", 6, 151, "Scripted Alder Lake"),
                   GOLDEN_COVE_PMU("cpu_core"), {"cpu_core/cpus", "0"},
                   INTEL_PMU("cpu_atom", 10, "event=0xd0,umask=0x5", "event=0xd0,umask=0x6"),
                   {"cpu_atom/cpus", "1"}),
    .core_types = 2,
    .cores = {{PERF_TYPE_RAW, 8, INTEL_LACKS}, {SCRIPTED_ATOM_TYPE, 6, INTEL_LACKS}},
    .has_fixed = true,
    .max_precise_ip = 3,
    .paranoid = 2,
};

const struct scripted_machine SCRIPTED_OPTERON = {
    .files =
        FILES(CPUINFO("AuthenticAMD", 16, 2, "Scripted Opteron"), CORE_PMU("cpu", 4, "0-7,32-35")),
    .core_types = 1,
    .cores = {{PERF_TYPE_RAW, 4, AMD_LACKS}},
    .paranoid = 2,
};

const struct scripted_machine SCRIPTED_ZEN = {
    .files = FILES(CPUINFO("AuthenticAMD", 25, 1, "Scripted Zen 3"),
                   CORE_PMU("cpu", 4, "0-7,32-35"), {"cpu/caps/max_precise", "0"},
                   {"ibs_op/type", "11"}, {"ibs_op/format/cnt_ctl", "config:19"}),
    .core_types = 1,
    .cores = {{PERF_TYPE_RAW, 6, AMD_LACKS}},
    .paranoid = 2,
};

static struct scripted_file changed[MAX_CHANGED_FILES + 1];

void scripted_set_file(const char *path, const char *text)
{
    struct scripted_file *file = changed;

    while (file->path != NULL && strcmp(file->path, path) != 0)
        file++;
    assert(file < changed + MAX_CHANGED_FILES);
    *file = (struct scripted_file){path, text};
}

static const struct scripted_file *find(const struct scripted_file *file, const char *path)
{
    while (file->path != NULL && strcmp(file->path, path) != 0)
        file++;
    return file->path != NULL ? file : NULL;
}

const char *script_file(const char *path)
{
    static const char *const LEVELS[] = {"-1", "0", "1", "2", "3", "4"};

    if (strncmp(path, SCRIPTED_PMUS, strlen(SCRIPTED_PMUS)) == 0)
        path += strlen(SCRIPTED_PMUS);

    const struct scripted_file *file = find(changed, path);
    if (file == NULL)
        file = find(script.machine.files, path);
    if (file != NULL)
        return file->text;
    if (strcmp(path, "/proc/sys/kernel/perf_event_paranoid") == 0)
        return LEVELS[script.machine.paranoid + 1];
    if (strcmp(path, "/proc/sys/kernel/nmi_watchdog") == 0)
        return script.machine.watchdog ? "1" : "0";
    return NULL;
}

ssize_t script_read_text(const char *path, char *text, size_t size)
{
    const char *content = script_file(path);

    if (content == NULL)
        return -ENOENT;
    snprintf(text, size, "%s\n", content);
    return (ssize_t)strlen(text);
}
