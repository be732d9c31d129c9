pfmlib_amd64_input_param_t(3pfmcompat)

# NAME

pfmlib_amd64_input_param_t - AMD's instruction-based sampling (IBS)

# SYNOPSIS

```
#include <perfmon/pfmlib_amd64.h>

#define PFMLIB_AMD64_USE_IBSFETCH 1
#define PFMLIB_AMD64_USE_IBSOP    2
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

IBS samples instruction fetches, or micro-ops with their data address and
latency. It needs the model *amd64* or *fam15h*, and an AMD host that has IBS.

Set either flag in *flags*, and the period in *ibsfetch.maxcnt* or
*ibsop.maxcnt*; it is rounded down to a multiple of 16.
*pfm_dispatch_events*(3pfmcompat) then adds a PMC and a PMD for each, and needs
no other event. Its last argument receives the PMD's index.

[[ *Unit*
:[ *Given for amd64*
:[ *Given for fam15h*
:[ *The PMDs hold*
|  fetch
:  PMC4, PMD4 to 6
:  PMC6, PMD6 to 8
:  control, linear and physical address
|  op
:  PMC5, PMD7 to 13
:  PMC7, PMD9 to 15
:  control, address, data 1 to 3, linear and physical data address

The *amd64* model takes either numbering, since libpfm 3.10 gives the second for
every family. A set uses one of the two.

Write the unit's first PMD with *PFM_REGFL_OVFL_NOTIFY*, and name the others in
its *reg_smpl_pmds*. That PMD overflows at each sample, whatever its value and
reset values are. With a buffer, each entry has the PMDs. Without one, read them
after the message, as in a signal handler, and restart.

# PERMISSIONS

IBS samples kernel mode too, so it needs *CAP_PERFMON* or a
*kernel.perf_event_paranoid* of 1. If the kernel lists *ibs_op/format/swfilt*,
*PFMCOMPAT_USER_ONLY* samples user mode without either. Before Linux 6.2 only a
system-wide context can use IBS.

# DIFFERENCES FROM PERFMON2

Zen's data sources are given as family 10h numbered them. Its other new bits are
cleared, and it reports no bank conflicts or store forwarding. The kernel may
withhold physical addresses. An entry's *last_reset_val* is minus the period.

# SEE ALSO

*pfm_write_pmds*(3pfmcompat), *pfmc_mem_entry_t*(3pfmcompat)
