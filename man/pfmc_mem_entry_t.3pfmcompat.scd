pfmc_mem_entry_t(3pfmcompat)

# NAME

pfmc_mem_entry_t - the "mem" sampling format, for memory accesses

# SYNOPSIS

```
#include <perfmon/pfmcompat.h>

#define PFMC_MEM_SMPL_NAME "mem"

typedef struct {
    pfm_dfl_smpl_entry_t entry;
    uint64_t address;
    uint64_t source;
    uint32_t latency;
    uint8_t operation;
    uint8_t level;
    uint16_t flags;
} pfmc_mem_entry_t;
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

Name the format "mem" in *pfm_create_context*(3pfmcompat) or
*pfmc_set_buffer*(3pfmcompat). It has the default format's argument, header and
rules. Each entry is 24 bytes longer, as *hdr_entry_extra* says, and recorded PMD
values follow the whole of it. Cast what *pfmc_iter_next*(3pfmcompat) returns.

_address_
	The data address, or 0 if the event has none.

_latency_
	Core cycles, or 0 if the event has none.

_source_
	The kernel's *union perf_mem_data_src*, of which the rest is a digest.

_operation_
	*PFMC_MEM_OP_LOAD*, *STORE*, *PREFETCH*, *EXECUTE* or *UNKNOWN*.

_level_
	*PFMC_MEM_LEVEL_L1* to *L4*, *FILL_BUFFER*, *OTHER_CACHE*, *RAM*, *PERSISTENT*,
	*IO*, *UNCACHED* or *UNKNOWN*.

_flags_
	*PFMC_MEM_HIT* or *MISS* at that level; *REMOTE* for another node; *TLB_MISS*;
	*LOCKED*; *MODIFIED* for a line that another core had changed.

# EVENTS

*mem-loads*, *mem-stores*
	Intel PEBS or AMD IBS, whichever the host has; refused elsewhere. IBS tags any
	operation, so go by _operation_. Their set-up is tested against scripted
	hosts, not on such processors.

*page-faults*
	The exact byte that faulted, on any machine. No latency or source.

*mem:0xADDR:w*
	A breakpoint gives the watched address, not the byte that was touched.

# SEE ALSO

*pfmreport*(1), *perf_event_open*(2)
