pfmfs(1)

# NAME

pfmfs - show perfmon2 contexts as files

# SYNOPSIS

*pfmfs* [*-f*] [_MOUNTPOINT_]

# DESCRIPTION

*pfmfs* mounts a FUSE file system on _MOUNTPOINT_, by default
_$XDG_RUNTIME_DIR/pfm_, and returns once it is ready. It runs with the rights of
the calling user, and no other user can enter the mount. *fusermount3 -u* and
SIGTERM unmount it. The systemd user unit _pfmfs.service_ starts it at login.

# OPTIONS

*-f*, *--foreground*
	Stay in the foreground, and print notices on standard error.

*-h*, *--help*, *-V*, *--version*
	Print the help or the version.

# FILES

_sys/_ is the _/sys/kernel/perfmon_ tree, and _events_ lists what can be
counted. In _ctx/_, *mkdir* creates a context in relaxed mode and *rmdir*
destroys it. Each context that your programs create while *pfmfs* runs appears
there as _PID.N_; its messages stay the program's. A context has these files.
Counts are decimal, times are nanoseconds, and headings begin with *#*.

_ctl_
	Takes commands, one a line.

_status_, _error_
	"key value" lines: the state, and the last failure with its errno and reason.

_pmcs_, _pmds_, _sets_
	The registers and the event sets, as of the *open* or the latest rewind.

_counts_
	The PMDs with time enabled, time running and the scaled count. A sampling
	counter shows its total.

_msg_, _messages_
	The message queue, binary and as text. Reads block, and can be polled.

_buffer_
	The sampling buffer's header and entries. A mapping shows the whole buffer, live.

_samples_
	The buffer as text, one entry a line.

_drain_
	As _samples_, but reading removes the entries, and goes on until the target
	exits. A line that begins "# gap" marks where the buffer was full or samples
	were dropped.

_perf.data_
	As _drain_, in the format of *perf record -o -*, with the events' names and the
	mappings. *pfmreport*(1), *perf report* and *perf script* read a saved copy.

# COMMANDS

*event* _N_ _NAME_
	Make PMD _N_ count an event, in user mode unless _NAME_ ends in *:k* or *:uk*.

*period* _N_ _EVENTS_ [*smpl-pmds=*_LIST_]
	Make PMD _N_ overflow and notify once in so many events. A clock's period may be
	a time, such as *1ms*.

*pmc* _N_ _VALUE_ [*no-emul64*]
	Write a PMC.

*pmd* _N_ _VALUE_ [_OPTION_]...
	Write a PMD. The options are *notify*, *long=*, *short=*, *reset=* (both),
	*random=*, *smpl-pmds=*, *reset-pmds=*, *switch=* and *eventid=*.

*buffer* _BYTES_ [*default*|*mem*] [*flags=*_N_], *buffer none*
	Add, resize or remove the buffer, at any time.

*flags* [*notify-block*] [*system-wide*] [*no-msg*] [*relaxed*|*default*], *flags none*
	Replace the flags of an unloaded context. Its mode is kept unless one is
	named; *relaxed=no* means *default*.

*set* _S_ [*timeout=*_TIME_|*switch=overflow*|*switch=none*|*delete*]
	Select set _S_ for the register commands, and create, define or delete it.

*multiplex* [*timeout=*_TIME_] _NAME_...
	Replace all sets with as many as these events need.

*load* _TID_, *load self*, *load cpu* _N_
	Attach to a thread, to the writing thread or to a CPU.

*follow* _PID_, *follow self*
	Attach to every thread of a process, and to all that those threads start.

*start*, *stop*, *restart*, *unload*
	Make the call of that name.

*reset* [*buffer*|*periods*]
	Empty the buffer, begin the periods again, or both.

Numbers may be written as *1M*, *1e6*, *0.5s* or *0x1f*. The register commands,
*load*, *follow* and *start* take *set=*_S_. A failed command changes nothing, drops the rest of its write and explains itself in _error_.

# ENVIRONMENT

*PFMCOMPAT_FS_SOCKET*
	The path of the socket on which programs hand over their contexts, or *off*.
	Programs read it too. The default is _$XDG_RUNTIME_DIR/pfmfs-UID.socket_.

*PFMCOMPAT_PMU*, *PFMCOMPAT_MAP* and *PFMCOMPAT_USER_ONLY* apply to the contexts
made by *mkdir*.

# EXIT STATUS

0 on success, 1 if it cannot mount or is running already, and 2 for a bad option.

# EXAMPLE

Profile *make* and all that it starts:

```
pfmfs && job=$XDG_RUNTIME_DIR/pfm/ctx/job && mkdir $job
printf '%s\\n' 'event 0 task-clock' 'period 0 1ms' 'buffer 16M' > $job/ctl
cat $job/perf.data > saved &
sh -c 'printf "follow self\\nstart\\n" > "$0" && exec make' $job/ctl
wait; pfmreport saved
```

# SEE ALSO

*pfmrun*(1), *pfmreport*(1), *fusermount3*(1)

_pfmfs.md_ in the documentation has the full reference.
