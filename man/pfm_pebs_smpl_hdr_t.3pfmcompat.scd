pfm_pebs_smpl_hdr_t(3pfmcompat)

# NAME

pfm_pebs_smpl_hdr_t - the "pebs" and "pebs_core" sampling formats

# SYNOPSIS

```
#include <perfmon/perfmon_pebs_smpl.h>

#define PFM_PEBS_SMPL_NAME "pebs"
```

Compile and link with *pkg-config --cflags --libs pfmcompat*. The format
"pebs_core" is in _perfmon/perfmon_pebs_core_smpl.h_; a file includes one of the
two headers.

# DESCRIPTION

These formats hold Intel's precise (PEBS) records: the flags, the address after
the sampled instruction, and the 16 general registers. They need the model
*core*, *atom*, *nehalem* or *westmere*, and an Intel host that has PEBS.

Name the format in *pfm_create_context*(3pfmcompat), and set *pebs_used* in the
model's argument of *pfm_dispatch_events*(3pfmcompat), which then adds PMC17. A
PMD's value gives its first period, the format's *cnt_reset* the following ones,
and *reg_long_reset* the first after a restart. A full buffer masks and notifies
as in the default format.

"pebs"
	The header has *count*, *overflows* and *entry_size*, and the entries follow
	it. They are *pfm_pebs_nhm_smpl_entry_t* under *nehalem* and *westmere*, and
	otherwise *pfm_pebs_core_smpl_entry_t*.

"pebs_core"
	The entries begin *start_offs* bytes after the header, and take up
	*ds.pebs_index* less *ds.pebs_buf_base* bytes. The buffer is full at
	*intr_thres* entries, or when no more fit in *buf_size*.

# LOAD LATENCY

Under *nehalem* and *westmere*, sample
*MEM_INST_RETIRED:LATENCY_ABOVE_THRESHOLD* with an *ld_lat_thres* from 3 to 65535
cycles. Each entry then has the load's *daddr*, its *latency*, and in *dsrc_enc*
a source that *pfm_nhm_data_src_desc* describes. For other events these are 0.

# ERRORS

*pfm_create_context* gives *EINVAL* if the model or the host has no PEBS.
*pfm_load_context*(3pfmcompat) gives *EINVAL* if a PMD has a period but no bit in
PMC17, or if the host takes no precise records of its event. From Sandy Bridge to
Skylake, only retired instructions, micro-ops, branches and memory accesses have
them. A software event from *PFMCOMPAT_MAP* never has.

*pfmc_drain*(3pfmcompat) and *pfmc_set_buffer*(3pfmcompat) refuse these formats.

# DIFFERENCES FROM PERFMON2

Each record costs an interrupt, so the kernel throttles very short periods. The
addresses in *ds* are offsets in the buffer. Memory is always source 0xa or 0xb,
since no later CPU tells the line's new state. The Pentium 4's formats are
refused.

From Ice Lake on, older kernels withhold the flags, and *eflags* is then 0, which
no real value is. Linux 6.1 does so, and Linux 6.12 does not.

# SEE ALSO

*pfm_core_is_pebs*(3pfmcompat), *pfm_dfl_smpl_hdr_t*(3pfmcompat),
*pfmc_mem_entry_t*(3pfmcompat)
