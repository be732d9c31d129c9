pfmlib_nhm_lbr_t(3pfmcompat)

# NAME

pfmlib_nhm_lbr_t - Nehalem's last branch records (LBR)

# SYNOPSIS

```
#include <perfmon/pfmlib_intel_nhm.h>

typedef struct {
    unsigned int lbr_used;
    unsigned int lbr_plm;
    unsigned int lbr_filter;
} pfmlib_nhm_lbr_t;
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

Branch records give the last 16 taken branches at each overflow of a hardware
counter. They need the model *nehalem* or *westmere*, and a host that records
branches: an Intel CPU, or Zen 4 and later.

With *lbr_used*, *pfm_dispatch_events*(3pfmcompat) adds PMC30 and PMD31 to PMD63.
*lbr_plm* is the privilege levels to record, or 0 for *pfp_dfl_plm*. Each
*PFM_NHM_LBR\_* bit in *lbr_filter* suppresses a kind of branch.

Name the PMDs in a counter's *reg_smpl_pmds*. With a buffer, each entry has them.
Without one, read them after the message. PMD31 is the slot of the newest record,
and slot n has its source in PMD(32 + 2n) and its target in the next PMD. Bit
63 of the source marks a misprediction. Unused slots are 0.

# DIFFERENCES FROM PERFMON2

The PMDs hold the records of the latest overflow, and cannot be read in a set in
which no counter overflows. PMD31 is always 15. A reset does not clear the
hardware's records, so samples that are close together may share some.

A filter that keeps direct jumps or far branches, and suppresses another kind, is
applied after recording, and may leave fewer than 16 records.

# SEE ALSO

*pfm_write_pmds*(3pfmcompat), *pfm_dfl_smpl_hdr_t*(3pfmcompat)
