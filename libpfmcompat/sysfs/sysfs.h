/*
 * The contents of /sys/kernel/perfmon, for every frontend. Paths are relative to that directory,
 * which is "", and ".." never leaves it. Nothing here allocates or takes a lock.
 */
#pragma once

#include "pmu/model.h"
#include "proto/abi.h"
#include "support/interface.h"

#include <sys/types.h>

#define SYSFS_ROOT         "/sys/kernel/perfmon"
#define SYSFS_CONTENT_SIZE 64
#define SYSFS_PATH_SIZE    64

struct sysfs_facts {
    const struct model *model;
    enum abi_id abi;
    uint32_t thread_contexts;
    uint32_t cpu_contexts;
    uint64_t buffer_bytes;
};

/* Sets `facts->model` as the settings say. Returns 0, or a refusal of the settings. */
int sysfs_use_current_model(struct sysfs_facts *facts);

/* A node is valid during one visit. */
struct sysfs_node {
    const char *path;
    const char *name;    /* the last component */
    const char *content; /* NULL for a directory */
};

/* A result other than 0 ends the visits, and is returned. */
typedef int sysfs_visitor(const struct sysfs_node *node, void *argument);

/* Spells `path` as nodes do, with no "." or ".." and single slashes. Too long a path is -ENOENT. */
int sysfs_tree_normalise(const char *path, char normal[SYSFS_PATH_SIZE]);

/* Visits every node, parents first. */
int sysfs_tree_walk(const struct sysfs_facts *facts, sysfs_visitor *visit, void *argument);

/* Visits the entries of one directory. Fails with -ENOENT or -ENOTDIR. */
int sysfs_tree_list(const struct sysfs_facts *facts, const char *path, sysfs_visitor *visit,
                    void *argument);

/* Gives a file's text and returns its length; or -EISDIR, -ENOENT or -ENOTDIR. */
ssize_t sysfs_tree_read(const struct sysfs_facts *facts, const char *path,
                        char content[SYSFS_CONTENT_SIZE]);

/* Opens a file or directory, close-on-exec, or returns a negative errno. Writing is refused. */
int sysfs_tree_open(const struct sysfs_facts *facts, const char *path, bool for_writing);
