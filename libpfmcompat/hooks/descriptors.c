/* Mapping a context gives its buffer; closing tells the library; ours look closed already. */
#include "calls/library.h"
#include "hooks/chain.h"
#include "hooks/direct.h"
#include "support/log.h"
#include "support/own_fd.h"

#include <limits.h>
#include <sys/mman.h>

static int fail(int negative_errno)
{
    errno = -negative_errno;
    return -1;
}

static void *map(__typeof__(direct_mmap) *next, void *address, size_t length, int protection,
                 int flags, int fd, off_t offset)
{
    if ((flags & MAP_ANONYMOUS) != 0 || fd < 0)
        return next(address, length, protection, flags, fd, offset);

    const int saved_errno = errno;
    int buffer = library_buffer_to_map(fd, length, protection);
    errno = saved_errno;
    if (buffer == -EBADF)
        return next(address, length, protection, flags, fd, offset);
    if (buffer < 0) {
        /* A context was open for reading only, which the kernel checked before perfmon2 did. */
        const bool writes_through = (flags & MAP_SHARED) != 0 && (protection & PROT_WRITE) != 0;
        errno = writes_through ? EACCES : -buffer;
        return MAP_FAILED;
    }

    void *mapping = next(address, length, protection, flags, buffer, 0);
    const int map_errno = errno;
    own_fd_close(&buffer);
    errno = map_errno;
    return mapping;
}

HOOK(void *, mmap, void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    return map(NEXT(mmap, direct_mmap), address, length, protection, flags, fd, offset);
}

HOOK(void *, mmap64, void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    return map(NEXT(mmap64, direct_mmap), address, length, protection, flags, fd, offset);
}

struct closing {
    unsigned first;
    unsigned last;
    context_id context;
};

static struct closing begin_closing(unsigned first, unsigned last)
{
    const int saved_errno = errno;
    const struct closing closing = {first, last, library_before_close(first, last)};

    errno = saved_errno;
    return closing;
}

static int end_closing(struct closing closing, int result)
{
    const int saved_errno = errno;

    library_after_close(closing.first, closing.last, closing.context);
    errno = saved_errno;
    return result;
}

HOOK(int, close, int fd)
{
    if (fd < 0)
        return NEXT(close, direct_close)(fd);
    if (own_fd_is_ours(fd))
        return fail(-EBADF);

    const struct closing closing = begin_closing((unsigned)fd, (unsigned)fd);
    return end_closing(closing, NEXT(close, direct_close)(fd));
}

/* The lowest of our descriptors from `first` to `last`, or -1. */
static int ours_within(unsigned first, unsigned last)
{
    const int fd = first > INT_MAX ? -1 : own_fd_next((int)first);

    return fd >= 0 && (unsigned)fd <= last ? fd : -1;
}

static int close_around_ours(unsigned first, unsigned last, int flags)
{
    __typeof__(direct_close_range) *next = NEXT(close_range, direct_close_range);

    for (int ours; (ours = ours_within(first, last)) >= 0; first = (unsigned)ours + 1)
        if ((unsigned)ours > first && next(first, (unsigned)ours - 1, flags) < 0)
            return -1;
    return first > last ? 0 : next(first, last, flags);
}

/* CLOSE_RANGE_CLOEXEC skips ours too: closing the engine's end at exec would raise a signal. */
HOOK(int, close_range, unsigned first, unsigned last, int flags)
{
    if (first > last)
        return NEXT(close_range, direct_close_range)(first, last, flags);

    const struct closing closing = begin_closing(first, last);
    return end_closing(closing, close_around_ours(first, last, flags));
}

HOOK(void, closefrom, int lowest)
{
    unsigned first = lowest < 0 ? 0 : (unsigned)lowest;
    const struct closing closing = begin_closing(first, INT_MAX);

    for (int ours; (ours = ours_within(first, INT_MAX)) >= 0; first = (unsigned)ours + 1)
        if ((unsigned)ours > first)
            direct_close_each(first, (unsigned)ours - 1);
    NEXT(closefrom, direct_closefrom)((int)first);
    end_closing(closing, 0);
}

static int check_duplication(int from, int to)
{
    if (own_fd_is_ours(from) || to < 0)
        return -EBADF;
    if (own_fd_is_ours(to))
        return log_error(EBUSY,
                         "descriptor %d cannot be replaced: pfmcompat holds it for a context; use "
                         "another number, or take this one before the first context is created",
                         to);
    return 0;
}

HOOK(int, dup2, int from, int to)
{
    const int refusal = check_duplication(from, to);
    if (refusal < 0)
        return fail(refusal);

    const struct closing closing = begin_closing((unsigned)to, (unsigned)to);
    return end_closing(closing, NEXT(dup2, direct_dup2)(from, to));
}

HOOK(int, dup3, int from, int to, int flags)
{
    const int refusal = check_duplication(from, to);
    if (refusal < 0)
        return fail(refusal);

    const struct closing closing = begin_closing((unsigned)to, (unsigned)to);
    return end_closing(closing, NEXT(dup3, direct_dup3)(from, to, flags));
}

ANNOUNCE_HOOKS(DESCRIPTOR_HOOKS, hooks_list_descriptors)
