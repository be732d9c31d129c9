/* Keeps the mappings of a process, and says what lies at an address of that process. */
#include "pfmreport.h"

#include <ctype.h>
#include <time.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Gives the index of the first mapping that ends after `address`. */
static size_t first_after(const struct process *process, uint64_t address)
{
    size_t first = 0;

    for (size_t end = process->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (process->mappings[middle].end <= address)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

void process_map(struct process *process, const struct perf_mmap2_record *mapped, const char *name,
                 const struct evidence *evidence)
{
    const bool is_anonymous = name[0] == '\0' || strcmp(name, "//anon") == 0;
    const uint64_t start = mapped->start;
    const uint64_t end = start + mapped->length;
    const size_t first = first_after(process, start);
    size_t last = first;
    struct mapping pieces[3];
    size_t count = 0;

    if (end <= start)
        return;
    while (last < process->count && process->mappings[last].start < end)
        last++;
    if (first < last && process->mappings[first].start < start) {
        pieces[count] = process->mappings[first];
        pieces[count++].end = start;
    }
    pieces[count++] =
        (struct mapping){start, end, mapped->offset, mapped->protection & PROT_EXEC,
                         object_of(is_anonymous ? "[anonymous]" : name, mapped, evidence)};
    if (first < last && process->mappings[last - 1].end > end) {
        pieces[count] = process->mappings[last - 1];
        pieces[count].offset += end - pieces[count].start;
        pieces[count++].start = end;
    }
    process->mappings =
        must_have(reallocarray(process->mappings, process->count + count, sizeof(pieces[0])));
    memmove(process->mappings + first + count, process->mappings + last,
            (process->count - last) * sizeof(pieces[0]));
    memcpy(process->mappings + first, pieces, count * sizeof(pieces[0]));
    process->count = process->count + count - (last - first);
}

/* Variables lie around their file's code: constants before or after, and the rest after. */
static struct place find_data(const struct process *process, size_t at, uint64_t address,
                              const struct mapping *holder)
{
    const size_t most_segments = 6;
    const struct place nameless =
        holder != NULL ? object_place(holder->object) : (struct place){.object = "[not mapped]"};
    const bool may_be_bss = holder == NULL || strcmp(nameless.object, "[anonymous]") == 0;

    for (size_t i = at - MIN(at, most_segments); i < MIN(at + 3, process->count); i++) {
        const struct mapping *code = &process->mappings[i];
        const char *name = object_place(code->object).object;
        if (!code->is_code || name[0] != '/' ||
            (name != nameless.object && !(may_be_bss && i < at)))
            continue;

        const struct place place = object_find(code, process->pid, address);
        if (place.symbol != NULL)
            return place;
    }
    return nameless;
}

struct place process_find(const struct process *process, uint64_t address, bool is_data)
{
    const size_t at = first_after(process, address);
    const struct mapping *holder = at < process->count && process->mappings[at].start <= address
                                       ? &process->mappings[at]
                                       : NULL;

    if (is_data)
        return find_data(process, at, address, holder);
    /* No instruction runs in a mapping of data, so the address held something else at the time. */
    if (holder == NULL || !holder->is_code)
        return (struct place){.object = "[not mapped]"};
    return object_find(holder, process->pid, address);
}

/* Saved maps are of this boot if they were saved since, and name a file that is here. */
static bool is_of_this_boot(const struct timespec *saved, const struct perf_mmap2_record *mapped,
                            const char *name)
{
    struct timespec uptime;
    struct stat file;

    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return saved->tv_sec >= time(NULL) - uptime.tv_sec && stat(name, &file) == 0 &&
           file.st_ino == mapped->ino;
}

/* Returns NULL, or what is wrong with the line. */
static const char *add_line(struct process *process, const char *line, struct evidence *evidence)
{
    struct perf_mmap2_record mapped;
    const char *name = mapping_parse(line, &mapped);

    if (name == NULL)
        return "not in the form of /proc/PID/maps";
    if (process->count > 0 && mapped.start < process->mappings[process->count - 1].end)
        return "the addresses go back; give one copy of one process's maps";
    if (!evidence->is_this_boot && name[0] == '/')
        evidence->is_this_boot = is_of_this_boot(&evidence->seen_by, &mapped, name);
    process_map(process, &mapped, name, evidence);
    return NULL;
}

void process_read_maps(struct maps *maps)
{
    char live[32];
    snprintf(live, sizeof(live), "/proc/%d/maps", maps->wanted);

    const char *path = maps->path != NULL ? maps->path : live;
    FILE *file = fopen(path, "re");
    if (file == NULL && errno == ENOENT && path == live)
        fail(EXIT_FAILURE,
             "there is no process %d; for one that has ended, give a saved copy of %s to --maps",
             maps->wanted, path);

    struct evidence evidence = {.is_this_boot = path == live};
    char line[PATH_MAX + 256];
    struct stat status;

    /* A file in /proc has no size, and its time says nothing. */
    if (file != NULL && fstat(fileno(file), &status) == 0 && status.st_size > 0)
        evidence.seen_by = status.st_mtim;
    for (size_t number = 1; file != NULL && fgets(line, sizeof(line), file) != NULL; number++) {
        const bool is_binary = line[0] == '\0';
        for (size_t length = strlen(line); length > 0 && isspace((unsigned char)line[length - 1]);)
            line[--length] = '\0';

        const char *text = line + strspn(line, BYTE_ORDER_MARK);
        const char *fault =
            *text != '\0' || is_binary ? add_line(&maps->process, text, &evidence) : NULL;
        if (fault != NULL)
            fail(EXIT_FAILURE, "%s, line %zu: %s", path, number, fault);
    }
    if (file == NULL || ferror(file))
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    fclose(file);
    if (maps->process.count == 0)
        fail(EXIT_FAILURE, "%s lists no mappings; had the process already ended?", path);
}
