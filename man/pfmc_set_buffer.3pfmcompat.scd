pfmc_set_buffer(3pfmcompat)

# NAME

pfmc_set_buffer - add, resize or remove the sampling buffer of a live context

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

int pfmc_set_buffer(int fd, const char *format,
                    const void *arg, size_t arg_size);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfmc_set_buffer*() gives context _fd_ a new buffer, in any state. _format_,
_arg_ and _arg_size_ are as for *pfm_create_context*(3pfmcompat): "default" or
"mem", and a *pfm_dfl_smpl_arg_t*. A NULL _format_ removes the buffer, after
which each overflow masks the context and notifies.

Unread entries are carried over, with *hdr_overflows*, *hdr_fills*, *hdr_lost* and
*hdr_resets*. If they cannot be, the call fails. Counts, and periods in progress,
are kept. A masked context stays masked until *pfm_restart*(3pfmcompat).

Adding or removing a buffer, changing its format, or enlarging it more than
fourfold pauses the counters for the length of the call, and a target that runs
meanwhile goes uncounted.

Earlier mappings, and earlier addresses from *pfmc_buffer*(3pfmcompat), stay
readable but no longer change. Map again, or ask again. The old buffer's memory
is freed when they are gone: for *pfmc_buffer*(), at the context's last close.

The call works in both modes, and is safe in a signal handler and from any
thread.

# RETURN VALUE

0, or -1 with errno set and the buffer as it was.

# ERRORS

*EBADF*
	_fd_ is not a context.

*EBUSY*
	The buffer holds entries, and the new format is another one or none. Drain or
	reset first. Or the format would change on a loaded context that has
	*PFMC_FL_FOLLOW*.

*EFAULT*
	_format_ or _arg_ is unreadable.

*EINVAL*
	The format is unknown, _arg_size_ is wrong, or *buf_size* cannot hold the
	header and one entry. Or the old or the new format is one of PEBS.

*ENOMEM*
	*buf_size* is over 1 GiB, or there is no memory for it.

*ENOSPC*
	The unread entries would fill the new buffer.

# SEE ALSO

*pfmc_buffer*(3pfmcompat), *pfmc_drain*(3pfmcompat)
