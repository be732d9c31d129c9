/*
 * The perfmon system calls, for a caller whose memory and descriptors a frontend can reach: this
 * process for the library, another one for pfmrun. The order of the checks is kept here.
 */
#pragma once

#include "engine/engine.h"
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

/* A frontend embeds this as its first member. */
struct frontend {
    const struct frontend_ops *ops;
    pid_t tid;
    pid_t pid;
    /* (size_t)-1 in the caller's ABI. Pointers and sizes arrive zero-extended. */
    uint64_t size_max;
    /* The call came as a system call, from an old libpfm that may use the 2.2 creation. */
    bool raw;
};

/* These return 0 or a negative errno, which they explain unless it is EFAULT or EBADF. */
struct frontend_ops {
    int (*copy_in)(struct frontend *frontend, void *to, uint64_t from, size_t size);
    int (*copy_out)(struct frontend *frontend, uint64_t to, const void *from, size_t size);
    /* -EBADF unless the caller's `fd` is a context. */
    int (*resolve)(struct frontend *frontend, int fd, struct frontend_handle *handle);
    /* Takes over a new context's descriptor, and returns the caller's number for it. */
    int (*install)(struct frontend *frontend, int program_end, context_id id);
};

/* One call, by its offset from the base. Returns its result or a negative errno, and traces it. */
int frontend_call_v2(struct frontend *frontend, unsigned number,
                     const uint64_t args[FRONTEND_ARGUMENTS]);
int frontend_call_v3(struct frontend *frontend, unsigned number,
                     const uint64_t args[FRONTEND_ARGUMENTS]);

/*
 * For the caller's mmap of `fd`: the buffer's memfd, to be mapped at offset 0 and then closed.
 * -EBADF, unexplained, if `fd` is no context; other failures are that mmap's result.
 */
int frontend_buffer_to_map(struct frontend *frontend, int fd, uint64_t length, int protection);
