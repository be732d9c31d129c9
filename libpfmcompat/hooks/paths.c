/*
 * Hooks on paths: serves /sys/kernel/perfmon from backing files. Each call goes to libc first. No
 * kernel has that tree, so only a call that has failed can concern it, and by then the kernel has
 * shown that the path can be read. pfmrun's stub links this file, and must load on glibc 2.17.
 */
#include "hooks/paths.h"

#include "hooks/chain.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef int scandir_filter(const struct dirent *entry);
typedef int scandir_order(const struct dirent **left, const struct dirent **right);

FILE *libc_fopen(const char *path, const char *mode) __asm__("_IO_fopen");

/* After a failed call: replaces a path in the tree by its backing file's, or sets errno. */
static bool find_backing(const char **path, struct sysfs_backing *backing, int saved_errno)
{
    const bool was_looked_up =
        errno == ENOENT || errno == EACCES || errno == ENOTDIR || errno == EROFS;
    const char *relative = was_looked_up ? within_tree(*path) : NULL;
    if (relative == NULL)
        return false;

    const int result = hooks_open_backing(relative, backing);
    errno = result < 0 ? -result : saved_errno;
    *path = backing->path;
    return result == 0;
}

/* Ends a hook. If the call has failed on a `path` in the tree, `direct` makes the call again. */
#define RETURN_OR_RETRY(result, failure, direct, writes)                                           \
    backing.for_writing = (result) == (failure) && (writes);                                       \
    if ((result) == (failure) && find_backing(&path, &backing, saved_errno)) {                     \
        (result) = (direct);                                                                       \
        sys_inline(SYS_close, backing.fd, 0, 0, 0);                                                \
    }                                                                                              \
    return result

/* Defines a hook whose `parameters` include `path`. A static program makes the call by `direct`. */
#define PATH_HOOK(type, name, failure, parameters, arguments, direct, writes)                      \
    static type hook_##name parameters                                                             \
    {                                                                                              \
        const int saved_errno = errno;                                                             \
        struct sysfs_backing backing = {.fd = -1};                                                 \
        type result = NEXT(name, arguments, direct);                                               \
                                                                                                   \
        RETURN_OR_RETRY(result, failure, direct, writes);                                          \
    }

/* The tree has no symbolic links, but a backing file is reached through a link in /proc. */
#define FOLLOWING(flags, never) (backing.fd >= 0 ? (flags) & ~(never) : (flags))

__attribute__((weak)) int hooks_replacement_file(const char *path, const void *caller)
{
    (void)path;
    (void)caller;
    return -1;
}

static bool mode_writes(const char *mode)
{
    return mode[0] != 'r' || strchr(mode, '+') != NULL;
}

/* The stream keeps its descriptor's number and flags. */
static FILE *with_replacement(FILE *file, const char *path, const char *mode, const void *caller)
{
    const int fd = file != NULL && !mode_writes(mode) ? hooks_replacement_file(path, caller) : -1;

    if (fd >= 0) {
        sys_inline(SYS_dup3, fd, fileno(file), strchr(mode, 'e') != NULL ? O_CLOEXEC : 0, 0);
        sys_inline(SYS_close, fd, 0, 0, 0);
    }
    return file;
}

#define FOPEN_HOOK(name)                                                                           \
    HOOK(FILE *, name, const char *path, const char *mode)                                         \
    {                                                                                              \
        const int saved_errno = errno;                                                             \
        struct sysfs_backing backing = {.fd = -1};                                                 \
        FILE *file = NEXT(name, (path, mode), libc_fopen(path, mode));                             \
                                                                                                   \
        file = with_replacement(file, path, mode, __builtin_return_address(0));                    \
        RETURN_OR_RETRY(file, NULL, libc_fopen(path, mode), mode_writes(mode));                    \
    }

/* The mode that follows `flags` in a call of open or openat. */
#define OPEN_MODE                                                                                  \
    __extension__({                                                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;           \
        const mode_t given = creates ? va_arg(rest, mode_t) : 0;                                   \
        va_end(rest);                                                                              \
        given;                                                                                     \
    })

#define OPEN_HOOK(name, parameters, arguments, directory, mode)                                    \
    PATH_HOOK(                                                                                     \
        int, name, -1, parameters, arguments,                                                      \
        cancellable_call(SYS_openat, directory, (long)path, FOLLOWING(flags, O_NOFOLLOW), mode),   \
        (flags & (O_ACCMODE | O_TRUNC)) != O_RDONLY)

#define OPEN_HOOKS(name, fortified, at, fortified_at)                                              \
    OPEN_HOOK(name, (const char *path, int flags, ...), (path, flags, OPEN_MODE), AT_FDCWD,        \
              OPEN_MODE)                                                                           \
    OPEN_HOOK(fortified, (const char *path, int flags), (path, flags), AT_FDCWD, 0)                \
    OPEN_HOOK(at, (int fd, const char *path, int flags, ...), (fd, path, flags, OPEN_MODE), fd,    \
              OPEN_MODE)                                                                           \
    OPEN_HOOK(fortified_at, (int fd, const char *path, int flags), (fd, path, flags), fd, 0)

#define SCANDIR_HOOK(name)                                                                         \
    PATH_HOOK(                                                                                     \
        int, name, -1,                                                                             \
        (const char *path, struct dirent ***list, scandir_filter *filter, scandir_order *order),   \
        (path, list, filter, order), scandirat(AT_FDCWD, path, list, filter, order), false)

/* On x86-64 and arm64, every version of libc's struct stat is the kernel's. */
#define STAT_HOOK(name, parameters, arguments, directory, flags)                                   \
    PATH_HOOK(int, name, -1, parameters, arguments,                                                \
              (int)syscall(SYS_newfstatat, directory, path, status,                                \
                           FOLLOWING(flags, AT_SYMLINK_NOFOLLOW)),                                 \
              false)

/* Programs built before glibc 2.33 call the second name of each pair. */
#define STAT_HOOKS(name, versioned, flags)                                                         \
    STAT_HOOK(name, (const char *path, struct stat *status), (path, status), AT_FDCWD, flags)      \
    STAT_HOOK(versioned, (int version, const char *path, struct stat *status),                     \
              (version, path, status), AT_FDCWD, flags)

#define FSTATAT_HOOKS(name, versioned)                                                             \
    STAT_HOOK(name, (int fd, const char *path, struct stat *status, int flags),                    \
              (fd, path, status, flags), fd, flags)                                                \
    STAT_HOOK(versioned, (int version, int fd, const char *path, struct stat *status, int flags),  \
              (version, fd, path, status, flags), fd, flags)

#define GETXATTR_HOOK(name)                                                                        \
    PATH_HOOK(ssize_t, name, -1, (const char *path, const char *key, void *value, size_t size),    \
              (path, key, value, size), syscall(SYS_##name, path, key, value, size), false)

/* The older system call takes no flags, but AT_EACCESS means nothing while the ids are equal. */
static int direct_access(int directory, const char *path, int mode, int flags)
{
    if (flags == 0 || (flags == AT_EACCESS && getuid() == geteuid() && getgid() == getegid()))
        return (int)syscall(SYS_faccessat, directory, path, mode);
    return (int)syscall(SYS_faccessat2, directory, path, mode, flags);
}

#define ACCESS_HOOK(name, flags)                                                                   \
    PATH_HOOK(int, name, -1, (const char *path, int mode), (path, mode),                           \
              direct_access(AT_FDCWD, path, mode, flags), (mode & W_OK) != 0)

static DIR *direct_opendir(const char *path)
{
    const int fd = SYS_INT(openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
    DIR *directory = fd >= 0 ? fdopendir(fd) : NULL;

    if (directory == NULL && fd >= 0)
        sys_inline(SYS_close, fd, 0, 0, 0);
    return directory;
}

// clang-format off
FOPEN_HOOK(fopen)
FOPEN_HOOK(fopen64)
OPEN_HOOKS(open, __open_2, openat, __openat_2)
OPEN_HOOKS(open64, __open64_2, openat64, __openat64_2)
SCANDIR_HOOK(scandir)
SCANDIR_HOOK(scandir64)
STAT_HOOKS(stat, __xstat, 0)
STAT_HOOKS(stat64, __xstat64, 0)
STAT_HOOKS(lstat, __lxstat, AT_SYMLINK_NOFOLLOW)
STAT_HOOKS(lstat64, __lxstat64, AT_SYMLINK_NOFOLLOW)
FSTATAT_HOOKS(fstatat, __fxstatat)
FSTATAT_HOOKS(fstatat64, __fxstatat64)
GETXATTR_HOOK(getxattr)
GETXATTR_HOOK(lgetxattr)
ACCESS_HOOK(access, 0)
ACCESS_HOOK(eaccess, AT_EACCESS)
ACCESS_HOOK(euidaccess, AT_EACCESS)
PATH_HOOK(DIR *, opendir, NULL, (const char *path), (path), direct_opendir(path), false)
PATH_HOOK(int, faccessat, -1, (int fd, const char *path, int mode, int flags),
          (fd, path, mode, flags),
          direct_access(fd, path, mode, FOLLOWING(flags, AT_SYMLINK_NOFOLLOW)), (mode & W_OK) != 0)
PATH_HOOK(int, statx, -1, (int fd, const char *path, int flags, unsigned mask, struct statx *out),
          (fd, path, flags, mask, out),
          (int)syscall(SYS_statx, fd, path, FOLLOWING(flags, AT_SYMLINK_NOFOLLOW), mask, out),
          false)
// clang-format on

ANNOUNCE_HOOKS(PATH_HOOKS, hooks_list_paths)
