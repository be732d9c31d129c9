/*
 * The library's /sys/kernel/perfmon. A file is a sealed memfd, made for the call. A directory must
 * be a real one, so it comes from a skeleton that the same generator wrote at build time.
 */
#include "hooks/paths.h"

#include "engine/engine.h"
#include "pmu/model.h"
#include "pmu/sysfs_tree.h"
#include "support/log.h"
#include "support/own_fd.h"
#include "support/settings.h"
#include "support/sys.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

static int current_facts(struct sysfs_facts *facts)
{
    const struct engine_usage usage = engine_usage();
    const int result = model_current(&facts->model);

    facts->interface = settings()->version_3 ? 3 : 2;
    facts->thread_contexts = usage.thread_contexts;
    facts->cpu_contexts = usage.cpu_contexts;
    facts->buffer_bytes = usage.buffer_bytes;
    return result;
}

static int open_file(const char *content, size_t length)
{
    const int seals = F_SEAL_SEAL | F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK;
    const int fd = SYS_INT(memfd_create, "perfmon", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return own_fd_refuse(-fd, "a file of " SYSFS_ROOT);

    const long written = SYS(write, fd, content, length);
    if (written != (long)length) {
        SYS(close, fd);
        return own_fd_refuse(written < 0 ? (int)-written : ENOSPC, "a file of " SYSFS_ROOT);
    }
    SYS(fchmod, fd, S_IRUSR | S_IRGRP | S_IROTH);
    SYS(fcntl, fd, F_ADD_SEALS, seals);
    return fd;
}

/* Opens a directory below `parent`, and closes that. Passes a failure on. */
static int descend(int parent, const char *path)
{
    if (parent < 0)
        return parent;

    const int fd = SYS_INT(openat, parent, path, DIRECTORY_FLAGS);
    SYS(close, parent);
    return fd;
}

static int open_directory(const struct model *model, const char *relative)
{
    char path[SYSFS_PATH_SIZE];
    int fd = SYS_INT(openat, AT_FDCWD, INSTALLED_SKELETON, DIRECTORY_FLAGS);

    if (fd < 0)
        fd = SYS_INT(openat, AT_FDCWD, UNINSTALLED_SKELETON, DIRECTORY_FLAGS);
    sysfs_tree_normalise(relative, path);
    fd = descend(descend(fd, model->name), path[0] == '\0' ? "." : path);
    if (fd >= 0)
        return fd;
    if (fd == -EMFILE || fd == -ENFILE)
        return own_fd_refuse(-fd, "a directory of " SYSFS_ROOT);
    return refuse(-fd,
                  "the directories of " SYSFS_ROOT " come from %s, which gives %s: install "
                  "pfmcompat on this machine",
                  INSTALLED_SKELETON, text_errno(-fd));
}

/* The program's open must return the lowest free number, which the stand-in has just taken. */
static int make_way(int fd)
{
    const int moved = SYS_INT(fcntl, fd, F_DUPFD_CLOEXEC, fd + 1L);
    if (moved < 0)
        return fd;

    SYS(close, fd);
    return moved;
}

int hooks_stand_in(const char *relative, struct stand_in *out)
{
    struct sysfs_facts facts;
    char content[SYSFS_CONTENT_SIZE];

    const int result = current_facts(&facts);
    if (result < 0)
        return result;

    const ssize_t length = sysfs_tree_read(&facts, relative, content);
    if (length < 0 && length != -EISDIR)
        return (int)length;
    if (out->for_writing)
        return refuse(EACCES, SYSFS_ROOT " is emulated and read-only: its limits are fixed, and "
                                         "PFMCOMPAT_LOG=trace replaces its debug switch");

    const int fd =
        length < 0 ? open_directory(facts.model, relative) : open_file(content, (size_t)length);
    if (fd < 0)
        return fd;

    struct text path = TEXT_IN(out->path);
    out->fd = make_way(fd);
    text_add(&path, "/proc/thread-self/fd/%d", out->fd);
    return 0;
}

EXPORTED int pfmc_private_stand_in(const char *relative, struct stand_in *out)
{
    return hooks_stand_in(relative, out);
}
