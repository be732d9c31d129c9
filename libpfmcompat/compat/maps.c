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
    FILE *from = compat_stream(SYS_INT(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
    FILE *to = from != NULL ? open_memstream(&text, size) : NULL;

    if (to != NULL) {
        copy_corrected(from, to);
        fclose(to);
    }
    if (from != NULL)
        fclose(from);
    return text;
}

int compat_open_maps(pid_t monitor, const char *path)
{
    const int saved_errno = errno;
    const bool is_of_another = is_maps_of_another_process(monitor, path);
    int fd = -1;

    if (is_of_another)
        compat_prepare_pfmon(monitor);
    if (is_of_another && compat_is_old_monitor(monitor)) {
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
