#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# stat in translated code: against counts by hand and single-stepping, and from run to run.
# shellcheck disable=SC2016,SC2154 # the scripts are for other shells; bats sets $stderr
load common
load lib/soft

STAT=(timeout -k 5 120 "$BRPERF" stat --engine soft)
TRUE_EVENTS=instructions,branches,mem-loads,mem-stores

setup_file() {
	local bare=(-nostdlib -static -fno-pie) counted=$WORKLOADS/paths/counted.S
	need_software_engine
	cd "$BATS_FILE_TMPDIR" || return
	build_workload short paths/whole.S "$counted" "${bare[@]}" -DN=1000
	build_workload long paths/whole.S "$counted" "${bare[@]}" -DN=20000000
	build_workload ticking paths/ticking.S "$counted" "${bare[@]}" -DN=30000000
	build_workload ticking-briefly paths/ticking.S "$counted" "${bare[@]}" -DN=1000000
	build_workload wide paths/wide.S "${bare[@]}" -DN=1000000
	build_workload machine paths/machine.c "$WORKLOADS/paths/start.S" "${bare[@]}" -O2 -fno-stack-protector
	build_workload step paths/step.c
	build_workload regions paths/regions.c "$counted"
	build_workload phases phases.c
	build_workload forbid hazards/forbid.c
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

# counts EVENTS OPTION... COMMAND...
counts() {
	# shellcheck disable=SC2086,SC2031
	${launcher-} env -u _ "${STAT[@]}" -q -x, -o counts -e "$@" >/dev/null
	tail -n +3 counts | cut -d, -f1 | xargs
}

@test "a whole program equals its count by hand, logged or counted in place" {
	assert_equal "$(counts $TRUE_EVENTS short)" '9541 4506 2002 2001'
	assert_equal "$(counts $TRUE_EVENTS long)" '190000041 90000006 40000002 40000001'
}

@test "signals at any instruction add only their handler's" {
	local got signals n=30000000
	read -ra got < <(counts $TRUE_EVENTS ticking)
	signals=$((got[2] - 9 * n))
	assert_between $signals 1 1000000
	assert_equal "${got[*]}" "$((44 * n + 15 + 3 * signals)) $((22 * n + signals)) ${got[2]} $((9 * n))"
	n=1000000
	read -ra got < <(counts $TRUE_EVENTS --function counted ticking-briefly)
	signals=$((got[2] - 9 * n))
	assert_between $signals 1 1000000
	assert_equal "${got[*]}" "$((41 * n + 3 * signals)) $((20 * n + signals)) ${got[2]} $((8 * n))"
}

@test "a program of AVX-512 equals its count by hand" {
	grep -qw avx512f /proc/cpuinfo || skip "this CPU has no AVX-512"
	assert_equal "$(counts $TRUE_EVENTS wide)" '5000005 1000000 1000000 1000000'
}

@test "compiled code has the instructions that single-stepping finds" {
	assert_equal "$(counts instructions machine 5)" "$(step "$BATS_FILE_TMPDIR/machine" 5 | wc -l)"
}

@test "all counts repeat, also on one CPU and without perf_event_open" {
	local first events=$TRUE_EVENTS,branch-misses
	setarch -R true || skip "address randomisation cannot be turned off here"
	seq 150000 >input
	set -- "$events" gzip -9c input
	first=$(counts "$@")
	assert_equal "$(counts "$@")" "$first"
	stay_on_one_cpu
	# shellcheck disable=SC2030
	local launcher='forbid perf_event_open'
	assert_equal "$(counts "$@")" "$first"
}

@test "the command runs once, and every figure says what it is" {
	run -0 --separate-stderr "${STAT[@]}" sh -c 'echo ran >>log; echo out'
	assert_equal "$(<log) $output" 'ran out'
	assert_matches "$stderr" 'task-clock[^[]*\[translated\]'
	assert_matches "$stderr" 'instructions:u *\[exact\]'
	assert_matches "$stderr" 'branch-misses:u[^[]*\[modelled\]'
	assert_contains "$stderr" 'seconds time elapsed [translated]'
	"${STAT[@]}" -j -o counts -e instructions,LLC-loads short
	python3 - <<-'END'
		import json
		first, second = map(json.loads, open("counts"))
		assert (first["counter-value"], first["source"]) == ("9541.000000", "exact")
		assert second["counter-value"] == "<not supported>"
	END
}

@test "cycles take a native run as well, with the same input" {
	run -0 --separate-stderr "${STAT[@]}" --cycles sh -c 'tee -a log; phases 100 >/dev/null' < <(echo line)
	assert_equal "$(xargs <log) $output" 'line line line'
	assert_matches "$stderr" 'cycles:u[^[]*GHz *\[estimated\]'
	assert_matches "$stderr" 'insn per cycle *\[exact\]'
	assert_lacks "$stderr" '[translated]'
	run "${STAT[@]}" --cycles mkdir once
	assert_matches "$output" '<not counted> +cycles:u'
	assert_contains "$output" 'warning: the native and the translated run differ'
}

@test "a part that could not be translated takes the label away" {
	build_workload gs hazards/gs.c
	HAZARD_MS=200 run "${STAT[@]}" -e instructions ./gs
	assert_matches "$output" 'instructions:u *\[incomplete\]'
	assert_contains "$output" 'uses gs'
}

@test "counting ends, and the program works, where it uses ptrace itself" {
	local how
	build_workload debugger hazards/debugger.c
	HAZARD_MS=1 ./debugger attach || skip "ptrace is restricted here"
	for how in '' attach; do
		HAZARD_MS=1 run -0 "${STAT[@]}" -e instructions ./debugger $how
		assert_matches "$output" 'counting ended where.*\[incomplete\]'
	done
	build_workload plain hazards/plain.c -fsanitize=address && HAZARD_MS=1 ./plain || return 0
	HAZARD_MS=1 run -0 --separate-stderr "${STAT[@]}" -e instructions ./plain
	assert_equal "$output" ok
}

@test "a setuid program keeps its privileges" {
	((EUID == 0)) || skip "only root can make one"
	become_ordinary_user
	install -m 4750 -g 65534 "$(command -v id)" id
	[[ $("${AS_USER[@]}" ./id -u) == 0 ]] || skip "setuid has no effect here"
	assert_equal "$("${AS_USER[@]}" ./brperf stat ./id -u)" 0
	assert_equal "$("${AS_USER[@]}" ./brperf stat sh -c "$PWD/id -u; true")" 0
}

@test "--function counts a function with its callees, wherever else those run" {
	# counted(1000) has 9503 instructions, and counted(4) has 41.
	assert_equal "$(counts $TRUE_EVENTS --function counted short)" '9503 4502 2001 2000'
	assert_equal "$(counts instructions --function around regions plain)" $((100 * 9507))
	assert_equal "$(counts instructions --function around regions threads)" $((100 * 9507))
	assert_equal "$(counts instructions --function around regions often)" $((100 * 9507 + 100000 * 45))
	assert_equal "$(counts instructions --function tail regions plain)" $((100 * 9504))
}

@test "--function ends with the outermost call, or with a jump out of it" {
	# ping(3) is three times a ping of 4 and a pong of 3, and then a ping of 3.
	assert_equal "$(counts instructions --function ping regions plain)" $((100 * 24))
	assert_equal "$(counts instructions --function escape regions plain)" $((50 * 4 + 50 * 5))
}

@test "--function fails for a name that there is not" {
	run -1 "${STAT[@]}" --function countde short
	assert_contains "$output" "have a function 'countde'"
	run -1 "${STAT[@]}" --function ping regions threads
	assert_contains "$output" "never seen in 'ping'"
}

@test "--control counts from the program's enable to its disable, to the instruction" {
	local one two
	mkfifo ctl ack
	set -- instructions,branches -D -1 --control fifo:ctl,ack phases
	read -ra one < <(counts "$@" 1 ctl ack)
	read -ra two < <(counts "$@" 2 ctl ack)
	assert_equal $((two[1] - one[1])) 1000000
	assert_between "${one[1]}" 1000000 1002000
	assert_equal "$(counts "$@" 1 ctl ack)" "${one[*]}"
	assert_equal "$(counts instructions -D -1 short)" '<not counted>'
}

@test "-i gives the counts of --exact, whose periods add up to them" {
	"${RECORD[@]}" -q --exact long
	# A recording has whole ranges only. The untaken jz is in none.
	assert_equal "$(brperf stat -x, -i perf.data | awk -F, '$3 == "branches:u" { print $1, $8 }')" '90000005 exact'
	assert_equal "$(brperf script -F event,period | awk '/branch-instructions/ { sum += $1 } END { print sum }')" 90000005
}
