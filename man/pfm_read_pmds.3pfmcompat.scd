pfm_read_pmds(3pfmcompat)

# NAME

pfm_read_pmds - read counters

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_read_pmds(int fd, pfarg_pmd_t *pmds, int count);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

For each of the _count_ elements, *pfm_read_pmds*() takes *reg_num* and *reg_set*
and fills in *reg_value*, *reg_last_reset_val* and *reg_ovfl_switch_cnt*. Values
are 64 bits wide and raw: reading neither resets nor scales. A context that is
stopped, masked or unloaded, and a set that is not active, give the saved
values. The final counts stay readable after the target has exited.

# READING WITH NO SYSTEM CALL

When a thread reads its own hardware counters, the values come from the processor
directly: *rdpmc* on x86, the counter registers on arm64. The program needs no
change. The host must allow it: on x86 _/sys/bus/event_source/devices/cpu/rdpmc_
is 1 by default, and on arm64 set *kernel.perf_user_access* to 1.

Otherwise all the counters of the set come from one group read: for software
events, another thread, a forked child, a system-wide context, a set that samples,
or a counter that is not on the hardware at that moment.

# RETURN VALUE

0, or -1 with errno set. Elements before a bad one are filled in.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EBUSY*
	The count has missed events: the kernel took the counter away or paused it, or
	the CPU went offline.

*EINVAL*
	The PMD or set does not exist; the PMD has not been written in that set; or the
	thread ran on a type of core that lacks the event.

*EPERM*
	The target ran a setuid or unreadable program, which ended the count.

A counter that the kernel refused in mid-run gives that refusal's errno. A count
that has missed events is refused until its PMD is written again.

# DIFFERENCES FROM PERFMON2

Another thread's counters can be read while it runs. The kernel shares the
hardware among tools, which is why a read can be refused.

# SEE ALSO

*pfm_write_pmds*(3pfmcompat), *pfmc_last_error*(3pfmcompat)
