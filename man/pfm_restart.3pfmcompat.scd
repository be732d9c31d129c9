pfm_restart(3pfmcompat)

# NAME

pfm_restart - go on after an overflow, or empty the buffer

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_restart(int fd);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfm_restart*() answers a notification. It empties the sampling buffer, loads
*reg_long_reset* into the PMDs that overflowed and into their *reg_reset_pmds*,
makes a switch of sets that was due, unmasks the context and releases a blocked
target. It leaves the message in the queue. If the target has overflowed again
before it could be interrupted or blocked, the restart delivers those overflows in
order, and so may mask the context again at once.

In relaxed mode (*PFMCOMPAT_MODE=relaxed*, or *PFMC_FL_RELAXED* in *ctx_flags*) it
also succeeds with no notification, in any state:

- A buffer is emptied: *hdr_count* becomes 0 and *hdr_cur_offs* 128, and
  *hdr_resets* and *hdr_overflows* grow by one, so that an old reader sees a new
  batch. *hdr_fills* stays, and periods run on.
- With no buffer, the periods start from their long reset values.

A sample that arrives between reading the buffer and such a restart is discarded
unread. Stop the target first, or use *pfmc_drain*(3pfmcompat).

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EBUSY*
	In default mode: no overflow has been notified, or the context is not loaded.

# DIFFERENCES FROM PERFMON2

The restart takes effect before the call returns, on another thread too.
Counters that overflow together with no buffer notify one after the other, and
each needs its restart.

# SEE ALSO

*pfmc_reset*(3pfmcompat), *pfmc_drain*(3pfmcompat), *pfm_write_pmds*(3pfmcompat)
