/*
 * The hooked functions without the hooks, for NEXT: in a static program ours are the only ones
 * with libc's names. Some are glibc's second names for the same code, and the rest system calls.
 */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

typedef int scandir_filter(const struct dirent *entry);
typedef int scandir_order(const struct dirent **left, const struct dirent **right);

int direct_close(int fd) __asm__("__close");
int direct_dup2(int from, int to) __asm__("__dup2");
pid_t direct_wait(int *status) __asm__("__wait");
pid_t direct_waitpid(pid_t pid, int *status, int options) __asm__("__waitpid");
FILE *direct_fopen(const char *path, const char *mode) __asm__("_IO_fopen");
int direct_open(const char *path, int flags, ...) __asm__("__open");

void *direct_mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset);
int direct_close_range(unsigned first, unsigned last, int flags);
void direct_closefrom(int first);
int direct_dup3(int from, int to, int flags);

int direct_waitid(idtype_t type, id_t id, siginfo_t *info, int options);
pid_t direct_wait3(int *status, int options, struct rusage *usage);
pid_t direct_wait4(pid_t pid, int *status, int options, struct rusage *usage);

int direct_open_2(const char *path, int flags);
int direct_openat(int directory, const char *path, int flags, ...);
int direct_openat_2(int directory, const char *path, int flags);
DIR *direct_opendir(const char *path);
int direct_scandir(const char *path, struct dirent ***entries, scandir_filter *filter,
                   scandir_order *order);

int direct_stat(const char *path, struct stat *status);
int direct_lstat(const char *path, struct stat *status);
int direct_fstatat(int directory, const char *path, struct stat *status, int flags);
int direct_xstat(int version, const char *path, struct stat *status);
int direct_lxstat(int version, const char *path, struct stat *status);
int direct_fxstatat(int version, int directory, const char *path, struct stat *status, int flags);
int direct_statx(int directory, const char *path, int flags, unsigned mask, struct statx *status);
ssize_t direct_getxattr(const char *path, const char *name, void *value, size_t size);
ssize_t direct_lgetxattr(const char *path, const char *name, void *value, size_t size);

int direct_access(const char *path, int mode);
int direct_eaccess(const char *path, int mode);
int direct_faccessat(int directory, const char *path, int mode, int flags);

/* Closes each of `first` to `last`, also on a kernel without close_range. */
void direct_close_each(unsigned first, unsigned last);

/* The mode that follows `flags` in a call of open or openat. */
#define OPEN_MODE(flags)                                                                           \
    __extension__({                                                                                \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        const bool creates = ((flags)&O_CREAT) != 0 || ((flags)&O_TMPFILE) == O_TMPFILE;           \
        const mode_t given = creates ? va_arg(rest, mode_t) : 0;                                   \
        va_end(rest);                                                                              \
        given;                                                                                     \
    })
