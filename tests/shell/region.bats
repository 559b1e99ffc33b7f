#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Regions of interest: -D, --control, -k and --function.
load common
load lib/soft

TIMER=("$BRPERF" record -N -q -e cpu-clock:u -F 2000)
CONTROL=(-D -1 --control 'fifo:ctl,ack')

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_workload phases phases.c
	build_workload shared-callee shared-callee.c
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

need_timer() {
	"${TIMER[@]}" true || skip "perf_event_open is not allowed here"
}

# phases_seen [OPTION...]: those of the workload's three functions that have samples.
phases_seen() {
	brperf script -F ip,sym "$@" | grep -owE 'before|inside|after' | sort -u | xargs
}

@test "--control: the kernel samples only between enable and disable" {
	need_timer
	mkfifo ctl ack
	"${TIMER[@]}" "${CONTROL[@]}" phases 50 ctl ack
	assert_equal "$(phases_seen)" inside
	"${TIMER[@]}" --control fd:7,8 phases 50 ctl ack 7<>ctl 8<>ack
	assert_equal "$(phases_seen)" 'before inside'
	"${TIMER[@]}" -D -1 phases 20
	assert_equal "$(phases_seen 2>/dev/null)" ''
}

@test "--control: every command is answered, and stop ends the run" {
	need_timer
	mkfifo ctl ack
	# shellcheck disable=SC2016
	run -0 timeout 60 "$BRPERF" record -N -e cpu-clock:u "${CONTROL[@]}" -- sh -c \
		'for word in ping "enable cpu-clock:u" enabel; do echo "$word" >ctl; head -c 5 ack >>answers; done; echo stop >ctl; exec sleep 100'
	assert_contains "$output" "unknown command 'enabel'"
	assert_contains "$(tr -d '\0' <answers | xargs)" 'ack ack ack'
}

@test "--control: blanks and other line ends do not matter" {
	printf ' enable \r\n\t\n\0disable\renable' >commands
	run -0 brperf stat -n --control fd:0 -o /dev/null sleep 0.2 <commands
	assert_equal "${output//brperf: Events /}" $'enabled\ndisabled\nenabled'
}

@test "bad regions are refused before anything runs" {
	local bad
	: >plain
	for bad in '--control=ctl' '--control=fifo:plain' '--control=fifo:' '--control=fd:77' \
		'--control=fd:0,77' '-D-2' '-D20-10' '-D10-30,20-40' '-Dx' '-D99999999999' '-ksundial' '-k2'; do
		run ! brperf record "$bad" touch ran
		assert_matches "$output" '^brperf: '
		[[ ! -e ran && ! -e perf.data ]]
	done
}

@test "-k: --time takes the times of the program's own clock" {
	need_timer
	"${TIMER[@]}" -k CLOCK_MONOTONIC phases 50 >spans
	assert_equal "$(phases_seen --time "$(head -n 1 spans)")" inside
	"${TIMER[@]}" -k realtime phases 50 >spans
	assert_equal "$(phases_seen --time "$(tail -n 1 spans)")" inside
	assert_contains "$(brperf report --header-only)" '# clockid: realtime (0)'
}

@test "-k: the software engine's times are those of the clock too" {
	local span
	"${RECORD[@]}" "${STRESS[@]}" -k realtime phases 100 >spans
	span=$(tail -n 1 spans)
	assert_contains "$(phases_seen --time "$span")" inside
	assert_equal "$(phases_seen --time ",${span%,*}")" before
}

@test "--control: the software engine records only between enable and disable" {
	mkfifo ctl ack
	"${RECORD[@]}" "${STRESS[@]}" "${CONTROL[@]}" phases 100 ctl ack
	assert_equal "$(phases_seen)" inside
	assert_equal "$(brperf report --stdio -s sym | grep -owE 'before|inside|after' | xargs)" inside
	"${RECORD[@]}" --exact "${CONTROL[@]}" phases 30 ctl ack
	assert_equal "$(blocks basic "SELECT symbol, max(count + 0), count_source FROM blocks
		WHERE symbol IN ('before', 'inside', 'after') GROUP BY symbol")" 'inside 30000000 exact'
}

@test "--control: stop ends a software recording" {
	mkfifo ctl ack
	"${RECORD[@]}" --control fifo:ctl sh -c 'phases 20; echo stop >ctl; exec sleep 1000'
	brperf evlist
}

# count_of EVENT OPTION...
count_of() {
	brperf stat -q -x, --log-fd 1 "${@:2}" | awk -F, -v event="$1" '$3 == event { print $1 }'
}

ratio() {
	awk -v part="$1" -v whole="$2" 'BEGIN { print part / whole }'
}

@test "--function: a sampled recording has the function's share of a callee, and nothing else" {
	local whole
	set -- shared-callee 500000 100
	"${RECORD[@]}" --overhead 20 "$@"
	whole=$(count_of instructions:u -i perf.data)
	"${RECORD[@]}" --overhead 20 --function inside "$@"
	assert_between "$(ratio "$(count_of instructions:u -i perf.data)" "$whole")" 0.1 0.33
	run -0 brperf report --stdio -s sym
	assert_contains "$output" 'Region: only inside inside and its callees'
	assert_contains "$output" ' work'
	assert_lacks "$output" outside
	assert_equal "$(entries_in outside) $(entries_in main)" '0 0'
}

@test "--function: --exact counts it, and stat times it" {
	"${RECORD[@]}" --exact --function inside shared-callee 100 200000
	assert_equal "$(blocks basic "SELECT max(count + 0), count_source FROM blocks WHERE symbol = 'work'")" \
		'20000000 exact'
	assert_equal "$(blocks basic "SELECT count(*) FROM blocks WHERE symbol IN ('main', 'outside')")" 0
	set -- -e task-clock shared-callee 1000 50000
	assert_between "$(ratio "$(count_of task-clock:u --function inside "$@")" \
		"$(count_of task-clock:u --function main "$@")")" 0.1 0.35
}

@test "--function: a name that there is not fails" {
	run -1 "${RECORD[@]}" --function insid shared-callee 100 100000
	assert_contains "$output" "have a function 'insid'"
}
