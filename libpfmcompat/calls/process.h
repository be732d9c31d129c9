/* What the library remembers of its process, so that a call needs no system call to find it out. */
#pragma once

#include "engine/engine.h"
#include "support/sys.h"

#include <stdatomic.h>

#define CACHED_FDS 65536

/* A new process finds it zeroed, however it was made. That works on whole pages. */
struct __attribute__((aligned(4096))) process_cache {
    /* The close hooks keep it true. A close behind them is noticed when its context ends. */
    _Atomic context_id contexts[CACHED_FDS];
    atomic_bool has_begun;
};

extern struct process_cache process_cache;

/* 0 until this thread's first call. */
extern THREAD_LOCAL pid_t process_tid;

static inline context_id process_cached_context(int fd)
{
    return (unsigned)fd < CACHED_FDS
               ? atomic_load_explicit(&process_cache.contexts[fd], memory_order_relaxed)
               : 0;
}

void process_identify(pid_t *tid, pid_t *pid);

/* Asks the kernel, and remembers the answer. 0 unless this process's engine has the context. */
context_id process_find_context(int fd);

void process_remember(int fd, context_id id);
