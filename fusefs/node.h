/*
 * The directories under ctx/. A context is pfmfs's own, made by mkdir, or another program's,
 * reached over a link. Results are negative errnos on failure, explained in log_last_error().
 */
#pragma once

#include "engine/engine.h"
#include "libfuse.h"
#include "support/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

/* An open file that somebody polls. */
struct poller {
    struct fuse_pollhandle *kernel_handle;
    struct poller *next;
};

/* Entries that have left the buffer and that no reader of `drain` has had yet. */
struct drained {
    pthread_mutex_t lock;
    char *entries;
    pfmc_iter_t unread;

    /* The header's counts of what interrupts the samples, as last seen. */
    uint64_t overflows;
    uint64_t lost;
    bool gap_follows; /* they grew, and no reader has been told */
};

/* Each new buffer is a new inode, so that a mapping of the old one never loses its pages. */
struct buffer_identity {
    uint32_t generation;
    uint64_t serial;
    uint64_t size;
};

struct node {
    uint64_t number; /* never used twice */
    char *name;
    time_t created;
    pid_t program; /* that created it; 0 for our own */
    context_id id; /* if it is our own */
    int fd;        /* the program's end if it is our own, else the link */

    unsigned references; /* under the registry's lock */
    atomic_bool ended;
    atomic_bool stalled;  /* the program did not answer the latest call */
    atomic_bool wake_due; /* for the watcher's timer */
    atomic_uint mapped_mirrors;
    pthread_rwlock_t in_use; /* keeps our own `fd` open */

    pthread_mutex_t commands;
    _Atomic uint16_t selected_set;
    struct drained drained;

    pthread_mutex_t lock; /* over the rest; never held during a call */
    pthread_cond_t changed;
    uint64_t changes;
    struct poller *pollers;
    struct buffer_identity buffer;
    char *error;
};

/* These give a reference, or NULL. An ended context has no name, but keeps its number. */
struct node *node_named(const char *name);
struct node *node_numbered(uint64_t number);
void node_put(struct node *node);

/* Visits those that have not ended, in the order of their names, under the registry's lock. */
void node_each(void (*visit)(struct node *node, void *data), void *data);

/* Both give a reference. The second takes over `link`, and calls the context PROGRAM.NUMBER. */
int node_create(const char *name, struct node **created);
int node_adopt(int link, pid_t program, uint32_t number, struct node **adopted);

/* Removes the name, destroys the context if it is our own, and wakes its readers. */
void node_end(struct node *node);
void node_end_all(void);

/* As engine_call; ENOENT once the context has ended. */
int64_t node_call(struct node *node, struct call *call);
int node_do(struct node *node, enum call_op op, uint64_t arg);
int node_send(struct node *node, enum call_op op, void *data, size_t size);
int node_status(struct node *node, struct context_status *status);

/* The whole answer to CALL_LIST_* or CALL_COPY_BUFFER, which the caller frees. */
struct answer {
    void *data;
    size_t size;
};

int node_fetch(struct node *node, enum call_op op, struct answer *answer);

/* The next message of our own context, or EAGAIN. `flags` are recv's. */
int node_message(struct node *node, pfarg_msg_t *message, int flags);

/* Tells blocked readers and pollers to look again. */
void node_wake(struct node *node);

/* Puts log_last_error() in the `error` file, under "KEY SUBJECT". Returns `error`. */
int node_fail(struct node *node, const char *key, const char *subject, int error);

int no_memory(void);
