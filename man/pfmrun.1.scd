pfmrun(1)

# NAME

pfmrun - run a program that was built for perfmon2, unchanged

# SYNOPSIS

*pfmrun* [_OPTION_...] [*--*] _PROGRAM_ [_ARGUMENT_...]

# DESCRIPTION

*pfmrun* runs _PROGRAM_ and its descendants with the perfmon2 system calls and
_/sys/kernel/perfmon_ served from perf_event. It needs no privilege, and the
program may use *ptrace*(2) itself. How it serves a program depends on the
program's file:

A program that needs _libpfm.so.3_
	gets pfmcompat's, through *LD_LIBRARY_PATH*.

A dynamic program with libpfm 3 inside
	gets a small stub, through *LD_PRELOAD*. The stub tells that libpfm which PMU
	it has, and loads pfmcompat at first use.

A static or i386 program
	runs under a seccomp filter whose calls *pfmrun* answers. This needs x86-64
	and Linux 5.9. The stub hands a dynamic program to the filter too, if its
	glibc cannot load pfmcompat, or its libpfm is older than 3.5 or was loaded
	with *RTLD_DEEPBIND* or *dlmopen*(3).

In the first two cases the program takes the place of *pfmrun*, and each
descendant is treated in the same way: the stub looks at every file that is
executed, and puts a static perfmon program under the filter first. An old
libpfm that can be given neither the stub nor the filter is not started.

Under the filter *pfmrun* goes on running: it passes signals on to the program,
stops and continues with it, and ends as it ends. A second process,
*pfmcompat-door*, answers the calls until the last descendant has gone.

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
	The PMU that programs see: *amd64* (the default), *k8*, *fam15h*, *core*,
	*atom*, *nehalem*, *westmere* or *architectural*. For a libpfm before 3.5
	the default is the only model that it can be led to.

*--relaxed*
	Let *pfm_restart*(3pfmcompat) succeed at any time, and lift the limits
	that *pfmcompat*(3pfmcompat) names under *PFMCOMPAT_MODE*.

*--user-only*
	Count user mode alone, with a notice, where kernel mode is not permitted.

*--v3*
	Report interface 3.0 instead of 2.82. A program with libpfm inside needs it
	to call *pfm_create*(3pfmcompat).

*--interface* _VERSION_
	Serve the calls of this version, whatever has been recognised in the
	program: *2.2*, *2.3*, *2.4*, *2.7*, *2.8*, *2.82* or *3.0*.

*--first-call* _NUMBER_
	The system call number that the program has for *pfm_create_context*, if
	that is compiled in and has not been recognised.

*--static*
	Put the whole process tree under the filter, whatever _PROGRAM_ is. This is
	needed where a static, i386, musl or Go program that does not use
	perfmon, such as a static shell, starts a static one that does.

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
*PFMCOMPAT_USER_ONLY*, *PFMCOMPAT_INTERFACE*, *PFMCOMPAT_FIRST_CALL*,
*PFMCOMPAT_LOG* and *PFMCOMPAT_LOG_FILE*, which may also be set directly; see
*pfmcompat*(3pfmcompat). A bad value stops *pfmrun* before the program starts.

A libpfm 3 number in *LIBPFM_FORCE_PMU* picks the model, and is then taken out
of the environment. A static libpfm 3 is made to read *PFMCOMPAT_FORCED*
instead, which *pfmrun* sets.

*pfmrun* adds to *LD_PRELOAD*, *LD_LIBRARY_PATH* and *ASAN_OPTIONS*, and keeps
what they held.

# EXIT STATUS

That of the program, or its fatal signal; otherwise:

*125*
	A bad option or setting, or another failure of *pfmrun* itself.

*126*
	The program cannot be run or served, or the kernel or a container's filter does not
	allow the seccomp filter that it needs.

*127*
	The program was not found.

# EXAMPLES

Run libpfm's *task* example on a machine with no PMU:

```
pfmrun --clock ./task ls
```

Run a test suite, with the dynamic and static programs that it starts:

```
pfmrun make check
```

Trace the calls of each rank of an MPI job:

```
mpirun -n 4 pfmrun --trace --log-file calls.%p ./app
```

# CAVEATS

Under the filter, setuid programs run without their privilege, unless *pfmrun*
has CAP_SYS_ADMIN.

A program that is setuid or setgid, has file capabilities, or cannot reach
pfmcompat's files cannot be served. If it holds a libpfm 3 or needs
_libpfm.so.3_, the exec fails with EPERM, and a line says why.

A program that may use perfmon gets back the variables that a command such as
*env -i* has removed. Other programs do not, so their descendants are not served.

# SEE ALSO

*pfmsuite*(1), *pfminfo*(1), *pfmcompat*(3pfmcompat)
