brperf-stat(1)

# NAME

brperf-stat - count a command's instructions, branches and time, with or without a PMU

# SYNOPSIS

*brperf stat* [_options_] [*--*] _command_ [_arguments_]

*brperf stat* [_options_] *-p* _pids_ | *-t* _tids_ | *-a* | *-C* _cpus_ [_command_]

*brperf stat* [_options_] *-i* _recording_

# DESCRIPTION

Counts events in all threads and children, and prints the totals to standard
error in the layout of *perf stat*. Where there is a PMU, the kernel counts
everything, as for perf.

Without one, on x86-64, the command runs once in translated code. That gives
*instructions*, *branches*, *mem-loads* and *mem-stores* (or *L1-dcache-loads*
and *L1-dcache-stores*), and a model gives *branch-misses*. The CPU runs the
program's own instructions, AVX-512 included. If only software events are asked
for, nothing is translated.

A figure that the kernel has not measured on the plain program has a mark:

[[ *exact*
:[ counted in translated code, in user space
|  *incomplete*
:  the same, but a part of the run is missing, and a note says why
|  *modelled*
:  from a model of a branch predictor, which is no particular CPU's
|  *translated*
:  a time or a software event that includes the translation and its stops
|  *estimated*
:  cycles from a native run's user time and the core's clock; or from a recording
|  *sampled*
:  the sum of a recording's periods

# OPTIONS

*-e*, *--event* _events_
	What to count, as for *brperf-record*(1); also *duration_time*, *user_time*
	and *system_time*. May be repeated. The default is *task-clock*,
	*context-switches*, *cpu-migrations*, *page-faults*, *cycles*,
	*instructions*, *branches* and *branch-misses*. In translated code, loads and
	stores take the place of cycles.

*-d*, *--detailed*
	Add perf's cache events: of data, then of instructions and the TLBs, then of
	prefetches. Without a PMU only *L1-dcache-loads* is counted.

*--cycles*
	Add *cycles*, and so IPC. Without a PMU, *the command then runs twice*, as it
	does for *-e cycles,instructions*: natively for the times and software
	events, and translated for the counts. Input and output are as for
	*record --exact*. Cycles need 40 ms of work or more. With a region, the native
	run has a timer, which slows it by up to 5%.

*-n*, *--null*
	Open no default events, and only take the time.

*--all-user*
	Count only user space.

*--all-kernel*
	Count only the kernel.

*--engine* *auto*|*hw*|*soft*
	*auto* takes the PMU if there is one. *soft* translates in any case, for counts
	that repeat and do not depend on the PMU. *hw* never translates.

*--keep-aslr*
	Leave address randomisation on in a translated run. See REPEATABLE COUNTS.

*-p*, *--pid* _pids_
	Count these running processes, until they exit, the command does, or Ctrl-C.
	Like *-t*, *-a*, *-C*, *-I*, *--timeout* and *--no-inherit*, it needs a PMU
	for all but software events.

*-t*, *--tid* _tids_
	Count these running threads.

*-a*, *--all-cpus*
	Count the whole machine.

*-C*, *--cpu* _cpus_
	Count all that runs on these CPUs, such as *0,2-3*.

*--no-inherit*
	Leave out new threads and children. perf's short form, *-i*, is taken.

*-i*, *--input* _file_
	Run nothing, and sum up a recording on standard output: each event's periods,
	and the software engine's time, cycles and instructions. A recording of
	*record --exact* has exact counts, which lack only the few instructions
	between a thread's last branch and its end.

*-f*, *--force*
	Read a recording that another user owns.

*--function* _name_
	Count only inside this function and what it calls. It implies
	*--engine soft*. See REGIONS in *brperf-record*(1). The default events are the
	translated ones. For *task-clock*, *cycles* or *--cycles*, a native run under a
	timer gives the user time in the function.

*-D*, *--delay* _ms_
	Start counting after this many milliseconds. *-1* waits for *--control*, and
	*10-20,30-40* counts only in those spans.

*--control* *fifo:*_ctl_[*,*_ack_] | *fd:*_ctl_[*,*_ack_]
	Take *enable* and *disable* from there, as *brperf-record*(1) does. A
	translated program that sends them itself gets the same counts in each run.

*-r*, *--repeat* _n_
	Run the command _n_ times, and give each mean with its standard error. 0
	repeats until Ctrl-C.

*--pre* _command_
	Run this shell command before each run.

*--post* _command_
	Run this one after each.

*-I*, *--interval-print* _ms_
	Print what each such interval has counted.

*--interval-count* _n_
	End after so many intervals.

*--timeout* _ms_
	End after this long. The command is sent SIGTERM.

*-x*, *--field-separator* _separator_
	A line for each event, with perf's fields: the end of the interval (with
	*-I*), value, unit, event, error (with *-r*), nanoseconds counted, percent of
	the time counted, a ratio and its unit. If any figure has a mark, each line
	ends with one more field, the mark or *measured*.

*-j*, *--json-output*
	A JSON object a line, with perf's keys, and *source* for that last field.

*-B*, *--big-num*
	Group digits as the locale does. It is the default; *--no-big-num* turns it
	off.

*--table*
	With *-r*, list each run's time.

*-o*, *--output* _file_
	Write the counts there; *-* is standard output. A recording or a binary is
	never replaced.

*--append*
	Add to that file.

*--log-fd* _fd_
	Write the counts to this descriptor.

*-q*, *--quiet*
	Print no notes.

# WHAT IS COUNTED

Translated code counts each instruction that runs in user space, from the
dynamic loader's first to the last system call. A *rep* instruction counts once,
as on a PMU; Valgrind counts each element. Branches are jumps, calls and returns,
taken or not. Loads and stores are the instructions that read or write memory,
so a call stores, a return loads, and a gather is one load.

Each system call stops the program twice, so one that does little else is slower
than under Valgrind. Counting ends, and the program goes on, where it uses ptrace
itself or starts a setuid program. _recording-without-lbr.md_ lists what a program can notice
and what cannot be translated, and _performance.md_ has the speed.

Where *perf_event_open*(2) is forbidden, as in a default container, the CPU time,
context switches and page faults come from *getrusage*(2).

# REPEATABLE COUNTS

Addresses change what a program runs: the C library's string functions go by
alignment, and hash tables by pointers. So a translated run has address
randomisation turned off, as under gdb, and a program that does the same each
time gets the same counts, modelled misses included.

The counts still depend on the arguments and the environment, the libraries and
the code that they choose for the CPU, and whatever the program takes from
chance: time, the order of threads, or seeds such as *PYTHONHASHSEED*.

# EXIT STATUS

As for *brperf-record*(1). With *-r*, that of the last run that failed.

# EXAMPLES

```
brperf stat -- gzip -9 -c big.txt >/dev/null
brperf stat -r 5 -e task-clock ./bench
brperf stat -x, -e instructions --function parse ./server <requests
brperf stat -i perf.data
```

# SEE ALSO

*brperf-record*(1), *brperf-diff*(1), *perf-stat*(1)
