brperf-script(1)

# NAME

brperf-script - print the samples of a recording

# SYNOPSIS

*brperf script* [_options_]

# DESCRIPTION

Prints each sample in time order, byte for byte as *perf script* of perf 6.12
does, but for what _differences-from-perf.md_ lists. Programs that parse perf's
output, such as llvm-profgen and perf2bolt, can read it. A sample of a *:S* group
is printed once for each member whose count moved.

Cycles and mispredictions in a software recording are estimated and modelled.
Its event names end in *[soft]* or *[model]*, and on a terminal a note says so.

# OPTIONS

*-i*, *--input* _file_
	The recording. The default is _perf.data_, or standard input if that is a
	pipe; *-* is standard input.

*-f*, *--force*
	Read a file that another user owns.

*-v*, *--verbose*
	Show branch counters as names and numbers, without the legend.

*-F*, *--fields* [_kind_:]_field_,...
	Choose the FIELDS. With *+* or *-* before each name, add to or remove from
	those chosen so far. _kind_ limits the choice to events of one kind: *hw*,
	*sw*, *trace*, *raw* or *break*; an empty list after it hides them.

*--xed*
	Disassemble wherever the bytes of an instruction would be shown. No other
	program is run.

*--max-blocks* _n_
	Show the instructions of only the newest _n_ ranges of each stack.

*-G*, *--hide-call-graph*
	Show the sampled address in place of the call chain.

*--max-stack* _n_
	Cut call chains after _n_ addresses. The default is 127.

*--inline*
	Add the calls that were inlined to call chains, marked *(inlined)*.

*--full-source-path*
	Show the whole path in *srcline*.

*--ns*
	Show times to the nanosecond.

*--reltime*
	Show the time since the first line.

*--deltatime*
	Show the time since the line before.

*--show-mmap-events*
	Also print the MMAP and MMAP2 records.

*--show-task-events*
	Also print the FORK, COMM and EXIT records.

*--show-lost-events*
	Also print the LOST records.

*--header*
	Print the recording's header first.

*--header-only*
	Print only the header.

*-I*, *--show-info*
	With *--header* or *--header-only*, also the machine's topology: CPUs, and in
	perf's recordings NUMA nodes, caches and memory.

*-D*, *--dump-raw-trace*
	Also print every record, as *brperf report -D* does.

*--no-itrace*
	Skip instruction traces, as is always done.

*-c*, *--comms* _comm_,...
	Only samples of these commands.

*--pid* _pid_,...
	Only samples of these processes.

*--tid* _tid_,...
	Only samples of these threads.

*-d*, *--dsos* _dso_,...
	Only samples whose address is in these binaries.

*-S*, *--symbols* _symbol_,...
	Only samples whose address is in these symbols.

*-C*, *--cpu* _cpus_
	Only samples on these CPUs, such as *0,2-3*.

*--time* _span_
	Only samples in this time: _start_,_stop_ in seconds, *10%/2* or *0%-10%*.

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

# FIELDS

They are printed in a fixed order. The default is *comm, tid, cpu, time, period,
event, ip, sym, symoff, dso*, as far as they were recorded. Tracepoints have
*comm, tid, cpu, time, event, trace*, and without *-F* their call chains.

*comm*, *pid*, *tid*, *cpu*, *time*, *period*, *event*
	Who ran, where and when, and how many events the sample stands for.

*trace*
	A tracepoint's values, by the format stored in the recording.

*addr*
	The data address.

*ip*
	The sampled address, or the call chain if there is one. Copies of the stack
	from *--call-graph dwarf* are unwound.

*sym*, *symoff*, *dso*, *dsoff*, *srcline*
	With *ip*: its symbol, the offset in that, its binary, the offset in that
	file, and its source line. *dso* and *dsoff* also apply to branch entries.

*srccode*
	The text of the source line, each time a thread moves to another.

*insn*, *insnlen*, *disasm*
	The sampled instruction: its bytes, its length, its disassembly.

*brstack*, *brstacksym*, *brstackoff*
	The branch entries, newest first, by address, symbol or file offset:
	_from_/_to_/_P_/_X_/_A_/_cycles_/_type_/_speculation_. _P_ is *P* for
	predicted or *M* for mispredicted; _X_ and _A_ mark a transaction and its
	abort. A program that is not position-independent keeps its addresses in
	*brstackoff*.

*brstackinsn*, *brstackinsnlen*, *brstackdisasm*
	Every instruction from the oldest branch to the sample: as bytes, with
	lengths, or disassembled. Each taken branch has its prediction, the cycles
	since the one before, their running sum in brackets, and the IPC. These
	need the binaries, and stacks of every branch (*-b* or *-j any*).

*brcntr*
	With those: a letter for each event counted since the branch before.
	*-* means none, and *+* that the counter was full.

# EXAMPLES

The path to each sample, with counters and disassembly:

	brperf script -F +brstackdisasm,+brcntr

The input of llvm-profgen:

	brperf script -F ip,brstack --show-mmap-events

# SEE ALSO

*brperf-record*(1), *brperf-report*(1), *brperf-annotate*(1), and _symbols.md_ for
where binaries are looked for.
