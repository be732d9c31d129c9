/* What the path hooks need from the object that they are linked into: the library, or the stub. */
#pragma once

#include "sysfs/sysfs.h"

#include <stdbool.h>
#include <stddef.h>

/* What follows SYSFS_ROOT in `path`, or NULL for a path outside that tree. */
static inline const char *within_tree(const char *path)
{
    if (path == NULL)
        return NULL;
    for (const char *root = SYSFS_ROOT; *root != '\0'; root++) {
        if (*path++ != *root)
            return NULL;
        while (*root == '/' && *path == '/')
            path++;
    }
    return *path == '/' || *path == '\0' ? path : NULL;
}

/* A real file or directory that a call can use in place of a path under /sys/kernel/perfmon. */
struct sysfs_backing {
    bool for_writing; /* in */
    int fd;           /* out: keeps `path` alive until the caller closes it */
    char path[32];    /* out: a symbolic link in /proc */
};

/* `relative` is what follows /sys/kernel/perfmon. Returns 0 or a negative errno. */
int hooks_open_backing(const char *relative, struct sysfs_backing *out);

/* The library's hooks_open_backing, exported for the stub. */
int pfmc_private_open_backing(const char *relative, struct sysfs_backing *out);

/*
 * After a successful fopen for reading by the code at `caller`: a descriptor whose contents
 * replace the file's, or -1. paths.c has a weak definition that replaces nothing.
 */
int hooks_replacement_file(const char *path, const void *caller);
