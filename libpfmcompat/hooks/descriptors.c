/* Hooks on descriptors: maps a context's buffer, notes closes, and shields the library's own. */
#include "calls/library.h"
#include "hooks/chain.h"
#include "hooks/rdpmc.h"
#include "support/log.h"
#include "support/own_fd.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

int libc_close(int fd) __asm__("__close");
int libc_dup2(int from, int to) __asm__("__dup2");
FILE *libc_fdopen(int fd, const char *mode) __asm__("_IO_fdopen");

static int fail(int negative_errno)
{
    errno = -negative_errno;
    return -1;
}

/* The buffer's memfd, -EBADF if `fd` is no context, or the mapping's negative errno. */
static int buffer_to_map(int fd, size_t length, int protection, int flags, off_t offset)
{
    /* libc refuses an offset that is not aligned, whatever the file. perfmon2 ignored any other. */
    if ((flags & MAP_ANONYMOUS) != 0 || fd < 0 || (size_t)offset % sys_page_size() != 0)
        return -EBADF;

    const int saved_errno = errno;
    const int buffer = library_buffer_to_map(fd, length, protection);
    errno = saved_errno;

    /* A context was open for reading only, which the kernel checked before perfmon2 did. */
    const bool writes_through = (flags & MAP_SHARED) != 0 && (protection & PROT_WRITE) != 0;
    return buffer < 0 && buffer != -EBADF && writes_through ? -EACCES : buffer;
}

#define MMAP_HOOK(name)                                                                            \
    HOOK(void *, name, void *address, size_t length, int protection, int flags, int fd,            \
         off_t offset)                                                                             \
    {                                                                                              \
        const int buffer = buffer_to_map(fd, length, protection, flags, offset);                   \
        if (buffer < 0 && buffer != -EBADF)                                                        \
            return (void *)(intptr_t)fail(buffer);                                                 \
        fd = buffer >= 0 ? buffer : fd;                                                            \
        offset = buffer >= 0 ? 0 : offset;                                                         \
                                                                                                   \
        void *mapping = NEXT(name, (address, length, protection, flags, fd, offset),               \
                             (void *)syscall(SYS_mmap, address, length, (long)protection,          \
                                             (long)flags, (long)fd, offset));                      \
        if (buffer >= 0)                                                                           \
            sys_inline(SYS_close, buffer, 0, 0, 0);                                                \
        else if (mapping != MAP_FAILED)                                                            \
            hooks_note_protection(mapping, length, protection, flags);                             \
        return mapping;                                                                            \
    }

MMAP_HOOK(mmap)
MMAP_HOOK(mmap64)

/* Evaluates `call`, which closes or replaces descriptors `first` to `last`. */
#define CLOSING(first, last, call)                                                                 \
    __extension__({                                                                                \
        const context_id closed = process_before_close((unsigned)(first), (unsigned)(last));       \
        const int result = (call);                                                                 \
        process_after_close((unsigned)(first), (unsigned)(last), closed);                          \
        result;                                                                                    \
    })

HOOK(int, close, int fd)
{
    if (own_fd_is_ours(fd))
        return fail(-EBADF);
    return CLOSING(fd, fd, NEXT(close, (fd), libc_close(fd)));
}

/* Applies `close_part` to the stretches between the library's own descriptors. */
static int close_around_own(unsigned first, unsigned last, int flags,
                            int close_part(unsigned, unsigned, int))
{
    for (int own; first <= INT_MAX && (own = own_fd_next((int)first)) >= 0 && (unsigned)own <= last;
         first = (unsigned)own + 1)
        if ((unsigned)own > first && close_part(first, (unsigned)own - 1, flags) < 0)
            return -1;
    return first > last ? 0 : close_part(first, last, flags);
}

HOOK(int, close_range, unsigned first, unsigned last, int flags);

static int next_close_range(unsigned first, unsigned last, int flags)
{
    return NEXT(close_range, (first, last, flags),
                (int)syscall(SYS_close_range, first, last, flags));
}

/* CLOSE_RANGE_CLOEXEC skips the library's descriptors too: their flags are chosen with care. */
HOOK(int, close_range, unsigned first, unsigned last, int flags)
{
    if (first > last)
        return next_close_range(first, last, flags);
    return CLOSING(first, last, close_around_own(first, last, flags, next_close_range));
}

/* closefrom cannot fail, even where a seccomp filter forbids close_range. */
static int close_each(unsigned first, unsigned last, int flags)
{
    struct rlimit limit = {0, 0};

    if (next_close_range(first, last, flags) < 0)
        getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t fd = first; fd <= last && fd < limit.rlim_max; fd++)
        SYS(close, fd);
    return 0;
}

HOOK(void, closefrom, int lowest)
{
    const unsigned first = lowest < 0 ? 0 : (unsigned)lowest;

    (void)CLOSING(first, INT_MAX, close_around_own(first, INT_MAX, 0, close_each));
}

static int prepare_duplication(int from, int to)
{
    if (own_fd_is_ours(from) || to < 0)
        return -EBADF;
    if (own_fd_is_ours(to))
        return log_error(EBUSY,
                         "descriptor %d cannot be replaced: pfmcompat holds it for a context; use "
                         "another number, or take this one before the first context is created",
                         to);
    /* The number that is replaced may be a stream's. */
    if (from != to)
        process_note_stream(to);
    return 0;
}

HOOK(int, dup2, int from, int to)
{
    const int refusal = prepare_duplication(from, to);

    return refusal < 0 ? fail(refusal)
                       : CLOSING(to, to, NEXT(dup2, (from, to), libc_dup2(from, to)));
}

HOOK(int, dup3, int from, int to, int flags)
{
    const int refusal = prepare_duplication(from, to);

    if (refusal < 0)
        return fail(refusal);
    return CLOSING(to, to, NEXT(dup3, (from, to, flags), (int)syscall(SYS_dup3, from, to, flags)));
}

/*
 * fclose, freopen, pclose and closedir close a descriptor inside libc, where no hook sees it. A
 * context gets into their hands only by fdopen, by a dup2 over a stream's number, or as 0 to 2.
 */
HOOK(FILE *, fdopen, int fd, const char *mode)
{
    process_note_stream(fd);
    if (engine_has_unwatched() && engine_find(sys_socket_inode(fd)) != 0)
        engine_expect_other_processes(); /* only the service thread will see that close */
    return NEXT(fdopen, (fd, mode), libc_fdopen(fd, mode));
}

ANNOUNCE_HOOKS(DESCRIPTOR_HOOKS, hooks_list_descriptors)
