pfmc_drain(3pfmcompat)

# NAME

pfmc_drain - take samples from a running target with none lost

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

ssize_t pfmc_drain(int fd, void *dst, size_t size);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfmc_drain*() brings the buffer of context _fd_ up to date and moves as many
whole entries as fit in _size_ bytes to _dst_, oldest first, without the header.
Entries that do not fit move to the start of the buffer, which takes time, so give
_dst_ room for all that a large buffer holds. Each sample is returned exactly once,
so the target need not be stopped. Periods run on.

A context that a full buffer had masked counts again, and a target held by
*PFM_FL_NOTIFY_BLOCK* is released. Nothing is counted while a context is masked,
so drain before the buffer fills, or set that flag.

A call that moves anything adds one to *hdr_resets*. Align _dst_ to 8 bytes;
*hdr_min_buf_space* bytes hold any entry. The call works in any state and in
both modes, and is safe in a signal handler and from any thread.

# RETURN VALUE

The number of bytes moved, which is 0 for an empty buffer; or -1 with errno set,
and the buffer as it was.

# ERRORS

*EBADF*
	_fd_ is not a context.

*EFAULT*
	_dst_ is NULL or not writable.

*EINVAL*
	The context has no buffer, or one in a PEBS format.

*ENOSPC*
	The first entry is larger than _size_.

# EXAMPLE

```
static uint64_t entries[1 << 17];
ssize_t size;

while ((size = pfmc_drain(fd, entries, sizeof(entries))) > 0) {
    pfmc_iter_t it = pfmc_iter_drained(pfmc_buffer(fd), entries, size);
    const pfm_dfl_smpl_entry_t *entry;

    while ((entry = pfmc_iter_next(&it)) != NULL)
        record(entry->ip);
}
```

# SEE ALSO

*pfmc_iter_next*(3pfmcompat), *pfmc_reset*(3pfmcompat)
