/* The daemon, its mount and the tree. A failure is explained in log_last_error(). */
#pragma once

#include "files/files.h"

/* daemon.c. Serves until the unmount, and calls `ready`, unless NULL, once the mount works. */
int daemon_run(const char *mountpoint, void (*ready)(void));

/* mount.c */
int mount_begin(const char *mountpoint, struct fuse_session **session);
void mount_end(struct fuse_session *session);

/* Serves requests, each on a thread of its own, until the mount or the session ends. */
int mount_serve(struct fuse_session *session);

/* tree.c */
void tree_add_operations(struct fuse_lowlevel_ops *operations);

/* fixed.c */
enum {
    INODE_ROOT = FUSE_ROOT_ID,
    INODE_CTX,
    INODE_EVENTS,
    INODE_SYS, /* the entries below sys/ follow */
};

struct fixed_entry {
    fuse_ino_t parent;
    const char *name;
    const struct file *file; /* NULL for a directory */
    char *sysfs_path;
};

int fixed_prepare(void);

/* The entries' inodes run from INODE_ROOT without a gap. Gives NULL past the last. */
const struct fixed_entry *fixed_entry(fuse_ino_t inode);
