brperf-annotate(1)

# NAME

brperf-annotate - show code with cycles, IPC and counters beside each block

# SYNOPSIS

*brperf annotate* [_options_] [_symbol_]

# DESCRIPTION

Disassembles the functions that ran, the hottest first, with their source and
the recording's figures. It knows x86-64, i386 and arm64, and runs no other
program. On a terminal it starts the TUI, where *h* lists the keys; _tui.md_
describes it.

A _symbol_ is a function's name, mangled or not, or an address in it, as
0x1a2b. Code without symbols is shown in stretches around what was seen to run.
JIT code is shown if the software recorder kept its bytes. A binary that is
missing, or whose build-id is not the recorded one, gives a message and no code.

Inlined code stands under the line that calls it, and then under its own line,
which is marked *>* _file_:_line_.

A finding of *brperf-explain*(1) stands beside its instruction, after *<-*, with
its share of all time.

Each event or group gets its own listing, and time comes first in it. Above each
share stands whether it is *Local*, of the function, or *Global*, of the
recording. The figures of a block stand on the branch that ends it.

*Time%*
	The samples at the instruction: of the software engine's timer, of *cycles*
	or of a clock. Such a sample falls just after a slow instruction. In a
	listing of one event without stacks, the title is *Percent*, as in perf.

*Block%*, or *Cycles%* where it comes first
	The block's share of the cycles. Stacks without cycles give *Count%*.

*Branch%*, *Miss%*, _event_*%*
	The samples of the group's other events at the instruction. They are not
	time.

*IPC*
	Instructions a cycle, over the longest range that ends at the branch.

*Cycle*
	The average of all ranges that end there. A *?* marks an estimate from too
	few samples, and such a block has no IPC.

*Error*
	The standard error of an estimated average; with *-v*, and in a wide TUI.

*Branch Counter*
	A letter for each event in an average pass, as in *brperf-report*(1).

*Average IPC* is over each branch's longest range, as in perf. *IPC Coverage* is
the share of the function's instructions that lie in any timed range. The first
lines say whether cycles are measured or estimated, and which counters are
modelled.

# OPTIONS

*-i*, *--input* _file_
	The recording, or *-* for standard input. The default is a pipe on standard
	input, or else _perf.data_.

*-f*, *--force*
	Read a file that belongs to neither you nor root.

*-v*, *--verbose*
	Give each counter's true average in place of its letters, the error of
	estimates, whole template arguments, and the software engine's samples of
	branches.

*-q*, *--quiet*
	Print no warnings.

## What to annotate

*-s*, *--symbol* _symbol_
	The same as the argument.

*--percent-limit* _percent_
	Leave out the functions with a lower share of all cycles; without cycles, of
	all samples.

*--skip-missing*
	Go on past functions whose code is not at hand, as it always does.

*-c*, *--comms* _comm_,...
	Only these commands.

*--pid* _pid_,...
	Only these processes.

*--tid* _tid_,...
	Only these threads.

*-d*, *--dsos* _dso_,...
	Only these binaries, by file name or path.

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

## How to show it

*--tui*
	Browse it. This is the default on a terminal.

*--stdio*
	Print it with addresses, and operands as a disassembler gives them. This is
	the default otherwise.

*--stdio2*
	Print it as the TUI shows it: with labels, arrows, and operands by name.

*--stdio-color* auto|always|never
	When to colour the text.

*-M*, *--disassembler-style* att|intel
	The syntax of x86 code; att by default.

*--no-source*
	Leave the source lines out.

*--asm-raw*
	Show the bytes of each instruction.

*--percent-type* local-period|global-period|local-hits|global-hits
	Whether shares are of the function (local) or of the recording (global), and
	whether samples count by their period or once each. The first is the default.

*-n*, *--show-nr-samples*
	Show numbers of samples in place of their shares.

*--show-total-period*
	Show sums of periods in place of their shares.

*--group*
	Show all events side by side in one listing.

*-l*, *--print-line*
	Before the text of each function, rank its source lines by their time; if
	the recording does not tell that, by their samples.
	With *--stdio*, also name the line beside each hot instruction.

*--source-view*
	Show the source alone, with each line's share of the time, its cycles,
	executions and branch misses. Inlined code counts for the line that calls it.
	A line's executions are those of its busiest instruction; if all of it is
	inlined code, of its first.

*-P*, *--full-paths*
	Name source files and binaries by their whole paths.

## Where to find code

*--symfs* _directory_
	Look for binaries and sources under here.

*--binary* _file_
	A binary that was recorded elsewhere, matched by build-id or else by name.
	May be repeated.

*--kallsyms* _file_
	The recorded kernel's symbol list. It holds no code.

*-k*, *--vmlinux* _file_
	The recorded kernel's image.

*--no-demangle*
	Leave symbol names mangled.

*--prefix* _directory_
	Look here for sources that have moved: by their whole path, and then by ever
	shorter tails of it. A line that is not found is shown as _file_:_line_.

# EXIT STATUS

0 if any function was shown, 129 for a wrong option, and 1 otherwise. A file
that is cut short gives what precedes the cut, and then 1.

# EXAMPLES

Browse the hottest function:

	brperf annotate

Print the functions that take a tenth of the cycles or more, in Intel syntax:

	brperf annotate --stdio2 -M intel --percent-limit 10

# SEE ALSO

*brperf-record*(1), *brperf-report*(1)
