/*
 * Gives pfmon a /proc/PID/maps in which each file's code begins at the file's load address. pfmon
 * adds a symbol's value to the start of the executable mapping, and today's linkers put read-only
 * data below that mapping.
 */
#include "compat/compat.h"

#include "support/log.h"
#include "support/sys.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* pfmon is known by its banner, and by the format with which it reads a line of the maps. */
static bool holds_pfmons_text(const char *program, size_t size)
{
    /* Each text is split, so that a program with this library inside does not match. */
    static const char *const TEXTS[][2] = {{"pfmon ", "version "}, {"%lx-%*x ", "%s %lx"}};
    bool holds = true;

    for (size_t i = 0; holds && i < COUNT_OF(TEXTS); i++) {
        char storage[32];
        struct text text = TEXT_IN(storage);
        text_add(&text, "%s%s", TEXTS[i][0], TEXTS[i][1]);
        holds = memmem(program, size, storage, text.length) != NULL;
    }
    return holds;
}

static bool is_pfmon(pid_t monitor)
{
    char storage[32];
    struct text path = TEXT_IN(storage);
    void *program = NULL;

    text_add(&path, "/proc/%d/exe", monitor);

    const int fd = SYS_INT(openat, AT_FDCWD, storage, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    /* pfmon is small, and other programs must not pay for a long search. */
    const long size = SYS(lseek, fd, 0L, SEEK_END);
    if (size > 0 && size < 32L << 20)
        sys_map((size_t)size, PROT_READ, MAP_PRIVATE, fd, &program);
    SYS(close, fd);

    const bool found = program != NULL && holds_pfmons_text(program, (size_t)size);
    if (program != NULL)
        sys_unmap(program, (size_t)size);
    return found;
}

static bool is_maps_of_another_process(pid_t monitor, const char *path)
{
    if (strncmp(path, "/proc/", strlen("/proc/")) != 0)
        return false;

    const char *number = path + strlen("/proc/");
    const size_t digits = strspn(number, "0123456789");
    if (digits == 0 || strcmp(number + digits, "/maps") != 0)
        return false;

    /* Signal 0 asks whether the thread is the monitor's own. PAPI reads its own maps rightly. */
    return SYS(tgkill, monitor, (pid_t)text_number(number, 10), 0L) == -ESRCH;
}

/* The offset moves with the start, so that a reader who subtracts the offset is right as well. */
static void copy_corrected(FILE *from, FILE *to)
{
    char *line = NULL;
    size_t size = 0;
    uint64_t load_address = 0;
    uint64_t loaded_inode = 0;

    while (getline(&line, &size, from) > 0) {
        /* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
        char *end_field = NULL;
        const uint64_t start = strtoull(line, &end_field, 16);
        const char *permissions = strchr(end_field, ' ') + 1;
        char *device = NULL;
        const uint64_t offset = strtoull(strchr(permissions, ' '), &device, 16);
        const uint64_t inode = text_number(strchr(device + 1, ' '), 10);

        if (inode != loaded_inode) {
            loaded_inode = offset == 0 ? inode : 0;
            load_address = start;
        }
        if (loaded_inode != 0 && start != load_address && strncmp(permissions, "r-xp", 4) == 0)
            fprintf(to, "%08" PRIx64 "%.*s 00000000%s", load_address,
                    (int)(permissions + 4 - end_field), end_field, device);
        else
            fputs(line, to);
    }
    free(line);
}

/* Returns the corrected text, which the caller frees, or NULL. */
static char *read_corrected(const char *path, size_t *size)
{
    char *text = NULL;
    const int fd = SYS_INT(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    FILE *from = fd >= 0 ? fdopen(fd, "r") : NULL;
    FILE *to = from != NULL ? open_memstream(&text, size) : NULL;

    if (to != NULL) {
        copy_corrected(from, to);
        fclose(to);
    }
    if (from != NULL)
        fclose(from);
    else if (fd >= 0)
        SYS(close, fd);
    return text;
}

int compat_open_maps(pid_t monitor, const char *path)
{
    const int saved_errno = errno;
    int fd = -1;

    if (is_maps_of_another_process(monitor, path) &&
        (compat_has_moved_breakpoint(monitor) || is_pfmon(monitor))) {
        size_t size = 0;
        void *mapping = NULL;
        char *text = read_corrected(path, &size);

        if (text != NULL && size > 0 && (fd = sys_sealed_memfd("maps", size, 0, &mapping)) >= 0)
            sys_unmap(memcpy(mapping, text, size), size);
        else if (text != NULL && size > 0)
            log_warn("%s cannot be corrected (%s), so pfmon will name functions wrongly", path,
                     text_errno(-fd));
        free(text);
    }
    errno = saved_errno;
    return fd >= 0 ? fd : -1;
}
