pfmrun(1)

# NAME

pfmrun - run a program that was built for perfmon2, unchanged

# SYNOPSIS

*pfmrun* [_OPTION_...] [*--*] _PROGRAM_ [_ARGUMENT_...]

# DESCRIPTION

*pfmrun* runs _PROGRAM_ and its descendants with the perfmon2 system calls and
_/sys/kernel/perfmon_ served from perf_event. It needs no privilege, and the
program may use *ptrace*(2) itself. It picks the way in from the program's file:

A program that needs _libpfm.so.3_
	gets pfmcompat's, through *LD_LIBRARY_PATH*.

A dynamic program with libpfm 3 inside
	gets a small stub, through *LD_PRELOAD*. The stub tells that libpfm which PMU
	it has, and loads pfmcompat at first use.

A static or i386 program
	runs under a seccomp filter whose calls *pfmrun* answers. This needs x86-64
	and Linux 5.19.

The first two cover every descendant that keeps its environment, and the program
takes the place of *pfmrun*. Static and i386 descendants of another program are
served only with *--static*.

Under the filter *pfmrun* stays as the program's stand-in: it passes signals on,
stops and continues with the program, and ends as it ends. A second process,
*pfm-supervisor*, answers the calls until the last descendant has gone.

# OPTIONS

Options end at _PROGRAM_.

*--clock*
	Count nanoseconds of CPU time for every event that this host cannot count.
	Each such event is named once on standard error. The same as
	*--map '\*=task-clock'*.

*--map* _OLD_=_NEW_[,...]
	Count the host's event _NEW_ where the program asks for _OLD_. *pfminfo*(1)
	lists both kinds. May be repeated.

*--pmu* _MODEL_
	The PMU that programs see: *amd64* (the default), *core*, *nehalem* or
	*architectural*.

*--relaxed*
	Let *pfm_restart*(3pfmcompat) succeed at any time, and lift the old limits.

*--user-only*
	Count user mode alone, with a notice, where kernel mode is not permitted.

*--v3*
	Report interface 3.0 instead of 2.82. A program with libpfm inside needs it
	to call *pfm_create*(3pfmcompat).

*--static*
	Put the whole process tree under the filter, whatever _PROGRAM_ is.

*--trace*
	Log each perfmon call with its arguments and result.

*--quiet*
	Log nothing, not even why a call was refused.

*--log-file* _PATH_
	Log there instead of on standard error. *%p* is the id of the process that
	holds the engine.

*--help*, *--version*
	Print that and exit.

# ENVIRONMENT

The options set *PFMCOMPAT_MAP*, *PFMCOMPAT_PMU*, *PFMCOMPAT_MODE*,
*PFMCOMPAT_USER_ONLY*, *PFMCOMPAT_INTERFACE*, *PFMCOMPAT_LOG* and
*PFMCOMPAT_LOG_FILE*, which may also be set directly; see
*pfmcompat*(3pfmcompat). A bad value stops *pfmrun* before the program starts.

A libpfm 3 number in *LIBPFM_FORCE_PMU* picks the model, and is then taken out
of the environment. *pfmrun* sets that variable only under the filter, where a
static libpfm can be told its model in no other way.

*pfmrun* adds to *LD_PRELOAD*, *LD_LIBRARY_PATH* and *ASAN_OPTIONS*, and keeps
what they held.

# EXIT STATUS

That of the program, or its fatal signal; otherwise:

*125*
	A bad option or setting, or another failure of *pfmrun* itself.

*126*
	The program cannot be run, or the kernel or a container's filter does not
	allow the seccomp filter that it needs.

*127*
	The program was not found.

# EXAMPLES

Run libpfm's *task* example on a machine with no PMU:

```
pfmrun --clock ./task ls
```

Run a test suite that has static programs:

```
pfmrun --static make check
```

Trace the calls of each rank of an MPI job:

```
mpirun -n 4 pfmrun --trace --log-file calls.%p ./app
```

# CAVEATS

Under the filter:

- A trapped call can fail with EINTR, having had no effect, if a signal whose
  handler lacks SA_RESTART arrives before the call is picked up. Trapped are the
  perfmon calls, read-only mappings of files, and some *open*, *stat* and
  *access* calls.
- Unless *pfmrun* has CAP_SYS_ADMIN, setuid programs run without their
  privilege.
- A static program with libpfm4 inside finds no events under *--static*.
- A thread is traced while it maps a sampling buffer, so it cannot do that under
  a debugger.

A setuid program, and one that a parent starts with an emptied environment, is
not served. Nor is a libpfm so old that it does not read
_/sys/kernel/perfmon/syscall_.

# SEE ALSO

*pfmsuite*(1), *pfminfo*(1), *pfmcompat*(3pfmcompat)
