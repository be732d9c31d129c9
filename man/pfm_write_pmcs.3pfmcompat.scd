pfm_write_pmcs(3pfmcompat)

# NAME

pfm_write_pmcs - choose the events to count

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_write_pmcs(int fd, pfarg_pmc_t *pmcs, int count);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

For each of the _count_ elements, *pfm_write_pmcs*() writes *reg_value* to PMC
*reg_num* of set *reg_set*. Take the values from *pfm_dispatch_events*. Reserved
bits are replaced by their defaults. *reg_flags* is 0 or *PFM_REGFL_NO_EMUL64*.

The call works in any state. On a counting context the new event counts at once,
and its PMD keeps its value. A PMC counts only when its PMD has been written too,
in either order. PMCs cannot be read back.

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EINVAL*
	The PMC is not in *set_avail_pmcs*; the set does not exist; a flag is unknown;
	or this host cannot count the event. A PMC that is disabled, or has no
	privilege bit, is never refused for its event.

*EPERM*
	The caller is another user than the context's creator, or has given up
	capabilities that the creator has.

A loaded context opens the event at once, and can fail as
*pfm_load_context*(3pfmcompat) does.

# DIFFERENCES FROM PERFMON2

perfmon2 took any event code. Here a code is translated to the host's event of
the same meaning, or to what *PFMCOMPAT_MAP* names, and is otherwise refused.
*pfminfo*(1) shows what each becomes. Uncore registers are unavailable, and those
of IBS, PEBS and branch records need a host that has the feature.

# SEE ALSO

*pfm_write_pmds*(3pfmcompat), *pfm_getinfo_evtsets*(3pfmcompat), *pfminfo*(1)
