brperf-bench(1)

# NAME

brperf-bench - time a snippet or a recorded block in cycles

# SYNOPSIS

*brperf bench* [_options_] _snippet_...++
*brperf bench* [_options_] *-f* _file_++
*brperf bench* [_options_] *-i* _perf.data_ [*--block* _where_]

# DESCRIPTION

Runs x86-64 code over and over, and prints the core cycles that one iteration
takes in the steady state. It needs no PMU and no privilege.

```
$ brperf bench 'imul %rax,%rax' 'add %rbx,%rax; xor %rax,%rbx'
# Core cycles an iteration, measured
#   Cycles      Spread  Method  Snippet
      3.00      +-0.00  clock   imul %rax,%rax
      2.00      +-0.00  clock   add %rbx,%rax; xor %rax,%rbx
```

The spread is half the distance from the 10th to the 90th percentile of the
readings. A result is marked _noisy_ if that exceeds both 2% and 0.02 cycles,
or if the core was never found undisturbed.

Blocks are timed first, then files, then arguments, so one command can set a
variant beside the original. One that fails is reported in its row, the others
still run, and the exit status is 1.

# OPTIONS

*-f*, *--file* _file_
	Time the file as one snippet, or each of its marked regions; - is
	standard input. May be repeated.

*--hex*
	Arguments and files are machine code: 480fafc0, "48 0f af c0" or
	"0x48, 0x0f, 0xaf, 0xc0". It runs exactly as given.

*-M*, *--syntax* auto|att|intel|nasm
	By default, text with a %register or a $number is AT&T. Text with NASM's
	directives or its "qword [rdi]" is NASM's, also under _intel_, and so is
	a file named \*.nasm. Other text is tried as Intel and then as AT&T.

*--setup* _code_
	Assembly text that runs untimed before each run of many iterations. The
	snippet starts with the registers, flags and memory that it leaves.

*-i*, *--input* _file_
	The recording to take blocks from. Without *--block*, time its costliest.

*--block* _where_
	The costliest range that starts at _symbol_+_offset_ or at an ELF
	address, or else the costliest that holds it. A bare _symbol_ means its
	costliest range. Numbers are decimal, as in *report*'s ranges, or
	hexadecimal after 0x; an address that finds nothing is tried as
	hexadecimal too. May be repeated.

*--force*
	Read a recording that another user owns.

*--symfs* _directory_
	Look for the recording's binaries under this directory.

*--binary* _file_
	A binary that was recorded elsewhere. May be repeated.

*--mode* as-written|latency|throughput
	For a single instruction. _latency_ feeds the result back into an input:
	"popcnt %rbx,%rax" alternates with "popcnt %rax,%rbx". _throughput_
	spreads the result over 12 general or up to 16 vector registers, or 16
	places in memory, and names any dependency that remains, such as the
	flags of adc. The figure is for one instruction.

*--method* auto|lbr|pmu|clock
	See *METHODS*. By default, the first of them that works.

*--repeat* loop|unroll
	_loop_, the default, runs about 200 instructions' worth of copies in a
	loop. _unroll_ runs about 1000 once, with no loop; it is less precise.

*--unroll* _n_
	Compare _n_ copies with twice as many.

*--loops* _n_
	Pass through the copies _n_ times in a run. With *--unroll* this bounds
	how far a pointer can advance: by 2 x unroll x loops iterations.

*--timeout* _seconds_
	Give a snippet up when one batch of runs takes this much CPU time. The
	default is 2.

*--json*
	Print one JSON object a line; see *JSON*.

*-v*, *--verbose*
	Show the code that ran, the sizes chosen, and why better methods were
	passed over.

# SNIPPETS

Text goes to *as*(1) or *nasm*(1), without a shell. Labels, branches and macros
work. A snippet ends by running off its end, and holds at most 64 KiB of code.

Comments are #, // and /\* \*/, and lines that start with a semicolon. After an
instruction, a semicolon starts the next one in a one-line argument, and a
comment in a NASM file. Elsewhere it starts the next one if that assembles, and
else a comment. Where both readings assemble and the text looks commented, as
with "add rax, rbx ; inc rcx" in an Intel file, it is refused.

Data is loaded and never run, whether it is in a section of its own or under a
label among the instructions. Bytes that have no label, or one that is jumped
to, are code. Nothing else is linked in, so a call to an outside function is
refused, and so is a jump table.

Every run starts from this state, and may clobber all of it:

- Each general register, the stack pointer included, and the %fs and %gs bases
  point to a different place in 4 MiB of scratch memory, 1 MiB or more from its
  ends. %rdx is the lowest of them but for %rsp, so that div does not overflow.
- Each 8-byte word of scratch memory holds its own address, so
  "mov (%rax),%rax" chases a pointer. Stores last until the snippet is done.
- %xmm0 to %xmm15 hold two doubles of 1.0, and other vector state is zero. The
  x87 stack holds 1.0 four times.
- MXCSR flushes denormals to zero, because an address read as a double is one.
  To time denormals, load another value in *--setup*.

The loop counts in a register that the snippet does not use, or else in memory.
Between passes it changes the arithmetic flags other than the carry.

A snippet runs in a process of its own, where seccomp forbids its system calls.
A crash is reported with the signal and the instruction. Before and after each
run the x87, MXCSR and vector state and the direction and alignment flags are
reset, and pending x87 exceptions are dropped; the segment bases are set anew
before each. This guards against accidents. Do not rely on it for hostile code.

# PASTED CODE

These can be pasted as they are. A note says what was changed to make them run,
and *-v* shows the result.

*Disassembly*
	Lines from objdump, llvm-objdump, gdb, and the annotate of brperf or
	perf, with their addresses, percentages, arrows and source lines. Where
	the bytes are shown, that encoding is timed. To change such a line,
	delete its bytes and keep its address.

*A function*
	A compiler's output, or Compiler Explorer's with demangled names. It is
	timed without the call and the return: a last ret is left out, and the
	others jump to the end. It may call functions that follow it in the text.
	One that it does not call is refused, as either may be meant. Its
	arguments are pointers, so give a count its value with *--setup*.

*A loop*
	If the last instruction jumps back to the first, one pass is timed: the
	jump leads to the next copy. To time a loop to its end, start the snippet
	with the instruction that sets its counter.

*Regions*
	Each part between the comments LLVM-MCA-BEGIN and LLVM-MCA-END, or
	OSACA-BEGIN and OSACA-END, gets a row. Regions may have names and
	overlap. The rest of the text only supplies macros and data. IACA's
	marker bytes mark a region too.

A conditional jump to an address or a .L label that was not pasted leads to the
next instruction, and an unconditional one ends the iteration. Globals that were
not pasted are scratch memory. Index registers and further memory are as for
recorded blocks.

# RECORDED BLOCKS

A block is a range: the code from a branch's target to the next taken branch.
It is shown with its average cost in the recording, and whether that was
measured or estimated. To run out of place, it is changed:

- Each jump leads to the instruction after it, so one that fell through in the
  program may be taken here. A final call, return or indirect jump is left out.
- RIP-relative operands point into scratch memory, and registers that serve only
  as an index start at 0.
- Wherever else it reaches, up to 24 MiB of scratch memory appears.

It therefore runs on made-up data, and without the program's cache misses and
mispredictions. A recorded cost far above the result points to those. A lower
one is possible too: copies of the block can depend on each other where in the
program they did not. If it computes an impossible address, give its registers
values with *--setup*.

# METHODS

Each method runs two programs that differ only in length, one with twice the
other's copies, and takes the difference. That cancels the loop and the harness.

*Only clock has run on real hardware.* lbr and pmu are tested against a
stand-in for *perf_event_open*(2).

*lbr*
	Samples the branch stack, and takes the cycles from one back edge of the
	loop to the next, from every entry of every sample. The result comes from
	their means without the outer tenths. The distribution is that of the
	longer loop, for an iteration, with the loop's own cost still in it.

*pmu*
	Reads the user-mode cycle counter around each program, and gives the
	median difference. A multiplexed reading is refused.

*clock*
	Times runs of a few microseconds with the time stamp counter, in turn
	with a chain of dependent adds, which take one cycle each. The fastest
	quarter of 16 such rounds gives a reading, so changes of frequency and
	interrupts drop out. A stream of nops and a chain of multiplications in
	each round show when a sibling thread shares the core; those readings are
	set aside, and the snippet moves to another CPU.
	The result is the median of 48 calm readings, or of as many as 0.24 s
	give. With fewer than 9 it comes from the calmest single rounds, and is
	marked noisy.

A sibling thread that stays busy throughout makes throughput look worse. The
result is then marked noisy, though a perfectly steady sibling can go unnoticed.
On a hybrid CPU, choose the kind of core with *taskset*(1).

# JSON

[[ *Field*
:[ *Meaning*
|  snippet
:  the text, the file's name, or the block's range; for one of several regions, file:line and its name
|  cycles, spread
:  for an iteration; null on failure
|  method
:  lbr, pmu or clock; null if nothing ran
|  error
:  why it failed, or null
|  noisy
:  true or false
|  mode, readings
:  the *--mode*, and how many readings stand behind the figure
|  code
:  the bytes that were repeated, in hexadecimal
|  recorded_cycles, recorded_source
:  a block's cost in the recording, and measured or estimated; or null
|  distribution
:  from lbr, a list of objects with cycles and count
|  notes
:  a list of remarks, such as the assembler's further messages

# ACCURACY

_bench/snippets --runs 5_ compares the clock method with 54 latencies,
throughputs and chains published for AMD Zen 3: the AIDA64 measurements of a
Ryzen 9 5950X at https://github.com/InstLatx64/InstLatx64. It prints llvm-mca
19's prediction beside each. Six such trials, on a busy, shared two-CPU
Zen 3 EPYC guest:

[[ Within 3% or 0.05 cycles in all five runs
:[ 53 of 54; llvm-mca 47
|  The five runs agree within 2%
:  54 of 54 in five of six trials, and 53 in the other
|  Time for a snippet
:  0.05 s as a rule; the slowest of a trial 0.28 to 0.52 s, with waits for a CPU

The miss is the throughput of divsd: 4.50 in every run, against 4.25. While other
guests keep the sibling threads of both CPUs busy, which can last for seconds,
results are marked noisy, and a throughput can be up to twice too slow.

# SEE ALSO

*brperf-report*(1), *brperf-annotate*(1), *as*(1), *nasm*(1)
