brperf-report(1)

# NAME

brperf-report - rank functions, source lines, blocks, loops or branches

# SYNOPSIS

*brperf report* [_options_]

# DESCRIPTION

Reads a recording by *brperf-record*(1) or by perf, and shows one of these
tables for each event or group. The two PMUs of a hybrid CPU get one each.

*Time*, the default for brperf's own recordings that have cycles
	Functions, or whatever *--sort* names, ranked by their time, with the
	cycles, instructions, IPC and branch misses of the whole run.

*Blocks*, with *--total-cycles* or *--blocks*
	Code that ran straight, ranked by its cycles, with their average and the
	branch counters. Stacks without cycles are ranked by count.

*Loops*, with *--loops*
	Hot loops with their nesting, cost per iteration and trip counts; see
	_loops.md_.

*Mix*, with *--mix*
	The executed instructions by category, ISA extension, vector width and use
	of memory, and then the cache lines and pages that they are fetched from.
	A string instruction counts once, however often it repeats; push, call and
	the like count as stores or loads. Counts are true after *record --exact*.

*Branches*, with *-b* or a branch key; the default for other branch stacks
	Each entry of each stack counts once. That tells how often, not how long.

*Calls*, with *--children* or *-g*; the default after *record -g*
	Each row's cost with its calls (*Children*) and without (*Self*), and its
	call graph; see _call-stacks.md_.

*Overhead*, the default otherwise
	Each sample counts by its period.

The heading says whether cycles are measured or estimated, whether counts are
exact, and which counters are modelled. For the software engine it also gives
the run's wall, user and kernel time, and the numbers of timer samples and
bursts. _reading-the-numbers.md_ explains the
columns and the marks, and _differences-from-perf.md_ where they are not perf's.

# OPTIONS

*-i*, *--input* _file_
	The recording: a file, a directory from *perf record --threads*, or *-* for
	standard input. The default is a pipe on standard input, or else
	_perf.data_.

*-f*, *--force*
	Read a file that belongs to neither you nor root.

*-v*, *--verbose*
	For blocks, give each counter's true average in place of its letters, and
	add the count, the uncertainty of the average, the mispredict rate, the
	addresses and the symbol. In the other tables, name binaries by their whole
	path, and C++ functions with their parameters. Everywhere, keep long template
	arguments.

*-q*, *--quiet*
	Print the rows alone, and no notes.

## Tables

*--total-cycles*
	Show the block table. With *--sort*, sum the blocks' cycles by those keys,
	for any recording whose stacks have cycles.

*--blocks* branch|range|basic
	Show the block table, with a row for each ending branch (perf's, and the
	default), for each exact range, or for each basic block.

*--loops*
	Show the loop table.

*--mix*
	Print the mix: of the program, or with *--sort sym* or *--sort dso* of each
	function or binary. It needs x86 code.

*-b*, *--branch-stack*
	Show the branch table. *--no-branch-stack* shows the overhead table.

*-s*, *--sort* _key_,...
	What tells the rows of the time, overhead and branch tables apart: *comm*, *pid*,
	*cpu*, *dso*, *sym*, *srcline*; and for branches also *dso_from*, *dso_to*,
	*symbol_from*, *symbol_to*, *srcline_from*, *srcline_to*, *mispredict*,
	*cycles*. For a branch, *dso*, *sym* and *srcline* are those of its target.
	A leading *+* adds to the default, which is comm,dso,sym or
	comm,dso_from,symbol_from,symbol_to,cycles.

*--inline*
	Show the inlined calls behind each block and source line. Without it,
	inlined code goes by the line that calls it, in the function that holds it.
	The call table has inlined calls unless *--no-inline* is given.

*-F*, *--fields* [*+*]_field_,...
	The columns, in this order: *overhead*, *overhead_children*, *sample*,
	*period* and the keys of *--sort*. The first one orders the rows. Keys that
	only *--sort* names come last. With *+*, the fields follow the table's usual
	figures, and its usual keys and order stay.

*-H*, *--hierarchy*
	A row for each value of the first sort key, and under it, indented, the rows
	into which the next key splits it, and so on.

*-T*, *--threads*
	After the tables, each thread's total of each event, as the sum of its
	samples' periods. Any recording has them, with or without *record -s*.

*--group*
	Show all events side by side, if the recording has no groups. A group's
	events always are, unless *--no-group* is given.

*-n*, *--show-nr-samples*
	Add a column with the number of samples, branches or passes.

*--show-total-period*
	Add a column with the sum of the periods.

*--percent-limit* _percent_
	Hide the rows below this share.

*--percentage* relative|absolute
	Whether shares are of what the filters leave, or of all (the default).
	*--cpu* and *--time* always narrow the whole, and for blocks so do
	*--comms*, *--pid* and *--tid*.

*-U*, *--hide-unresolved*
	Hide what has no symbol.

## Call stacks

*--children*
	Show the call table, with *Children* and *Self*. *--no-children* leaves
	out *Children*; with *-g none* as well, the table is the flat one.

*-g*, *--call-graph* [_word_,...]
	Show the call table, with a graph below each row. *--no-call-graph* is
	*-g none*. The words, in any order:

	*graph* (the default), *fractal*, *flat*, *folded* or *none*: a tree with
	shares of the whole, a tree with shares of the parent, whole paths, whole
	paths on one line each, or nothing.

	A number: leave out what is below this percentage (0.5). A second number:
	print at most so many branches of a node, or so many paths.

	*caller* or *callee*: start at the outermost frame, or at the innermost.
	The default is *caller* with *Children*, and *callee* without.

	*function* (the default), *address* or *srcline*: what makes two frames one
	node.

	*percent* (the default), *period* or *count*: how a node's cost is given.

	*branch*: as *--branch-history*.

*-G*, *--inverted*
	As *-g caller*.

*--branch-history*
	Show the branches that led to each sample as a graph, newest first: the
	target and the source of each, and then the call stack, if the sample has
	one. A loop appears once, with its iterations and their average cycles.

*--max-stack* _n_
	Use only the innermost _n_ frames of each stack. The default is all.

## Output

*--tui*
	Browse the table and annotate its rows; _tui.md_ lists the keys. This is
	the default on a terminal, unless an option asks for text.

*--stdio*
	Print text. On a terminal it goes through the pager.

*--stdio-color* auto|always|never
	When to colour shares: red from 5%, green above 0.5%.

*-t*, *--field-separator* _separator_
	Put this between the columns, and do not pad them. A dot takes its place
	inside a cell.

*--header*
	Print the recording's header first.

*--header-only*
	Print only the header.

*-I*, *--show-info*
	With *--header* or *--header-only*, also the machine's topology: CPUs, and in
	perf's recordings NUMA nodes, caches and memory.

*--stats*
	Count the records of each type.

*-D*, *--dump-raw-trace*
	Print every record.

## Filters

In a list, *file://*_path_ stands for the lines of a file. A block is selected
by its last instruction, and a branch by either end.

*-c*, *--comms* _comm_,...
	Only these commands.

*--pid* _pid_,...
	Only these processes.

*--tid* _tid_,...
	Only these threads.

*-d*, *--dsos* _dso_,...
	Only these binaries, by file name or path.

*-S*, *--symbols* _symbol_,...
	Only these symbols, or the instructions at these run-time addresses.

*--caller* _function_
	Only what ran inside calls of this function: its own code, and all that it
	calls. With *-S* that gives one function's blocks for one caller. See
	_call-stacks.md_.

*-C*, *--cpu* _cpus_
	Only these CPUs, such as 0,2-3.

*--time* _span_
	Only this time: _start_,_stop_ in seconds, of which either may be left out;
	the second tenth, as 10%/2; or a stretch, as 0%-10%. The seconds are those of
	the recording's clock: CLOCK_MONOTONIC for the software engine, and the one of
	*record -k* if that was given.

The true counts of *record --exact* are for the whole run. If a filter other
than *--dsos* or *--symbols* leaves out any sample, the sampled counts are shown
instead, with a note.

## Symbols

*--symfs* _directory_
	Look for binaries under here.

*--binary* _file_
	A binary that was recorded elsewhere, matched by build-id or else by name.
	May be repeated.

*--kallsyms* _file_
	The recorded kernel's symbol list.

*-k*, *--vmlinux* _file_
	The recorded kernel's image.

*--no-demangle*
	Leave symbol names mangled.

# ENVIRONMENT

*PERF_PAGER*, *PAGER*
	The pager; *less* by default. Empty or *cat* means none.

*NO_COLOR*
	If it is not empty, there is no colour.

*BRPERF_THREADS*
	How many threads to use; one for each CPU by default, up to 16. The output
	does not depend on it.

# EXIT STATUS

0 on success, 129 for a wrong option, and 1 for any other failure. A file that
is cut short gives its table up to the cut, and then 1.

# EXAMPLES

Your own source lines by time, with inlined work charged to them:

	brperf report --stdio --sort srcline --percent-limit 1

The blocks that take at least 1% of the cycles:

	brperf report --total-cycles --stdio --percent-limit 1

The basic blocks of one function, with counts and uncertainties:

	brperf report --blocks basic --stdio -v -S main

The source lines whose branches are mispredicted:

	brperf report --stdio --sort mispredict,srcline_from

# SEE ALSO

*brperf-record*(1), *brperf-annotate*(1), *brperf-script*(1), *brperf-export*(1)
