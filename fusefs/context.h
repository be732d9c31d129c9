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

struct context {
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
    atomic_uint mapped_views;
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
struct context *context_named(const char *name);
struct context *context_numbered(uint64_t number);
void context_put(struct context *context);

/* Visits those that have not ended, in the order of their names, under the registry's lock. */
void context_each(void (*visit)(struct context *context, void *data), void *data);

/* Both give a reference. The second takes over `link`, and calls the context PROGRAM.NUMBER. */
int context_create(const char *name, struct context **created);
int context_adopt(int link, pid_t program, uint32_t number, struct context **adopted);

/* Removes the name, destroys the context if it is our own, and wakes its readers. */
void context_end(struct context *context);
void context_end_all(void);

/* As engine_call; ENOENT once the context has ended. */
int64_t context_call(struct context *context, struct call *call);
int context_do(struct context *context, enum call_op op, uint64_t arg);
int context_send(struct context *context, enum call_op op, void *data, size_t size);
int context_status(struct context *context, struct context_status *status);

/* The whole answer to CALL_LIST_* or CALL_COPY_BUFFER, which the caller frees. */
struct answer {
    void *data;
    size_t size;
};

int context_fetch(struct context *context, enum call_op op, struct answer *answer);

/* The next message of our own context, or EAGAIN. `flags` are recv's. */
int context_message(struct context *context, pfarg_msg_t *message, int flags);

/* Tells blocked readers and pollers to look again. */
void context_wake(struct context *context);

/* Puts log_last_error() in the `error` file, under "KEY SUBJECT". Returns `error`. */
int context_fail(struct context *context, const char *key, const char *subject, int error);

int no_memory(void);
