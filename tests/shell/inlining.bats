#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $lines
# One template, inlined on two lines, whose loop turns 50,000 and 150,000 times a call.
load common
load lib/soft
load lib/tmux

FILE=inlined-twice.cc

setup_file() {
	need_software_engine
	need_command g++
	cd "$BATS_FILE_TMPDIR" || return
	g++ -O2 -g -fomit-frame-pointer -o twice "$WORKLOADS/$FILE"
	"${RECORD[@]}" -q --exact -- ./twice 1000 >/dev/null
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

teardown() {
	stop_terminal
}

@test "inlining: each use is charged to its own line, and the larger comes first" {
	run -0 brperf report --stdio -q --sort srcline -t @
	assert_matches "${lines[0]}" "@$FILE:21$"
	assert_matches "${lines[1]}" "@$FILE:20$"
	run -0 brperf report --stdio -q --sort srcline --inline -t @
	assert_contains "$output" "@150.0M@"
	assert_contains "$output" "@$FILE:20 > repeat<...> $FILE:10"
	assert_contains "$output" "@$FILE:21 > repeat<...> $FILE:10"
	assert_matches "$(brperf annotate --stdio -l 'both<...>')" "[0-9] $FILE:21"$'\n'" +[0-9.]+ $FILE:20"
}

@test "inlining: blocks and loops are named in their function, with the chain on request" {
	run -0 brperf report --stdio -q --total-cycles -t @ --inline --percent-limit 1
	assert_contains "${lines[0]}" "@[$FILE:21 -> $FILE:21]@twice@$FILE:21 > repeat<...> $FILE:"
	run -0 brperf report --stdio -q --loops -t @
	assert_matches "${lines[0]}" "@150000@1@$FILE:21@twice@both<\.\.\.>$"
	assert_matches "${lines[1]}" "@50000@1@$FILE:20@"
	assert_contains "$(brperf report --stdio -v)" 'both<std::pair<std::pair<long, long>'
}

@test "inlining: exports have the line, the chain and the executions" {
	assert_equal "$(blocks basic "SELECT source, executions, substr(inlined, 1, 33) FROM blocks
		WHERE executions + 0 > 1e6 ORDER BY source" | tr -s '|, \t' ' ')" \
		"$FILE:20 50000000 $FILE:20 > repeat<...>"$'\n'"$FILE:21 150000000 $FILE:21 > repeat<...>"
}

@test "inlining: the source view counts the calls, and annotate shows both lines" {
	run -0 brperf annotate --stdio --source-view 'both<...>'
	assert_matches "$output" ' 1.0K +[0-9.K]+ +20 +long first = '
	assert_matches "$output" ' 1.0K +[0-9.K]+ +21 +long second = '
	run -0 brperf annotate --stdio2 'both<...>'
	assert_matches "$output" $'Local\n *(Time% +Block%|Cycles%) +IPC'
	assert_matches "$output" "// the second use.* > $FILE:10 x = x \* x"
}

@test "inlining: the TUI goes from the function to its loops, its source and its code" {
	start_brperf 100x30 report
	see '^ Time ' 'timer samples, [0-9]+ bursts' '^▸.*both<\.\.\.>'
	after Enter '^ Function  both' "^▸.* 150.0M +150.0K +<0.001 .*loop $FILE:21 +repeat" \
		" 50.0M .*loop $FILE:20" "^ $FILE:21 > repeat<\.\.\.> $FILE:"
	after i 'Inlined calls' "$FILE:[0-9]+ in repeat"
	after q '^ Function'
	after S '^ Source ' '^▸.* 21 +long second = repeat<T>\(first, 3 \* n\); // the second use'
	press /
	type_line second
	see ' 1/2$'
	after Enter '(Time|Cycles)% .*IPC' 'imul'
	after q '^ Source '
	press Left
	after Left '^ Function'
	after Enter '▸ +└──jne'
	after S '^ Source '
	press q q q
	see '^ Time '
	after a '(Time|Cycles)% .*IPC'
	after Q '^exit 0'
}

@test "inlining: 600 random keys on a software recording are clean under ASan" {
	[[ -x $BRPERF_ASAN ]] || skip "make test-programs builds the program with ASan"
	python3 "$TOP/tests/shell/lib/random-keys.py" 3 600 "$BRPERF_ASAN" report
}
