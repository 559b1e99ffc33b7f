#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The software engine never changes what a program does. The programs check that themselves.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr; each test sets its own variables
load common
load lib/soft

setup_file() {
	build_workload "$BATS_FILE_TMPDIR/warm-up" warm-up.c
}

# passes [RECORD_OPTION...] -- COMMAND...
passes() {
	run --separate-stderr "${RECORD[@]}" "$@"
	[[ $status == 0 && $output == ok ]] || fail "record $*: status $status, output '$output': $stderr"
}

passes_natively() {
	HAZARD_MS=10 run "$@"
	((status != 77)) || skip "this machine cannot pose that hazard"
	[[ $status == 0 && $output == ok ]] || fail "without the recorder: status $status: $output"
}

# survives SYMBOL COMMAND...: with bursts so short that entering and leaving dominate, with bursts
# so long that much of the run is in one, and wholly translated, both logging and counting in place.
# SYMBOL, unless -, gets stacks.
survives() {
	local symbol=$1 burst starter entries=0 log=$PWD/outcomes
	shift
	passes_natively "$@"
	for burst in 100 100000; do
		HAZARD_MS=${HAZARD_MS:-80} passes "${STRESS[@]}" --burst "$burst" -- "$@"
		entries=$((entries + $(entries_in "$symbol")))
	done
	# On a loaded machine, so short a run may end before its first burst.
	if [[ $symbol != - ]] && ((!entries)); then
		HAZARD_MS=1500 passes "${STRESS[@]}" -- "$@"
		assert_stacks_in "$symbol"
	fi

	for starter in env "$BATS_FILE_TMPDIR/warm-up"; do
		: >"$log"
		HAZARD_LOG=$log HAZARD_MS=20 passes --exact -- "$starter" "$@"
		[[ $(<"$log") == $'ok\nok' ]] || fail "a run of --exact $starter failed: $(<"$log") $stderr"
	done
}

# hazard NAME [SYMBOL]
hazard() {
	local assembly=$WORKLOADS/hazards/$1.S
	[[ -e $assembly ]] || assembly=
	build_workload "$1" "hazards/$1.c" ${assembly:+"$assembly"}
	survives "${2:-churn}" "./$1"
}

# refused PATTERN OPTION...: in one line, before anything runs.
refused() {
	run --separate-stderr "${RECORD[@]}" "${@:2}" -- touch ran
	[[ $status != 0 && ! -e ran && ! -e perf.data ]] || fail "it was not refused: $stderr"
	assert_equal "${#stderr_lines[@]}" 1
	assert_matches "$stderr" "$1"
}

@test "threads that come and go" { hazard threads; }
@test "hundreds of threads" { hazard many-threads; }
@test "a leader that ends first, and an exit while other threads are in bursts" { hazard leader-exits; }
@test "fork, with the child recorded" { hazard fork in_child; }
@test "vfork, and processes that share memory" { hazard vfork; }
@test "exec from either thread while the other is in a burst" { hazard exec; }
@test "a handler sees the original address and can unwind" { hazard signal-pc; }
@test "a handler leaves by longjmp" { hazard signal-longjmp; }
@test "a handler switches between green threads" { hazard signal-switch; }
@test "queued signals arrive once and in order" { hazard signal-queue; }
@test "blocked signals, masks and handlers stay as they are" { hazard signal-blocked; }
@test "a signal that a system call raises comes before the next instruction" { hazard raised-by-call; }
@test "the program gets no signal from the recorder" { hazard signal-none; }
@test "faults show their true address and registers" { hazard faults; }
@test "a faulting store is retried once" { hazard fault-retry; }
@test "a program that steps itself" { hazard trap-flag; }
@test "no new EINTR" { hazard eintr; }
@test "an ignored signal causes no EINTR" { hazard ignored-signal; }
@test "long reads and writes do not come back short" { hazard short-write; }
@test "a wait times out although ignored signals keep coming" { hazard timeout; }
@test "code that may no longer run faults" { hazard revoked; }
@test "job control" { hazard job-control; }
@test "restartable sequences" { hazard rseq; }
@test "x87 and MMX state" { hazard x87-mmx; }
@test "registers, flags and the red zone" { hazard registers keep_state; }
@test "branches that compilers seldom write" { hazard odd-branches without_a_stack; }
@test "indirect branches to addresses that look alike" { hazard far-targets far_add; }
@test "a stack with no room to spare" { hazard small-stack run_on; }
@test "a shadow stack" { hazard shadow-stack -; }
@test "a program that uses gs" { hazard gs; }
@test "a program that sandboxes itself with seccomp" { hazard seccomp -; }
@test "no new descriptor, and none to spare" { hazard descriptors; }
@test "the lowest descriptor stays free for another thread" { hazard lowest-descriptor; }
@test "syscall user dispatch" { hazard dispatch -; }

@test "later limits, and a core dump, find the room that they would" {
	build_workload later-limits hazards/later-limits.c
	passes_natively ./later-limits
	passes -- ./later-limits
	passes "${STRESS[@]}" -- ./later-limits
}

@test "text that changes through /proc/self/mem, or under another thread" {
	build_workload stale-code hazards/stale-code.c
	survives constant ./stale-code memory
	survives - ./stale-code thread
}

@test "LeakSanitizer can trace its own process" {
	build_workload sanitized hazards/sanitized.c -fsanitize=address || skip "gcc has no AddressSanitizer"
	HAZARD_MS=10 ./sanitized || skip "LeakSanitizer does not work here"
	for ms in 30 32 34 36 38; do
		HAZARD_MS=$ms passes -- ./sanitized
		HAZARD_MS=$ms passes -- ./sanitized thread
	done
	HAZARD_MS=300 passes -- ./sanitized thread
	assert_contains "$stderr" detect_leaks=0
	HAZARD_MS=300 ASAN_OPTIONS=detect_leaks=0 passes -- ./sanitized thread
	assert_stacks_in churn
	HAZARD_MS=300 passes -- ./sanitized
	assert_stacks_in churn
}

@test "no mapping is both writable and executable" { hazard mappings; }
@test "code that rewrites its next instruction" { hazard self-modifying -; }

@test "the vDSO" {
	hazard vdso main
	assert_between "$(blocks range "SELECT count(*) FROM blocks WHERE dso = '[vdso]'")" 1 1000
}

@test "C++ exceptions" {
	build_workload exceptions hazards/exceptions.cc
	survives _Unwind_ ./exceptions
}

@test "static and position-dependent programs" {
	for kind in -static -static-pie -no-pie; do
		build_workload plain hazards/plain.c "$kind"
		survives churn ./plain
	done
}

@test "dlclose, and other code at the same address" {
	build_workload step-3.so hazards/plugin.c -shared -fPIC -DSTEP=3
	build_workload step-5.so hazards/plugin.c -shared -fPIC -DSTEP=5
	hazard dlclose plugin_sum
	HAZARD_MS=1000 passes "${STRESS[@]}" -- ./dlclose
	assert_equal "$(blocks range "SELECT DISTINCT dso FROM blocks WHERE symbol = 'plugin_sum' ORDER BY 1")" \
		$'step-3.so\nstep-5.so'
	# Two rounds each, of 1,000 calls.
	HAZARD_MS=0 passes --exact -- "$BATS_FILE_TMPDIR/warm-up" ./dlclose
	assert_equal "$(blocks basic "SELECT max(count) FROM blocks WHERE symbol = 'plugin_sum' GROUP BY dso")" \
		$'4000000\n4000000'
}

confined() {
	build_workload confined hazards/confined.c
	survives "$2" ./confined "$1"
}

@test "a limit on the size of files" { confined file-size churn; }
@test "a program that locks its memory" { confined locked -; }

# Under --exact the cache is there before the limit is, and counts against it.
@test "a limit on the address space" {
	build_workload confined hazards/confined.c
	passes "${STRESS[@]}" -- ./confined address-space
}

@test "an ordinary user's program that makes itself undumpable" {
	become_ordinary_user
	build_workload confined hazards/confined.c
	passes "${STRESS[@]}" -- ./confined undumpable
	HAZARD_MS=20 passes --exact -- ./confined undumpable
	assert_lacks "$stderr" status
}

jit() {
	build_workload jit hazards/jit.c
	survives - ./jit "$1"
}

@test "JIT code that changes in place" { jit in-place; }
@test "JIT code that changes between two mprotect calls" { jit mprotect; }
@test "JIT code that is mapped anew" { jit remap; }
@test "JIT code that changes through a second mapping" { jit alias; }
@test "JIT code that changes through its file" { jit file; }
@test "a program that patches its own text" { jit text; }

@test "JIT code is recorded, and shown after the program has gone" {
	build_workload jit hazards/jit.c
	passes "${STRESS[@]}" -- ./jit once
	brperf script -F ip,brstackinsn >stacks
	grep -q 'insn: 48 0f c9' stacks
	run ! grep -m1 -i mismatch stacks
	assert_contains "$(brperf annotate --stdio)" bswap
}

@test "a program can trace its own child" {
	build_workload debugger hazards/debugger.c
	HAZARD_MS=20 ./debugger attach || skip "ptrace is restricted here"
	HAZARD_MS=50 passes -- ./debugger
	HAZARD_MS=50 passes -- ./debugger attach
}

@test "a child that outlives the command runs on" {
	build_workload server hazards/server.c
	"${RECORD[@]}" "${STRESS[@]}" -- sh -c './server detached >outcome 2>&1 &
		until [ -s ready ]; do sleep 0.05; done; sleep 0.2' 3>&- || { touch stop && false; }
	touch stop
	wait_until test -s outcome
	assert_equal "$(<outcome)" ok
}

# Sets SERVER and its SECOND thread.
start_server() {
	build_workload server hazards/server.c
	in_background ./server "$@" >outcome 2>&1
	wait_until test -s ready
	read -r SERVER SECOND <ready
}

server_ends_well() {
	touch stop
	wait_until test -s outcome
	assert_equal "$(<outcome)" ok
}

cpu_ticks() {
	awk '{ print $14 }' "/proc/$1/task/$1/stat"
}

has_worked() {
	[[ ! -e /proc/$1 ]] || (($(cpu_ticks "$1") >= $2))
}

# works_for THREAD TICKS
works_for() {
	wait_until has_worked "$1" $(($(cpu_ticks "$1") + $2))
}

start_recorder() {
	in_background "$BRPERF" record --engine soft -N "${STRESS[@]}" "$@" 2>messages
	RECORDER=$!
	wait_until grep -q 'software engine' messages
}

state_of() {
	cat "/proc/$1/maps"
	ls "/proc/$1/fd" "/proc/$1/task"
	grep -hE '^(TracerPid|SigBlk|SigIgn|SigCgt|SigPnd|Cpus_allowed):' "/proc/$1/task/"*/status
}

@test "-p attaches, and Ctrl-C leaves the process as it was" {
	start_server detached
	state_of "$SERVER" >before
	for burst in 100 100000; do
		start_recorder --burst "$burst" -p "$SERVER"
		works_for "$SERVER" 15
		kill -INT "$RECORDER"
		wait "$RECORDER"
		state_of "$SERVER" | diff before -
		assert_stacks_in first_step
		assert_stacks_in second_step
	done
	server_ends_well
}

@test "-t records one thread" {
	start_server detached
	state_of "$SERVER" >before
	start_recorder -t "$SECOND"
	works_for "$SECOND" 15
	kill -INT "$RECORDER"
	wait "$RECORDER"
	state_of "$SERVER" | diff before -
	assert_stacks_in second_step
	assert_equal "$(entries_in first_step)" 0
	server_ends_well
}

@test "-p ends with its command, or with the process" {
	start_server
	"${RECORD[@]}" -p "$SERVER" -- sleep 0.1
	start_recorder -p "$SERVER"
	works_for "$SERVER" 10
	server_ends_well
	wait "$RECORDER"
	wait "$SERVER"
	assert_stacks_in churn
}

@test "a stopped process is still stopped after -p" {
	start_server
	kill -STOP "$SERVER"
	wait_until grep -q 'T (stopped)' "/proc/$SERVER/status"
	"${RECORD[@]}" -p "$SERVER" -- sleep 0.1
	wait_until grep -q 'T (stopped)' "/proc/$SERVER/status"
	# Stopping ends epoll_wait() with EINTR natively too, so the server cannot end well.
}

@test "a process that is already traced is refused, and says by whom" {
	build_workload debugger hazards/debugger.c
	in_background ./debugger hold >held
	wait_until test -s held
	refused "traced.*$!" -p "$(<held)"
}

@test "two recorders can share a process" {
	start_server
	start_recorder -o first.data -p "$SERVER"
	local first=$RECORDER
	"${RECORD[@]}" "${STRESS[@]}" -p "$SERVER" -- sleep 0.3
	server_ends_well
	wait "$first"
	assert_stacks_in churn -i first.data
}

@test "the program outlives a killed recorder, and the file opens" {
	build_workload server hazards/server.c
	for burst in 100 1000 10000 100000; do
		rm -f ready stop
		start_recorder --burst "$burst" -- ./server >outcome
		wait_until test -s ready
		read -r SERVER SECOND <ready
		works_for "$SERVER" $((burst == 10000 ? 120 : 5))
		kill -KILL "$RECORDER"
		wait "$RECORDER" || true
		wait_until has_worked "$SERVER" $(($(cpu_ticks "$SERVER") + 3))
		server_ends_well
		brperf evlist | grep -q branch-instructions
		((burst != 10000)) || assert_stacks_in churn
	done
}

@test "an attached process outlives a killed recorder, and can be recorded again" {
	start_server
	state_of "$SERVER" >before
	for burst in 100 100000 1000; do
		start_recorder --burst "$burst" -p "$SERVER"
		works_for "$SERVER" 5
		kill -KILL "$RECORDER"
		wait "$RECORDER" || true
	done
	start_recorder -p "$SERVER"
	works_for "$SERVER" 15
	kill -INT "$RECORDER"
	wait "$RECORDER"
	state_of "$SERVER" | diff before -
	server_ends_well
	assert_stacks_in churn
}

forbid() {
	build_workload forbid hazards/forbid.c
	./forbid "$1" true || skip "seccomp filters are not available"
	RECORD=(./forbid "$1" timeout -k 5 120 "$BRPERF" record -N)
}

@test "tracing alone is enough where perf_event_open is forbidden" {
	forbid perf_event_open
	for name in threads eintr short-write signal-pc; do
		hazard "$name"
	done
	passes "${STRESS[@]}" -- ./threads
	assert_contains "$stderr" "software engine"
	assert_between "$(blocks range "SELECT sum(cycles) > 0 FROM blocks WHERE symbol = 'churn'")" 1 1
}

@test "where ptrace is forbidden too, it says what to change" {
	forbid both
	refused 'ptrace.*(seccomp|SYS_PTRACE)'
}

@test "what is beyond this engine is refused by name" {
	refused ' -a' -a
	refused ' -C' -C 0
	refused kernel -j any,k
	refused cache-misses -e '{branch-instructions,cache-misses}:S' -j any,counter
}

@test "a 32-bit program is left alone, and the user is told" {
	gcc -m32 -nostdlib -static -o i386 "$WORKLOADS/hazards/i386.S" || skip "cannot link 32-bit programs"
	run ./i386
	((status == 5)) || skip "this kernel runs no 32-bit programs"
	run "${RECORD[@]}" "${STRESS[@]}" -- ./i386
	assert_contains "$output" 32-bit
	run "${RECORD[@]}" "${STRESS[@]}" -- sh -c './i386; exit $?'
	assert_equal "$status" 5
	assert_contains "$output" 32-bit
}

@test "an ordinary user can record" {
	become_ordinary_user
	build_workload threads hazards/threads.c
	HAZARD_MS=1500 passes "${STRESS[@]}" -- ./threads
	assert_stacks_in churn -f
}

@test "a setuid child keeps its privileges" {
	((EUID == 0)) || skip "only root can make a program that is setuid to someone else"
	become_ordinary_user
	install -o 65533 -m 4755 "$(command -v id)" who
	[[ $("${AS_USER[@]}" ./who -u) == 65533 ]] || skip "setuid has no effect here"
	for shell in '' 'sh -c'; do
		# shellcheck disable=SC2086
		run --separate-stderr "${RECORD[@]}" -- $shell ./who
		assert_contains "$output" euid=65533
	done
}

@test "a setuid program keeps its privileges if a thread executes it during a visit" {
	((EUID == 0)) || skip "only root can make a program that is setuid to someone else"
	become_ordinary_user
	build_workload exec-traced hazards/exec-traced.c
	install -o 65533 -m 4755 "$(command -v bash)" shell
	# shellcheck disable=SC2016 # for that shell
	show='echo "$EUID $(</proc/$$/comm) $0 $* $WORD"'
	[[ $("${AS_USER[@]}" ./shell -pc "$show") == 65533* ]] || skip "setuid has no effect here"
	printf '#!%s -p\n%s\n' "$PWD/shell" "$show" >script
	chmod 755 script .
	export HAZARD_MS=60000 WORD=word
	for _ in 1 2 3 4 5; do
		run --separate-stderr "${RECORD[@]}" "${STRESS[@]}" -- ./exec-traced ./shell name -pc "$show" zero one
		assert_equal "$output" "65533 shell zero one word"
		run --separate-stderr "${RECORD[@]}" "${STRESS[@]}" -- ./exec-traced ./script name one
		assert_matches "$output" '^65533 .* \./script one word$'
	done
}
