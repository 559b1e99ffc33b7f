#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Call stacks: the software engine's against the workloads' sources, and perf's against perf.
load common
load lib/soft
load lib/tmux

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	build_workload frames frames.c -O2 -fomit-frame-pointer
	build_workload copies copies.c -O2 -fomit-frame-pointer
	build_workload copies-fp copies.c -fno-omit-frame-pointer
	"${RECORD[@]}" -q -o copies.data ./copies 30 >copies.truth
}

teardown() {
	stop_terminal
}

FRAMES=$BATS_FILE_TMPDIR/frames
COPIES=$BATS_FILE_TMPDIR/copies

# stacks_in FUNCTION: perf.data's commonest stack that ends there, outermost first.
stacks_in() {
	brperf report -q --no-children --no-inline -s sym -g folded,0,caller -S "$1" |
		awk 'NR == 2 { print $2 }'
}

# children SYMBOL [OPTION...]
children() {
	brperf report -q --children -g none -s sym -S "$@" | awk 'NR == 1 { print $1 + 0 }'
}

assert_near() {
	awk "BEGIN { exit !(($1) - ($2) < $3 && ($2) - ($1) < $3) }" || fail "$1 is not within $3 of $2"
}

need_timer() {
	brperf record -q -e cpu-clock:u -o timer.data true || skip "perf_event_open is not allowed here"
}

@test "stacks: through a signal frame, the vDSO, a PLT and generated code" {
	"${RECORD[@]}" -q "$FRAMES" signal
	assert_matches "$(stacks_in spin)" '^_start;.*;main;raises;.*raise;.*;handler;spin$'
	"${RECORD[@]}" -q "$FRAMES" jit
	assert_matches "$(stacks_in spin)" '^_start;.*;main;generates;0x[0-9a-f]+;spin$'
	"${RECORD[@]}" -q "$FRAMES" vdso
	brperf report -q --no-children --no-inline -s dso -g folded,0,caller >folded
	assert_equal "$(grep -E '^[0-9].*clock_gettime' folded | grep -vc ' _start;.*;main;reads_clock;')" 0
	grep -qE 'reads_clock;.*clock_gettime' folded
}

@test "stacks: a recursion deeper than the copy is whole, and one beyond the limit is marked" {
	"${RECORD[@]}" -q "$FRAMES" 500
	assert_matches "$(stacks_in spin)" '^_start;.*;main;(recurses;){250}(recurses;){250}spin$'
	assert_equal "$(stacks_in spin | grep -o recurses | wc -l)" 500
	"${RECORD[@]}" -q "$FRAMES" 3000
	assert_matches "$(stacks_in spin)" '^\[cut\];(recurses;)+spin$'
	assert_contains "$(brperf report --children -g none)" "do not reach the thread's start"
}

@test "stacks: nothing else from the stack reaches the file, and none turns them off" {
	need_timer
	brperf record -q -e cpu-clock:u --call-graph dwarf -o raw.data "$FRAMES" secret
	grep -qa ADGJMPSVADGJ raw.data
	"${RECORD[@]}" -q --call-graph dwarf "$FRAMES" secret
	assert_matches "$(stacks_in spin)" 'main;keeps_secret;spin$'
	run -1 grep -qa ADGJMPSVADGJ perf.data
	"${RECORD[@]}" -q --call-graph none "$FRAMES" secret
	run -1 brperf report -g
	assert_contains "$output" 'has no call stacks'
	assert_contains "$(brperf report -q | head -n 1)" spin
}

@test "stacks: two callers of memcpy get the time that they measure themselves" {
	read -r truth _ <"$COPIES.truth"
	large=$(children few_large -i "$COPIES.data")
	small=$(children many_small -i "$COPIES.data")
	assert_near "100 * $large / ($large + $small)" "$truth" 15
}

@test "stacks: --caller keeps apart the blocks of callers that alternate" {
	adding=copies.c:$(grep -n '/\* adding' "$WORKLOADS/copies.c" | cut -d : -f 1)
	multiplying=copies.c:$(grep -n '/\* multiplying' "$WORKLOADS/copies.c" | cut -d : -f 1)
	for caller in adder multiplier; do
		brperf report -i "$COPIES.data" -q -b -s srcline_from,srcline_to --caller $caller >$caller.branches
		brperf annotate -i "$COPIES.data" --stdio --caller $caller two_ways >/dev/null
		brperf report -i "$COPIES.data" -q -s srcline -S two_ways --caller $caller >$caller.lines
	done
	assert_lacks "$(<adder.lines)" "$multiplying"
	assert_contains "$(<adder.lines)" "$adding"
	assert_contains "$(<multiplier.lines)" "$multiplying"
	# Instructions are of the whole run, with its 12 million calls, and not of the stacks.
	assert_matches "$(brperf report -i "$COPIES.data" -q -s sym -S two_ways --caller adder -t @ | cut -d @ -f 4)" '[MG]$'
	assert_contains "$(<adder.branches)" copies.c
	assert_lacks "$(<adder.branches)" "$multiplying"
	run -1 brperf report -i "$COPIES.data" --caller nobody
	assert_contains "$output" "no stack has a function 'nobody'"
}

@test "stacks: a loop that is all of its function has that function's Children" {
	with_calls=$(brperf report -i "$COPIES.data" -q --loops -S alternate | awk 'NR == 1 { print $2 + 0 }')
	assert_near "$with_calls" "$(children alternate -i "$COPIES.data")" 5
}

@test "stacks: perf sees them only with -g, and with -b each branch stack has its own" {
	need_reference_perf
	assert_equal "$("$PERF" script -i "$COPIES.data" -F event | grep -c cpu-clock)" 0
	"${RECORD[@]}" -q -g "$FRAMES" secret
	assert_equal "$("$PERF" script -G -F event | sort -u | tr -d ' ')" 'cpu-clock:u[soft]:'
	assert_near "$("$PERF" report --stdio -g none 2>/dev/null |
		awk '/keeps_secret/ && !/^#/ { print $1 + 0 }')" "$(children keeps_secret)" 0.1
	assert_contains "$(brperf report -q --total-cycles | head -n 1)" frames.c
	"${RECORD[@]}" -q -g -b --overhead 90 -F 50000 "$COPIES" 8 >/dev/null
	"$PERF" script -F event,ip,sym --no-inline |
		awk -v RS= '/branch-instructions/ && $3 == "two_ways" { print $5, $7 }' | sort -u >callers
	assert_equal "$(<callers)" $'adder alternate\nmultiplier alternate'
}

# Each line of each graph with its row, as ties may come in any order. ld.so's start has no sizes.
graph_lines() {
	awk '/^#/ { next }
		/^ +[0-9.]+% .*\[\.\]/ { row = $0; gsub(/ +/, " ", row); if ($1 + 0 >= 2) print row; next }
		/[a-z]/ && row + 0 >= 2 { gsub(/[| ]/, " "); print row ":" $0 }' | sort
}

perf_reaches_start() {
	"$PERF" script -F ip,sym --no-inline 2>/dev/null | awk -v RS= '$NF != "_start" { cut = 1 } END { exit cut }'
}

@test "stacks: perf's frame-pointer and DWARF recordings give perf's graphs" {
	need_reference_perf
	need_timer
	for method in fp dwarf; do
		# Now and then perf gives up on a DWARF sample that we unwind to its start.
		for _ in 1 2 3 4 5; do
			"$PERF" record -q -e cpu-clock:u --call-graph $method -D 30 "$COPIES-fp" 8 >/dev/null
			[[ $method == fp ]] || perf_reaches_start || continue
			break
		done
		for words in '--children -g graph,2' '--no-children -g graph,2' '--no-children -g folded,2,caller'; do
			read -ra options <<<"--stdio --no-inline -s dso,sym $words"
			diff <("$PERF" report "${options[@]}" 2>/dev/null | graph_lines) \
				<(brperf report "${options[@]}" | graph_lines | tee ours) || fail "$method: $words"
			grep -q two_ways ours
		done
	done
}

@test "stacks: the TUI opens a function's callers, and goes on from there" {
	start_brperf 100x30 report -i "$COPIES.data" -S two_ways
	see two_ways
	press c
	see 'Calls of two_ways' 'Callers' '\+ adder' '\+ multiplier'
	press Down Enter
	see '- alternate' '- main'
	press C
	see 'Call tree' '\+ few_large'
	press Escape
	see 'Calls of two_ways'
}

@test "stacks: the TUI's tree opens past a stray sample, and stops at a true fork" {
	chain() {
		for name; do
			nm "$COPIES" | awk -v name="$name" '$3 == name { print $1 }'
		done | while read -r start; do printf '%x\n' $((0x$start + 1)); done | paste -sd,
	}
	{
		yes "$(chain two_ways adder alternate main _start)" | head -n 150
		yes "$(chain two_ways multiplier alternate main _start)" | head -n 50
		chain few_large _start
	} | python3 "$BATS_TEST_DIRNAME/lib/samples-at.py" --call-chains --elf "$COPIES"
	start_brperf 100x30 report
	see two_ways
	press C
	see 'Call tree' '- main' '- alternate' '\+ adder' '\+ multiplier' '  few_large'
}

@test "stacks: wrong words of -g are named" {
	run -129 brperf report -g calle,fold,graf
	assert_contains "$output" 'did you mean graph'
	run -129 brperf report -g 200
	assert_contains "$output" 'from 0 to 100'
	run -129 brperf report -g --loops
	assert_contains "$output" 'a table of their own'
}
