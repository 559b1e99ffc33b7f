brperf-explain(1)

# NAME

brperf-explain - say why the hot code is slow, and what to try

# SYNOPSIS

*brperf explain* [_options_]

# DESCRIPTION

Prints findings, ranked by the time at stake. Each has its kind, its place, the
evidence, a bound on the gain, and things to try. Every figure is marked
_measured_, _estimated_ or _modelled_.

The place is the function and a line of its own; inlined code is named after it.
The inlined or unrolled copies of one line make one finding. The share is the
time that the cause accounts for. No time is in two findings, and what no rule
accounts for is listed as unexplained. The bound comes from all the time in the
loops or functions concerned, as a cure often helps the code around it. A change
of compiler flags also reaches other code, and so may gain more.

A finding needs 2% of the time in user code, and ten samples. Any recording
with stacks of all branches will do, from hardware or from the software engine.
Rules that read instructions need x86 code.

# OPTIONS

*-i*, *--input* _file_
	The recording, or *-* for standard input. The default is standard input if
	that is a pipe, and else _perf.data_.

*-f*, *--force*
	Read a file that belongs to neither you nor root.

*-v*, *--verbose*
	Print all findings, not only the first ten.

*-q*, *--quiet*
	Print no notes.

*--measure*
	Time the blocks in question alone, as *brperf-bench*(1) does, and use that
	for their cost with warm caches. It tells of this machine, so use it where
	the recording was made. Without it, no code from a recording is run.

*--json*
	Print one finding a line, in rank; see JSON.

*--stdio-color* always|never|auto
	When to use colour.

*-S*, *--symbols* _symbol_,...
	Only findings in these functions, down to 2% of their own time. Shares
	are still of the whole run.

*-c*, *--comms* _comm_,...

*--pid* _pid_,...

*--tid* _tid_,...

*--time* _span_
	Judge only these samples, as in *brperf-report*(1). Time in the kernel and
	asleep is then left out, as it is known only for the whole run.

*--symfs* _directory_

*--binary* _file_

*--kallsyms* _file_

*-k*, *--vmlinux* _file_

*--no-demangle*
	As in *brperf-report*(1).

# KINDS

They take their time in this order.

*unoptimised*
	Functions that keep their variables in the stack frame, as *-O0* does.
	One finding for each binary.

*atomic*
	Time on locked instructions and fences, and in how many threads.

*division*
	A divide or square root that takes its block's time. Says whether the
	divisor stays the same.

*memory*
	Time on an access or its first use, in a block that takes three times its
	cost with warm caches, after mispredicts are allowed for. Says whether the
	loads depend on each other, step evenly or are scattered. A hardware
	recording adds its distribution of cycles, and any event of cache misses.

*dependency*
	A loop that takes about as long as a chain from one iteration to the next,
	through registers or memory. Lists the chain.

*short-loop*
	Eight trips or fewer for each entry, or a small loop that goes through
	memory byte by byte.

*mispredict*
	The branches of one loop or function, with their misses a pass. Where
	misses are modelled, the time must bear them out.

*indirect-call*
	An indirect call with one small target in nine calls of ten.

*call-overhead*
	A hot callee of up to 20 instructions, or a hop through the PLT.

*scalar*
	A long loop of arithmetic on consecutive memory, without vectors or with
	narrower ones than the recorded CPU has, counting up to 256 bits.

*footprint*
	Nine tenths of the instruction fetches need 64 KiB of cache lines or more.

*kernel*
	30% or more of the time on a CPU is in the kernel. The software engine's
	timer sees only user space, so it lists who makes system calls. A recording
	with *-e cpu-clock -g* gives the kernel's time by calling stack.

*waiting*
	No thread runs, or is ready to, for 30% or more of the time, with the
	calls that it sleeps in. Only the software engine records this. Time spent
	waiting for a CPU is in no share.

The models are the same for all CPUs: four instructions a cycle, five cycles
for a load, 20 to 30 for a mispredict, and round latencies.

# JSON

[[ *Field*
:[ *Holds*
|  *kind*, *summary*
:  the kind, and a sentence
|  *symbol*, *source*
:  the function and its _file_:_line_, or null
|  *inlined*, *inlined_source*
:  the same for the innermost inlined function, or null
|  *dso*, *address*
:  the binary's path and the instruction's ELF address, or null
|  *share*, *basis*
:  the time at stake in percent, and how it was got
|  *bound*, *max_speedup*
:  the time concerned in percent, and the speedup without it; null if that is all
|  *evidence*
:  a list of objects with *basis*, *text* and *listing*
|  *advice*
:  a list of one or two strings

What the shares lack of 100 is unexplained.

# EXAMPLE

A program that writes PNG files with stb_image_write.h, built with *gcc -O2 -g*:

```
$ brperf record ./png; brperf explain
 1. short-loop  29.0% (modelled)  stbi_zlib_compress at stb_image_write.h:930 (stbiw__zlib_countm inlined, stb_image_write.h:862)
    The loop compares or scans byte by byte.
    estimated  an iteration of 9 instructions takes 2.5 cycles
    estimated  it makes 4.0 trips for each entry
    modelled   its end is mispredicted in 25% of the entries
    modelled   13.0% is in another copy, in stbi_zlib_compress at stb_image_write.h:948
    Gain       at most 1.92x faster, as 47.7% of the time is concerned
    Try        Compare 8 bytes in a step: xor two words, and count the trailing zeros
    Try        Call memchr(), memcmp() or strlen(), which use vectors
```

With *stbiw\_\_zlib_countm*() changed to compare eight bytes in a step, the
program writes the same files about 1.4 times as fast.

# SEE ALSO

*brperf-record*(1), *brperf-report*(1), *brperf-annotate*(1), *brperf-bench*(1)
