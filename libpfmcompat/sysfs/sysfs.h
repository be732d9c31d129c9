/*
 * The contents of /sys/kernel/perfmon, for every frontend. Paths are relative to that directory,
 * with
 * "" for itself, and ".." never leaves it. Nothing here allocates or takes a lock.
 */
#pragma once

#include "support/interface.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SYSFS_ROOT         "/sys/kernel/perfmon"
#define SYSFS_CONTENT_SIZE 64
#define SYSFS_PATH_SIZE    64

struct model;

struct sysfs_facts {
    const struct model *model;
    unsigned interface; /* 2 reports version 2.82, 3 reports 3.0 */
    uint32_t thread_contexts;
    uint32_t cpu_contexts;
    uint64_t buffer_bytes;
};

/* Valid during one visit. */
struct sysfs_node {
    const char *path;
    const char *name;    /* the last component */
    const char *content; /* NULL for a directory */
};

/* A result other than 0 ends the visits, and is returned. */
typedef int sysfs_visitor(const struct sysfs_node *node, void *argument);

/* Spells `path` as nodes do, with no "." or ".." and single slashes. -ENOENT if it is too long. */
int sysfs_tree_normalise(const char *path, char normal[SYSFS_PATH_SIZE]);

/* Visits the entries of one directory. Fails with -ENOENT or -ENOTDIR. */
int sysfs_tree_list(const struct sysfs_facts *facts, const char *path, sysfs_visitor *visit,
                    void *argument);

/* A file's text and its length; -EISDIR for a directory, else -ENOENT or -ENOTDIR. */
ssize_t sysfs_tree_read(const struct sysfs_facts *facts, const char *path,
                        char content[SYSFS_CONTENT_SIZE]);

/* A close-on-exec descriptor of a file or directory, or a negative errno. Writing is refused. */
int sysfs_tree_open(const struct sysfs_facts *facts, const char *path, bool for_writing);

/* Creates the whole tree, with read-only files, in an empty directory. 0 or a negative errno. */
int sysfs_tree_create(const struct sysfs_facts *facts, int directory_fd);
