pfm_start(3pfmcompat)

# NAME

pfm_start, pfm_stop, pfm_self_start, pfm_self_stop - start and stop counting

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_start(int fd, pfarg_start_t *start);
int pfm_stop(int fd);
int pfm_self_start(int fd);
int pfm_self_stop(int fd);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfm_start*() starts a loaded context on set _start->start_set_, or on the active
set if _start_ is NULL, and gives that set a full timeout. Counters go on from
their values. A masked context counts only after its restart.

*pfm_stop*() stops it and keeps all values. Either call may be repeated.

*pfm_self_start*() and *pfm_self_stop*() are the same, with a NULL _start_.

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EBUSY*
	The counters for the set's events are taken, by another tool or by the NMI
	watchdog.

*EINVAL*
	The context is not loaded, as after its target's exit; the set does not exist;
	or the CPU cannot sample at so short a period.

# DIFFERENCES FROM PERFMON2

The target may be running. The library's own instructions after the start and
before the stop run in user mode, so a thread that counts itself counts them.

# SEE ALSO

*pfm_load_context*(3pfmcompat), *pfm_read_pmds*(3pfmcompat),
*pfm_restart*(3pfmcompat)
