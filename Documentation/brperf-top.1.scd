brperf-top(1)

# NAME

brperf-top - show the hot functions and blocks of a running program, live

# SYNOPSIS

*brperf top* [_options_] [*--*] _command_ [_arguments_]

*brperf top* [_options_] [*-p* _pids_ | *-t* _tids_ | *-a* | *-C* _cpus_]

# DESCRIPTION

Shows the tables of *brperf-report*(1) for the last three seconds, and updates
them every second. It starts with functions by time. Besides the keys in
_tui.md_:

[[ *b*
:[ blocks, or functions again
|  *f*
:  freeze the table, or let it go on
|  *a*, *Enter*
:  annotate or open the row, as it was in those seconds

A cursor that you have moved stays with its row. The title says if the table is
frozen, if the program has ended, or if it has gone idle, in which case the last
table stays.

Each update is a short recording of its own, by the engine that
*brperf-record*(1) would choose and at the same cost. Where no engine gives
branch stacks with cycles, as for *-a* without LBR, *top* samples *cycles* or a
timer, and has no blocks. The recordings lie under *$TMPDIR* until they are too
old to be shown. A process's descendants are watched too.

A process given with *-p* is sent nothing, and goes on as it was when *top*
ends. A command gets SIGTERM then. It cannot share the terminal with the table:
it reads _/dev/null_ in the terminal's place, and what it writes there is
printed at the end. With *--stdio* it keeps the terminal.

# OPTIONS

*-p*, *--pid* _pids_
	Watch these running processes.

*-t*, *--tid* _tids_
	Watch these running threads.

*-a*, *--all-cpus*
	Watch the whole machine, which is the default without a command.

*-C*, *--cpu* _cpus_
	Watch all that runs on these CPUs, such as *0,2-3*.

*-i*, *--no-inherit*
	Leave out child processes. New threads are found at the next update.

*-e*, *--event* _events_
	What to sample, as in *brperf-record*(1).

*-b*, *--branch-any*
	With *-e*, record branch stacks too.

*-F*, *--freq* _hz_
	Samples a second.

*--engine* *auto*|*hw*|*soft*
	As in *brperf-record*(1).

*--overhead* _percent_
	Software engine: the slowdown to stay within.

*-d*, *--delay* _seconds_
	The time between updates, from 0.1 to 3600. The default is 1.

*--keep* _n_
	Show the last _n_ updates together, from 1 to 100. The default is 3.

*-z*, *--zero*
	The same as *--keep 1*.

*--total-cycles*
	Start with blocks, and not functions.

*-s*, *--sort* _key_,...
	As in *brperf-report*(1). The default is *dso,symbol*.

*-n*, *--show-nr-samples*
	Add a column of samples.

*--percent-limit* _percent_
	Hide the rows below this.

*--comms* _comm_,...
	Only these commands.

*--dsos* _dso_,...
	Only these binaries.

*--symbols* _symbol_,...
	Only these symbols.

*--tui*
	Browse the table, the default on a terminal.

*--stdio*
	Print the table at each update, until the program ends.

*-E*, *--entries* _n_
	With *--stdio*, this many rows. The default is 20.

*--symfs* _directory_
	Look for binaries and sources under _directory_.

*--binary* _file_
	A binary, or its debug file, that was recorded elsewhere. May be repeated.

*--kallsyms* _file_
	The recorded kernel's symbol list.

*-k*, *--vmlinux* _file_
	The recorded kernel's image.

*--no-demangle*
	Leave C++ and Rust names mangled.

# EXIT STATUS

0, whatever a command's was; 1 if the target cannot be recorded, and 129 for bad
options.

# EXAMPLES

```
brperf top -p $(pidof postgres | tr ' ' ,)
brperf top --total-cycles -- ./server
brperf top -a --stdio -E 10 -d 5
```

# SEE ALSO

*brperf-record*(1), *brperf-report*(1), *perf-top*(1)
