brperf-diff(1)

# NAME

brperf-diff - tell what a change did to the time, and where

# SYNOPSIS

*brperf diff* [_options_] [[_old_] _new_]++
*brperf diff* [_options_] _old_... *vs* _new_...

# DESCRIPTION

Compares recordings of the same work before and after a change. They default to
_perf.data.old_ and _perf.data_, the last two that *brperf record* made.

The first line is the answer: the change in CPU time for one run, user and kernel
together, with its interval. If both sides were recorded with *--exact*, the
changes in instructions and branches follow. Then come the functions that account
for the answer, the largest change first, and under each its blocks. A block is
the code up to one taken branch, as in *report --total-cycles*.

*Change*, *+-*
	As a part of the old total, so the functions add up to the first line and the
	blocks to their function. *+-* is half the width of the interval.

*Verdict*
	A function is *slower* or *faster*, or has *more* or *less* of a count or
	share. A block is that in each pass, or runs *more-often* or *less-often*,
	whichever explains more. Either can be *new* or *vanished*. *noise* is a
	difference that chance could explain, and *same* an equal count.

*Old*, *New*
	The time or count in one run. The row *[kernel]* has the time in the kernel,
	where the recording has no samples from there.

*Executed*, *Each*
	The two factors of the change. For a function: its instructions, and the time
	for each. For a block: its passes, and the cost of each. Without *--exact* they
	are estimates, and shown only for a change beyond the noise.

On a terminal *diff* opens a TUI, where Enter shows a function's old and new code
side by side.

## Noise

Runs of one program differ, and only several runs tell by how much. Record each
side with *record --repeat 5*, or give several recordings on each side of *vs*.
The interval is then Welch's, from the spread of the runs. Runs in a row are more
alike than two series are, so for those of one recording it also allows for a
drift of half their spread. On a machine that changes more than that between the
old runs and the new ones, record the two in turn, and use *vs*.

With one run on each side, *diff* assumes a standard deviation of 5% and says so;
only a change of about 14% or more is then beyond the noise. True counts from one
run are taken as they are. If they vary from run to run, as with threads or hash
seeds, add *--repeat* to *--exact*.

The confidence is for a whole table: the more functions or blocks are large enough
to matter, the more each needs for a verdict.

## Matching, and work that moves

Functions are matched by name and binary; a binary may change its name. Parts
and clones such as _f.cold_ count as their function, and overloads as one.

A function that one build inlines and the other does not keeps its own row, with
the inlined code counted in, and is marked *moved*. A sample counts for the
instruction before it, which was the slow one. That needs debug information;
without, a callee that vanishes while its only caller grows shares that caller's
row. A function that is renamed, or has no name, is recognised by its code.

Blocks of one build are matched by address. After a rebuild they are matched
within their function: by their code, without the addresses in it; then by source
line; then as the only ones left that end in one kind of branch. All this needs
both builds. *record* keeps a copy of each in the build-id cache, and *--binary*
supplies one.

## Other recordings

Plain samples of *cpu-clock* or *cycles*, perf's too, give the functions without
blocks. Where the time is not known but cycles are, the answer is in cycles.
Stacks without any cycles are compared by their shares of the taken branches.
Stacks that are sampled on cycles see slow code more often, and so may call it
*more-often*; sample on *branch-instructions* to avoid that.

# OPTIONS

*--metric* *time*|*instructions*|*branches*
	What to list the functions by, and to gate on; *time* by default. The counts
	need *record --exact* on both sides.

*--shares*
	The runs did different amounts of work, as when attached to a server for a
	while. Compare each function's share of its recording, in points, and leave
	the totals aside. When one share rises, all the others fall.

*--fail-above* _percent_
	Exit with 3 if the metric has grown by more than this, and the whole interval
	lies above zero. The output says if the noise could hide such a regression.
	A count always gets a slack of 500, or 0.1% if that is less, as the random
	layout of memory changes it slightly.

*--confidence* _percent_
	Of the intervals and verdicts; 95 by default.

*-f*, *--force*
	Read files that belong to neither you nor root.

## Output

*--format* *text*|*markdown*|*json*|*html*
	*text* fits 100 columns. *markdown* suits a comment on a pull request.
	*html* is one page with a differential flame graph and the listings side by
	side; see _html.md_.

*--json*
	The same as *--format json*; see below.

*--stdio*
	Print text, also on a terminal.

*--tui*
	Open the TUI, which is the default on a terminal.

*--blocks*
	Print one wide table of all blocks, the changes first. *Impact* is the change
	as above. *Old Share*, *New Share* and *Delta* are the block's part of each
	total; *Old Avg*, *New Avg* and *Avg Change* the cycles of one pass; and
	*Count Change* how much more often it ran. Each branch counter that both sides
	have follows, as _old_->_new_.

*-c*, *--compute* *cycles*
	perf's name for *--blocks*.

*-t*, *--field-separator* _separator_
	Print the table of *--blocks*, with this between unpadded columns.

*--overlap*
	Print only how far the two profiles agree, for taken branches, basic blocks
	and the targets of indirect calls. Each figure is the sum, over all of them,
	of the smaller of the two shares of the count: 100% for equal profiles.

*--percent-limit* _percent_
	Sum up the changes below this in one row; 0.1 by default. Noise is listed from
	ten times as much. With *--blocks* or *-v*, the limit is on the share.

*-v*, *--verbose*
	List what has not changed too, with whole names. With *--blocks*, add how each
	block was matched, and the address of its end on each side.

*-q*, *--quiet*
	Leave out titles and notes.

*--stdio-color* *auto*|*always*|*never*
	When to use colour.

## Filters

With a filter, the totals are of what it selects.

*-C*, *--comms* _comm_,...
	Only these commands.

*--pid* _pid_,...
	Only these processes.

*--tid* _tid_,...
	Only these threads.

*-d*, *--dsos* _dso_,...
	Only these binaries.

*-S*, *--symbols* _symbol_,...
	Only these symbols.

*--cpu* _cpus_
	Only these CPUs, such as 0,2-3.

*--time* _span_
	Only this time, such as 10%-90% of each recording.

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

# JSON

One object. Changes are fractions of the old total, amounts are of one run, and
what is unknown is null. Members may be added.

*metric*, *shares*, *confidence*
	How the comparison was made.

*total*
	The metric's *change*, *low* and *high*; the amounts *old* and *new*, and their
	*unit*; *beyond_noise*; and *interval*, which is *measured*, *assumed* or
	*exact*. Null when shares are compared.

*time*, *instructions*, *branches*
	The same for each metric.

*gate*
	*failed* and *above*, with *--fail-above*.

*old*, *new*
	Each side's *files*, *runs*, *spread*, *wall_ns* and *samples*.

*remarks*
	The sentences on how far the figures can be trusted.

*functions*
	All that ran, the largest change first: *name*, *binary*, *change*, *low*,
	*high*, *old*, *new* and *verdict*. *moved* is *renamed*, *inlined* or
	*outlined*, or without debug information *absorbed* or *shed*; *moved_with*
	names the other function. *blocks* has those that reach *--percent-limit*:
	*change*, *old*, *new*, *verdict*, *location*, and in *old_block* and
	*new_block* the *end*, *executions* and *per_pass*.

# EXIT STATUS

3 if the gate of *--fail-above* fails. Otherwise as in *brperf*(1).

# EXAMPLES

Did my change help?

```
brperf record --repeat 5 -- ./app
make
brperf record --repeat 5 -- ./app
brperf diff
```

Fail a build that runs over half a percent more instructions:

```
brperf diff --metric instructions --fail-above 0.5 main.data branch.data
```

Is one short recording near enough to the true counts?

```
brperf diff --overlap exact.data sampled.data
```

# SEE ALSO

*brperf-record*(1), *brperf-report*(1), and _proving-a-change.md_ for a whole
example.
