/*
 * What a thread's next call on the same context can reuse. The kernel checks our right to a
 * process when one of its /proc files is opened, but at each readlink and process_vm call, and
 * those checks cost more than the notification. For the receiving thread alone.
 */
#pragma once

#include "engine/engine.h"

struct shortcut {
    pid_t tid; /* 0 in a free slot */
    pid_t pid;
    int fd;
    context_id id;

    int fdinfo;
    char description[160]; /* what `fdinfo` said while `fd` was that context */

    /* /proc/PID/mem ignores protection, so it serves only a vector that has been written before. */
    int memory;
    uint64_t vector;
    size_t vector_size;
};

/* The thread's shortcut for `fd`, if that is still the same context. */
struct shortcut *shortcut_find(pid_t tid, int fd);

/* NULL if none can be made, which costs only time. */
struct shortcut *shortcut_make(const struct caller *caller, context_id id, uint64_t inode);

/* These take NULL too. After false, the copy must be made the long way. */
bool shortcut_read(struct shortcut *shortcut, void *to, uint64_t from, size_t size);
bool shortcut_write(struct shortcut *shortcut, uint64_t to, const void *from, size_t size);
void shortcut_note_written(struct shortcut *shortcut, uint64_t address, size_t size);

/* For when the thread may have a new image, while its old one lives on in a vfork parent. */
void shortcuts_forget_memory(pid_t tid);
