/* Makes perf's records for the threads and mappings that /proc shows, as no sideband tells of them.
 */
#include "support/mappings.h"
#include "perf/perf.h"
#include "support/proc.h"

#include <elfutils/libdwelf.h>
#include <search.h>

struct process {
    pid_t pid;
    uint64_t batch;        /* the last time in the batch of the previous look */
    struct bytes mappings; /* of struct perf_mmap2_record, in rising order */
};

struct look {
    struct recording *recording;
    struct perf_sample_id id;
};

/* The build id lets perf and pfmreport tell the file from a rebuilt file of the same name. */
static void add_build_id(struct perf_mmap2_record *mapping, const char *name)
{
    char path[PATH_MAX + 64];
    struct stat file;

    /* Only root may open map_files, which also leads to a file that has been deleted. */
    snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
             mapping->start, mapping->start + mapping->length);
    if (access(path, R_OK) != 0)
        snprintf(path, sizeof(path), "/proc/%u/root%s", mapping->pid, name);
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_ino != mapping->ino)
        return;

    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const void *id = NULL;
    const ssize_t size = elf != NULL ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    if (size > 0 && (size_t)size <= sizeof(mapping->build_id)) {
        mapping->header.misc |= PERF_DATA_MISC_BUILD_ID;
        mapping->major = mapping->minor = 0;
        mapping->ino = mapping->ino_generation = 0;
        mapping->build_id_size = (uint8_t)size;
        memcpy(mapping->build_id, id, (size_t)size);
    }
    elf_end(elf);
    close(fd);
}

/* Returns true, which ends proc_find's search, if there is no memory. */
static bool add_thread(int tid, const void *data)
{
    const struct look *look = data;
    const struct perf_comm_record comm = {{PERF_RECORD_COMM, 0, 0}, look->id.pid, (uint32_t)tid};
    char path[64];
    char name[32];

    snprintf(path, sizeof(path), "/proc/%u/task/%d/comm", look->id.pid, tid);

    const ssize_t length = sys_read_text(path, name, sizeof(name));
    if (length <= 0)
        return sys_is_resource_error(length);
    name[length - 1] = '\0';
    return !records_add(&look->recording->held, &comm, sizeof(comm), name, &look->id);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct perf_mmap2_record *a = left;
    const struct perf_mmap2_record *b = right;

    return (a->start >= b->start + b->length) - (b->start >= a->start + a->length);
}

/*
 * A mapping in a place that was empty was there for all the batch's samples in that place. Where
 * another file was before, the batch's samples may be of either file, and get no name.
 */
static bool add_mapping(const struct look *look, const struct process *process,
                        struct perf_mmap2_record mapping, const char *name,
                        const struct batch *batch)
{
    const size_t known = process->mappings.size / sizeof(mapping);
    const struct perf_mmap2_record *old =
        known == 0
            ? NULL
            : bsearch(&mapping, process->mappings.data, known, sizeof(mapping), compare_ranges);
    struct perf_sample_id id = look->id;

    if (old != NULL && memcmp(old, &mapping, sizeof(mapping)) == 0)
        return true;
    if (!(mapping.protection & PROT_EXEC))
        mapping.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
    if (old != NULL &&
        (old->ino != mapping.ino ||
         (old->ino != 0 && old->start - old->offset != mapping.start - mapping.offset))) {
        if (!records_add(&look->recording->held, &mapping, sizeof(mapping), PERF_DATA_REPLACED,
                         &id))
            return false;
        id.time = batch->last + 1;
    }
    if (name[0] == '/' && (mapping.protection & PROT_EXEC))
        add_build_id(&mapping, name);
    return records_add(&look->recording->held, &mapping, sizeof(mapping), *name ? name : "//anon",
                       &id);
}

static bool add_mappings(const struct look *look, struct process *process, FILE *maps,
                         const struct batch *batch)
{
    struct bytes seen = {0};
    char line[PATH_MAX + 256];
    bool has_room = true;

    while (has_room && fgets(line, sizeof(line), maps) != NULL) {
        struct perf_mmap2_record mapping;
        line[strcspn(line, "\n")] = '\0';

        const char *name = mapping_parse(line, &mapping);
        mapping.pid = mapping.tid = look->id.pid;
        if (name != NULL && (batch->has_data || (mapping.protection & PROT_EXEC)))
            has_room = bytes_add(&seen, &mapping, sizeof(mapping)) &&
                       add_mapping(look, process, mapping, name, batch);
    }
    /* A process that is exiting shows no mappings. */
    free(has_room && seen.size > 0 ? process->mappings.data : seen.data);
    if (has_room && seen.size > 0)
        process->mappings = seen;
    return has_room;
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static struct process *process_of(struct recording *recording, pid_t pid)
{
    struct process **found =
        tfind(&(struct process){.pid = pid}, &recording->processes, compare_pids);
    if (found != NULL)
        return *found;

    struct process *process = malloc(sizeof(*process));
    if (process == NULL)
        return NULL;
    *process = (struct process){.pid = pid, .batch = UINT64_MAX};
    if (tsearch(process, &recording->processes, compare_pids) != NULL)
        return process;
    free(process);
    return NULL;
}

bool mappings_look(struct recording *recording, pid_t pid, const struct batch *batch)
{
    const struct look look = {recording, {(uint32_t)pid, (uint32_t)pid, batch->first, 0, 0}};
    struct process *process = process_of(recording, pid);
    char path[32];

    if (process == NULL || process->batch == batch->last)
        return process != NULL;
    snprintf(path, sizeof(path), "/proc/%d/maps", pid);

    const size_t size_before = recording->held.size;
    FILE *maps = fopen(path, "re");
    bool has_room =
        maps != NULL ? add_mappings(&look, process, maps, batch) : !sys_is_resource_error(-errno);
    if (maps != NULL)
        fclose(maps);
    if (has_room && (process->batch == UINT64_MAX || recording->held.size > size_before)) {
        const int found = proc_find(pid, "task", add_thread, &look);
        has_room = found < 0 && !sys_is_resource_error(found);
    }
    if (has_room)
        process->batch = batch->last;
    return has_room;
}

/* Gives 0 if the kernel hides its addresses from this user. */
static uint64_t kernel_text(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char line[1024];
    uint64_t address = 0;

    while (symbols != NULL && fgets(line, sizeof(line), symbols) != NULL) {
        if (strstr(line, " _stext\n") != NULL) {
            address = text_number(line, 16);
            break;
        }
    }
    if (symbols != NULL)
        fclose(symbols);
    return address;
}

bool mappings_add_kernel(struct recording *recording)
{
    struct perf_mmap2_record kernel = {{PERF_RECORD_MMAP2, PERF_RECORD_MISC_KERNEL, 0},
                                       .pid = UINT32_MAX,
                                       .protection = PROT_READ | PROT_EXEC};

    if (recording->has_kernel)
        return true;
    kernel.start = kernel.offset = kernel_text();
    kernel.length = kernel.start != 0 ? UINT64_MAX - kernel.start : 0;
    read_boot_id(&kernel.ino, &kernel.ino_generation);
    recording->has_kernel = records_add(&recording->held, &kernel, sizeof(kernel), PERF_DATA_KERNEL,
                                        &(struct perf_sample_id){0});
    return recording->has_kernel;
}

static void free_process(void *process)
{
    free(((struct process *)process)->mappings.data);
    free(process);
}

void mappings_forget(struct recording *recording)
{
    tdestroy(recording->processes, free_process);
    recording->processes = NULL;
}
