/* Says what lies at an address of one process, from its maps and the ELF files named there. */
#include "pfmreport.h"

#include <ctype.h>
#include <elfutils/libdwfl.h>
#include <limits.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct region {
    uint64_t start;
    uint64_t end;
    uint64_t inode;
    char *name;
    uint64_t object_start; /* of the run of regions that have this name */
    bool checked;
};

static struct region *regions; /* in rising order */
static size_t region_count;
static Dwfl *dwfl;

/* elfutils walks a whole symbol table for each address, so its latest answer is kept. */
static struct place latest;
static uint64_t latest_size;

/* A line is START-END PERMISSIONS OFFSET MAJOR:MINOR INODE [NAME]. Returns NULL, or the fault. */
static const char *add_region(const char *line)
{
    const struct region *previous = region_count > 0 ? &regions[region_count - 1] : NULL;
    struct region region = {0};
    int name = 0;

    // NOLINTNEXTLINE(cert-err34-c): a number that is too large only gives a range without samples
    sscanf(line, "%" SCNx64 "-%" SCNx64 " %*[rwxsp-] %*x %*x:%*x %" SCNu64 " %n", &region.start,
           &region.end, &region.inode, &name);
    if (name == 0 || region.start >= region.end)
        return "not in the form of /proc/PID/maps";
    if (previous != NULL && region.start < previous->end)
        return "the addresses go back; give one copy of one process's maps";
    region.name = must_have(strdup(line[name] != '\0' ? line + name : "[anonymous]"));
    region.object_start = previous != NULL && strcmp(previous->name, region.name) == 0
                              ? previous->object_start
                              : region.start;
    regions = must_have(reallocarray(regions, region_count + 1, sizeof(region)));
    regions[region_count++] = region;
    return NULL;
}

static void read_regions(const char *path)
{
    FILE *file = fopen(path, "re");
    char line[PATH_MAX + 256];

    for (size_t number = 1; file != NULL && fgets(line, sizeof(line), file) != NULL; number++) {
        const bool is_binary = line[0] == '\0';
        for (size_t length = strlen(line); length > 0 && isspace((unsigned char)line[length - 1]);)
            line[--length] = '\0';

        const char *text = line + strspn(line, BYTE_ORDER_MARK);
        const char *fault = *text != '\0' || is_binary ? add_region(text) : NULL;
        if (fault != NULL)
            fail(EXIT_FAILURE, "%s, line %zu: %s", path, number, fault);
    }
    if (file == NULL || ferror(file))
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    fclose(file);
    if (region_count == 0)
        fail(EXIT_FAILURE, "%s lists no mappings; had the process already ended?", path);
}

void symbols_load(const char *maps_path)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
    };

    read_regions(maps_path);
    /* With this variable, elfutils would ask a server for each file's symbols. */
    unsetenv("DEBUGINFOD_URLS");
    dwfl = must_have(dwfl_begin(&callbacks));
    for (size_t i = 0; i < region_count; i++) {
        const struct region *region = &regions[i];
        const bool is_last = i + 1 == region_count || region[1].object_start == region[1].start;
        if (is_last && region->name[0] == '/')
            must_have(dwfl_report_module(dwfl, region->name, region->object_start, region->end));
    }
    dwfl_report_end(dwfl, NULL, NULL);
}

static int compare_with_region(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct region *region = element;
    return (address >= region->end) - (address < region->start);
}

/* A program that was rebuilt after it was sampled would lend the samples wrong names. */
static void check_file(struct region *region)
{
    struct stat file;

    if (region->checked)
        return;
    region->checked = true;
    if (stat(region->name, &file) != 0)
        warning("no symbols for %s: %s", region->name, strerror(errno));
    else if (file.st_ino != region->inode)
        warning("%s is not the file that was mapped (inode %ju, not %" PRIu64
                "): its names are wrong unless it is a copy",
                region->name, (uintmax_t)file.st_ino, region->inode);
}

struct place symbols_find(uint64_t address)
{
    if (address - latest.start < latest_size)
        return latest;

    struct region *region =
        bsearch(&address, regions, region_count, sizeof(*region), compare_with_region);
    if (region == NULL)
        return (struct place){.object = "[not mapped]"};

    const struct place nameless = {.object = region->name, .start = region->object_start};
    if (region->name[0] != '/')
        return nameless;
    check_file(region);

    GElf_Sym symbol;
    GElf_Off offset = 0;
    const char *name = dwfl_module_addrinfo(dwfl_addrmodule(dwfl, address), address, &offset,
                                            &symbol, NULL, NULL, NULL);
    /* In a stripped file the nearest symbol is often another function's. */
    if (name == NULL || offset >= symbol.st_size)
        return nameless;
    latest = (struct place){region->name, name, address - offset};
    latest_size = symbol.st_size;
    return latest;
}
