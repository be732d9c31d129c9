/* A program's file, from which pfmrun chooses the frontend. Nothing is run. */
#include "fuzz.h"

#include "pfmrun.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int file = memfd_create("program", 0);
    struct executable program;
    char path[32];

    check(write(file, data, size) == (ssize_t)size);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    check(executable_inspect(path, true, &program) == 0);
    close(file);
    if (size >= 2 && memcmp(data, "#!", 2) == 0) /* the findings are about another file */
        return 0;

    const bool is_elf = size >= sizeof(Elf32_Ehdr) && memcmp(data, ELFMAG, SELFMAG) == 0;
    check(program.kind == PROGRAM_PRELOADABLE || is_elf);
    check(program.kind != PROGRAM_DYNAMIC_I386 || data[EI_CLASS] == ELFCLASS32);
    check(program.generation.numbering != NUMBERING_SYSFS ||
          memmem(data, size, SYSFS_NUMBERS_FILE, strlen(SYSFS_NUMBERS_FILE)) != NULL);
    return 0;
}
