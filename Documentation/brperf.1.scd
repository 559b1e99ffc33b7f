brperf(1)

# NAME

brperf - find out which basic block costs what, and why

# SYNOPSIS

*brperf* [_options_] _command_ [_arguments_]

# DESCRIPTION

brperf samples the last branches that a program took. Between two of them lies
a stretch of code that ran straight through, so the samples tell how often each
block ran, how many cycles it took, and which events fell into it.

```
brperf record -- gzip -9 -c big.txt >/dev/null
brperf report --total-cycles
```

With branch-record hardware such as LBR, cycles and counters are measured.
Without it, on x86-64, a software engine records true branches with estimated
cycles and modelled branch misses, and every view says so.

Recordings are _perf.data_ files. brperf reads perf's, perf reads brperf's, and
the commands that both have take the same options.

# COMMANDS

*record*
	Run a command, or attach to one, and record its branch stacks.

*stat*
	Count instructions, branches and time, with or without a PMU.

*report*
	Rank blocks, loops, branches or functions, as text or in the TUI.

*annotate*
	Show code with cycles, IPC and counters beside each block.

*explain*
	Say why the hot code is slow, and what to try.

*top*
	Show the hot functions and blocks of a running program, live.

*script*
	Print the samples.

*diff*
	Tell what a change did to the time or the instructions, and where.

*export*
	Write a web page, a flame graph, a database or a PGO profile.

*bench*
	Time a snippet or a recorded block in cycles.

*archive*
	Pack a recording's binaries for another machine.

*evlist*
	List the events of a recording.

*buildid-list*
	List the build-ids of a recording.

*help* [_command_ | *brperf*]
	Show a command's manual page, or this one; so does *brperf* _command_
	*--help*. Where *man*(1) or the page is missing, it prints what *-h* does. In
	a checkout it needs *scdoc*(1) too.

Each command lists its options with *-h*. Short options can be bundled, a long
one can be cut to a unique prefix, and a flag has a *--no-* form.

# OPTIONS

*-v*, *--version*
	Print the version.

*--no-pager*
	Do not send the output through a pager.

# ENVIRONMENT

*BRPERF_THREADS*
	How many threads read a recording: by default one for each CPU, up to 16.
	The output does not depend on it.

*PERF_BUILDID_DIR*, *HOME*
	The build-id cache, which perf shares. The default is _$HOME/.debug_.

*PERF_PAGER*, *PAGER*
	The pager for output to a terminal; *less* by default. Empty or *cat* means
	none. *LESS* is set to *FRSX* for it, unless it is set already.

*NO_COLOR*
	If it is not empty, there is no colour.

*TERM*
	The terminal's type. If it is unset, unknown or *dumb*, text is printed in
	place of the TUI.

*LC_ALL*, *LC_CTYPE*, *LANG*
	The TUI uses UTF-8 if the first of these that is set names it.

*PATH*
	Where the recorded command, *as*(1), *man*(1) and the pager are found.

*XDG_CACHE_HOME*
	Holds debuginfod's cache, _debuginfod\_client_; _$HOME/.cache_ by default.

*TMPDIR*
	Where temporary files go; _/tmp_ by default.

*SYSFS_PATH*
	Stands for _/sys_ when *record* looks for PMUs.

A recorded program gets the environment unchanged.

# EXIT STATUS

*0*
	Success.

*1*
	A failure, with one line on standard error that gives the cause. A recording
	that is cut short gives what precedes the cut, and then this status.

*3*
	The gate of *diff --fail-above* has failed.

*129*
	An unknown command, or a wrong option.

*record* exits with the status of the program that it ran. A command's own page
gives any other status that it has.

# FILES

_perf.data_
	The default recording. *record* keeps the one before as _perf.data.old_.

_share/doc/brperf/_
	Under the prefix of the installation: pages on reading the numbers,
	recording without LBR, the differences from perf, and more. In a checkout
	they are in _Documentation/_.

# SEE ALSO

*brperf-record*(1), *brperf-report*(1), *brperf-annotate*(1),
*brperf-explain*(1), *brperf-script*(1),
*brperf-top*(1),
*brperf-diff*(1), *brperf-export*(1), *brperf-bench*(1), *brperf-evlist*(1),
*brperf-buildid-list*(1), *perf*(1)
