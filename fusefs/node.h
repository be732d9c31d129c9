/*
 * A node is a directory under ctx/. Its context is either pfmfs's own, made by mkdir, or a watched
 * program's, reached over a link. A failure is a negative errno, explained in log_last_error().
 */
#pragma once

#define FUSE_USE_VERSION 312

#include "engine/engine.h"
#include "support/link.h"
#include "support/log.h"
#include "support/sys.h"

#include <fuse_lowlevel.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* An open file that somebody polls. */
struct poller {
    struct fuse_pollhandle *kernel_handle;
    struct link among_pollers;
};

/* What files/lookout.c needs to wake a node's readers of samples. */
struct lookout {
    const pfm_dfl_smpl_hdr_t *buffer; /* mapped while a stream of samples is open */
    uint64_t size;
    uint64_t serial;
    uint64_t interval_ns; /* between two looks */

    struct link among_armed;
    bool expects_samples;
    uint64_t deadline;
};

/* Entries that have left the buffer and that no reader has had yet. */
struct drained {
    pthread_mutex_t lock;
    char *entries;
    pfmc_iter_t unread;
    uint64_t rest_until; /* entries gather in the buffer until then, so that reads are fewer */

    /* The header's counts of what interrupts the samples, and how much of each is news. */
    uint64_t fills, untold_fills;
    uint64_t lost, untold_lost;
    bool samples_wait; /* for room, so that a full buffer interrupts nothing */

    _Atomic unsigned streams; /* that are open on the samples; the last one ends the lookout */
    struct lookout lookout;
    struct recording *recording; /* for perf.data; may be NULL */
    void (*free_recording)(struct recording *recording);
};

/* The whole answer to CALL_LIST_* or CALL_COPY_BUFFER. */
struct answer {
    void *data;
    size_t size;
};

/* Each new buffer is a new inode, so that a mapping of the old buffer never loses its pages. */
struct buffer_identity {
    uint32_t generation;
    uint64_t serial;
    uint64_t size;
};

struct node {
    uint64_t number; /* never used twice */
    char name[NAME_MAX + 1];
    time_t created;
    pid_t program; /* the watched program; 0 for an own context */
    context_id id; /* of an own context */
    int fd;        /* an own context's descriptor, or the link */

    unsigned references; /* under the registry's lock */
    atomic_bool ended;
    atomic_bool stalled;             /* the program did not answer the latest call */
    _Atomic uint64_t file_sizes[16]; /* as the kernel was last told; see file_size */
    atomic_uint mapped_mirrors;
    pthread_rwlock_t in_use; /* keeps an own context's `fd` open */

    pthread_mutex_t commands;
    _Atomic uint16_t selected_set;
    struct drained drained;

    pthread_mutex_t lock; /* guards the fields below; never held during a call */
    pthread_cond_t changed;
    pthread_cond_t sampled; /* the readers of samples wait here, and are woken one at a time */
    _Atomic uint64_t changes;
    struct list pollers;
    struct buffer_identity buffer;
    char *error;
    char command[256];         /* of the watched program, or of an own context's target */
    struct answer farewell;    /* a watched context's last status, followed by its PMDs' rows */
    _Atomic unsigned siblings; /* of the target, as last seen */
};

/* The names of a context's flags, in `ctl` and in `status`. */
static const struct context_flag {
    const char *name;
    uint32_t bit;
} CONTEXT_FLAGS[] = {
    {"notify-block", PFM_FL_NOTIFY_BLOCK},
    {"system-wide", PFM_FL_SYSTEM_WIDE},
    {"no-msg", PFM_FL_OVFL_NO_MSG},
};

/* An inode number holds a node's number, its buffer's generation and a file (0: the directory). */
#define INODE_FILE_BITS       4
#define INODE_GENERATION_BITS 24
#define INODE_GENERATION_MASK ((UINT32_C(1) << INODE_GENERATION_BITS) - 1)

#define INODE_IN_NODE(number, generation, file)                                                    \
    (((number) << INODE_GENERATION_BITS | (generation)) << INODE_FILE_BITS | (file))
#define INODE_NODE(inode)       ((inode) >> (INODE_GENERATION_BITS + INODE_FILE_BITS)) /* 0 outside */
#define INODE_GENERATION(inode) ((inode) >> INODE_FILE_BITS & INODE_GENERATION_MASK)
#define INODE_FILE(inode)       ((inode) & ((1U << INODE_FILE_BITS) - 1))

/* node.c */

/* Like engine_call, but gives ENOENT once the context has ended. */
int64_t node_call(struct node *node, struct call *call);
int node_do(struct node *node, enum call_op op, uint64_t arg);
int node_send(struct node *node, enum call_op op, void *data, size_t size);
int node_status(struct node *node, struct context_status *status);

/* A failed fetch leaves the answer empty. After the end, the PMDs come from the farewell. */
int node_fetch(struct node *node, enum call_op op, struct answer *answer);

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define FOR_EACH_ROW(type, row, answer)                                                            \
    for (type *row = (void *)(answer).data;                                                        \
         (uintptr_t)row + sizeof(type) <= (uintptr_t)(answer).data + (answer).size; row++)
// NOLINTEND(bugprone-macro-parentheses)

/* Like node_status, but after the end gives the status from the farewell, if there was one. */
int node_last_status(struct node *node, struct context_status *status);

/* Gives the buffer's memfd, which is sealed to keep at least `size` bytes. */
int node_buffer_file(struct node *node, uint64_t size);

/* Notes the command line of a process, for `status`. */
void node_note_command(struct node *node, pid_t pid);

/* Takes an own context's next message, or gives EAGAIN. `flags` are recv's. */
int node_message(struct node *node, pfarg_msg_t *message, int flags);

/* Tells blocked readers and pollers to look again. */
void node_wake(struct node *node);

/* Tells the pollers and one blocked reader of samples, which passes the word on when it leaves. */
void node_wake_one(struct node *node);

/* Puts log_last_error() in the `error` file, under "KEY SUBJECT". Returns `error`. */
int node_fail(struct node *node, const char *key, const char *subject, int error);

/* Tells whether the PMD is set to overflow, so that its value is no count. */
static inline bool pmd_overflows(const struct register_row *row)
{
    return row->last_reset >> 63 != 0 || row->long_reset != 0 || row->short_reset != 0;
}

int no_memory(void);

/* registry.c. A function that gives a node also gives a reference, which node_put drops. */

/* An ended node has no name, but keeps its number. */
struct node *node_named(const char *name);
struct node *node_numbered(uint64_t number);
void node_put(struct node *node);

/* Visits the nodes that have not ended, in the order of their names, under the registry's lock. */
void node_each(void (*visit)(struct node *node, void *data), void *data);

int node_create(const char *name, struct node **created);

/* Takes over `link`, and names the node PROGRAM.NUMBER. */
int node_adopt(int link, pid_t program, uint32_t number, struct node **adopted);

/* Removes the name, destroys an own context, and wakes the node's readers. */
void node_end(struct node *node);
void node_end_all(void);

/* handover.c */

/* Sets `listener` to the socket, or to -1 if there is none. Fails if the user has a pfmfs. */
int handover_listen(int *listener);
void handover_stop(int listener);

/* Gives the next connection from this user, or -1. */
int handover_accept(int listener);

/* Reads the offer on a readable connection, and adopts its context. */
int handover_receive(int connection, struct node **node);

/* watcher.c */

/* `listener` may be -1. Returns a descriptor that is readable when watcher_catch_up has work. */
int watcher_start(int listener);

/* Never waits for a peer. Whatever a program did before this call shows after the call. */
void watcher_catch_up(void);

/* Ends the node if it cannot be watched. */
int watcher_add(struct node *node);
