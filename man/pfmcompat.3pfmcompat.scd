pfmcompat(3pfmcompat)

# NAME

pfmcompat - the perfmon2 and libpfm 3 interfaces on perf_event

# SYNOPSIS

```
#include <perfmon/perfmon.h>           /* context calls */
#include <perfmon/perfmon_dfl_smpl.h>  /* the sampling buffer */
#include <perfmon/pfmlib.h>            /* event names to registers */
#include <perfmon/pfmcompat.h>         /* extensions */
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

A _context_ is a descriptor that holds a set of registers. A control register, or
_PMC_, selects an event. The data register, or _PMD_, that it controls counts that
event in 64 bits. The registers are those
of an old PMU model, and each PMC value is translated to an equivalent event of
this host or refused. A program takes these steps:

[[ *Step*
:[ *Version 2*
:[ *Version 3*
|  Create a context
:  *pfm_create_context*
:  *pfm_create*
|  Add event sets, if any
:  *pfm_create_evtsets*
:  *pfm_create_sets*
|  Write the registers
:  *pfm_write_pmcs*, *pfm_write_pmds*
:  *pfm_write*
|  Attach to a thread or CPU
:  *pfm_load_context*
:  *pfm_attach*
|  Count
:  *pfm_start*, *pfm_stop*
:  *pfm_set_state*
|  Go on after an overflow
:  *pfm_restart*
:  *pfm_set_state*
|  Read
:  *pfm_read_pmds*, *pfm_getinfo_evtsets*
:  *pfm_read*, *pfm_getinfo_sets*
|  Detach
:  *pfm_unload_context*
:  *pfm_attach*

The last *close*(2) of the descriptor ends the context. *pfm_dispatch_events*
gives the register values for named events. Each call has a page in this
section, as do the extensions, whose names begin with *pfmc\_*.

A context is _unloaded_, _loaded_, or _masked_ from an overflow until the
restart. It counts while it is loaded and started. A target's children and new
threads are counted only with *PFMC_FL_FOLLOW*.

A call on an existing context is safe in a signal handler and from any thread,
unless it is the one that starts the library's thread (see NOTES). It also works
in a forked child that has inherited the descriptor. A context
ends with the exit or *execve*(2) of the process that created it, unless that is
a static or i386 program under *pfmrun*(1).

# MESSAGES

Each *read*(2) of the descriptor gives one *pfarg_msg_t*, and waits for it unless
*O_NONBLOCK* is set. *poll*(2), *O_ASYNC*, *F_SETOWN* and *F_SETSIG* work as on a
socket.

*PFM_MSG_OVFL*
	An overflow has masked the context. The message names the PMDs, set, thread,
	CPU and instruction address. Answer with *pfm_restart*.

*PFM_MSG_END*
	The target, which another thread had loaded, has exited. The context is
	unloaded; its counts and buffer stay readable.

# ERRORS

A failed call returns -1 with the errno that perfmon2 gave, and prints one line
on standard error, once for each cause, that begins "pfmcompat: " and names the
remedy. *pfmc_last_error* returns the same text. These errors are common to the
calls, and their pages leave them out:

*EBADF*
	The descriptor is no context, or the context's creator has gone.

*EFAULT*
	A required pointer is NULL or inaccessible. A thread's read of its own
	counters does not check again a vector that it has filled before.

*E2BIG*
	A vector is over 4,096 bytes, or in relaxed mode over 65,536 elements.

*EINVAL*
	A vector's count is negative.

A vector is applied in order: elements before a bad one stay applied.

# ENVIRONMENT

A bad value fails the first call, which names it. A setuid program ignores these
variables.

*PFMCOMPAT_MODE*
	*default* or *relaxed*. Relaxed mode lets *pfm_restart* succeed at any time,
	and allows changes to the sets of a loaded context, longer vectors and several
	contexts on one thread.

*PFMCOMPAT_PMU*
	The model that programs see: *amd64* (the default), *k8*, *fam15h*, *core*,
	*atom*, *nehalem*, *westmere* or *architectural*. A libpfm 3 number in *LIBPFM_FORCE_PMU* works too.

*PFMCOMPAT_MAP*
	A list of _OLD_=_NEW_, with commas. The host's event _NEW_ is counted where the
	program asks for _OLD_. An _OLD_ of \*
	means every event that this host cannot count, as in \*=task-clock.

*PFMCOMPAT_USER_ONLY*
	*1* counts user mode alone, with a notice, where kernel mode is not permitted.

*PFMCOMPAT_INTERFACE*
	The interface version that a program is shown: *2* (2.82, the default) or *3*
	(3.0). For a binary of that age, it may be *2.2*, *2.3*, *2.4*, *2.7* or *2.8*.
	The first three of those give _libpfm.so.3_ the older layouts.

*PFMCOMPAT_FIRST_CALL*
	See *--first-call* in *pfmrun*(1).

*PFMCOMPAT_LOG*
	*quiet*, *warn* (the default), or *trace* for each call with its result.

*PFMCOMPAT_LOG_FILE*
	A path for those lines in place of standard error. *%p* is the process id.

*PFMCOMPAT_FS_SOCKET*
	Where *pfmfs*(1) listens, or *off* to keep contexts out of it.

# NOTES

The library holds a few descriptors from 1,024 up, and takes no signal for itself.
It starts one thread, with all signals blocked, when a context first samples,
switches sets by time, is loaded on another thread or may be used by another
process.

Each page lists its call's differences from perfmon2. The whole list, with
reasons, is _docs/differences.md_ in the source.

# SEE ALSO

*pfmrun*(1), *pfminfo*(1), *pfmfs*(1), *pfmreport*(1),
*pfm_create_context*(3pfmcompat), *pfm_dfl_smpl_hdr_t*(3pfmcompat),
*perf_event_open*(2)
