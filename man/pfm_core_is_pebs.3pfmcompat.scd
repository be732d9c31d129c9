pfm_core_is_pebs(3pfmcompat)

# NAME

pfm_core_is_pebs, pfm_nhm_is_pebs, pfm_nhm_is_uncore, pfm_nhm_data_src_desc, pfm_intel_atom_has_pebs, pfm_amd64_get_event_umask, pfm_init_syscalls - libpfm 3's calls for single models

# SYNOPSIS

```
#include <perfmon/pfmlib_core.h>
int pfm_core_is_pebs(pfmlib_event_t *event);

#include <perfmon/pfmlib_intel_nhm.h>
int pfm_nhm_is_pebs(pfmlib_event_t *event);
int pfm_nhm_is_uncore(pfmlib_event_t *event);
int pfm_nhm_data_src_desc(unsigned int source, char **description);

#include <perfmon/pfmlib_intel_atom.h>
int pfm_intel_atom_has_pebs(pfmlib_event_t *event);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

These exist so that old programs link. They describe the old processors, not the
host; for memory samples see *pfmc_mem_entry_t*(3pfmcompat).

*pfm_core_is_pebs*(), *pfm_nhm_is_pebs*(), *pfm_intel_atom_has_pebs*()
	Whether that processor could sample the event with PEBS.

*pfm_nhm_is_uncore*()
	Always 0, since no model has uncore events.

*pfm_nhm_data_src_desc*()
	Describes the data source of a load-latency record, from 0 to 15. The caller
	frees the text.

Two more are in no header. *pfm_amd64_get_event_umask*() gives a mask of 0, and
*pfm_init_syscalls*() does nothing.

# SEE ALSO

*pfm_find_full_event*(3pfmcompat)
