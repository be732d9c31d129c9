pfm_getinfo_evtsets(3pfmcompat)

# NAME

pfm_getinfo_evtsets - get an event set's times and the available registers

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_getinfo_evtsets(int fd, pfarg_setinfo_t *sets, int count);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

For each of the _count_ elements, *pfm_getinfo_evtsets*() takes *set_id* and fills
in the rest. The call works in any state.

*set_avail_pmcs*, *set_avail_pmds*
	Bit vectors of the registers that may be used. Ask a new context about set 0,
	and give the other PMCs to *pfm_dispatch_events* as unavailable.

*set_act_duration*
	Nanoseconds for which the set has counted. To estimate a total, multiply a
	count by the sum of all the sets' durations and divide by this one.

*set_runs*
	Times that the set has become active.

*set_timeout*
	Nanoseconds left of the turn.

*set_ovfl_pmds*
	The PMDs of the set's latest overflow.

*set_flags*
	As given at creation.

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EINVAL*
	The set does not exist.

# DIFFERENCES FROM PERFMON2

The available registers are as many as can run together on this host.
*set_act_duration* includes the turn in progress, and counts no time twice.

# SEE ALSO

*pfm_create_evtsets*(3pfmcompat), *pfm_read_pmds*(3pfmcompat)
