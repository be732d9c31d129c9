pfm_write_pmds(3pfmcompat)

# NAME

pfm_write_pmds - set counters and sampling periods

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_write_pmds(int fd, pfarg_pmd_t *pmds, int count);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

For each of the _count_ elements, *pfm_write_pmds*() replaces the value and all
the attributes of PMD *reg_num* in set *reg_set*. The call works in any state. A
PMD counts upwards and overflows when it passes 2^64 - 1, so a period of _P_
events is written as -_P_.

*reg_value*
	0 to count, or the first period. A write in mid-period starts it afresh.

*reg_short_reset*
	Loaded after a sample that leaves room in the buffer.

*reg_long_reset*
	Loaded by *pfm_restart*(3pfmcompat). A reset value of 0 ends the sampling.

*reg_flags*
	*PFM_REGFL_OVFL_NOTIFY* notifies when this PMD's overflow masks the context.
	Without it the context stops counting, and only a notice says so.
	*PFM_REGFL_RANDOM* lengthens each later period by a random number of events
	within *reg_random_mask*.

*reg_smpl_pmds*, *reg_reset_pmds*
	Bit vectors of the PMDs that are recorded, and reset, when this one overflows.

*reg_ovfl_switch_cnt*
	In a set with *PFM_SETFL_OVFL_SWITCH*, the overflows until the next set.

With no buffer every overflow masks the context. With one, each overflow appends
an entry, and only the one that fills it masks.

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EINVAL*
	The PMD, or one in either vector, is not in *set_avail_pmds*; the set does not
	exist; or a flag is unknown.

A loaded context opens the event at once, and can fail as
*pfm_load_context*(3pfmcompat) does.

# DIFFERENCES FROM PERFMON2

Every period of a software event or a breakpoint is exact, and so is a steady
period of a hardware event or a clock. A period of those that is random, or differs
from the one before, may be lengthened, unless the target samples itself with a
signal handler and no buffer. An entry's
*last_reset_val* is always the period that really ended there.

# SEE ALSO

*pfm_read_pmds*(3pfmcompat), *pfm_restart*(3pfmcompat),
*pfm_dfl_smpl_hdr_t*(3pfmcompat)
