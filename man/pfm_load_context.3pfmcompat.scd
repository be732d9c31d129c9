pfm_load_context(3pfmcompat)

# NAME

pfm_load_context, pfm_unload_context - attach a context to a thread or CPU, and detach it

# SYNOPSIS

```
#include <perfmon/perfmon.h>

int pfm_load_context(int fd, pfarg_load_t *load);
int pfm_unload_context(int fd);
```

Compile and link with *pkg-config --cflags --libs pfmcompat*.

# DESCRIPTION

*pfm_load_context*() attaches the context to thread _load->load_pid_, or to that
CPU if it is system-wide. A thread names itself by *gettid*(2); 0 does not mean
self. The set _load->load_set_ becomes active, and the message queue is emptied.
Nothing counts until *pfm_start*(3pfmcompat). The events of every set are tried
here, so that none is refused in mid-run.

*pfm_unload_context*() stops and detaches it, and succeeds if it is not loaded.
Counts, messages and the buffer stay, and the context can be loaded again on any
thread. A target's exit unloads it too.

# RETURN VALUE

0, or -1 with errno set.

# ERRORS

Besides those in *pfmcompat*(3pfmcompat), *pfm_load_context*() gives:

*EAGAIN*
	A process that is to be followed starts and ends threads too fast to be attached
	to. Stop it for the load.

*EBUSY*
	The context is loaded already; the CPU has a context; or the counters or
	breakpoints for its events are taken.

*EEXIST*
	The thread has a context. Relaxed mode allows several.

*EINVAL*
	There is no such set or CPU; the kernel refuses an event; a thread loads a
	context with *PFM_FL_NOTIFY_BLOCK* on itself; or the context asks for what
	*PFMC_FL_FOLLOW* cannot count (see *pfm_create_context*(3pfmcompat)).

*EMFILE*, *ENOMEM*
	Descriptors or locked memory have run out.

*ENOSYS*
	The kernel has no perf_event.

*EPERM*
	*kernel.perf_event_paranoid* or a container's filter forbids it, or the thread
	is another user's, the kernel's or a zombie.

*ESRCH*
	There is no such thread.

# DIFFERENCES FROM PERFMON2

The target need not be stopped under *ptrace*(2), for this call or any other. A
system-wide call may come from any CPU, and a _load_pid_ that is the caller's pid
and no CPU means the caller's CPU. The limit of one context on a thread or CPU
holds within each process, not across the machine. An unprivileged user needs
*kernel.perf_event_paranoid* at 2 or less for user mode, 1 for kernel mode, and 0
for a whole CPU.

# SEE ALSO

*pfm_create_context*(3pfmcompat), *pfm_start*(3pfmcompat)
