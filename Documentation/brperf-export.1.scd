brperf-export(1)

# NAME

brperf-export - write a web page, a flame graph, a database or a PGO profile

# SYNOPSIS

*brperf export* [*-i* _file_]... [*--format* _format_] [*-o* _file_] [_options_]

# DESCRIPTION

Sums one recording or several, and writes them for a colleague or for another
program. Binaries are matched by build-id, so recordings from many machines add
up.

# FORMATS

## By time

These take any recording. They are weighted by the samples of a clock, in
nanoseconds, or else of cycles. Without either they have the time of the branch
stacks and no callers, or the samples of the first event. *--dsos* and
*--symbols* keep the call stacks that end in that code.

*html*
	One page with a flame graph, a timeline, the tables and the listings. It
	opens from disk and makes no request. See _html.md_.

*svg*
	A flame graph as a picture. It has tooltips, and no script.

*folded*
	A line for each call stack, for _flamegraph.pl_ and speedscope. The first
	frame is the command. Inlined frames end in *\_[i]* and the kernel's in
	*\_[k]*, and a semicolon in a name becomes a colon.

*pprof*
	For *go tool pprof*, *go build -pgo*, Parca and Pyroscope: with inlined
	frames, functions' start lines, build-ids, and the labels *comm*, *pid* and
	*tid*. Addresses are those of the ELF files.

*callgrind*
	For KCachegrind and *callgrind_annotate*: each instruction's *Time*,
	*Cycles*, executions (*Ir*) and mispredicts (*Bm*) in the whole run, with
	calls and jumps. Inlined code counts for the line that calls it. A call's
	inclusive cost needs call stacks, and takes of each callee's figures the
	share that it has of its time. A call that only call stacks show counts as
	one.

## Of branch stacks

These sum the stacks of all events.

*csv*, *json*
	A row for each block, the most expensive first. CSV has a line of column names.
	JSON is an array of objects.

*sqlite*
	A database to query as *blocks* and *edges*.

*llvm-profgen*, *bolt*, *autofdo*
	The ranges and branches of one binary, for
	*llvm-profgen --unsymbolized-profile --use-offset=0*, *perf2bolt --pa* and
	*create_gcov --profiler=text*. The binary is the one given with *--binary*,
	or else the busiest program that *--dsos* leaves.
	_pgo.md_ has the recipes.

*llvm-profgen-cs*
	That binary's branch stacks with their call stacks, for a context-sensitive
	profile from *llvm-profgen --perfscript*.

*dot*
	For Graphviz: the control-flow graph of each function in *--symbols*, as far
	as it was seen to run; with *--dsos* alone, of all in those binaries, which
	need no symbols. Costlier blocks are redder and busier edges thicker.

# OPTIONS

*-i*, *--input* _file_
	A recording, or *-* for standard input. May be repeated. The default is a
	pipe on standard input, or else _perf.data_.

*-f*, *--force*
	Read a file that belongs to neither you nor root.

*-q*, *--quiet*
	Print no notes.

## Output

*--format* _format_
	One of the above. The default follows the output's name: _.html_, _.htm_;
	_.svg_; _.folded_, _.collapsed_; _.pprof_, _.pb.gz_, _.pgo_; _.callgrind_,
	_callgrind.out\*_; _.csv_; _.json_; _.db_, _.sqlite_, _.sqlite3_; _.dot_,
	_.gv_. Any other extension is refused. Without one it is *csv*.

*-o*, *--output* _file_
	Write here, not to standard output. A regular file is replaced whole, or
	after a failure not at all. An input, another recording or an ELF file is
	never replaced. *html*, *sqlite* and *dot* hold code, so they get mode 0600
	unless every recording is a file that anybody may read; also with *>* _file_.

*--blocks* *branch*|*range*|*basic*
	A row for each ending branch (the default), exact range or basic block, as
	in *brperf-report*(1).

*--no-inline*
	Leave inlined calls out of call stacks, so that each function has the time
	that *report* gives it.

*--no-source*
	Leave the source text out of a page. File names, line numbers and assembly
	stay.

*--prefix* _directory_
	Look for a page's source files under here, as in *brperf-annotate*(1).

## Filters

*-c*, *--comms* _comm_,...
	Only these commands.

*--pid* _pid_,...
	Only these processes.

*--tid* _tid_,...
	Only these threads.

*-d*, *--dsos* _dso_,...
	Only these binaries.

*-S*, *--symbols* _symbol_,...
	Only these symbols.

*--caller* _function_
	Only what ran inside calls of this function: its own code, and all that it
	calls. With *-S* that gives one function's blocks for one caller. See
	_call-stacks.md_.

*-C*, *--cpu* _cpus_
	Only these CPUs, such as 0,2-3.

*--time* _span_
	Only this time, as in *brperf-report*(1).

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

# COLUMNS

Numbers are plain and unrounded. What is unknown is empty in CSV and null
elsewhere. Later releases may add columns, so find them by name.

*dso*, *build_id*, *symbol*
	The binary's name and build-id, and the function at the block's end.

*start*, *end*
	The ELF addresses of the first and the last instruction, as *0x*...; without
	the binary, file offsets. The oldest entry of a stack has no start.

*source*, *end_source*, *source_path*, *dso_path*
	The file name and line of the start and of the end; the whole path of that
	first file, and of the binary. Lines are those of the function that holds
	the code: for inlined code, the line that calls it.

*inlined*
	The inlined calls at the block's last inlined instruction, from that line
	inward, as in *report --inline*.

*instructions*
	How many lie from the start to the end.

*executed_instructions*
	How many ran in all the passes that *count* has. Sum this column, and not
	*count* × *instructions*: by default a row also stands for shorter ranges
	that end at the same branch. A pass without a start adds nothing.

*count*, *count_source*
	How often the block was seen (*sampled*), or how often it ran (*exact*).
	*unmatched* counts are those of a second run of *record --exact* that was
	cut short or differed from the first.

*executions*, *run_cycles*
	How often the block ran in the whole run, and the cycles of all those passes.
	They are estimates, except for the *executions* of *record --exact*, and
	unknown for hardware stacks that were not sampled on branches. In a software
	recording, *run_cycles* gives the shares of *report*. Code that is in no
	stack has a *count* of 0, and no *executions* if only the timer saw it.

*cycles*, *timed_count*, *avg_cycles*, *cycles_source*
	The sum of the cycles, the passes that had any, and the quotient. They are
	*measured*, *estimated* or *none*. A basic block's share of longer measured
	ranges is an estimate.

*min_cycles*, *max_cycles*, *stddev_cycles*, *squared_cycles*
	The spread of measured cycles, and the sum of their squares.

*uncertainty*, *confident*
	The relative standard error of the average, and 0 if there are too few
	samples to rely on it, else 1.

*mispredicts*
	How often the ending branch was taken against its prediction.

*counter\_*_name_, *saturated\_*_name_
	For each branch counter, such as *counter_branch_misses*: its sum, and the
	passes in which it was at its limit.

*modelled*
	The names of the columns that come from a model, with spaces between.

*bytes*, *disassembly*
	Only in SQLite: the code as a blob, and as text.

In SQLite, *blocks* is a view. The rows are in the table *block_data*, and the
code is stored once, in *code_bytes* and *code_lines*.

The table *edges* has a row for each taken branch: *from_dso*, *from_build_id*,
*from_symbol*, *from_address*, the same four with *to\_*, *count*, *mispredicts*,
*count_source*, *modelled*, and *kind*: *jump*, *conditional*, *call*,
*indirect_jump*, *indirect_call*, *return* or *syscall*.

## Adding files up

*count*, *executions*, *cycles*, *run_cycles*, *timed_count*, *squared_cycles*,
*mispredicts* and the counters are sums. Group ranges by *build_id*, *start* and *end*. Group the
default blocks by *build_id* and *end*, since the start is that of the longest
range that one recording saw. Basic blocks are cut at the targets that were
seen, so give those recordings to one *export*.

## Names

A control character or a byte that is not UTF-8 becomes *?*. In CSV, text that
begins with *=*, *+*, *-*, *@* or an apostrophe gets an apostrophe in front, so
that no spreadsheet takes it for a formula.

# EXAMPLES

A page to send, and a profile for KCachegrind:

```
brperf export -o profile.html
brperf export -o callgrind.out
```

The most expensive basic blocks, with their code:

```
brperf export --blocks basic -o blocks.db
sqlite3 blocks.db 'SELECT symbol, avg_cycles, disassembly FROM blocks
                   ORDER BY cycles DESC LIMIT 3'
```

A fleet's hottest functions, from a file for each machine:

```
brperf export -o "$(hostname).csv"
duckdb <<'END'
SELECT dso, symbol, count(DISTINCT filename) AS machines,
       round(100 * sum(cycles) / sum(sum(cycles)) OVER (), 2) AS percent
FROM read_csv('*.csv', union_by_name = true, filename = true,
              types = {'build_id': 'VARCHAR', 'cycles': 'DOUBLE'})
GROUP BY dso, build_id, symbol ORDER BY percent DESC LIMIT 20;
END
```

A picture of one function:

```
brperf export --format dot -S main | dot -Tsvg >main.svg
```

# SEE ALSO

*brperf-record*(1), *brperf-report*(1), *brperf-diff*(1), *brperf-archive*(1)
