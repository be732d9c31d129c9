/* Calls on a path under /sys/kernel/perfmon go on to libc with the path of a stand-in. */
#include "hooks/paths.h"

#include "hooks/chain.h"
#include "hooks/direct.h"
#include "sysfs/sysfs.h"

#include <string.h>

/* False, with errno, if the path is in the tree and has no stand-in. */
static bool substitute(const char **path, struct sysfs_backing *backing)
{
    const char *relative = within_tree(*path);
    if (relative == NULL)
        return true;

    const int saved_errno = errno;
    const int result = hooks_open_backing(relative, backing);
    errno = result < 0 ? -result : saved_errno;
    *path = backing->path;
    return result == 0;
}

static void release(const struct sysfs_backing *backing)
{
    if (backing->fd >= 0)
        SYS(close, backing->fd);
}

/* Replaces `path`, if it is in the tree, for the rest of the function; or returns `failure`. */
#define SUBSTITUTE(path, writing, failure)                                                         \
    __attribute__((cleanup(release))) struct sysfs_backing backing = {(writing), -1, ""};          \
    if (!substitute(&(path), &backing))                                                            \
    return failure

/* The tree has no symbolic links, but a stand-in is reached through one. */
#define SUBSTITUTED             (backing.fd >= 0)
#define FOLLOWING(flags, never) (SUBSTITUTED ? (flags) & ~(never) : (flags))

static bool mode_writes(const char *mode)
{
    return mode[0] != 'r' || strchr(mode, '+') != NULL;
}

static bool flags_write(int flags)
{
    return (flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY;
}

/* Each of these defines a hook that libc has under several names. */

#define FOPEN_HOOK(name)                                                                           \
    HOOK(FILE *, name, const char *path, const char *mode)                                         \
    {                                                                                              \
        SUBSTITUTE(path, mode_writes(mode), NULL);                                                 \
        return NEXT(name, direct_fopen)(path, mode);                                               \
    }

#define OPEN_HOOKS(name, fortified)                                                                \
    HOOK(int, name, const char *path, int flags, ...)                                              \
    {                                                                                              \
        SUBSTITUTE(path, flags_write(flags), -1);                                                  \
        return NEXT(name, direct_open)(path, FOLLOWING(flags, O_NOFOLLOW), OPEN_MODE(flags));      \
    }                                                                                              \
    HOOK(int, fortified, const char *path, int flags)                                              \
    {                                                                                              \
        SUBSTITUTE(path, flags_write(flags), -1);                                                  \
        return NEXT(fortified, direct_open_2)(path, FOLLOWING(flags, O_NOFOLLOW));                 \
    }

#define OPENAT_HOOKS(name, fortified)                                                              \
    HOOK(int, name, int directory, const char *path, int flags, ...)                               \
    {                                                                                              \
        SUBSTITUTE(path, flags_write(flags), -1);                                                  \
        return NEXT(name, direct_openat)(directory, path, FOLLOWING(flags, O_NOFOLLOW),            \
                                         OPEN_MODE(flags));                                        \
    }                                                                                              \
    HOOK(int, fortified, int directory, const char *path, int flags)                               \
    {                                                                                              \
        SUBSTITUTE(path, flags_write(flags), -1);                                                  \
        return NEXT(fortified, direct_openat_2)(directory, path, FOLLOWING(flags, O_NOFOLLOW));    \
    }

#define SCANDIR_HOOK(name)                                                                         \
    HOOK(int, name, const char *path, struct dirent ***entries, scandir_filter *filter,            \
         scandir_order *order)                                                                     \
    {                                                                                              \
        SUBSTITUTE(path, false, -1);                                                               \
        return NEXT(name, direct_scandir)(path, entries, filter, order);                           \
    }

/* Programs built before glibc 2.33 call the second name of each pair. */
#define STAT_HOOKS(name, direct, versioned, direct_versioned)                                      \
    HOOK(int, name, const char *path, struct stat *status)                                         \
    {                                                                                              \
        SUBSTITUTE(path, false, -1);                                                               \
        return SUBSTITUTED ? direct_stat(path, status) : NEXT(name, direct)(path, status);         \
    }                                                                                              \
    HOOK(int, versioned, int version, const char *path, struct stat *status)                       \
    {                                                                                              \
        SUBSTITUTE(path, false, -1);                                                               \
        return SUBSTITUTED ? direct_stat(path, status)                                             \
                           : NEXT(versioned, direct_versioned)(version, path, status);             \
    }

#define FSTATAT_HOOKS(name, versioned)                                                             \
    HOOK(int, name, int directory, const char *path, struct stat *status, int flags)               \
    {                                                                                              \
        SUBSTITUTE(path, false, -1);                                                               \
        return SUBSTITUTED ? direct_stat(path, status)                                             \
                           : NEXT(name, direct_fstatat)(directory, path, status, flags);           \
    }                                                                                              \
    HOOK(int, versioned, int version, int directory, const char *path, struct stat *status,        \
         int flags)                                                                                \
    {                                                                                              \
        SUBSTITUTE(path, false, -1);                                                               \
        return SUBSTITUTED                                                                         \
                   ? direct_stat(path, status)                                                     \
                   : NEXT(versioned, direct_fxstatat)(version, directory, path, status, flags);    \
    }

#define GETXATTR_HOOK(name, direct)                                                                \
    HOOK(ssize_t, name, const char *path, const char *attribute, void *value, size_t size)         \
    {                                                                                              \
        SUBSTITUTE(path, false, -1);                                                               \
        return NEXT(name, direct)(path, attribute, value, size);                                   \
    }

#define ACCESS_HOOK(name, direct)                                                                  \
    HOOK(int, name, const char *path, int mode)                                                    \
    {                                                                                              \
        SUBSTITUTE(path, (mode & W_OK) != 0, -1);                                                  \
        return NEXT(name, direct)(path, mode);                                                     \
    }

FOPEN_HOOK(fopen)
FOPEN_HOOK(fopen64)
OPEN_HOOKS(open, __open_2)
OPEN_HOOKS(open64, __open64_2)
OPENAT_HOOKS(openat, __openat_2)
OPENAT_HOOKS(openat64, __openat64_2)
SCANDIR_HOOK(scandir)
SCANDIR_HOOK(scandir64)
STAT_HOOKS(stat, direct_stat, __xstat, direct_xstat)
STAT_HOOKS(stat64, direct_stat, __xstat64, direct_xstat)
STAT_HOOKS(lstat, direct_lstat, __lxstat, direct_lxstat)
STAT_HOOKS(lstat64, direct_lstat, __lxstat64, direct_lxstat)
FSTATAT_HOOKS(fstatat, __fxstatat)
FSTATAT_HOOKS(fstatat64, __fxstatat64)
GETXATTR_HOOK(getxattr, direct_getxattr)
GETXATTR_HOOK(lgetxattr, direct_lgetxattr)
ACCESS_HOOK(access, direct_access)
ACCESS_HOOK(eaccess, direct_eaccess)
ACCESS_HOOK(euidaccess, direct_eaccess)

HOOK(DIR *, opendir, const char *path)
{
    SUBSTITUTE(path, false, NULL);
    return NEXT(opendir, direct_opendir)(path);
}

HOOK(int, statx, int directory, const char *path, int flags, unsigned mask, struct statx *status)
{
    SUBSTITUTE(path, false, -1);
    return NEXT(statx, direct_statx)(directory, path, FOLLOWING(flags, AT_SYMLINK_NOFOLLOW), mask,
                                     status);
}

HOOK(int, faccessat, int directory, const char *path, int mode, int flags)
{
    SUBSTITUTE(path, (mode & W_OK) != 0, -1);
    return NEXT(faccessat, direct_faccessat)(directory, path, mode,
                                             FOLLOWING(flags, AT_SYMLINK_NOFOLLOW));
}

ANNOUNCE_HOOKS(PATH_HOOKS, hooks_list_paths)
