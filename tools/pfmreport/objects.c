/* Finds the symbols of mapped files, the vDSO and the kernel, if they are the ones that were
 * sampled. */
#include "pfmreport.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

#define DELETED " (deleted)"

/* libstdc++ has this function, but declares it only for C++. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

struct symbol {
    uint64_t start, size;
    char *name;
    size_t rank; /* among aliases, the symbol of the lowest rank gives the name */
};

struct object {
    const char *name;
    struct perf_mmap2_record mapped; /* only its build id or inode counts */
    struct evidence evidence;

    bool was_loaded;
    GElf_Phdr code[4]; /* the executable segments */
    size_t code_count;
    struct symbol *symbols;
    size_t count;
};

const char *intern(const char *text)
{
    static void *texts;
    const char **found = must_have(tsearch(text, &texts, (__compar_fn_t)strcmp));

    if (*found == text)
        *found = must_have(strdup(text));
    return *found;
}

static int compare_objects(const void *left, const void *right)
{
    const struct object *a = left;
    const struct object *b = right;
    const size_t size =
        offsetof(struct perf_mmap2_record, protection) - offsetof(struct perf_mmap2_record, major);

    if (a->name != b->name)
        return COMPARE(a->name, b->name);
    if (a->evidence.is_this_boot != b->evidence.is_this_boot)
        return COMPARE(a->evidence.is_this_boot, b->evidence.is_this_boot);
    if (a->evidence.seen_by.tv_sec != b->evidence.seen_by.tv_sec)
        return COMPARE(a->evidence.seen_by.tv_sec, b->evidence.seen_by.tv_sec);
    if (a->evidence.seen_by.tv_nsec != b->evidence.seen_by.tv_nsec)
        return COMPARE(a->evidence.seen_by.tv_nsec, b->evidence.seen_by.tv_nsec);
    return memcmp(&a->mapped.build_id_size, &b->mapped.build_id_size, size);
}

struct object *object_of(const char *name, const struct perf_mmap2_record *mapped,
                         const struct evidence *evidence)
{
    static void *objects;
    const struct object key = {.name = intern(name), .mapped = *mapped, .evidence = *evidence};
    struct object **found = must_have(tsearch(&key, &objects, compare_objects));

    if (*found == &key)
        *found = memcpy(must_have(malloc(sizeof(key))), &key, sizeof(key));
    return *found;
}

static void add_symbol(struct object *object, uint64_t start, uint64_t size, const char *name,
                       size_t rank)
{
    if (powerof2(object->count))
        object->symbols =
            must_have(reallocarray(object->symbols, 2 * object->count + 1, sizeof(struct symbol)));
    object->symbols[object->count++] =
        (struct symbol){start, size, must_have(strdup(name)), rank * 256 + strspn(name, "_")};
}

/* The best of a symbol's aliases comes last, where the search finds it. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->rank != b->rank ? COMPARE(b->rank, a->rank)
                              : COMPARE(strlen(a->name), strlen(b->name));
}

static void read_symbols(struct object *object, Dwfl_Module *module)
{
    Dwarf_Addr bias = 0;
    Elf *elf = dwfl_module_getelf(module, &bias);
    const size_t room = sizeof(object->code) / sizeof(object->code[0]);
    GElf_Phdr segment;

    for (int i = 0; object->code_count < room && gelf_getphdr(elf, i, &segment) != NULL; i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            object->code[object->code_count++] = segment;
    for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
        GElf_Sym symbol;
        GElf_Addr start = 0;
        GElf_Word section = 0;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &start, &section, NULL, NULL);

        if (name == NULL || symbol.st_size == 0 || section == SHN_UNDEF ||
            section == (GElf_Word)-1 || GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;

        const int binding = GELF_ST_BIND(symbol.st_info);
        add_symbol(object, start - bias, symbol.st_size, name,
                   binding == STB_GLOBAL  ? 0
                   : binding == STB_LOCAL ? 1
                                          : 2);
    }
    if (object->count > 0)
        qsort(object->symbols, object->count, sizeof(struct symbol), compare_symbols);
}

/* A new file often gets the inode number of the file that it replaces, so the times count too. */
static bool is_same_file(const struct object *object, int fd)
{
    const struct timespec seen_by = object->evidence.seen_by;
    struct stat file;
    long generation = 0;

    if (fstat(fd, &file) != 0 || file.st_ino != object->mapped.ino)
        return false;
    if (object->mapped.ino_generation != 0 && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)object->mapped.ino_generation)
        return false;
    return seen_by.tv_sec == 0 || file.st_ctim.tv_sec < seen_by.tv_sec ||
           (file.st_ctim.tv_sec == seen_by.tv_sec && file.st_ctim.tv_nsec <= seen_by.tv_nsec);
}

/* Takes over `fd`. Returns NULL if the file gave the symbols, else why not. */
static const char *load_from(struct object *object, int fd, bool is_trusted)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    static const char CHANGED[] = "it is not the file that was mapped; it was rebuilt or replaced, "
                                  "or the process saw other files";
    const bool has_id = object->mapped.header.misc & PERF_DATA_MISC_BUILD_ID;

    if (!is_trusted && !has_id && !is_same_file(object, fd)) {
        close(fd);
        return CHANGED;
    }
    /* With this variable, elfutils would ask a server for each file's symbols. */
    unsetenv("DEBUGINFOD_URLS");

    Dwfl *dwfl = must_have(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_report_elf(dwfl, object->name, object->name, fd, 0, true);
    const char *fault = module == NULL ? "it is not an ELF file" : NULL;
    const unsigned char *id = NULL;
    GElf_Addr unused = 0;

    dwfl_report_end(dwfl, NULL, NULL);
    if (module == NULL)
        close(fd);
    else if (has_id &&
             (dwfl_module_build_id(module, &id, &unused) != object->mapped.build_id_size ||
              id == NULL ||
              memcmp(id, object->mapped.build_id,
                     MIN(object->mapped.build_id_size, sizeof(object->mapped.build_id))) != 0))
        fault = CHANGED;
    else
        read_symbols(object, module);
    dwfl_end(dwfl);
    return fault;
}

static const char *load_path(struct object *object, const char *path)
{
    struct stat file;

    /* Opening a device or a pipe could have effects, or block. */
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return "it is not a regular file";

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? strerror(errno) : load_from(object, fd, false);
}

/* While the process lives, /proc leads into its container, and to files that have been deleted. */
static const char *load_file(struct object *object, const struct mapping *mapping, uint32_t pid)
{
    const char *deleted = strstr(object->name, DELETED);
    const int length =
        (int)(deleted != NULL ? (size_t)(deleted - object->name) : strlen(object->name));
    char paths[4][PATH_MAX + 64];

    snprintf(paths[0], sizeof(paths[0]), "%.*s", length, object->name);
    snprintf(paths[1], sizeof(paths[1]), "/proc/%u/root%.*s", pid, length, object->name);
    snprintf(paths[2], sizeof(paths[2]), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
             mapping->start, mapping->end);
    snprintf(paths[3], sizeof(paths[3]), "/proc/%u/exe", pid);
    for (size_t i = 1; object->evidence.is_this_boot && i < sizeof(paths) / sizeof(paths[0]); i++)
        if (load_path(object, paths[i]) == NULL)
            return NULL;
    return load_path(object, paths[0]);
}

/* Every 64-bit process of one boot has the same vDSO, so pfmreport's own serves. */
static const char *load_vdso(struct object *object, const struct mapping *mapping)
{
    const ElfW(Ehdr) *image =
        (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)

    if (!object->evidence.is_this_boot || image == NULL)
        return "it may be another kernel's";
    if (mapping->start <= UINT32_MAX)
        return "the process was a 32-bit one";

    const int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd < 0 ||
        write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) < 0)
        fail(EXIT_FAILURE, "cannot copy the vDSO: %s", strerror(errno));
    return load_from(object, fd, true);
}

static void load(struct object *object, const struct mapping *mapping, uint32_t pid)
{
    const char *fault = NULL;

    object->was_loaded = true;
    if (strcmp(object->name, "[vdso]") == 0)
        fault = load_vdso(object, mapping);
    else if (strcmp(object->name, PERF_DATA_REPLACED) == 0)
        fault = "a library was replaced between two looks at the process; the follow command sees "
                "each change";
    else if (object->name[0] == '/')
        fault = load_file(object, mapping, pid);
    if (fault != NULL)
        warning("no symbols for %s: %s", object->name, fault);
}

/* In a stripped file the nearest symbol is often another function's, so the size is checked. */
static struct place find_symbol(const struct object *object, uint64_t address)
{
    const size_t most_nested = 8;
    size_t after = 0;

    for (size_t end = object->count; after < end;) {
        const size_t middle = after + (end - after) / 2;
        if (object->symbols[middle].start <= address)
            after = middle + 1;
        else
            end = middle;
    }
    for (size_t i = after; i > 0 && after - i < most_nested; i--) {
        struct symbol *symbol = &object->symbols[i - 1];
        if (address - symbol->start >= symbol->size)
            continue;

        char *plain = strncmp(symbol->name, "_Z", 2) == 0
                          ? __cxa_demangle(symbol->name, NULL, NULL, NULL)
                          : NULL;
        if (plain != NULL) {
            free(symbol->name);
            symbol->name = plain;
        }
        return (struct place){object->name, symbol->name, address - symbol->start, symbol->start};
    }
    return object_place(object);
}

struct place object_place(const struct object *object)
{
    return (struct place){.object = object->name};
}

/* The mapping's own offset places the file, so that other mappings of the file do not mislead. */
struct place object_find(const struct mapping *code, uint32_t pid, uint64_t address)
{
    struct object *object = code->object;

    if (!object->was_loaded)
        load(object, code, pid);
    for (const GElf_Phdr *segment = object->code; segment < object->code + object->code_count;
         segment++)
        if (code->offset < segment->p_offset + segment->p_filesz &&
            segment->p_offset < code->offset + (code->end - code->start))
            return find_symbol(object, address - code->start + code->offset - segment->p_offset +
                                           segment->p_vaddr);
    return object_place(object);
}

/* kallsyms gives no sizes. A function ends at the next symbol, or in doubt with its page. */
static void load_kernel(struct object *kernel)
{
    const uint64_t most_size = 1 << 17;
    FILE *file = fopen("/proc/kallsyms", "re");
    char line[1024];

    while (file != NULL && fgets(line, sizeof(line), file) != NULL) {
        char *rest = NULL;
        const uint64_t start = strtoull(line, &rest, 16);
        if (start != 0 && strlen(rest) > 3 && strchr("tTwW", rest[1]) != NULL) {
            rest[3 + strcspn(rest + 3, "\t\n")] = '\0';
            add_symbol(kernel, start, 0, rest + 3, rest[1] != 'T');
        }
    }
    if (file != NULL)
        fclose(file);
    if (kernel->count == 0) {
        warning("no symbols for the kernel: /proc/kallsyms hides them; run as root, or lower "
                "kernel.kptr_restrict and kernel.perf_event_paranoid");
        return;
    }
    qsort(kernel->symbols, kernel->count, sizeof(struct symbol), compare_symbols);
    for (size_t i = 0; i < kernel->count; i++) {
        const uint64_t start = kernel->symbols[i].start;
        const uint64_t gap =
            i + 1 < kernel->count ? kernel->symbols[i + 1].start - start : UINT64_MAX;
        kernel->symbols[i].size = gap <= most_size ? gap : 4096 - start % 4096;
    }
}

struct place kernel_find(uint64_t address, bool is_this_boot)
{
    static struct object kernels[2] = {{.name = "[kernel]"}, {.name = "[kernel]"}};
    struct object *kernel = &kernels[is_this_boot];

    if (!kernel->was_loaded && is_this_boot)
        load_kernel(kernel);
    else if (!kernel->was_loaded)
        warning("no symbols for the kernel: it moves at each boot, and nothing shows that the "
                "samples are from this one; perf.data and --pid do");
    kernel->was_loaded = true;
    return find_symbol(kernel, address);
}
