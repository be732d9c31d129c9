pfm_dfl_smpl_hdr_t(3pfmcompat)

# NAME

pfm_dfl_smpl_hdr_t, pfm_dfl_smpl_entry_t - the default sampling format

# SYNOPSIS

```
#include <perfmon/perfmon_dfl_smpl.h>

pfm_dfl_smpl_arg_t arg = {.buf_size = size};
int fd = pfm_create_context(&ctx, PFM_DFL_SMPL_NAME, &arg, sizeof(arg));
const pfm_dfl_smpl_hdr_t *header =
    mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

The mapping is live, and stays readable after the context ends. *mmap*(2) gives
EINVAL if it is writable, longer than the buffer, at an offset that is no multiple
of the page size, or of a context with no buffer.

The buffer is a header of 128 bytes, then packed entries. It never wraps: the
entry that fills it masks the context until *pfm_restart*(3pfmcompat).

[[ *Header*
:< *Holds*
|  *hdr_count*
:  the number of entries
|  *hdr_cur_offs*
:  where they end, from the header's start; also spelt *hdr_cur_off*
|  *hdr_overflows*
:  *hdr_fills*, plus the early restarts of relaxed mode
|  *hdr_buf_size*
:  *buf_size* as given
|  *hdr_min_buf_space*
:  an entry with every counter, or the largest so far; with less room the buffer is full
|  *hdr_lost*
:  overflows that left no entry (new)
|  *hdr_resets*
:  times the buffer was emptied (new)
|  *hdr_smpl_pmds*
:  the most values in any entry (new)
|  *hdr_entry_extra*
:  bytes that the format adds to each entry (new)
|  *hdr_fills*
:  times the buffer was found full (new)
|  *hdr_features*
:  bits that say which new fields are filled in (new)

*hdr_features* has *PFMC_HDR_HAS_FILLS*. A saved buffer without that bit has its
count of fills in *hdr_overflows*.

An entry has 40 bytes, then one 64-bit value for each PMD in the overflowed
counter's *reg_smpl_pmds*, lowest first.

[[ *Entry*
:< *Holds*
|  *ip*, *cpu*
:  the instruction address and the CPU
|  *pid*, *tgid*
:  the thread and its process
|  *ovfl_pmd*, *set*
:  the PMD that overflowed, and its set
|  *last_reset_val*
:  the negative of the period that the sample ends
|  *tstamp*
:  the scheduler's clock, in nanoseconds
|  *num_pmds*
:  the number of values that follow (new)

# DIFFERENCES FROM PERFMON2

The fields marked new were reserved. A sample is in the buffer after any context
call, before any message, and when a *wait*(2) call reports on the target;
otherwise within 1 to 32 ms, and the sooner the less room the buffer has. Sampling
ends at the last *close*(2), even if a mapping remains.

After a stop or the target's end, *hdr_lost* includes late overflows that have no
entry yet. It falls again as restarts deliver them.

# SEE ALSO

*pfmc_iter_next*(3pfmcompat), *pfmc_drain*(3pfmcompat),
*pfmc_mem_entry_t*(3pfmcompat), *pfmreport*(1)
