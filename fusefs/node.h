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

/* Entries that have left the buffer and that no reader of `drain` has had yet. */
struct drained {
    pthread_mutex_t lock;
    char *entries;
    pfmc_iter_t unread;

    /* The header's counts of what interrupts the samples, as last seen. */
    uint64_t fills;
    uint64_t lost;
    bool gap_follows; /* a count has grown, and no reader has been told */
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
    atomic_bool stalled;  /* the program did not answer the latest call */
    atomic_bool wake_due; /* for the watcher's timer */
    atomic_uint mapped_mirrors;
    pthread_rwlock_t in_use; /* keeps an own context's `fd` open */

    pthread_mutex_t commands;
    _Atomic uint16_t selected_set;
    struct drained drained;

    pthread_mutex_t lock; /* guards the fields below; never held during a call */
    pthread_cond_t changed;
    _Atomic uint64_t changes;
    struct list pollers;
    struct buffer_identity buffer;
    char *error;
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

/* The whole answer to CALL_LIST_* or CALL_COPY_BUFFER. A failed fetch leaves the answer empty. */
struct answer {
    void *data;
    size_t size;
};

int node_fetch(struct node *node, enum call_op op, struct answer *answer);

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define FOR_EACH_ROW(type, row, answer)                                                            \
    for (const type *row = (answer).data, *end = row + (answer).size / sizeof(type); row < end;    \
         row++)
// NOLINTEND(bugprone-macro-parentheses)

/* Takes an own context's next message, or gives EAGAIN. `flags` are recv's. */
int node_message(struct node *node, pfarg_msg_t *message, int flags);

/* Tells blocked readers and pollers to look again. */
void node_wake(struct node *node);

/* Puts log_last_error() in the `error` file, under "KEY SUBJECT". Returns `error`. */
int node_fail(struct node *node, const char *key, const char *subject, int error);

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

/* Calls node_wake within a few milliseconds. */
void watcher_wake_soon(struct node *node);
