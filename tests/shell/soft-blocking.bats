#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Blocking system calls give the results and take the times of a native run, under a stream of
# ignored signals and a stress rate of bursts. BLOCKING_ROUNDS=50 makes a longer search of it.
load common
load lib/soft

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	build_workload "$BATS_FILE_TMPDIR/blocking" blocking/main.c \
		"$WORKLOADS"/blocking/{transfers,waits,asynchronous}.c
}

# as_native SETTING
as_native() {
	local program=$BATS_FILE_TMPDIR/blocking status=0
	"$program" "$1" 1 >native || fail "without the recorder: $(grep WRONG native)"
	sed -n 's/\(.*\): unavailable$/# skipped, as this machine lacks it: \1/p' native >&3

	"${RECORD[@]}" -q "${STRESS[@]}" -- "$program" "$1" "${BLOCKING_ROUNDS:-3}" >recorded || status=$?
	diff native recorded >differences || fail "$(grep '^>' differences || echo "no output, status $status")"
	assert_equal "$status" 0
	# Only the thread that makes the calls computes.
	brperf script -F brstacksym | grep -q ' churn+0x' || fail "there was no burst between the calls"
}

@test "between bursts" { as_native plain; }
@test "before a process's first burst, and around it" { as_native fresh; }
@test "with all signals blocked" { as_native masked; }
@test "in a second thread" { as_native thread; }
