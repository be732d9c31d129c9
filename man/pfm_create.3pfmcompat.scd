pfm_create(3pfmcompat)

# NAME

pfm_create, pfm_write, pfm_read, pfm_attach, pfm_set_state, pfm_create_sets, pfm_getinfo_sets - version 3 of the context calls

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_create(int flags, pfarg_sinfo_t *info, ...);
int pfm_write(int fd, int flags, int type, void *regs, size_t size);
int pfm_read(int fd, int flags, int type, void *regs, size_t size);
int pfm_attach(int fd, int flags, int target);
int pfm_set_state(int fd, int flags, int state);
int pfm_create_sets(int fd, int flags,
                    pfarg_set_desc_t *sets, size_t size);
int pfm_getinfo_sets(int fd, int flags,
                     pfarg_set_info_t *sets, size_t size);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

These do the work of the version 2 calls, on the same contexts. A _size_ is in
bytes, and _flags_ is 0 everywhere but in *pfm_create*().

*pfm_create*()
	is *pfm_create_context*(3pfmcompat), with _flags_ for *ctx_flags*. With
	*PFM_FL_SMPL_FMT*, the format's name, its argument and that argument's size
	follow. _info_, unless NULL, receives the available registers.

*pfm_write*(), *pfm_read*()
	are *pfm_write_pmcs*(3pfmcompat), *pfm_write_pmds*(3pfmcompat) and
	*pfm_read_pmds*(3pfmcompat). The types *PFM_RW_PMC* and *PFM_RW_PMD* take
	*pfarg_pmr_t*, a bare value. *PFM_RW_PMD_ATTR* takes *pfarg_pmd_attr_t*, with
	the attributes for sampling.

*pfm_attach*()
	is *pfm_load_context*(3pfmcompat) on set 0, or *pfm_unload_context* if _target_
	is *PFM_NO_TARGET*.

*pfm_set_state*()
	is *pfm_start*(3pfmcompat), *pfm_stop* or *pfm_restart*(3pfmcompat), for
	*PFM_ST_START*, *PFM_ST_STOP* or *PFM_ST_RESTART*.

*pfm_create_sets*(), *pfm_getinfo_sets*()
	are *pfm_create_evtsets*(3pfmcompat) and *pfm_getinfo_evtsets*(3pfmcompat).

# RETURN VALUE

The descriptor from *pfm_create*(), and otherwise 0; or -1 with errno set.

# ERRORS

Besides those of the version 2 call:

*EINVAL*
	_flags_ is not 0; _type_ or _state_ is unknown; _size_ is 0 or no multiple of
	the element's; or *pfm_read*() is given *PFM_RW_PMC*.

# SEE ALSO

*pfmcompat*(3pfmcompat)
