/* The part of the tree that never changes shape: the root, `events` and sys/. */
#pragma once

#include "files/files.h"

struct fixed_entry {
    fuse_ino_t parent;
    const char *name;
    const struct file *file; /* NULL for a directory */
    char *sysfs_path;
};

/* 0, or a refusal. */
int fixed_prepare(void);

/* Their inodes run from INODE_ROOT without a gap; NULL past the last. */
const struct fixed_entry *fixed_entry(fuse_ino_t inode);
