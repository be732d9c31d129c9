/*
 * The perfmon system calls, for a caller whose memory and descriptors a frontend can reach: this
 * process for the library, another process for pfmrun. calls/ keeps the order of the checks.
 */
#pragma once

#include "engine/engine.h"
#include "proto/abi.h"
#include "support/interface.h"

enum v2_call {
    V2_CREATE_CONTEXT,
    V2_WRITE_PMCS,
    V2_WRITE_PMDS,
    V2_READ_PMDS,
    V2_LOAD_CONTEXT,
    V2_START,
    V2_STOP,
    V2_RESTART,
    V2_CREATE_EVTSETS,
    V2_GETINFO_EVTSETS,
    V2_DELETE_EVTSETS,
    V2_UNLOAD_CONTEXT,
    V2_CALL_COUNT
};

enum v3_call {
    V3_CREATE,
    V3_WRITE,
    V3_READ,
    V3_ATTACH,
    V3_SET_STATE,
    V3_CREATE_SETS,
    V3_GETINFO_SETS,
    V3_CALL_COUNT
};

#define FRONTEND_ARGUMENTS 5

/* A context of this process's engine, or else a descriptor of this process for remote_call. */
struct frontend_handle {
    context_id id;
    int remote_fd;
};

/* Each frontend embeds this structure as its first member. */
struct frontend {
    const struct frontend_ops *ops;
    pid_t tid;
    pid_t pid;
    /* (size_t)-1 in the caller's ABI. Pointers and sizes arrive zero-extended. */
    uint64_t size_max;
    /* The call came as a system call, from an old libpfm that may use the 2.2 creation. */
    bool raw;
    /* The caller's signals are blocked. After -ERESTART it lets them in, and calls again. */
    bool takes_restart;
    const struct abi_calls *abi; /* set by frontend_call */
};

/* These return 0 or a negative errno, and explain each errno but EFAULT and EBADF. */
struct frontend_ops {
    int (*copy_in)(struct frontend *frontend, void *to, uint64_t from, size_t size);
    int (*copy_out)(struct frontend *frontend, uint64_t to, const void *from, size_t size);
    /* Fails with -EBADF unless the caller's `fd` is a context. */
    int (*resolve)(struct frontend *frontend, int fd, struct frontend_handle *handle);
    /* Takes over a new context's descriptor, and returns the caller's number for it. */
    int (*install)(struct frontend *frontend, int user_fd, context_id id);
};

/* Makes and traces a call, given by its offset from the ABI's first system call number. */
int frontend_call(struct frontend *frontend, enum abi_id abi, unsigned offset,
                  const uint64_t args[FRONTEND_ARGUMENTS]);

/*
 * For the caller's mmap of `fd`, returns the buffer's memfd, to be mapped at offset 0 and then
 * closed. An unexplained -EBADF means that `fd` is no context; any other failure is that mmap's
 * result.
 */
int frontend_buffer_to_map(struct frontend *frontend, int fd, uint64_t length, int protection);
