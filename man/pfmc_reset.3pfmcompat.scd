pfmc_reset(3pfmcompat)

# NAME

pfmc_reset - empty the sampling buffer or restart the periods, at any time

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

int pfmc_reset(int fd, unsigned what);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfmc_reset*() works in any state and in both modes, also after the target has
exited. _what_ is one or both of:

*PFMC_RESET_BUFFER*
	Discard every sample taken so far. *hdr_count* becomes 0, *hdr_cur_offs* 128,
	and *hdr_resets* grows by one. *hdr_overflows*, *hdr_fills* and *hdr_lost* stay,
	unlike at an early *pfm_restart*(3pfmcompat), which raises the first. Periods in
	progress run on. A context that a full buffer had masked counts again. With no
	buffer, this does nothing.

*PFMC_RESET_PERIODS*
	Every counter with a non-zero *reg_long_reset* starts from that value. Other
	counters keep their counts.

If the target is running, samples taken between your reading the buffer and this
call are discarded unread. Stop the target first, or use *pfmc_drain*(3pfmcompat).

The call is safe in a signal handler and from any thread.

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

*EBADF*
	_fd_ is not a context.

*EINVAL*
	_what_ is 0 or has an unknown bit.

# SEE ALSO

*pfm_restart*(3pfmcompat), *pfmc_drain*(3pfmcompat), *pfmc_last_error*(3pfmcompat)
