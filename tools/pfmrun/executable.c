/* Tells from an ELF file which frontend the program needs, and which libpfm it holds. */
#include "executable.h"
#include "path_search.h"

#include "support/sys.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

/* These are the kernel's limits on #! lines. */
#define FIRST_LINE_SIZE  256
#define MAX_INTERPRETERS 5

static bool has_segment(const char *image, size_t size, uint32_t wanted)
{
    const Elf32_Ehdr *narrow = (const void *)image;
    const Elf64_Ehdr *wide = (const void *)image;
    const bool is_wide = image[EI_CLASS] == ELFCLASS64;
    uint64_t table = is_wide ? wide->e_phoff : narrow->e_phoff;
    uint32_t type = PT_NULL; /* the first member of an entry in both classes */

    for (unsigned count = is_wide ? wide->e_phnum : narrow->e_phnum;
         count > 0 && type != wanted && table <= size - sizeof(type); count--) {
        __builtin_memcpy(&type, image + table, sizeof(type));
        table += is_wide ? wide->e_phentsize : narrow->e_phentsize;
    }
    return type == wanted;
}

static enum program_kind kind_of(const void *image, size_t size)
{
    const Elf32_Ehdr *narrow = image;
    const Elf64_Ehdr *wide = image;

    if (size < sizeof(*wide) || strncmp(image, ELFMAG, SELFMAG) != 0)
        return PROGRAM_PRELOADABLE;
    if (narrow->e_ident[EI_CLASS] == ELFCLASS32 && narrow->e_machine == EM_386)
        return has_segment(image, size, PT_INTERP) ? PROGRAM_DYNAMIC_I386 : PROGRAM_STATIC;
    if (wide->e_ident[EI_CLASS] == ELFCLASS64 && wide->e_machine == EM_X86_64 &&
        !has_segment(image, size, PT_INTERP))
        return PROGRAM_STATIC;
    return PROGRAM_PRELOADABLE;
}

/* Opens the file that the kernel will load: for a script, the interpreter of its #! line. */
static int open_image(const char *path)
{
    char line[FIRST_LINE_SIZE + 1];

    for (int depth = 0;; depth++) {
        const int fd = SYS_INT(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        const long size = fd >= 0 ? SYS(pread64, fd, line, (long)FIRST_LINE_SIZE, 0L) : 0;

        if (size < 2 || line[0] != '#' || line[1] != '!' || depth == MAX_INTERPRETERS)
            return fd;
        SYS(close, fd);
        line[size] = '\0';

        char *name = line + 2 + strspn(line + 2, " \t");
        name[strcspn(name, " \t\n")] = '\0';
        if (path_check_runnable(name) != 0)
            return -ENOEXEC;
        path = name;
    }
}

static bool gains_rights(int fd, const struct stat *status)
{
    const bool sets_group = (status->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
    const uid_t user = getuid();

    return ((status->st_mode & S_ISUID) != 0 ? status->st_uid : geteuid()) != user ||
           (sets_group ? status->st_gid : getegid()) != getgid() ||
           (user != 0 && SYS(fgetxattr, fd, "security.capability", NULL, 0L) > 0);
}

static bool has_string(const char *image, size_t size, const char *string)
{
    return memmem(image, size, string, strlen(string) + 1) != NULL;
}

/* These are PAPI's names from the time of perfmon2. Later ones have a minor number too. */
static bool names_old_papi(const char *image, size_t size)
{
    static const char NAMES[][16] = {"libpapi.so", "libpapi.so.3", "libpapi.so.4", "libpapi.so.5"};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (has_string(image, size, NAMES[i]))
            return true;
    return false;
}

static void search_image(const char *image, size_t size, struct executable *executable)
{
    const struct generation *generation = &executable->generation;
    struct evidence evidence = {.is_i386 = image[EI_CLASS] == ELFCLASS32};

    /* The caller may be measured, and perf_event counts no page faults for this (Linux 5.14). */
    SYS(madvise, image, size, (long)MADV_POPULATE_READ);
    generation_scan_strings(&evidence, image, size);
    generation_scan_code(&evidence, image, size);
    executable->generation = generation_of(&evidence, ABI_V2);

    const bool is_static = executable->kind == PROGRAM_STATIC;
    const bool may_load = !is_static && !generation->holds_pfmcompat;
    /* Every static glibc has thread-local variables. */
    executable->is_bare =
        is_static && generation->may_bypass_libc && !has_segment(image, size, PT_TLS);
    /* Twelve successive numbers that no release had are too little to go by. */
    executable->has_libpfm =
        (generation->numbering != NUMBERING_NO_LIBPFM && generation->abi != ABI_GENERATIONS) ||
        (may_load && has_string(image, size, "libpfm.so.3"));
    executable->may_use_perfmon = executable->has_libpfm || generation->mentions_sysfs ||
                                  (may_load && names_old_papi(image, size));
}

int executable_inspect(const char *path, bool search_any, struct executable *executable)
{
    struct stat status = {0};
    const int fd = open_image(path);
    const long result = fd >= 0 ? SYS(fstat, fd, &status) : fd;
    const size_t size = (size_t)status.st_size;
    const long mapped =
        size > 0 ? SYS(mmap, NULL, size, (long)PROT_READ, (long)MAP_PRIVATE, (long)fd, 0L) : result;
    const char *image = (const char *)mapped;

    *executable = (struct executable){.kind = PROGRAM_PRELOADABLE,
                                      .ignores_preload = mapped > 0 && gains_rights(fd, &status)};
    if (fd >= 0)
        SYS(close, fd);
    if (mapped <= 0)
        return sys_is_resource_error(mapped) ? (int)mapped : 0;
    executable->kind = kind_of(image, size);
    if ((search_any || executable->ignores_preload || executable->kind != PROGRAM_PRELOADABLE) &&
        size > EI_CLASS && strncmp(image, ELFMAG, SELFMAG) == 0 && !generation_is_go(image, size))
        search_image(image, size, executable);
    SYS(munmap, image, size);
    return 0;
}
