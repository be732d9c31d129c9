pfmsuite(1)

# NAME

pfmsuite - run prebuilt perfmon2 test programs and judge them by a manifest

# SYNOPSIS

*pfmsuite* [_OPTION_...] _MANIFEST_ _DIRECTORY_ [_TEST_...] [*--* _PFMRUN-OPTION_...]

# DESCRIPTION

*pfmsuite* runs the programs in _DIRECTORY_ under *pfmrun*(1) and prints the
results as TAP, each as its test ends. It builds nothing. Each test has a time
limit, a scratch directory and a session of its own, whose process group is
killed afterwards. If standard error is a terminal, one line there shows the
progress.

_MANIFEST_ is a file, or the name of one that comes with pfmcompat: *libpfm-v2*
and *libpfm-v3* for the examples of libpfm 3.10, and those for PAPI's ctests.
*--help* lists them. Each _TEST_ is a name or a shell pattern; the default is
all. Options after *--* go to *pfmrun*. A relative *--log-file* among them starts
from the current directory, not from the test's.

# OPTIONS

*--amend* _MANIFEST_
	Read this one on top: its keys replace those of the same test. May be
	repeated.

*--when* _CONDITION_
	Apply the keys that are marked with this condition. May be repeated. The
	condition *clock* holds by itself when *pfmrun* is given *--clock*, on the
	command line or in a test's *options*. Any other condition that no manifest
	names is an error. A comment in the results names those that do not hold.

*--junit* _FILE_
	Also write JUnit XML, with the end of each test's output. The file is kept
	up to date during the run, and has an error for each test that has not ended.

*-j*, *--jobs* _N_
	Run _N_ tests at a time. The default is 1.

*--time-factor* _X_
	Multiply every time limit by _X_. Above 1, it delays *keys* as much.

*--pfmrun* _PATH_
	Use this *pfmrun*, not the one beside *pfmsuite* or in *PATH*.

*--help*, *--version*
	Print that and exit.

# MANIFESTS

A manifest is an INI file in UTF-8, with a section for each test. A value goes on
over indented lines, and a line that begins with *#* is a comment. A comment
needs a line of its own, and a pattern takes no quotes.

```
[DEFAULT]
timeout = 30

[task]
arguments = {work} 0.5
count = 2 2 ^PMD\\d+ +[1-9]
range if clock = 0.85cpu 1.1cpu ^PMD\\d+ +(\\d+)

[inherit]
known-failure = the perfmon2 back end has no inheritance
```

_KEY_ *if* _CONDITION_ takes the place of _KEY_ when the condition holds. Three
sections are special:

*[DEFAULT]*
	Keys for every test that lacks them.

*[\*]*
	Keys for each program in _DIRECTORY_ that no section names. Without it those
	are skipped.

*[MANIFEST]*
	*extends* names a manifest to read first, relative to this one. *without*
	lists tests of that one to leave out, one a line.

## How a test is run

*program*
	Its file in _DIRECTORY_. The default is the section's name.

*arguments*, *options*
	Words for the program and for *pfmrun*, quoted as in a shell.

*in-place*
	If *yes*, it runs in _DIRECTORY_, which also comes first in *PATH*.

*input*
	The text of a file, whose path *{input}* stands for. It may begin on the line
	below the key, and must if any of its lines looks like a rule.

*background*
	A command that is started first, not under *pfmrun*. *{pid}* stands for its
	process id.

*keys*
	The program gets a terminal, at which this line is typed after 4 seconds.

*output-files*
	Patterns of files in the scratch directory that count as output too.

*timeout*
	In seconds. The default is 60.

*retries*
	How often a failure is tried again. The default is 0. A retry is reported.

In *arguments*, *input* and *background*, *{work}* _SECONDS_ is a command that
uses that much CPU time.

## How it is judged

Standard output and standard error are searched together. A _PATTERN_ is a
Python regular expression in which *^* and *$* match at each line. Each key but
*status* takes one rule a line, and all must hold.

*status*
	The exit status. The default is 0.

*expect* = _PATTERN_
	It matches.

*reject* = _PATTERN_
	It does not match.

*count* = _LOW_ _HIGH_ _PATTERN_
	The number of matches lies from _LOW_ to _HIGH_.

*range* = _LOW_ _HIGH_ _PATTERN_
	It matches, and in every match its group is a number in that range.

*ratio* = _LOW_ _HIGH_ _PATTERN_
	The same for its first group divided by its second.

*rising* = _PATTERN_
	It matches twice or more, and its group is a greater number each time.

A number in the output may have commas, or begin with *0x*. A bound may be
*inf*. With *cpu* after it, a bound is a multiple of the nanoseconds of CPU time
that the test used.

*skip* = _REASON_
	The test is not run.

*known-failure* = _REASON_
	The test must fail, and is reported as TODO. If it passes, that is a failure.

*may-fail* = _PATTERN_
	The test may pass. If it exits with a failure and its output matches, it is
	reported as TODO. This is for a check that depends on the host's speed.

The value *no*, *false*, *off*, *none* or *0* turns *skip* or *known-failure* off.

A failure counts as known only if the test really ran. It did not if its program
is missing, if its *background* command failed, or if it exits with 125, 126 or
127 and *status* does not ask for that: *pfmrun*, the shell and the dynamic loader
give those when they cannot run a program.

## Mistakes that are caught

These stop the run before any test:

- *options* with which *pfmrun* runs no program;
- a key or a section that is indented, and so would be part of the value above;
- a key on the line of its section's name;
- a comment after the words of a command.

A *reject* or *count* pattern that matches nothing fails if it would match
without the quotes around it, or without what follows a *#*, *;* or *//* after a
space. If such a character is meant, put it in square brackets. The same holds for
a typographic character in place of a plain one, such as a no-break space. If
that is meant, write its code, as in \\u00a0.

# LIMITS

A test fails if it prints more than 256 MiB, its *output-files* included. It also
fails if its rules take more than 1 GiB of memory or 120 seconds to check. The
last 64 KiB of each output are kept for the report.

# EXIT STATUS

0 if every test did as the manifest says, 1 if not, and 2 if the tests could not
be run or the run was interrupted.

# EXAMPLES

Run libpfm's examples as an ordinary user on a machine with no PMU:

```
pfmsuite libpfm-v2 examples_v2.x --when unprivileged -- --clock
```

Run a suite of your own, four tests at a time, for a CI system:

```
pfmsuite ours.ini tests -j 4 --junit results.xml
```

# SEE ALSO

*pfmrun*(1)
