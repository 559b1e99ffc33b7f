#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The software engine as a user meets it, and its files as perf reads them.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load lib/soft

setup_file() {
	need_software_engine
	cd "$BATS_FILE_TMPDIR" || return
	build_workload plain hazards/plain.c -gdwarf-4 # perf misnames the files of DWARF 5
	seq 400000 | rev >text
}

table() {
	brperf report --total-cycles --stdio
}

# gives_a_table HOTTEST COMMAND...: HOTTEST matches the binary of the first row.
gives_a_table() {
	"${@:2}" <"$BATS_FILE_TMPDIR/text" >native
	"${RECORD[@]}" -e '{branch-instructions:ppp,branch-misses}:S' -j any,counter -- "${@:2}" \
		<"$BATS_FILE_TMPDIR/text" >recorded
	cmp native recorded
	table >report
	assert_matches "$(grep '^#' report)" 'Cycles: [^#]*estimated'
	grep -vE '^(#|$)' report >rows
	assert_matches "$(head -n 1 rows)" "\|A.* -> .*$1"
	assert_between "$(wc -l <rows)" 10 100000
	assert_between "$(blocks branch 'SELECT sum(cycles) / sum(timed_count) FROM blocks')" 1 1000
}

@test "gzip gives a table, and its output is unchanged" {
	gives_a_table gzip gzip -9nc
}

@test "xz gives a table, and its output is unchanged" {
	need_command xz
	gives_a_table 'lzma|xz' xz -2 -T1 -c
}

@test "python3 gives a table, and its output is unchanged" {
	gives_a_table python "$(python3 -c 'import sys; print(sys.executable)')" -c \
		'import sys; print(sum(int(line) % 7 + len(set(line)) for line in sys.stdin))'
}

@test "one line names the engine, one sums up, and -q drops both" {
	run --separate-stderr "${RECORD[@]}" -- "$BATS_FILE_TMPDIR/plain"
	assert_equal "${#stderr_lines[@]}" 2
	assert_contains "${stderr_lines[0]}" "software engine"
	assert_matches "${stderr_lines[1]}" "wrote $(brperf script -F event | grep -c branch-instructions) samples.*bursts"
	run --separate-stderr "${RECORD[@]}" -q -- "$BATS_FILE_TMPDIR/plain"
	assert_equal "$output/$stderr" ok/
}

@test "record exits with the command's status" {
	for option in --overhead=5 --exact; do
		run -42 "${RECORD[@]}" "$option" -- sh -c 'exit 42'
		run -139 "${RECORD[@]}" "$option" -- sh -c 'ulimit -c 0; kill -SEGV $$'
		run -127 "${RECORD[@]}" "$option" -- ./no-such-program
	done
}

@test "the command inherits what it would without the recorder" {
	local script='env | grep -v ^_= | sort; ls /proc/$$/fd; cat /proc/$$/{limits,personality}
		grep -E "^(Sig[BI]|Cpus_allowed:|NoNewPrivs|Seccomp)" /proc/self/status; nice; umask'
	timeout 120 bash -c "$script" >native
	"${RECORD[@]}" -- bash -c "$script" >recorded
	diff native recorded
}

@test "an existing output is kept as .old" {
	echo precious >perf.data
	"${RECORD[@]}" -- true
	assert_equal "$(<perf.data.old)" precious
	brperf evlist | grep -q branch-instructions
}

@test "Ctrl-C ends the command, and the file is whole" {
	in_background "$BRPERF" record --engine soft -N "${STRESS[@]}" -- \
		sh -c "$BATS_FILE_TMPDIR/plain >first; HAZARD_MS=60000 exec $BATS_FILE_TMPDIR/plain"
	wait_until test -s first
	kill -INT $!
	wait $! || true
	run --separate-stderr table
	assert_equal "$status/$stderr" 0/
	assert_stacks_in churn
}

@test "a last pass that fails leaves the early stacks" {
	run -1 "${RECORD[@]}" "${STRESS[@]}" -- \
		sh -c "$BATS_FILE_TMPDIR/plain; prlimit --pid \$PPID --nofile=3"
	assert_matches "$output" "only a part of its stacks.*Too many open files"
	assert_stacks_in churn
}

@test "stacks are weighted by branches, not by time" {
	gcc -O1 -g -o known-cost "$TOP/bench/programs.d/known-cost.c"
	"${RECORD[@]}" --overhead 30 -- ./known-cost 10
	# The two loops get about the same time, and one iterates 11 times as often.
	assert_between "$(blocks range "SELECT 1.0 * sum(count * (symbol = 'multiply_9')) /
		sum(count * (symbol = 'multiply_99')) FROM blocks")" 4 30
}

@test "perf 6.12 shows the same hot blocks" {
	need_reference_perf
	for option in --overhead=50 --exact; do
		"${RECORD[@]}" "$option" -- "$BATS_FILE_TMPDIR/plain"
		"$PERF" report --total-cycles --stdio >theirs
		grep -q 'branch-misses.* = B' theirs
		table >ours
		python3 "$BATS_TEST_DIRNAME/lib/same-hot-blocks.py" ours theirs
	done
}

@test "perf 6.12 follows every stack through the executable" {
	need_reference_perf
	"${RECORD[@]}" -F 300 "${STRESS[@]}" -- gzip -9c "$BATS_FILE_TMPDIR/text" >/dev/null
	"$PERF" script -F +brstackinsn,+brcntr >stacks
	assert_between "$(grep -c 'br_cntr: A' stacks)" 300 10000000
	run ! grep -m3 -E 'mismatch|not reaching|cannot|Failed' stacks
}

@test "any perf reads a file without counters" {
	perf --version &>/dev/null || skip "perf is not installed"
	"${RECORD[@]}" -b -- "$BATS_FILE_TMPDIR/plain"
	perf script -F brstack | grep -oE '0x\w+/0x\w+' >theirs
	brperf script -F brstack | grep -oE '0x\w+/0x\w+' | cmp - theirs
	assert_contains "$(perf report --stdio)" churn
}
