pfminfo(1)

# NAME

pfminfo - show what this machine can count for perfmon2 programs

# SYNOPSIS

*pfminfo* [_option_...]

*pfminfo* [_option_...] *events* [_pattern_]

*pfminfo* [_option_...] *explain* _name_|_0xvalue_

*pfminfo* [_option_...] *check* [_pattern_]

# DESCRIPTION

With no command, *pfminfo* reports the PMU, the old PMU model that programs see,
the caller's permissions and the kernel's limits. Permissions are tried, so run
it as the user and in the container that the program will have. Each line has a
status, and a remedy unless that is *ok*:

*limited*
	Some programs will be refused, or be slower.

*failed*
	Nothing can be counted, or counts cannot be trusted.

The report ends with a self-check on known work. It touches 64 fresh pages and,
where there is a PMU, counts and samples a loop of 20,000,000 instructions. This
exposes a virtual PMU that opens but counts nothing or never interrupts. The
check fails if the instructions are more than 2% off, or if fewer than half of
the samples arrive. *PFMCOMPAT_MAP* has no effect on it.

# COMMANDS

*events* [_pattern_]
	Lists the events that can be counted here: the old model's, perf's generic
	events and this CPU's own. Each has its verdict and the event that is really
	counted. The model's names are those that libpfm 3.10 accepts; a program with
	its own copy of libpfm reaches the others only through *PFMCOMPAT_MAP*.
	_pattern_ is a part of the name, or a glob for the whole name if it has a \*, ?
	or [. Case is ignored.

*explain* _name_|_0xvalue_
	Shows what one event becomes here, or why it is refused. _value_ is an event
	select register of the old model, as *PFMCOMPAT_LOG=trace* prints it.

*check* [_pattern_]
	Counts known work with each translated event of the model, on each kind of
	core, and prints the expected count, the real count and a result. It takes
	about a second. The work is loops of loads, stores and branches, cold cache
	lines in 8192 pages, and scalar and AVX arithmetic. Instructions, branches and
	operations must be within 2%. Cache and TLB misses may be from half to six
	times the expected count, and misses for code higher still, since prefetchers
	add to them. Events that *PFMCOMPAT_MAP* names are left out.

# RESULTS OF A CHECK

*agrees*, *differs*
	The count is, or in three attempts was not, near the expected one.

*counts nothing*
	The event ran and stayed at 0. In a virtual machine, the hypervisor probably
	filters it.

*did not run*
	The kernel refused the event, or too few counters were free.

*unchecked*
	No work has a known count of the event, or this machine cannot do that work.

# VERDICTS

*exact*
	The host's event has the same meaning.

*approximate*
	It differs as the note says, and a program that uses it prints that note.

*native*
	It is the host's own event.

*mapped*
	*PFMCOMPAT_MAP* chose the event that is counted.

*refused*
	*pfm_write_pmcs*() would fail with EINVAL.

# OPTIONS

*--all*
	Makes *events* list the refused events too.

*--json*
	Prints JSON. The report is an object with _version_, _ok_ and _findings_,
	which maps each line's name to its _section_, _status_, _value_ and _remedy_.
	An event is an object with _name_, _source_, _description_, _pmc_value_ (a
	string in hexadecimal), _verdict_, _counted_ and _note_; *events* prints an
	array of them. *check* prints an array of objects with _name_, _counted\_as_,
	_pmu_, _work_, _expected_, _counted_ and _verdict_. What does not apply is null.

*--pmu* _model_
	The old PMU: *amd64*, *core*, *nehalem*, *architectural*, *westmere*, *atom*,
	*k8* or *fam15h*. Overrides *PFMCOMPAT_PMU*.

*--map* _old_=_new_,...
	Overrides *PFMCOMPAT_MAP*.

*--help*, *--version*
	Print the help or the version.

# EXIT STATUS

*0*
	Success. A machine with no PMU is limited, and has not failed.

*1*
	A line of the report has failed, no event matches, the event is refused, or a
	checked event does not agree.

*2*
	A bad option, variable or event name, or the output could not be written.

# EXAMPLES

```
pfminfo events cache
pfminfo check
pfminfo --pmu nehalem explain INST_RETIRED:ANY_P
pfminfo explain 0x5100c0
```

# SEE ALSO

*pfmrun*(1), *perf_event_open*(2)
