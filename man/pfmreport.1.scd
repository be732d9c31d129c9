pfmreport(1)

# NAME

pfmreport - show the hottest functions and addresses in saved sampling buffers

# SYNOPSIS

*pfmreport* [*--pid* _PID_] [*--maps* _FILE_] [*--top* _N_] [*--csv* | *--json*] _FILE_...

# DESCRIPTION

Each _FILE_ is a copy of a sampling buffer in the "default" or "mem" format, or
*-* for standard input. Copy a context's *buffer* file from *pfmfs*(1), or have
the program write out its mapping:

```
fwrite(header, header->hdr_cur_offs, 1, file);
```

A file may hold many copies, one after another, each cut to *hdr_cur_offs* or
whole. If the buffer was not emptied between two copies in a file, the samples
that they share count once. The number of lost samples is each file's greatest
*hdr_lost*, summed over the files, so give each context a file of its own.

If a buffer was ever full, the report says so at the top, and JSON has the count
as *fills*.

Samples of different PMDs or sets stand for different events and get lists of
their own. A share is of the list's samples, whatever their periods. The "mem"
format adds lists of data addresses and memory levels, and the mean latency
where the hardware gives one. The levels are *l1* to *l4*, *fill-buffer*,
*other-cache*, *ram*, *persistent*, *io* and *uncached*, as in *pfmfs*(1).

# OPTIONS

*--pid* _PID_
	Take symbols from this running process. It is not stopped. Samples of other
	processes are listed without names.

*--maps* _FILE_
	Take them through a saved copy of _/proc/PID/maps_. If the samples come from
	several processes, say with *--pid* whose copy it is.

*--top* _N_
	Print _N_ rows of each list, or all for 0. The default is 10 in a table and
	all otherwise.

*--csv*
	Print the columns set, pmd, view, samples, percent, pid, address, symbol,
	offset, object, level and latency. The view is *function*, *address*, *data*
	or *level*. A name that a spreadsheet would take for a formula gets a leading
	apostrophe. Lost samples are reported on standard error.

*--json*
	Print an object with *samples*, *lost* and *sections*. A section has *set*,
	*pmd*, *view*, *samples* and *rows*. A row has those of the other CSV columns
	that apply to it. Addresses are strings.

# SYMBOLS

Symbols come from the files that the maps name, and from their separate debug
files if those are installed. Nothing is downloaded. A file that has been
replaced since it was mapped gets a warning.

An address gets a name only if it lies inside a symbol. The rest count under
their file as "[no symbol]", as do the kernel, the vDSO and generated code. C+\+
names stay mangled: pipe the table through *c++filt*(1). In a table and in CSV,
a control character or a byte that is not UTF-8 appears as \\xNN.

# EXIT STATUS

0 on success, 1 if a file is unreadable, truncated, damaged or of another kind,
and 2 for a bad option. No report is printed unless all the input is sound.

# SEE ALSO

*pfmfs*(1), *pfmc_drain*(3pfmcompat), *pfmc_mem_entry_t*(3pfmcompat)
