pfm_create_context(3pfmcompat)

# NAME

pfm_create_context - create a monitoring context

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_create_context(pfarg_ctx_t *ctx, const char *format,
                       void *arg, size_t arg_size);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfm_create_context*() creates an unloaded context with one event set, number 0.
_ctx->ctx_flags_ takes:

*PFM_FL_SYSTEM_WIDE*
	Count a CPU instead of a thread.

*PFM_FL_NOTIFY_BLOCK*
	Hold the target from a notification until the restart, so that none of its
	events go uncounted.

*PFM_FL_OVFL_NO_MSG*
	Notify by signal alone, and queue no overflow message.

*PFMC_FL_RELAXED*, *PFMC_FL_LONG_MSG*
	From _<perfmon/pfmcompat.h>_: relaxed mode for this context, and the messages
	of *pfmc_buffer*(3pfmcompat).

*PFMC_FL_FOLLOW*
	From the same header: count a whole program, as described below.

A _format_ of "default" or "mem" gives the context a sampling buffer. _arg_ is
then a *pfm_dfl_smpl_arg_t* whose *buf_size* is in bytes, header included. With a
NULL _format_, _arg_ and _arg_size_ are ignored. For the PEBS formats see
*pfm_pebs_smpl_hdr_t*(3pfmcompat).

Creating a context is not safe in a signal handler.

# FOLLOWING A PROGRAM

With *PFMC_FL_FOLLOW*, *pfm_load_context*(3pfmcompat) attaches to every thread of
the target's process, and to every thread and process that they start from then
on. A PMD holds the sum over all of them, and each entry of the buffer names its
own thread. Samples that find the buffer full wait until it has room. The context
is unloaded when the last thread has exited.

Each thread has its own copy of a counter, which cannot change once it has been
inherited. The load therefore gives EINVAL if:

- the context is system-wide, blocks, or switches event sets;
- a PMD samples with no buffer, or has *reg_smpl_pmds* or *reg_reset_pmds*;
- a period is random, or its first, short and long values differ.

A change of events or periods gives EBUSY while the context is loaded.

# RETURN VALUE

The context's descriptor, which is not closed on exec; or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat):

*EINVAL*
	The format is unknown; _arg_size_ is wrong; the buffer cannot hold the header
	and one entry; a system-wide context has *PFM_FL_NOTIFY_BLOCK*; or an
	environment variable has a bad value.

*EMFILE*, *ENFILE*
	No descriptor is free.

*ENOMEM*
	The buffer is over 1 GiB, or memory or threads have run out.

# DIFFERENCES FROM PERFMON2

The buffer is not charged to *RLIMIT_MEMLOCK*.
*PFM_FL_NOTIFY_BLOCK* holds the target through *ptrace*(2). A target that
cannot be traced runs on, with a notice, and its counts and samples are kept.

# SEE ALSO

*pfm_write_pmcs*(3pfmcompat), *pfm_load_context*(3pfmcompat),
*pfm_dfl_smpl_hdr_t*(3pfmcompat), *pfmc_set_buffer*(3pfmcompat)
