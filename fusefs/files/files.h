/* The kinds of file in the tree. */
#pragma once

#include "node.h"
#include "support/link.h"

#include <stdio.h>

struct file;

/* An open file. Each kind embeds this as the first member of its own state. */
struct handle {
    const struct file *file;
    struct node *node; /* NULL outside ctx/ */
    fuse_ino_t inode;
    struct link among_open;
};

/* Each returns 0 or a negative errno. Those that take a request reply to it unless they fail. */
struct file_kind {
    size_t handle_size;
    bool is_stream;
    int (*open)(struct handle *handle, pid_t opener);
    int (*read)(struct handle *handle, fuse_req_t request, size_t size, uint64_t offset,
                const struct fuse_file_info *info);
    int (*write)(struct handle *handle, pid_t writer, const char *data, size_t size,
                 uint64_t offset);
    int (*flush)(struct handle *handle);
    /* Takes over `kernel_handle`, which may be NULL. */
    bool (*is_readable)(struct handle *handle, struct fuse_pollhandle *kernel_handle);
    void (*release)(struct handle *handle);
};

struct file {
    const char *name;
    const struct file_kind *kind;
    /* For a snapshot, its whole text. */
    int (*print)(const struct handle *handle, FILE *out);
};

extern const struct file_kind SNAPSHOT_KIND;
extern const struct file_kind CTL_KIND;
extern const struct file_kind MSG_KIND;
extern const struct file_kind MESSAGES_KIND;
extern const struct file_kind DRAIN_KIND;
extern const struct file_kind BUFFER_KIND;

/* Adds the operations on open files and directories. */
void file_add_operations(struct fuse_lowlevel_ops *operations);

/* Opens `file` and replies. Takes over the reference to `context`. */
void file_open(fuse_req_t request, struct handle what, struct fuse_file_info *info);

/* Answers a read of `size` bytes at `offset` in text that belongs to a handle. */
int file_reply_with_part(fuse_req_t request, const char *text, size_t length, size_t size,
                         uint64_t offset);

/* After the last request: the kernel releases nothing that was open at the unmount. */
void file_close_all(void);
