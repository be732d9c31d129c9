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
    bool keeps_cache; /* a mapping may be using the pages that the kernel has of the file */
    struct link among_open;
};

struct reading {
    fuse_req_t request;
    size_t size;
    uint64_t offset;
    const struct fuse_file_info *info;
    bool is_for_cache; /* a page fault or a splice asks, not read() */
};

/* Each function returns 0 or a negative errno. `read` replies to its request unless it fails. */
struct file_kind {
    size_t handle_size;
    bool is_stream;
    bool gives_samples;
    bool is_directory;
    int (*open)(struct handle *handle);
    int (*read)(struct handle *handle, const struct reading *reading);
    int (*write)(struct handle *handle, pid_t writer, const char *data, size_t size,
                 uint64_t offset);
    int (*flush)(struct handle *handle);
    /* Takes over `kernel_handle`, which may be NULL. */
    bool (*is_readable)(struct handle *handle, struct fuse_pollhandle *kernel_handle);
    /* Tells a page fault from a splice; NULL if the file cannot be mapped. */
    bool (*is_mapped)(struct handle *handle, pid_t reader);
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

/* handle.c */
extern struct fuse_session *file_session;

/* Adds the operations on open files and directories. */
void file_add_operations(struct fuse_lowlevel_ops *operations);

/* Opens the file and replies. Takes over the reference to the node. */
void file_open(fuse_req_t request, struct handle what, struct fuse_file_info *info);

/* Call this after the last request: the kernel releases nothing that was open at the unmount. */
void file_close_all(void);

/* The size that stat gives a text file or a stream, and the way to change that size. */
uint64_t file_size(const struct handle *handle);
void file_set_size(const struct handle *handle, uint64_t size);

/* report.c */
printer report_status, report_error, report_pmcs, report_pmds, report_counts, report_sets,
    report_samples;

/* lines.c. Each line ends with a newline. */
#define LINE_SIZE 1024

const char *line_heading(bool is_mem_format);
void line_of_message(const pfarg_msg_t *message, char line[LINE_SIZE]);

/* Returns false at the end. If bytes are left then, the entry was damaged. */
bool line_of_next_entry(pfmc_iter_t *entries, char line[LINE_SIZE]);

/* drained.c. The caller holds the node's `drained` lock. */

/* Gives the status of a context that has a buffer. */
int drained_look(struct node *node, struct context_status *status);

/*
 * Takes the buffer's entries, unless it `only_looks`. Returns 0 if there is something to read or
 * the samples are over. With EAGAIN, the lookout will wake a reader.
 */
int drained_refill(struct node *node, bool only_looks);

/* Returns true, and has the lookout wake a reader, if a blocking read should let entries gather. */
bool drained_rests(struct node *node);

bool drained_has_something(const struct drained *drained);
void drained_note_gaps(struct drained *drained, uint64_t fills, uint64_t lost);
void drained_forget(struct drained *drained);

/* lookout.c. But for the first two functions, the caller holds the node's `drained` lock. */
int lookout_start(void);
void lookout_stop(void);

/* Maps the buffer that `status` describes, unless it is mapped already. */
int lookout_follow_buffer(struct node *node, const struct context_status *status);
void lookout_forget(struct node *node);

/* Calls node_wake_one once: after `within_ns`, or earlier for a sample if it `expects_samples`. */
void lookout_arm(struct node *node, bool expects_samples, uint64_t within_ns);

/* buffer.c. Asks the engine which buffer it has; with no answer, gives the last one known. */
uint32_t buffer_generation(struct node *node);

/* Gives ESTALE for a buffer that was replaced and is not open. */
int64_t buffer_size(struct node *node, fuse_ino_t inode);

/* mirror.c */
int mirrors_start(void);
void mirrors_stop(void);

/* Joins the inode's mirror, or begins one. Takes over `memfd`. Gives NULL if there is no memory. */
struct mirror *mirror_open(struct node *node, fuse_ino_t inode, int memfd, uint64_t size);
void mirror_close(struct mirror *mirror);

bool mirror_is_mapped(struct mirror *mirror);

/* Gives ESTALE if the inode has no mirror. */
int64_t mirror_size(fuse_ino_t inode);

/* Reads the bytes as they are now; `for_mapping` says that they go into the page cache. */
int mirror_read(struct mirror *mirror, void *data, size_t size, uint64_t offset, bool for_mapping);

/* Brings the node's mappings up to date. Call this before a reply tells of anything new. */
void mirrors_refresh(const struct node *node);
