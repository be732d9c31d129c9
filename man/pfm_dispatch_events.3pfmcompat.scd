pfm_dispatch_events(3pfmcompat)

# NAME

pfm_dispatch_events - turn events into register values

# SYNOPSIS

```
#include <perfmon/pfmlib.h>

pfm_err_t pfm_dispatch_events(pfmlib_input_param_t *in, void *model_in,
                              pfmlib_output_param_t *out, void *model_out);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

Gives each of the _pfp_event_count_ events in _pfp_events_ a counter of the PMU
model. Fill them with *pfm_find_full_event*(3pfmcompat). An event counts at the
privilege levels in its _plm_ or, if that is 0, in _pfp_dfl_plm_: *PFM_PLM3* is
user mode and *PFM_PLM0* kernel mode. The PMCs in _pfp_unavail_pmcs_ are avoided,
and so are those for which the host has no counter free.

_pfp_pmcs_ receives the values for *pfm_write_pmcs*(), and _pfp_pmds_[i] the PMD
that counts event i. The lists can differ in length, since one PMC controls
Intel's three fixed counters, and an off-core event has a second PMC.

An event from outside the model is dispatched as a token, which is valid in the
calling process and in children forked afterwards.

_model_in_ is NULL or the input type of *<perfmon/pfmlib_amd64.h>*,
*<perfmon/pfmlib_core.h>*, *<perfmon/pfmlib_intel_nhm.h>*,
*<perfmon/pfmlib_intel_atom.h>* or *<perfmon/pfmlib_gen_ia32.h>*, with a threshold
and flags for each event.
_model_out_ is needed only for IBS: see
*pfmlib_amd64_input_param_t*(3pfmcompat).

The first call fixes the PMU model. The call is not safe in a signal handler.

# RETURN VALUE

*PFMLIB_SUCCESS*, or:

*PFMLIB_ERR_BADHOST*
	This host cannot count one of the events. *pfmc_last_error*(3pfmcompat) says
	why.

*PFMLIB_ERR_NOASSIGN*
	The events do not fit the counters together. An event may take several of
	the host's counters.

*PFMLIB_ERR_NOTSUPP*
	_model_in_ asks for PEBS, IBS or branch records, and the host lacks them.
	See *pfm_pebs_smpl_hdr_t*(3pfmcompat),
	*pfmlib_amd64_input_param_t*(3pfmcompat) and *pfmlib_nhm_lbr_t*(3pfmcompat).

*PFMLIB_ERR_UMASK*
	An event lacks a unit mask, or has an unknown one.

*PFMLIB_ERR_INVAL*
	A NULL pointer, no events, an unknown index, or a bad privilege level, flag
	or threshold.

*PFMLIB_ERR_NOMEM*
	No memory or descriptor, or the process has used 4096 tokens.

*PFMLIB_ERR_NOINIT*
	*pfm_initialize*() has not succeeded.

# SEE ALSO

*pfm_initialize*(3pfmcompat), *pfmc_dispatch*(3pfmcompat), *pfminfo*(1)
