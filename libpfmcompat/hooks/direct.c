#include "hooks/direct.h"

#include "support/sys.h"

#include <limits.h>
#include <pthread.h>

/* A system call that pthread_cancel can interrupt, as it can libc's wrapper. */
static long cancellable(long number, long a, long b, long c, long d)
{
    int type;

    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    const long result = syscall(number, a, b, c, d, 0L);
    pthread_setcanceltype(type, NULL);
    return result;
}

void *direct_mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    return (void *)syscall(SYS_mmap, address, length, (long)protection, (long)flags, (long)fd,
                           offset);
}

int direct_close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}

void direct_close_each(unsigned first, unsigned last)
{
    struct rlimit limit = {0, 0};

    if (direct_close_range(first, last, 0) == 0)
        return;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t fd = first; fd <= last && fd < limit.rlim_max; fd++)
        SYS(close, fd);
}

void direct_closefrom(int first)
{
    direct_close_each(first < 0 ? 0 : (unsigned)first, INT_MAX);
}

int direct_dup3(int from, int to, int flags)
{
    return (int)syscall(SYS_dup3, from, to, flags);
}

int direct_waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    return (int)cancellable(SYS_waitid, type, id, (long)info, options);
}

pid_t direct_wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    return (pid_t)cancellable(SYS_wait4, pid, (long)status, options, (long)usage);
}

pid_t direct_wait3(int *status, int options, struct rusage *usage)
{
    return direct_wait4(-1, status, options, usage);
}

int direct_open_2(const char *path, int flags)
{
    return direct_open(path, flags, 0);
}

int direct_openat(int directory, const char *path, int flags, ...)
{
    return (int)cancellable(SYS_openat, directory, (long)path, flags, OPEN_MODE(flags));
}

int direct_openat_2(int directory, const char *path, int flags)
{
    return direct_openat(directory, path, flags, 0);
}

DIR *direct_opendir(const char *path)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC;
    const int fd = SYS_INT(openat, AT_FDCWD, path, flags);
    if (fd < 0)
        return NULL;

    DIR *directory = fdopendir(fd);
    if (directory == NULL)
        SYS(close, fd);
    return directory;
}

int direct_scandir(const char *path, struct dirent ***entries, scandir_filter *filter,
                   scandir_order *order)
{
    return scandirat(AT_FDCWD, path, entries, filter, order);
}

/* On x86-64 and arm64, every version of libc's struct stat is the kernel's. */
int direct_fstatat(int directory, const char *path, struct stat *status, int flags)
{
    return (int)syscall(SYS_newfstatat, directory, path, status, flags);
}

int direct_stat(const char *path, struct stat *status)
{
    return direct_fstatat(AT_FDCWD, path, status, 0);
}

int direct_lstat(const char *path, struct stat *status)
{
    return direct_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int direct_xstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return direct_stat(path, status);
}

int direct_lxstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return direct_lstat(path, status);
}

int direct_fxstatat(int version, int directory, const char *path, struct stat *status, int flags)
{
    (void)version;
    return direct_fstatat(directory, path, status, flags);
}

int direct_statx(int directory, const char *path, int flags, unsigned mask, struct statx *status)
{
    return (int)syscall(SYS_statx, directory, path, flags, mask, status);
}

ssize_t direct_getxattr(const char *path, const char *name, void *value, size_t size)
{
    return syscall(SYS_getxattr, path, name, value, size);
}

ssize_t direct_lgetxattr(const char *path, const char *name, void *value, size_t size)
{
    return syscall(SYS_lgetxattr, path, name, value, size);
}

int direct_access(const char *path, int mode)
{
    return direct_faccessat(AT_FDCWD, path, mode, 0);
}

int direct_eaccess(const char *path, int mode)
{
    return direct_faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

/* The older call takes no flags, but AT_EACCESS means nothing while the ids are equal. */
int direct_faccessat(int directory, const char *path, int mode, int flags)
{
    if (flags == 0 || (flags == AT_EACCESS && getuid() == geteuid() && getgid() == getegid()))
        return (int)syscall(SYS_faccessat, directory, path, mode);
    return (int)syscall(SYS_faccessat2, directory, path, mode, flags);
}
