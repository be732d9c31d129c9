/*
 * Opens the nodes of the sysfs tree without writing to disk. A file is a sealed memfd or a pipe.
 * A directory must be real, so directories come from a skeleton that is generated at build time.
 */
#include "sysfs/sysfs.h"

#include "support/log.h"
#include "support/own_fd.h"
#include "support/proc.h"
#include "support/sys.h"
#include "sysfs/skeleton_paths.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* A pipe can be read only once, but the limit on the size of files does not apply. */
static int open_pipe(const char *content, size_t length)
{
    int ends[2];
    const int result = SYS_INT(pipe2, ends, O_CLOEXEC);
    if (result < 0)
        return result;

    const long written = SYS(write, ends[1], content, length);
    SYS(close, ends[1]);
    if (written < 0)
        SYS(close, ends[0]);
    return written < 0 ? (int)written : ends[0];
}

static int open_file(const char *content, size_t length)
{
    void *mapping = NULL;
    const int fd = sys_sealed_memfd("perfmon", length, F_SEAL_FUTURE_WRITE, &mapping);
    if (fd < 0)
        return fd == -EFBIG ? open_pipe(content, length) : fd;

    memcpy(mapping, content, length);
    sys_unmap(mapping, length);
    SYS(fchmod, fd, S_IRUSR | S_IRGRP | S_IROTH);
    return fd;
}

/* Opens a directory below `parent`, and closes the parent. A negative `parent` is returned. */
static int descend(int parent, const char *path)
{
    if (parent < 0)
        return parent;

    const int fd = SYS_INT(openat, parent, path, DIRECTORY_FLAGS);
    SYS(close, parent);
    return fd;
}

/* Finds the skeleton of an installation that has been moved, or of a build directory. */
static __attribute__((noinline)) int open_nearby_skeleton(const struct model *model)
{
    /* These lead from the directories of the library, the drop-in and the tools to the skeleton. */
    static const char *const PLACES[] = {
        "pfmcompat/sysfs", "../../sysfs",       SKELETON_FROM_BINDIR,
        "sysfs/sysfs",     "../../sysfs/sysfs", "../../libpfmcompat/sysfs/sysfs",
    };
    char home[PATH_MAX];
    int fd = -ENOENT;

    /* Whoever runs a setuid program may have linked it into a directory that they control. */
    if (getauxval(AT_SECURE) != 0)
        return fd;

    const int found = proc_mapped_file((uintptr_t)open_nearby_skeleton, home, sizeof(home));
    if (found < 0)
        return sys_is_resource_error(found) ? found : fd;
    strrchr(home, '/')[1] = '\0';
    for (size_t i = 0; i < COUNT_OF(PLACES) && fd < 0 && !sys_is_resource_error(fd); i++) {
        const int start = SYS_INT(openat, AT_FDCWD, home, O_PATH | O_CLOEXEC);
        fd = descend(descend(start, PLACES[i]), model->name);
    }
    return fd;
}

static int open_directory(const struct model *model, const char *relative)
{
    char path[SYSFS_PATH_SIZE];
    int fd = descend(SYS_INT(openat, AT_FDCWD, INSTALLED_SKELETON, DIRECTORY_FLAGS), model->name);

    if (fd < 0 && !sys_is_resource_error(fd))
        fd = open_nearby_skeleton(model);
    sysfs_tree_normalise(relative, path);
    fd = descend(fd, path[0] == '\0' ? "." : path);
    if (fd >= 0)
        return fd;
    if (sys_is_resource_error(fd))
        return own_fd_refuse(-fd, "a directory of " SYSFS_ROOT);
    return log_error(-fd,
                     "the directories of " SYSFS_ROOT " come from %s, which gives %s: install "
                     "pfmcompat on this machine",
                     INSTALLED_SKELETON, text_errno(-fd));
}

int sysfs_tree_open(const struct sysfs_facts *facts, const char *path, bool for_writing)
{
    char content[SYSFS_CONTENT_SIZE];
    const ssize_t length = sysfs_tree_read(facts, path, content);

    if (length < 0 && length != -EISDIR)
        return (int)length;
    if (for_writing)
        return log_error(EACCES, SYSFS_ROOT " is emulated and read-only: its limits are fixed, and "
                                            "PFMCOMPAT_LOG=trace replaces its debug switch");
    if (length < 0)
        return open_directory(facts->model, path);

    const int fd = open_file(content, (size_t)length);
    return fd >= 0 ? fd : own_fd_refuse(-fd, "a file of " SYSFS_ROOT);
}

int sysfs_use_current_model(struct sysfs_facts *facts)
{
    return model_current(&facts->model);
}
