#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Anchors count in native code, and the byte that each changes harms no program.
# shellcheck disable=SC2154,SC2153 # bats sets $stderr, and lib/soft RECORD
load common
load lib/soft

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	build_workload "$BATS_FILE_TMPDIR/counted" anchors/counted.c
	build_workload "$BATS_FILE_TMPDIR/hazards" anchors/hazards.c -ldl
}

need_rseq() {
	gcc -E -include sys/rseq.h -x c /dev/null &>/dev/null ||
		skip "threads get anchors only with the rseq of glibc 2.35 or later"
}

passes() {
	run --separate-stderr "${RECORD[@]}" "$@"
	[[ $status == 0 && $output == ok ]] || fail "record $*: status $status, output '$output': $stderr"
}

hazard() {
	passes "${@:2}" -- "$BATS_FILE_TMPDIR/hazards" "$1"
}

# The loop in slow_step() runs 100 times in each of 2,400,000 calls, and takes its branch 99 times.
counted() {
	passes "${@:2}" "$BATS_FILE_TMPDIR/counted" "$1"
	assert_between "$(blocks branch "SELECT max(executions) / 237600000.0 FROM blocks WHERE symbol = 'slow_step'")" 0.85 1.15
}

@test "executions equal a count by hand" { counted plain; }
@test "so they do across threads" { need_rseq && counted threads; }
@test "so they do in children, which inherit the anchors" { counted children; }

@test "so they do in a container that is often throttled" {
	local group freezer
	group=$(findmnt -nf -t cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)/brperf-test-$$
	# Without cgroup2, root would make a plain folder.
	{ [[ -w ${group%/*}/cgroup.procs ]] && mkdir "$group"; } || skip "no cgroup can be made here"
	touch throttling
	while [[ -e throttling ]]; do
		echo 1 >"$group/cgroup.freeze" && sleep 0.03
		echo 0 >"$group/cgroup.freeze" && sleep 0.01
	done 3>&- &
	freezer=$!
	# shellcheck disable=SC2016 # the inner shell expands it
	run counted plain --overhead 50 sh -c 'echo $$ >"$0" && exec "$@"' "$group/cgroup.procs"
	rm throttling
	wait "$freezer"
	rmdir "$group"
	((status == 0)) || fail "$output"
}

between_calls() {
	build_workload between-calls anchors/between-calls.c
	passes -- ./between-calls "$1"
	for step in early_step:1e7 middle_step:4e8 late_step:1e7; do
		assert_between "$(blocks branch "SELECT max(executions) / ${step#*:} FROM blocks WHERE symbol = '${step%:*}'")" 0.7 1.3
	done
}

@test "so they do just after system calls, and just before" { between_calls pipe; }
@test "so they do around calls on a blocking socket" { between_calls socket; }
@test "so they do around epoll_wait" { between_calls epoll; }

@test "the heading tells when counts rest on a guess, and only then" {
	passes -- "$BATS_FILE_TMPDIR/counted" plain
	assert_lacks "$(brperf report --stdio --total-cycles)" "without anchors"
	passes --no-anchors -- "$BATS_FILE_TMPDIR/counted" plain
	assert_contains "$(brperf report --stdio --total-cycles)" "without anchors"
}

@test "registers, the carry and the red zone survive a stub" {
	hazard state
	need_rseq
	hazard state_with_threads
}

@test "a branch to code that reads the flags gets none" { hazard flags; }
@test "a function that could be copied gets none" { hazard copy; }
@test "a program that is seen to read its text gets none" { hazard hashing --overhead 90; }
@test "a program that makes its text writable gets its bytes back" { hazard patching; }
@test "a signal handler can unwind" { hazard unwinding; }
@test "--no-anchors changes no byte" { hazard none --no-anchors; }

@test "a program that names the end of its text gets none" {
	build_workload hazards anchors/hazards.c -ldl -DNAMES_ITS_TEXT
	passes -- ./hazards none
}

@test "code without an FDE gets none" {
	build_workload hazards anchors/hazards.c -ldl -fno-asynchronous-unwind-tables
	passes -- ./hazards none
}

@test "the heap of a position-dependent program keeps its room" {
	build_workload hazards anchors/hazards.c -ldl -no-pie
	./hazards heap || skip "this machine allows no heap of 3 GB"
	passes -- ./hazards heap
	setarch -R true || return 0
	passes -- setarch -R ./hazards heap
}

@test "a library with anchors can be unloaded and loaded again" {
	build_workload steps.so anchors/hazards.c -shared -fPIC -Wl,-Bsymbolic
	hazard unloading
}

@test "stacks and annotate show the original branches" {
	hazard state
	brperf script -F brstacksym | tr -s ' ' '\n' | grep '^keeps_state' | cut -d/ -f2 | sed 's/+.*//' | sort -u >targets
	assert_equal "$(tr '\n' ' ' <targets)" "call_often keeps_state "
}

start_recorder() {
	in_background "$BRPERF" record --engine soft -N -q -p "$1"
	RECORDER=$!
}

@test "detaching restores every byte, also those that a killed recorder has changed" {
	in_background "$BATS_FILE_TMPDIR/hazards" serving >outcome
	local server=$!
	wait_until test -e ready
	cat "/proc/$server/maps" >before
	for signal in INT KILL INT; do
		start_recorder "$server"
		wait_until grep -q SYSV "/proc/$server/maps"
		wait_until test -e anchored
		sleep 0.1
		kill "-$signal" "$RECORDER"
		wait "$RECORDER" || [[ $signal == KILL ]]
		[[ $signal == INT ]] || continue
		wait_until test ! -e anchored
		diff before "/proc/$server/maps"
	done
	touch stop
	wait "$server"
	assert_equal "$(<outcome)" ok
}
