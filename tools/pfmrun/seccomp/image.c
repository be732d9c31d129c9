/*
 * Reads what a program has mapped, from the mapped files. A read of its memory would make the pages
 * present, and the program would then take fewer page faults than it does by itself.
 */
#include "seccomp/image.h"

#include "support/sys.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/user.h>

/* These are bits of an entry in /proc/PID/pagemap. */
#define PAGE_IS_PRESENT (1ULL << 63)
#define PAGE_IS_SWAPPED (1ULL << 62)
#define PAGE_IS_OF_FILE (1ULL << 61)

static struct mapping parse_mapping(char *line)
{
    char *field = line;
    struct mapping mapping = {.line = line, .start = strtoull(line, &field, 16)};

    line[strcspn(line, "\n")] = '\0';
    mapping.end = strtoull(field + 1, &field, 16);
    mapping.is_constant = strncmp(field, " r-", 3) == 0;
    mapping.is_code = strncmp(field, " r-x", 4) == 0;
    mapping.offset = strtoull(strchrnul(field + 1, ' '), &field, 16);
    mapping.inode = strtoull(strchrnul(field + 1, ' '), &field, 10); /* behind the device */
    mapping.path = strchrnul(field, '/');
    return mapping;
}

int image_open(struct image *image, const struct request *request)
{
    const pid_t tid = request->frontend.tid;
    FILE *maps = fopen(process_path(tid, "maps").text, "re");
    char *line = NULL;
    size_t room = 0;

    *image = (struct image){request, .pagemap = -1};
    if (maps == NULL)
        return -errno;
    for (size_t size = 0; getline(&line, &size, maps) > 0; line = NULL, size = 0) {
        if (image->count == room) {
            room = 2 * room + 32;
            struct mapping *larger = realloc(image->mappings, room * sizeof(*larger));
            if (larger == NULL)
                break;
            image->mappings = larger;
        }
        image->mappings[image->count++] = parse_mapping(line);
    }
    const int result = feof(maps) ? 0 : -errno;
    free(line);
    fclose(maps);
    image->pagemap = open(process_path(tid, "pagemap").text, O_RDONLY | O_CLOEXEC);
    return result;
}

void image_close(struct image *image)
{
    for (size_t i = 0; i < image->count; i++)
        free(image->mappings[i].line);
    free(image->mappings);
    if (image->pagemap >= 0)
        close(image->pagemap);
}

/* The name may stand for a device, or for another file by now. */
static int open_if_mapped(const char *path, const struct mapping *mapping)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == mapping->inode
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
               : -1;
}

/* The kernel gives a path from the supervisor's root, or from that of another mount namespace. */
static int open_mapped_file(pid_t tid, const struct mapping *mapping)
{
    const struct process_path executable = process_path(tid, "exe");
    char path[PATH_MAX] = "";

    if (readlink(executable.text, path, sizeof(path) - 1) > 0 && strcmp(path, mapping->path) == 0)
        return open_if_mapped(executable.text, mapping);
    snprintf(path, sizeof(path), "%s%s", process_path(tid, "root").text, mapping->path);

    const int fd = open_if_mapped(path, mapping);
    return fd >= 0 ? fd : open_if_mapped(mapping->path, mapping);
}

/* Reads the pages that differ from the file, as after a relocation, a breakpoint or an injection.
 */
static bool read_private_pages(const struct image *image, uint64_t start, uint8_t *to, size_t size)
{
    uint64_t entries[512];

    for (size_t at = 0; at < size;) {
        const size_t count = MIN(howmany(size - at, PAGE_SIZE), COUNT_OF(entries));

        if (pread(image->pagemap, entries, count * sizeof(*entries),
                  (off_t)((start + at) / PAGE_SIZE * sizeof(*entries))) !=
            (ssize_t)(count * sizeof(*entries)))
            return false;
        for (size_t i = 0; i < count; i++, at += PAGE_SIZE)
            if ((entries[i] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED)) != 0 &&
                (entries[i] & PAGE_IS_OF_FILE) == 0 &&
                request_read(image->request, to + at, start + at, MIN(size - at, PAGE_SIZE)) < 0)
                return false;
    }
    return true;
}

ssize_t image_read(const struct image *image, const struct mapping *mapping, void *to, size_t size)
{
    const int fd = open_mapped_file(image->request->frontend.tid, mapping);
    const ssize_t got = fd >= 0 ? pread(fd, to, size, (off_t)mapping->offset) : -1;

    if (fd >= 0)
        close(fd);
    if (got >= 0 && read_private_pages(image, mapping->start, to, (size_t)got))
        return got;
    /* A library that has been deleted is left only in memory. */
    return request_read(image->request, to, mapping->start, size);
}
