#include "program.h"

#include "preload/preload.h"
#include "status.h"

#include "support/sys.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

union elf_header {
    unsigned char identity[EI_NIDENT];
    Elf32_Ehdr narrow;
    Elf64_Ehdr wide;
};

/* 0, or the errno that exec would give. */
static int check_runnable(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : EACCES;
}

static int search_path(const char *name, char path[PATH_MAX])
{
    const char *directory = getenv("PATH") != NULL ? getenv("PATH") : _PATH_DEFPATH;
    int error = ENOENT;

    for (;;) {
        const int length = (int)strcspn(directory, ":");
        const int size =
            snprintf(path, PATH_MAX, "%.*s%s%s", length, directory, length > 0 ? "/" : "", name);
        const int found = size < PATH_MAX ? check_runnable(path) : ENAMETOOLONG;

        if (found == 0 || found == ENOMEM) /* or a namesake further on would run */
            return found;
        if (found == EACCES && access(path, F_OK) == 0)
            error = EACCES;
        if (directory[length] == '\0')
            return error;
        directory += length + 1;
    }
}

/* A file that may not be read is taken for a dynamic program. A shortage is no such evidence. */
static long unless_short(long result)
{
    if (sys_is_resource_error(sys_result(result)))
        fail_with(errno, "the program's file cannot be read");
    return result;
}

static bool read_elf_header(int fd, union elf_header *header)
{
    return unless_short(pread(fd, header, sizeof(*header), 0)) == sizeof(*header) &&
           memcmp(header->identity, ELFMAG, SELFMAG) == 0;
}

static bool has_interpreter(int fd, uint64_t table, unsigned count, unsigned entry_size)
{
    for (unsigned i = 0; i < count; i++) {
        uint32_t type = PT_NULL; /* the first member in both classes */
        if (unless_short(pread(fd, &type, sizeof(type), (off_t)(table + i * entry_size))) < 0)
            return false;
        if (type == PT_INTERP)
            return true;
    }
    return false;
}

static enum program_kind kind_of(int fd)
{
    union elf_header header;

    if (!read_elf_header(fd, &header))
        return PROGRAM_PRELOADABLE;
    if (header.identity[EI_CLASS] == ELFCLASS32 && header.narrow.e_machine == EM_386)
        return has_interpreter(fd, header.narrow.e_phoff, header.narrow.e_phnum,
                               header.narrow.e_phentsize)
                   ? PROGRAM_DYNAMIC_I386
                   : PROGRAM_STATIC;
    if (header.identity[EI_CLASS] == ELFCLASS64 && header.wide.e_machine == EM_X86_64 &&
        !has_interpreter(fd, header.wide.e_phoff, header.wide.e_phnum, header.wide.e_phentsize))
        return header.wide.e_type == ET_DYN ? PROGRAM_STATIC_PIE : PROGRAM_STATIC;
    return PROGRAM_PRELOADABLE;
}

void program_find(struct program *program, char **command)
{
    const char *name = command[0];
    const bool is_path = strchr(name, '/') != NULL;
    const int error = is_path ? check_runnable(name) : search_path(name, program->path);

    if (error == ENOENT && !is_path)
        fail(FAILURE_NOT_FOUND, "%s: not found in PATH%s", name,
             check_runnable(name) == 0 ? "; put ./ before a program of this directory" : "");
    if (error != 0)
        fail(error == ENOENT || error == ENOTDIR ? FAILURE_NOT_FOUND : FAILURE_CANNOT_RUN, "%s: %s",
             name, strerror(error));
    if (is_path)
        snprintf(program->path, sizeof(program->path), "%s", name);

    const int fd = (int)unless_short(open(program->path, O_RDONLY | O_CLOEXEC));
    program->command = command;
    program->kind = kind_of(fd);
    close(fd);
}

int program_holds_old_libpfm(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0)
        return sys_is_resource_error(-errno) ? -errno : 0;

    const size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    const int failure = -errno;
    close(fd);
    if (image == MAP_FAILED)
        return sys_is_resource_error(failure) ? failure : 0;

    const bool holds = memmem(image, size, OLD_LIBPFM_MARK, sizeof(OLD_LIBPFM_MARK)) != NULL;
    munmap(image, size);
    return holds;
}

/* As in a shell, a text file with no #! line is a script. */
static void exec_as_script(const struct program *program)
{
    char start[80];
    const int fd = open(program->path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = read(fd, start, sizeof(start));
    size_t count = 0;

    if (length < 0 || memchr(start, '\0', (size_t)length) != NULL)
        return;
    while (program->command[count] != NULL)
        count++;

    const char **words = calloc(count + 2, sizeof(*words));
    if (words == NULL)
        return;
    memcpy(words + 1, program->command, count * sizeof(*words));
    words[0] = _PATH_BSHELL;
    words[1] = program->path;
    execv(_PATH_BSHELL, (char **)words);
    free(words);
}

void program_exec(const struct program *program)
{
    execv(program->path, program->command);

    const int error = errno;
    if (error == ENOEXEC) {
        exec_as_script(program);
        fail(FAILURE_CANNOT_RUN, "%s: it is damaged, or built for another kind of machine",
             program->path);
    }
    if (error == ENOENT)
        fail(FAILURE_CANNOT_RUN, "%s: its %s is missing", program->path,
             program->kind == PROGRAM_DYNAMIC_I386
                 ? "loader, which comes with the i386 C library,"
                 : "interpreter (the #! line's program, or the dynamic loader)");
    fail(FAILURE_CANNOT_RUN, "%s: %s", program->path, strerror(error));
}
