#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# explain's rules, on made-up hardware recordings of tests/workloads/causes.s, and on real ones.
# shellcheck disable=SC2016 # backquotes in expected text
load common
load lib/soft
load lib/tmux

BUILD_ID=00112233445566778899aabbccddeeff00112233

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	gcc -c -o causes.o "$WORKLOADS/causes.s"
	ld -o causes.labelled -e chase -z separate-code -Ttext=0x401000 --build-id=0x$BUILD_ID causes.o
	objcopy --wildcard --strip-symbol '*_*' --strip-symbol 'hop*' causes.labelled causes
}

teardown() {
	stop_terminal
}

# ran PART...: see make-up-path.py.
ran() {
	python3 -B "$TOP/tests/shell/lib/make-up-path.py" "$BATS_FILE_TMPDIR/causes" $BUILD_ID "$@" >perf.data
}

# findings [OPTION...]: "kind symbol source share" for each.
findings() {
	brperf explain --json "$@" | python3 -c '
import json, sys
for line in sys.stdin:
    finding = json.loads(line)
    assert finding["evidence"] and finding["advice"] and finding["share"] <= finding["bound"]
    print(finding["kind"], finding["symbol"], finding["source"], round(finding["share"]))'
}

says() {
	local text
	text=$(brperf explain | xargs -d '\n' | tr -s ' ')
	for part; do
		assert_contains "$text" "$part"
	done
}

@test "memory: a chain of loads, with the distribution of its cycles" {
	ran '10 chase_end>chase:5 chase_end>chase:245 chase_end>chase:250'
	# 5 of 166.7 cycles are the load's own.
	assert_equal "$(findings)" 'memory chase causes.c:10 97'
	says 'the loads depend on each other' 'takes 167 cycles a pass' 'it would take 5.0' \
		'at most 5 cycles, half 245, and nine tenths 250'
}

@test "memory: samples tell which load, and the code how its address moves" {
	ran '10 gather_end>gather:50' '100 @gather_after'
	assert_matches "$(findings)" '^memory gather'
	says '100.0% of the time is at `addq (%rdi, %rdx, 8), %rax`' 'do not depend on each other' 'from other loads'
	ran '10 column_end>column:50'
	says 'step by 4096 bytes' 'Swap or tile'
}

@test "memory: a load that hits is a chain, and time elsewhere in the block is no stall" {
	ran '10 chase_end>chase:5'
	assert_equal "$(findings)" 'dependency chase causes.c:11 80'
	ran '10 gather_end>gather:50' '100 @gather_end'
	assert_equal "$(findings)" ''
	says 'No rule finds a cause' 'Unexplained: 100.0%' '100.0% gather in causes'
}

@test "the copies of one loop make one finding" {
	ran '10 unrolled_end>unrolled:250' '10 second_end>second_copy:250' '10 other_end>other_line:250'
	# 245 of each loop's 250 cycles are a stall.
	assert_equal "$(findings | xargs)" 'memory unrolled causes.c:300 65 memory unrolled causes.c:301 33'
	says 'is in another copy'
}

@test "dependency: the chain goes through memory, and must fit the cycles" {
	ran '10 spilled_end>spilled:8'
	# A load and a multiply take 8 cycles, where 6 instructions need 1.5.
	assert_equal "$(findings)" 'dependency spilled causes.c:40 81'
	says 'waits 8.0 cycles' 'movq (%rsi), %rax causes.c:40 imulq (%rdi), %rax causes.c:40 movq %rax, (%rsi)' 'local variable'
	ran '10 spilled_end>spilled:2'
	assert_lacks "$(findings)" dependency
}

@test "division: by a fixed divisor; but a wait of hundreds of cycles is not the divide's" {
	ran '10 modulo_end>modulo:30' '90 @modulo_after' '10 @modulo_end'
	assert_equal "$(findings)" 'division modulo causes.c:50 90'
	says 'each takes 27.0 cycles' 'the divisor is the same in every iteration'
	ran '10 modulo_end>modulo:400' '90 @modulo_after'
	assert_lacks "$(findings)" division
}

@test "atomic: in how many threads" {
	ran '10 count_end>count:100' '50 @count_after' '30 @count_after 1' '20 @count_after 2'
	assert_equal "$(findings)" 'atomic count causes.c:60 100'
	says 'the time is in 3 threads'
	ran '10 count_end>count:20' '50 @count_after'
	says 'the time is in 1 thread '
}

@test "short-loop and scalar: bytes, floats, and vectors that are wide enough" {
	ran '10 match_end>match:1'
	assert_matches "$(findings)" '^short-loop match causes.c:70 8[78]$'
	says 'compares or scans byte by byte'
	# The CPU is unknown, so four floats fit its vectors.
	ran '10 scale_end>scale:2'
	assert_equal "$(findings)" 'scalar scale causes.c:80 75'
	ran '10 wide_end>wide:2'
	assert_equal "$(findings)" ''
}

@test "mispredict: which branch, and its misses a pass" {
	ran '10 choose_branch>choose_skip:200 choose_end>choose:1 choose_end>choose:1'
	# A miss has at most 30 of the 202 cycles.
	assert_equal "$(findings)" 'mispredict choose causes.c:101 15'
	says 'measured `js 0x' 'at causes.c:101 has 0.50 misses a pass'
	ran '10 choose_branch>choose_skip:199 choose_end>choose:1 choose_end>choose:1'
	assert_equal "$(findings)" ''
}

@test "calls: a tiny callee, directly and through a pointer" {
	ran '10 direct>tiny:3 tiny_end>direct_back:4 direct_end>direct:3'
	assert_equal "$(findings)" 'call-overhead tiny causes.c:110 50'
	says 'it runs 2.0 instructions for each call' '100% of the calls are from direct, at causes.c:120'
	ran '10 indirect>tiny:3 tiny_end>indirect_back:4 indirect_end>indirect:3'
	assert_equal "$(findings)" 'indirect-call indirect causes.c:130 50'
	says 'goes to tiny in 100.0% of the calls'
}

@test "footprint: 1,280 lines in 80 pages" {
	local hops=()
	for i in {0..1279}; do
		hops+=("hop$i>hop$(((i + 1) % 1280)):12")
	done
	ran "10 ${hops[*]}"
	assert_matches "$(findings)" '^footprint None None (29|30)$'
	assert_matches "$(brperf explain)" 'need 115[23] cache lines \(72 KiB\), or 7[23] pages'
}

@test "findings are ranked, share no time, and have a bound; -S narrows them" {
	ran '10 naive_end>naive:6' '10 chase_end>chase:92' '10 wide_end>wide:2'
	assert_equal "$(findings | xargs)" 'memory chase causes.c:10 87 unoptimised naive causes.c:140 6'
	says 'at most 1.07x faster, as 6.0% of the time is concerned' 'Unexplained: 7.0%' '2.0% wide in causes'
	assert_equal "$(findings -S naive)" 'unoptimised naive causes.c:140 6'
	run -0 brperf explain -S absent
	assert_contains "$output" "no function 'absent'"
}

@test "annotate and the TUI show the same findings" {
	ran '10 naive_end>naive:6' '10 chase_end>chase:92' '10 wide_end>wide:2'
	for filter in '' '-S chase'; do
		# shellcheck disable=SC2086
		assert_matches "$(brperf annotate --stdio $filter chase)" 'add +8\(%rdi\),%rax  <- memory, 87.0%: Loads wait'
	done
	assert_lacks "$(brperf annotate --stdio wide)" '<-'
	start_brperf 100x30 report --total-cycles
	see '^ memory, 87.0%: Loads wait for memory'
	after Down '^ unoptimised, 6.0%'
	after w 'Findings' '1\. memory  87.0%' 'the loads depend on each other' '2\. unoptimised'
}

@test "--measure runs a block, and nothing runs without it" {
	ran '10 chase_end>chase:250'
	assert_lacks "$(brperf explain)" 'alone on this machine'
	assert_matches "$(brperf explain --measure)" 'measured +it would take [0-9]+\.[0-9] alone on this machine'
}

@test "kernel and waiting: by the call that causes them" {
	for kind in kernel waiting; do
		gcc -g -O1 -D_GNU_SOURCE -o "$kind" "$TOP/bench/explain.d/first/$kind.c"
	done
	"${RECORD[@]}" -q -- sleep 0.5
	assert_matches "$(findings)" '^waiting '
	brperf record --check | grep -q '^timer samples: *yes' || skip "perf_event_open is forbidden here"
	"${RECORD[@]}" -q -- ./waiting 0.5
	assert_matches "$(brperf explain)" 'usleep <- hot \(waiting.c:[0-9]+\) <- main'
	"${RECORD[@]}" -q -- ./kernel 0.3
	assert_matches "$(findings)" '^kernel '
	assert_lacks "$(findings)" waiting
}

@test "planted faults are found in real recordings, and not in their twins" {
	for kind in unoptimised indirect-call; do
		gcc -g -O"$([[ $kind == unoptimised ]] && echo 0 || echo 2)" -o planted "$TOP/bench/explain.d/first/$kind.c"
		"${RECORD[@]}" -q --overhead 30 -- ./planted 0.4
		assert_contains "$(findings)" "$kind hot $kind.c:"
		gcc -g -O2 -DMENDED -o mended "$TOP/bench/explain.d/first/$kind.c"
		"${RECORD[@]}" -q --overhead 30 -- ./mended 0.4
		assert_lacks "$(findings | cut -d' ' -f1)" "$kind"
	done
}
