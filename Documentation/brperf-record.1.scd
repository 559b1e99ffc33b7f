brperf-record(1)

# NAME

brperf-record - run a command and record its branch stacks, with or without LBR

# SYNOPSIS

*brperf record* [_options_] [*--*] _command_ [_arguments_]

*brperf record* [_options_] *-p* _pids_ | *-t* _tids_ | *-a* | *-C* _cpus_ [_command_]

*brperf record --check*

# DESCRIPTION

Samples the last branches that a program took into a _perf.data_, which
*brperf-report*(1) and perf both read. With no options it records

	*-e "{branch-instructions:ppp,branch-misses}:S" -j any,counter*

in all threads and children. One of two engines does the work, and the first
line on standard error says which and why.

*hardware*
	The CPU's branch records, through *perf_event_open*(2): Intel LBR, AMD BRS
	and LbrExtV2, Arm BRBE. Cycles and counters are measured. This engine also
	records plain samples, such as *-e cpu-clock* or a tracepoint. _hardware.md_
	has the rules of each CPU.

*software*
	Short bursts of translated code, on any x86-64 machine. Addresses, types
	and instruction counts are true, cycles are estimated and branch misses are
	modelled. It sees only user space. _recording-without-lbr.md_ tells how.

The command keeps its standard input and output. With both a command and a
target, the command sets the duration.

Ctrl-C, SIGTERM and SIGHUP end the recording and finish the file, unless the
command survives them; see SIGNALS. If the recorder is killed or the disk fills,
what was written still opens; from the software engine, that is one stack in
eight, without cycles. The last line gives the number of samples, and any lost
records or throttling.

# OPTIONS

*-e*, *--event* _events_
	What to sample and count; see EVENTS. May be repeated. Without *-b* or *-j*
	the samples have no stacks. Without a PMU, a timer then stands in for
	*cycles*, and the software engine for *instructions*, *branches*,
	*branch-misses*, *mem-loads* and *mem-stores*. Each of its samples lies at the
	next taken branch after the event.

*--pfm-events* _events_
	The same as *-e*.

*-b*, *--branch-any*
	The same as *-j any*. Without *-e* or *counter*, the event is *cycles:P* on
	hardware and *branch-instructions* in software.

*-j*, *--branch-filter* _words_
	Which branches to record; see BRANCH FILTERS.

*-F*, *--freq* _hz_|*max*
	Samples a second. The default is 4000 on hardware, where the kernel's limit
	applies, and 4500 in software, or more for a short run of much code.

*-c*, *--count* _n_
	A sample every _n_ events, in place of a frequency.

*--function* _name_
	Record only inside this function and what it calls. It implies the software
	engine. See REGIONS.

*-D*, *--delay* _ms_
	Start sampling after this many milliseconds. *-1* waits for *--control*, and
	*10-20,30-40* samples only in those spans.

*--control* *fifo:*_ctl_[*,*_ack_] | *fd:*_ctl_[*,*_ack_]
	Take commands from a FIFO or a descriptor, one a line: *enable*, *disable*,
	*ping*, and *stop*, which ends the recording and sends the command SIGTERM.
	*enable* _event_ and *disable* _event_ switch one of the kernel's events.
	Once a command is in force, _ack_ gets five bytes: *ack*, a newline and a
	NUL.

*-k*, *--clockid* _clock_
	Take the times from *monotonic*, *monotonic_raw*, *realtime*, *boottime* or
	*tai*. These are the times that *script* prints and that *--time* selects by,
	so a program that logs the same clock can name its phases. The default is
	*monotonic* in the software engine, and otherwise the kernel's own clock,
	which programs cannot read. The software engine adds a constant to monotonic
	time, so it does not follow a clock that is set or slewed during the run.

*-g*
	Record call chains in samples of time that perf shows too, and make the call
	table the default of *report*. The hardware engine follows frame pointers.
	The software engine unwinds by _.eh_frame_, and does so without *-g* as
	well, for brperf's own views. With *-b*, each branch stack has its call
	chain. See _call-stacks.md_.

*--call-graph* fp|dwarf[,_bytes_]|lbr|none
	As *-g*. On the hardware engine, *fp* follows frame pointers, *dwarf* puts
	the top _bytes_ of the stack (8192) in the file for views to unwind, and
	*lbr* uses Intel's LBR call stack. On the software engine *fp* and *dwarf*
	are the same, and no stack bytes reach the file. *none* records no call
	stacks at all.

*--all-user*
	Sample only user space.

*--all-kernel*
	Sample only the kernel. Hardware engine only.

*-d*, *--data*
	Record data addresses and their sources. Hardware engine only.

*-W*, *--weight*
	Record the weights of events that have them. Hardware engine only.

*-P*, *--period*
	Record each sample's period, also with *-c*.

*-T*, *--timestamp*
	Accepted for perf's sake: samples always have times.

*--sample-cpu*
	Record each sample's CPU, as *-a*, *-C* and the software engine always do.

*-s*, *--stat*
	Have the kernel write each thread's counts when it ends, for *perf report -T*.
	*brperf report -T* needs only the samples, and so works with either engine.

*--no-bpf-event*
	Accepted for perf's sake: BPF programs are never described.

*-p*, *--pid* _pids_
	Record these running processes with all their threads, until they exit.

*-t*, *--tid* _tids_
	Record these running threads. Implies *-i*.

*-a*, *--all-cpus*
	Record the whole machine. Hardware engine only.

*-C*, *--cpu* _cpus_
	Record all that runs on these CPUs, such as *0,2-3*. Hardware engine only.

*-i*, *--no-inherit*
	Leave out threads and children that start during the recording. Before Linux
	6.12 the kernel leaves them out of a *:S* group given with *-e*, and a line
	says so if there were any; *--inherit* then follows them, without *:S*.

*--engine* *auto*|*hw*|*soft*
	*auto*, the default, takes hardware if the kernel accepts the request;
	hardware without branch counters or with less precision if only they are
	missing; and otherwise software. Without *-e* it also takes software where
	the CPU's records have no cycles, as on AMD. *hw* fails instead, with the
	cause and the remedy.

*--check*
	Print the PMUs, the kernel's settings and the engine that the other options
	would get, and record nothing. The status is 1 if neither engine would work.

*-m*, *--mmap-pages* _pages_|_size_
	Hardware engine: each CPU's buffer, in pages or with *B*, *K*, *M* or *G*,
	rounded up to a power of two. The default is 512K, or what the limit on
	locked memory leaves.

*--repeat* _n_
	Run the command _n_ times into one recording, which notes what each run took.
	*brperf diff* then knows how much runs vary; other views show their sum. Each
	run gets the same standard input, unless that is a terminal. A run that a
	signal ends, or that exits with another status than the first, is the last.
	With *--exact* there are _n_ timed runs and then _n_ counted ones. The software
	engine samples each run more thinly than a single one, so as to disturb its time
	less.

*--exact*
	Software engine, which it implies: count every branch. *The command runs
	twice*, natively for time and translated for counts. Both runs get the same
	input and the same kinds of output; only the first one's is shown. If the
	second is interrupted, or differs in status, output or effort, brperf warns,
	and the counts are labelled *unmatched* instead of exact.

*--overhead* _percent_
	Software engine: the slowdown to stay within, throughout the run. By default
	a command is sampled densely at first, for at most 0.4 s plus 5% of its
	time, and a running process at 3.5% or less.

*--burst* _branches_
	Software engine: the length of a burst, from 2 to 100000. By default
	64000, and less in loops and between frequent system calls.

*--no-anchors*
	Software engine: put no counters on branches of the native code, and so
	change no byte of the program's text. Executions and average cycles outside
	tight loops can then be off by a factor of 2.

*--dump-evidence* _file_
	Software engine: also save what the estimator is given, in a new _file_ that
	only the same build can read. _internals.md_ tells how to replay it.

*-o*, *--output* _file_
	The default is _perf.data_, with mode 0600. Once the command has started, an
	existing file is kept as _file_.old. A file that another *brperf record* is
	writing is refused. If the file is removed meanwhile, it is written again at
	the end; if another has taken its name, the recording goes to _file_.1, and
	the status is 1.

	*-* is standard output, and the command's output then goes to standard
	error. The software engine sends its stream when the recording ends. If it
	is killed, a small process of its own sends what was recorded so far.

*-z*, *--compression-level*[=_n_]
	Compress with zstd at level 1 to 22; 1 by default.

*-N*, *--no-buildid-cache*
	Do not keep the binaries that have samples in the build-id cache, where
	they outlive a rebuild or their container.

*-B*, *--no-buildid*
	Do not record their build-ids either.

*-q*, *--quiet*
	Print nothing but errors.

*-v*, *--verbose*
	Hardware engine: say with which attributes each event was opened.

# EVENTS

A list, with commas between, of:

*cycles*, *branches*, *branch-misses*, *L1-dcache-loads*, *cpu-clock*, ...
	perf's generic hardware, cache and software events, with their aliases.

*mem-loads*, *br_inst_retired.near_taken*, ...
	A name from a PMU's _events_ folder in sysfs, or the CPU maker's, which
	libpfm4 resolves.

*taken-branches*
	What PGO should sample on: Intel's *br_inst_retired.near_taken* or AMD's
	*retired_taken_branch_instructions*. Either engine takes any of these names,
	in either case, and the software engine *r20c4* too.

*r20c4*
	A raw code in hexadecimal.

*cpu/event=0xc4,umask=0x20/*, *cycles/period=100003/*
	A PMU or an event, with terms: the names in the PMU's _format_ and _events_
	folders, *config* to *config3*, *period*, *freq*, *name*, and *branch_type*,
	which is a branch filter for this event alone or *no*.

*sched:sched_switch*, *'sched:\*'*
	Tracepoints. Their formats are stored in the file.

*{*_event_*,*_event_*}*, _name_*{*...*}*
	A group, which is counted together. Branch counters belong to a group.

Modifiers follow an event or a group after a colon, or after the closing slash.

[[ *u*, *k*, *h*
:[ only user space, the kernel, the hypervisor
|  *p*, *pp*, *ppp*, *P*
:  ever less skid; *P* asks for as little as the CPU allows
|  *S*
:  the leader samples, and reads the counts of the group
|  *G*, *H*
:  only in guests, only in the host
|  *I*, *D*
:  not while idle; pinned to the PMU

# BRANCH FILTERS

[[ *any*
:[ every taken branch; block tables need this
|  *any_call*, *call*, *ind_call*
:  all, direct or indirect calls
|  *any_ret*, *ind_jmp*, *cond*
:  returns, indirect jumps, conditional branches
|  *u*, *k*, *hv*
:  only at these levels; by default those of the event
|  *counter*
:  each entry counts the group's events since the last
|  *save_type*, *priv*, *hw_index*
:  record each branch's type or level, or the stack's index
|  *no_flags*, *no_cycles*
:  leave out predictions or cycles
|  *stack*
:  the open calls, in place of the last branches
|  *in_tx*, *no_tx*, *abort_tx*
:  in or outside transactions, or their aborts

# REGIONS

A recording can leave out start-up, warm-up or all but one part of a program.
Views of the software engine's then begin with a *Region:* line.

*--function* needs no change to the program. The name is one that *report*
shows, and means all its overloads and clones, in the program and its libraries;
add the parameters to name one overload. A thread is inside from the function's
entry until it returns, or until *longjmp* or an exception leaves it. Threads
that it starts are not its callees. Inlined copies and JIT code are not found.
If the program is never seen in the function, the status is 1.

Time and sampled branches go by the call stack. So they lack a callee that the
function has jumped to in a tail call, which *-fno-optimize-sibling-calls*
prevents, and a function with a small share of the run gets as small a share of
the samples. The counts of *--exact* and of *stat* go by the stack pointer, and
have tail calls. They lose track where a thread changes stacks, as coroutines
and Go do.

*--control* lets the program or a script mark the region. With *--exact*, both
runs must send the same commands.

```
mkfifo ctl ack
brperf record -D -1 --control fifo:ctl,ack ./server &
echo enable >ctl; head -c 5 ack >/dev/null
./send-requests
echo stop >ctl
```

Or record all with *-k*, have the program log that clock, and give a view
*--time*.

# SIGNALS

The command gets each signal once, whether it comes from the terminal or is sent
to the job or to brperf alone. It is recorded until it ends, however many
signals it survives. When it stops, brperf stops too, and runs again when the
command does. SIGKILL, SIGSTOP and the signals of faults are not passed on.

To tell a signal for the job from one for itself, brperf keeps a second process,
_signal-witness_, which *ps* shows as defunct.

With *-p* or *-t*, or without a command, SIGINT, SIGTERM, SIGHUP and SIGQUIT end
the recording. The recorded processes are sent nothing.

# EXIT STATUS

The command's, or 0 without one. If a signal ended the command, brperf finishes
the file and ends by the same signal, without a core dump; a shell reports 128
plus its number. So it does when Ctrl-C comes after the command's end.

126 or 127 if the command could not be run, 1 if the recording failed, and 129
for bad options.

# ENVIRONMENT

*PERF_BUILDID_DIR*
	The build-id cache, which perf shares. The default is _~/.debug_.

*SYSFS_PATH*
	Stands for _/sys_.

# EXAMPLES

```
brperf record -- gzip -9 -c big.txt >/dev/null
brperf record -e '{branches,branch-misses,mem-loads}:S' -j any,counter ./server
brperf record -b -p 1234 -- sleep 10
brperf record -e cpu-clock -o - ./server | brperf report
```

# SEE ALSO

*brperf-report*(1), *brperf-annotate*(1), *brperf-script*(1), *perf-record*(1)
