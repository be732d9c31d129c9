/* Tells from an ELF file which frontend the program needs, and which libpfm it holds. */
#include "pfmrun.h"

#include "support/sys.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool has_interpreter(const char *image, size_t size, uint64_t table, unsigned count,
                            unsigned entry_size)
{
    uint32_t type = PT_NULL; /* the first member of an entry in both classes */

    for (; count > 0 && type != PT_INTERP && table <= size - sizeof(type); count--) {
        memcpy(&type, image + table, sizeof(type));
        table += entry_size;
    }
    return type == PT_INTERP;
}

static enum program_kind kind_of(const void *image, size_t size)
{
    const Elf32_Ehdr *narrow = image;
    const Elf64_Ehdr *wide = image;

    if (size < sizeof(*wide) || memcmp(image, ELFMAG, SELFMAG) != 0)
        return PROGRAM_PRELOADABLE;
    if (narrow->e_ident[EI_CLASS] == ELFCLASS32 && narrow->e_machine == EM_386)
        return has_interpreter(image, size, narrow->e_phoff, narrow->e_phnum, narrow->e_phentsize)
                   ? PROGRAM_DYNAMIC_I386
                   : PROGRAM_STATIC;
    if (wide->e_ident[EI_CLASS] == ELFCLASS64 && wide->e_machine == EM_X86_64 &&
        !has_interpreter(image, size, wide->e_phoff, wide->e_phnum, wide->e_phentsize))
        return PROGRAM_STATIC;
    return PROGRAM_PRELOADABLE;
}

int executable_inspect(const char *path, bool search_any, struct executable *executable)
{
    errno = 0; /* an empty file sets none */

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    const size_t size = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *image = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    const int failure = -errno;

    close(fd);
    *executable = (struct executable){.kind = PROGRAM_PRELOADABLE};
    if (image == MAP_FAILED)
        return sys_is_resource_error(failure) ? failure : 0;
    executable->kind = kind_of(image, size);
    if (size > EI_CLASS && (search_any || executable->kind != PROGRAM_PRELOADABLE)) {
        struct evidence evidence = {.is_i386 = ((const char *)image)[EI_CLASS] == ELFCLASS32};

        generation_scan_strings(&evidence, image, size);
        generation_scan_code(&evidence, image, size);
        executable->generation = generation_of(&evidence, ABI_V2);
    }
    munmap(image, size);
    return 0;
}
