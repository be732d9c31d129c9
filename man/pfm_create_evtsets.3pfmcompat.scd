pfm_create_evtsets(3pfmcompat)

# NAME

pfm_create_evtsets, pfm_delete_evtsets - create and delete event sets

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_create_evtsets(int fd, pfarg_setdesc_t *sets, int count);
int pfm_delete_evtsets(int fd, pfarg_setdesc_t *sets, int count);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

An event set is a whole copy of the registers. One set counts at a time, and they
take turns in the order of their ids, which run from 0 to 65,535.

*pfm_create_evtsets*() creates each *set_id*, or redefines it: that clears its
PMCs, runs and duration, and keeps its PMDs. *set_flags* says when its turn ends:

*PFM_SETFL_TIME_SWITCH*
	After *set_timeout* nanoseconds of the target's time on a CPU, or of wall time
	if the context is system-wide.

*PFM_SETFL_OVFL_SWITCH*
	When one of its PMDs has overflowed *reg_ovfl_switch_cnt* times.

0
	Never.

Counts are not scaled: see *pfm_getinfo_evtsets*(3pfmcompat).

*pfm_delete_evtsets*() deletes each *set_id*, which may be 0.

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EBUSY*
	The context is loaded. In relaxed mode that only forbids deleting its last set.

*EINVAL*
	A set has both flags, or switches by time with no timeout; or a set to be
	deleted does not exist.

*ENOSPC*
	The context has 4,096 sets.

# DIFFERENCES FROM PERFMON2

Any timeout from 1 ns is accepted, but a turn lasts at least 1 ms. Between sets
that have hardware events or a sampled clock, a switch takes some microseconds,
which are in neither set's counts or duration.

# SEE ALSO

*pfm_getinfo_evtsets*(3pfmcompat), *pfm_start*(3pfmcompat),
*pfmc_dispatch*(3pfmcompat)
