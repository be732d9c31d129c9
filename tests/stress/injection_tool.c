/* The functions of libc that pfmrun and pfmfs call beside the engine's. */
#include "injection.h"

#include "support/log.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>

static __attribute__((constructor)) void join_the_plan(void)
{
    injection_prepare();
    injection_is_in_tool = true;
}

#define VECTORS                                                                                    \
    (pid_t pid, const struct iovec *ours, size_t our_count, const struct iovec *theirs,            \
     size_t their_count, unsigned long flags)

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
WRAP(int, epoll_ctl, -1, (int epoll, int operation, int fd, struct epoll_event *event),
     (epoll, operation, fd, event), ENOMEM, ENOSPC)
WRAP(pid_t, fork, -1, (void), (), EAGAIN, ENOMEM)
WRAP(void *, mmap64, MAP_FAILED, (void *at, size_t size, int access, int flags, int fd, off_t from),
     (at, size, access, flags, fd, from), ENOMEM)
WRAP(int, open64, -1, (const char *path, int flags, mode_t mode), (path, flags, mode), EMFILE,
     ENOMEM)
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *size), (text, size), ENOMEM)
WRAP(DIR *, opendir, NULL, (const char *path), (path), EMFILE, ENOMEM)
WRAP(ssize_t, pread64, -1, (int fd, void *to, size_t size, off_t at), (fd, to, size, at), ENOMEM)
WRAP(ssize_t, process_vm_readv, -1, VECTORS, (pid, ours, our_count, theirs, their_count, flags),
     ENOMEM)
WRAP(ssize_t, process_vm_writev, -1, VECTORS, (pid, ours, our_count, theirs, their_count, flags),
     ENOMEM)
WRAP(long, ptrace, -1, (int request, pid_t tid, void *address, void *data),
     (request, tid, address, data), request == PTRACE_SEIZE ? EPERM : 0)
/* Taking what waits in a socket, a timer or a signalfd needs no memory. */
WRAP(ssize_t, read, -1, (int fd, void *to, size_t size), (fd, to, size),
     injection_reads_proc(fd) ? ENOMEM : 0)
WRAP(int, signalfd, -1, (int fd, const sigset_t *signals, int flags), (fd, signals, flags), EMFILE,
     ENOMEM)
WRAP(int, socketpair, -1, (int domain, int type, int protocol, int *ends),
     (domain, type, protocol, ends), EMFILE, ENOMEM)
WRAP(int, stat64, -1, (const char *path, struct stat *status), (path, status), ENOMEM)
WRAP(void *, tsearch, NULL, (const void *key, void **tree, __compar_fn_t compare),
     (key, tree, compare), ENOMEM)

int __real_pmu_prepare(void);

/* Its thousands of allocations fail in the story of the first creation. Here they count as one. */
int __wrap_pmu_prepare(void)
{
    static atomic_bool is_prepared;

    if (is_prepared)
        return __real_pmu_prepare();
    if (fails((struct failures){"pmu_prepare", {ENOMEM}}))
        return log_error(ENOMEM, "no memory for the tables");
    injection_is_in_tool = false;

    const int result = __real_pmu_prepare();
    is_prepared = true;
    injection_is_in_tool = true;
    return result;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
