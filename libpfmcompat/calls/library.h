/* The library's frontend, for calls by this process's own threads. Safe in a signal handler. */
#pragma once

#include "calls/frontend.h"
#include "support/lock.h"

#include <limits.h>
#include <stdatomic.h>

struct frontend library_frontend(void);

/* Turns a result into the public calls' form: -1 with errno, or errno as before the call. */
int64_t library_return(int64_t result, int saved_errno);

/* A call of perfmon.h, in the given generation. Returns as library_return does. */
int library_make(enum abi_id abi, unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS]);

/* The same, for a call on a context in the generation that the program was linked for. */
int library_call_v2(unsigned offset, int fd, void *argument, int count);

/* PFMCOMPAT_INTERFACE can say that a program which needs libpfm.so.3 has older layouts. */
enum abi_id library_linked_abi(void);

/* As frontend_buffer_to_map. Costs one fstat for a file that is no context. */
int library_buffer_to_map(int fd, uint64_t length, int protection);

/* The program has set O_ASYNC on `fd`, which may be a context. */
void library_note_async(int fd);

/* Has `callback` run after each creation of a context. A negative result undoes the creation. */
void library_call_after_creation(int (*callback)(void));

#define ARGS(...)   ((const uint64_t[FRONTEND_ARGUMENTS]){__VA_ARGS__})
#define INT(number) ((uint64_t)(number))
#define PTR(to)     ((uintptr_t)(to))

/* Has the engine serve a public call. `raw` marks one that came as a system call. */
int library_call(enum abi_id abi, unsigned offset, const uint64_t args[FRONTEND_ARGUMENTS],
                 bool raw);

/* Exported for pfmrun's stub: makes a perfmon system call, and returns as syscall() does. */
long pfmc_private_syscall(enum abi_id abi, unsigned offset,
                          const uint64_t args[FRONTEND_ARGUMENTS]);

/* What the stub asks of the library, so that the settings are read in one place. */
struct emulation_info {
    const char *forced_pmu; /* the LIBPFM_FORCE_PMU of the current model */
    enum abi_id abi;
};

/* Returns 0, or a refusal of the settings. */
int pfmc_private_emulation_info(struct emulation_info *info);

/* No machine has smaller pages. */
#define PROBE_STEP 4096

/* Containers often forbid process_vm_readv, but never the system calls of these two probes. */
bool pointers_allow_writing(uint64_t word);

/* The kernel reads the mask before it rejects the operation. */
static inline bool pointers_allow_reading(uint64_t word)
{
    return sys_inline(SYS_rt_sigprocmask, -1, (long)word, 0, sizeof(uint64_t)) == -EINVAL;
}

/* Whether this process can read, or write, the range now. Costs up to a system call a page. */
static inline bool pointers_allow(uint64_t address, size_t size, bool for_writing)
{
    /* The page of the stack that is in use needs no probe, and small arguments often lie there. */
    const char on_stack = 0;
    const uint64_t stack_page = (uintptr_t)&on_stack / PROBE_STEP;
    uint64_t word = address & ~UINT64_C(7);

    if (size == 0 || size > SSIZE_MAX)
        return size == 0 && address != 0;
    /* Both probes fail for NULL, and for an address so high that the range wraps. */
    do {
        if (word / PROBE_STEP != stack_page &&
            !(for_writing ? pointers_allow_writing(word) : pointers_allow_reading(word)))
            return false;
    } while ((word = (word | (PROBE_STEP - 1)) + 1) < address + size);
    return true;
}

#define CACHED_FDS 32768

struct __attribute__((aligned(32))) cached_fd {
    struct snapshot *_Atomic snapshot; /* of some context that had this number; NULL for a stream */
    _Atomic context_id id;
    _Atomic uint32_t check;       /* ties `id` to the cookie of the socket that had this number */
    atomic_bool may_close_unseen; /* libc may close the number without passing a hook */
};

/* The kernel zeroes these whole pages for a new process, however the process was made. */
struct __attribute__((aligned(4096))) process_cache {
    struct cached_fd fds[CACHED_FDS];
    atomic_bool has_begun;
};

extern struct process_cache process_cache;

/* For a handler: the context that `fd` is according to the hooks, or 0. */
static inline context_id process_cached_context(int fd)
{
    if ((unsigned)fd >= CACHED_FDS ||
        atomic_load_explicit(&process_cache.fds[fd].may_close_unseen, memory_order_relaxed))
        return 0;
    return atomic_load_explicit(&process_cache.fds[fd].id, memory_order_relaxed);
}

void process_identify(pid_t *tid, pid_t *pid);

/* The context of this process's engine that `fd` is according to the kernel, or 0. */
context_id process_find_context(int fd);

void process_note_creation(int fd, context_id id);

/* Keeps the fast path off `fd`, which may now belong to a FILE or a DIR. */
void process_note_stream(int fd);

/* The hooks call these around a close of descriptors `first` to `last`. They keep errno. */
context_id process_before_close(unsigned first, unsigned last);
void process_after_close(unsigned first, unsigned last, context_id closed);
