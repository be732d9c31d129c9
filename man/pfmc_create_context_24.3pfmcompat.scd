pfmc_create_context_24(3pfmcompat)

# NAME

pfmc_create_context_24, pfmc_create_context_22, pfmc_create_evtsets_24, pfmc_getinfo_evtsets_24 - the calls with the layouts of perfmon 2.4 and earlier

# SYNOPSIS

```
#define PFMLIB_OLD_PFMV2
#include <perfmon/perfmon.h>
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

Do not call these by name. Under the macros with which libpfm chose the older
layouts, _<perfmon/perfmon.h>_ gives three calls other names, and you may meet
those in a debugger or in a message of the linker.

With *PFMLIB_OLD_PFMV2*, *PFMLIB_VERSION_23* or *PFMLIB_VERSION_24*:

*pfmc_create_context_24*()
	is *pfm_create_context*(3pfmcompat) for a context whose messages have 56
	bytes.

*pfmc_create_evtsets_24*(), *pfmc_getinfo_evtsets_24*()
	are *pfm_create_evtsets*(3pfmcompat) and *pfm_getinfo_evtsets*(3pfmcompat) on
	the older structures.

With *PFMLIB_VERSION_22*, the first of those is replaced:

*pfmc_create_context_22*()
	also takes the format from the UUID in *ctx_smpl_buf_id*, which is
	*PFM_DFL_SMPL_UUID*, or zeros for no buffer. It fills in *ctx_fd* and
	*ctx_smpl_buf_size*.

A binary that needs _libpfm.so.3_ calls the usual names. Give it the older
layouts with *PFMCOMPAT_INTERFACE*.

# ERRORS

Besides those of the usual calls:

*EINVAL*
	A context has *PFM_FL_MAP_SETS*, or a set has *PFM_SETFL_EXPL_NEXT*.

# SEE ALSO

*pfmcompat*(3pfmcompat), *pfmrun*(1)
