pfmreport(1)

# NAME

pfmreport - show the hottest functions and addresses in saved samples

# SYNOPSIS

*pfmreport* [*--pid* _PID_]... [*--maps* _FILE_...] [*--top* _N_] [*--csv* | *--json*] _FILE_...

# DESCRIPTION

Each _FILE_, or standard input for *-*, is a context's *perf.data* from *pfmfs*(1),
or a copy of a sampling buffer in the "default" or "mem" format. *perf.data*
holds all that the names need. A buffer needs *--pid* or *--maps*. Copy a
context's *buffer* file, or have the program write out its mapping:

```
fwrite(header, header->hdr_cur_offs, 1, file);
```

A file may hold many copies, one after another, each cut to *hdr_cur_offs* or
whole. If the buffer was not emptied between two copies in a file, the samples
that they share count once. The number of lost samples is each file's greatest
*hdr_lost*, summed over the files, so give each context a file of its own.

Notes at the top of the report say if the buffer was ever full, and why samples
were lost.

Each event gets lists of its own. A buffer does not name its events, so each of
its PMDs, in each set and each file, counts as an event. A share is of the list's samples, whatever their periods. The "mem"
format adds lists of data addresses and memory levels, and the mean latency
where the hardware gives one. The levels are *l1* to *l4*, *fill-buffer*,
*other-cache*, *ram*, *persistent*, *io* and *uncached*, as in *pfmfs*(1).

# OPTIONS

*--pid* _PID_
	Name a buffer's samples by this running process, which is not stopped. In
	*perf.data*, show only this process. The option may be repeated.

*--maps* _FILE_...
	Name a buffer's samples by a saved copy of _/proc/PID/maps_. If the samples come
	from several processes, say with *--pid* whose copy it is. Further operands
	that end in *.maps* or */maps* are copies too. Among several, _NAME.maps_
	belongs to the file of samples with that _NAME_, or else to the process whose
	id is the last number in its path.

*--top* _N_
	Print _N_ rows of each list, or all for 0. The default is 10 in a table and
	all otherwise.

*--csv*
	Print the columns set, pmd, view, samples, percent, pid, address, symbol,
	offset, object, level, latency, command, event and file. The view is
	*function*, *process*, *address*, *data*
	or *level*. A name that a spreadsheet would take for a formula gets a leading
	apostrophe. Lost samples and the notes go to standard error.

*--json*
	Print an object with *samples*, *lost* and *sections*, and with *fills* and
	*notes* if there are any. A section has *set*, *pmd*, *view*, *samples* and
	*rows*, and *event* or *file* where known. A row has those of the other CSV columns
	that apply to it. Addresses are strings.

*--help*, *--version*
	Print the help or the version.

# SYMBOLS

Symbols come from the files that the maps name, and from their separate debug
files if those are installed. Nothing is downloaded. A file that is not the
one that was mapped gives no names, and a warning says so. While a process runs,
its own files are used, also in a container. The kernel and the vDSO have names
if the samples are from this boot.

An address gets a name only if it lies inside a symbol. The rest count under
their file as "[no symbol]", as does generated code. Names of C++ functions are
demangled. In a table and in CSV,
a control character or a byte that is not UTF-8 appears as \\xNN.

# EXIT STATUS

0 on success, 1 if a file is unreadable, truncated, damaged or of another kind,
and 2 for a bad option. No report is printed unless all the input is sound.

# SEE ALSO

_pfmfs.md_ in the documentation explains the notes.

*pfmfs*(1), *pfmc_drain*(3pfmcompat), *pfmc_mem_entry_t*(3pfmcompat)
