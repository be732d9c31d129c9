/* The kinds of file in the tree, and their text. */
#pragma once

#include "node.h"

#include <stdio.h>

/* An open file. Each kind embeds a handle as the first member of its own state. */
struct handle {
    const struct file *file;
    struct node *node; /* NULL outside ctx/ */
    fuse_ino_t inode;
    pid_t opener;
    struct link among_open;
};

struct reading {
    fuse_req_t request;
    size_t size;
    uint64_t offset;
    const struct fuse_file_info *info;
};

/* Each function returns 0 or a negative errno. `read` replies to its request unless it fails. */
struct file_kind {
    size_t handle_size;
    bool is_stream;
    int (*open)(struct handle *handle);
    int (*read)(struct handle *handle, const struct reading *reading);
    int (*write)(struct handle *handle, pid_t writer, const char *data, size_t size,
                 uint64_t offset);
    int (*flush)(struct handle *handle);
    /* Takes over `kernel_handle`, which may be NULL. */
    bool (*is_readable)(struct handle *handle, struct fuse_pollhandle *kernel_handle);
    void (*release)(struct handle *handle);
};

typedef int printer(const struct handle *handle, FILE *out);

struct file {
    const char *name;
    const struct file_kind *kind;
    printer *print; /* gives a snapshot's whole text */
};

extern const struct file_kind SNAPSHOT_KIND, LISTING_KIND, MSG_KIND, MESSAGES_KIND, DRAIN_KIND,
    BUFFER_KIND;

/* handle.c. Adds the operations on open files and directories. */
void file_add_operations(struct fuse_lowlevel_ops *operations);

/* Opens the file and replies. Takes over the reference to the node. */
void file_open(fuse_req_t request, struct handle what, struct fuse_file_info *info);

/* Call this after the last request: the kernel releases nothing that was open at the unmount. */
void file_close_all(void);

/* report.c */
printer report_status, report_error, report_pmcs, report_pmds, report_counts, report_sets,
    report_samples;

/* lines.c. Each line ends with a newline. */
#define LINE_SIZE 1024

const char *line_heading(bool is_mem_format);
void line_of_message(const pfarg_msg_t *message, char line[LINE_SIZE]);

/* Returns false at the end. If bytes are left then, the entry was damaged. */
bool line_of_next_entry(pfmc_iter_t *entries, char line[LINE_SIZE]);

/* drain.c. Forgets the entries that no reader has had, and the gaps up to `status`. */
void drain_discard(struct node *node, const struct context_status *status);

/* buffer.c. Asks the engine which buffer it has; with no answer, gives the last one known. */
uint32_t buffer_generation(struct node *node);

/* Gives ESTALE for a buffer that was replaced and is not open. */
int64_t buffer_size(struct node *node, fuse_ino_t inode);

/* mirror.c */
int mirrors_start(struct fuse_session *session);
void mirrors_stop(void);

/* Joins the inode's mirror, or begins one. Takes over `memfd`. Gives NULL if there is no memory. */
struct mirror *mirror_open(struct node *node, fuse_ino_t inode, int memfd, uint64_t size);
void mirror_close(struct mirror *mirror);

/* Gives ESTALE if the inode has no mirror. */
int64_t mirror_size(fuse_ino_t inode);

/* Reads the bytes as they are now; `for_mapping` says that they go into the page cache. */
int mirror_read(struct mirror *mirror, void *data, size_t size, uint64_t offset, bool for_mapping);

/* Brings the node's mappings up to date. Call this before a reply tells of anything new. */
void mirrors_refresh(const struct node *node);
