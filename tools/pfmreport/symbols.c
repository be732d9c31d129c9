#include "symbols.h"

#include "common/message.h"

#include <ctype.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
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

struct symbols {
    struct region *regions; /* in rising order */
    size_t count;
    size_t capacity;
    Dwfl *dwfl;
    /* elfutils walks a whole symbol table for each address, so its latest answer is kept. */
    struct place latest;
    uint64_t latest_size;
};

static bool take_number(char **text, int base, const char *separators, uint64_t *number)
{
    *text += strspn(*text, " \t");
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, text, base);
    if (**text == '\0')
        return true;
    return strchr(separators, *(*text)++) != NULL;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE [NAME] */
static bool parse_region(char *line, struct region *region)
{
    uint64_t ignored = 0;

    if (!take_number(&line, 16, "-", &region->start) ||
        !take_number(&line, 16, " \t", &region->end))
        return false;
    line += strspn(line, " \t");
    line += strspn(line, "rwxsp-");
    if (!take_number(&line, 16, " \t", &ignored) || !take_number(&line, 16, ":", &ignored) ||
        !take_number(&line, 16, " \t", &ignored) || !take_number(&line, 10, " \t", &region->inode))
        return false;
    line += strspn(line, " \t");
    region->name = *line != '\0' ? line : "[anonymous]";
    return region->start < region->end;
}

static char *trimmed(char *line)
{
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    for (size_t length = strlen(line); length > 0 && isspace((unsigned char)line[length - 1]);)
        line[--length] = '\0';
    return line;
}

static bool add_region(struct symbols *symbols, struct region region)
{
    region.object_start = region.start;
    if (symbols->count > 0) {
        const struct region *previous = &symbols->regions[symbols->count - 1];
        if (region.start < previous->end)
            return false;
        if (strcmp(previous->name, region.name) == 0)
            region.object_start = previous->object_start;
    }
    if (symbols->count == symbols->capacity) {
        symbols->capacity = 2 * symbols->capacity + 64;
        symbols->regions =
            must_have(reallocarray(symbols->regions, symbols->capacity, sizeof(region)));
    }
    region.name = must_have(strdup(region.name));
    symbols->regions[symbols->count++] = region;
    return true;
}

static void read_regions(struct symbols *symbols, const char *path)
{
    FILE *file = fopen(path, "re");
    char line[PATH_MAX + 256];

    if (file == NULL)
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    for (size_t number = 1; fgets(line, sizeof(line), file) != NULL; number++) {
        const bool is_binary = line[0] == '\0';
        char *text = trimmed(line);
        struct region region = {0};

        if (*text == '\0' && !is_binary)
            continue;
        if (!parse_region(text, &region))
            fail(EXIT_FAILURE, "%s, line %zu: not in the form of /proc/PID/maps", path, number);
        if (!add_region(symbols, region))
            fail(EXIT_FAILURE,
                 "%s, line %zu: the addresses go back; give one copy of one process's maps", path,
                 number);
    }
    if (ferror(file))
        fail(EXIT_FAILURE, "%s: %s", path, strerror(errno));
    fclose(file);
    if (symbols->count == 0)
        fail(EXIT_FAILURE, "%s lists no mappings; had the process already ended?", path);
}

static void report_modules(struct symbols *symbols)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
    };

    /* Otherwise elfutils would ask a server for each file's symbols. */
    unsetenv("DEBUGINFOD_URLS");
    symbols->dwfl = must_have(dwfl_begin(&callbacks));
    for (size_t i = 0; i < symbols->count; i++) {
        const struct region *region = &symbols->regions[i];
        const bool is_last = i + 1 == symbols->count || region[1].object_start == region[1].start;
        if (is_last && region->name[0] == '/')
            must_have(
                dwfl_report_module(symbols->dwfl, region->name, region->object_start, region->end));
    }
    dwfl_report_end(symbols->dwfl, NULL, NULL);
}

struct symbols *symbols_load(const char *maps_path)
{
    struct symbols *symbols = must_have(calloc(1, sizeof(*symbols)));
    read_regions(symbols, maps_path);
    report_modules(symbols);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (symbols == NULL)
        return;
    dwfl_end(symbols->dwfl);
    for (size_t i = 0; i < symbols->count; i++)
        free(symbols->regions[i].name);
    free(symbols->regions);
    free(symbols);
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

struct place symbols_find(struct symbols *symbols, uint64_t address)
{
    if (address - symbols->latest.start < symbols->latest_size)
        return symbols->latest;

    struct region *region =
        bsearch(&address, symbols->regions, symbols->count, sizeof(*region), compare_with_region);
    if (region == NULL)
        return (struct place){.object = "[not mapped]"};

    const struct place nameless = {.object = region->name, .start = region->object_start};
    if (region->name[0] != '/')
        return nameless;
    check_file(region);

    GElf_Sym symbol;
    GElf_Off offset = 0;
    const char *name = dwfl_module_addrinfo(dwfl_addrmodule(symbols->dwfl, address), address,
                                            &offset, &symbol, NULL, NULL, NULL);
    /* In a stripped file the nearest symbol is often another function's. */
    if (name == NULL || offset >= symbol.st_size)
        return nameless;
    symbols->latest = (struct place){region->name, name, address - offset};
    symbols->latest_size = symbol.st_size;
    return symbols->latest;
}
