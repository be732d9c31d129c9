/* Tells from an ELF file which frontend the program needs, and which libpfm it holds. */
#include "executable.h"

#include "support/sys.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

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

int executable_inspect(const char *path, bool search_any, struct executable *executable)
{
    const int fd = SYS_INT(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const long end = fd >= 0 ? SYS(lseek, fd, 0L, SEEK_END) : fd;
    const long mapped =
        end > 0 ? SYS(mmap, NULL, end, (long)PROT_READ, (long)MAP_PRIVATE, (long)fd, 0L) : end;
    const char *image = (const char *)mapped;
    const size_t size = (size_t)end;

    if (fd >= 0)
        SYS(close, fd);
    *executable = (struct executable){.kind = PROGRAM_PRELOADABLE};
    if (mapped <= 0)
        return sys_is_resource_error(mapped) ? (int)mapped : 0;
    executable->kind = kind_of(image, size);
    if ((search_any || executable->kind != PROGRAM_PRELOADABLE) && size > EI_CLASS &&
        strncmp(image, ELFMAG, SELFMAG) == 0 && !generation_is_go(image, size)) {
        struct evidence evidence = {.is_i386 = image[EI_CLASS] == ELFCLASS32};

        generation_scan_strings(&evidence, image, size);
        generation_scan_code(&evidence, image, size);
        executable->generation = generation_of(&evidence, ABI_V2);
        /* Every static glibc has thread-local variables. */
        executable->is_bare = executable->kind == PROGRAM_STATIC &&
                              executable->generation.may_bypass_libc &&
                              !has_segment(image, size, PT_TLS);
    }
    SYS(munmap, image, size);
    return 0;
}
