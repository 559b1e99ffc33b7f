#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
load common
load lib/standin
load lib/bench

CHAIN=$((0x401001))
LOOKUP=$((0x40100c))

# branch FROM TO CYCLES
branch() {
	printf ' %#x/%#x/%d' "$@"
}

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	build_standin
	gcc -nostdlib -static -Wl,-Ttext=0x401000,--build-id=none -o blocks "$WORKLOADS/bench-blocks.s"
	local loop=($((CHAIN + 9)) $((CHAIN + 1))) stack
	stack=$(branch "${loop[@]}" 8; branch "${loop[@]}" 7; branch "${loop[@]}" 1
		branch $((LOOKUP + 35)) $CHAIN 5; branch $((CHAIN - 1)) $LOOKUP 1)
	cat >feed <<-END
		comm blocks
		mmap 0x401000 0x1000 0x1000 $PWD/blocks
		20 sample 0x401002 $stack
	END
	STANDIN_FEED=feed pretend intel-lbr "$BRPERF" record -q -b -e cycles:u -o perf.data true
	export DATA=$PWD/perf.data
}

@test "a block runs beside its recorded cost, and its branches stay inside" {
	bench 0 -i "$DATA" --block chain+0x1 'imul %rax,%rax'
	assert_equal "$(field 0 snippet)" 'chain+1 -> chain+9'
	assert_equal "$(field 0 code)" 480fafc07000ffc97500
	assert_equal "$(field 0 recorded_cycles) $(field 0 recorded_source)" '7.5 measured'
	assert_is_imul 0
	assert_equal "$(field 1 recorded_cycles)" None
	run -0 brperf bench -i "$DATA" --block chain+1
	assert_contains "$output" 'recorded: 7.5 cycles, measured'
}

@test "a block is named by its start, a place inside, its address, its symbol, or not at all" {
	bench 0 -i "$DATA" --block chain+0 --block chain+7 --block 0x401002 --block chain \
		--block 401002 --block 40100a
	assert_equal "$(field 0 recorded_cycles)" 1.0
	for line in 1 2 3 4 5; do
		assert_equal "$(field $line snippet)" 'chain+1 -> chain+9'
	done
	bench 0 -i "$DATA"
	assert_equal "$(field 0 snippet)" 'chain+1 -> chain+9'
}

@test "globals, tables, indexes and thread storage find memory, and the call is left out" {
	bench 0 -i "$DATA" --block lookup
	assert_between "$(field 0 cycles)" 0.5 100
	assert_contains "$(field 0 notes)" 'its call is left out'
}

@test "a block that is not there, or has no code, fails alone" {
	bench 1 -i "$DATA" --block chain+0x400 --block absent --block chain
	assert_contains "$(field 0 error)" 'no block there'
	assert_contains "$(field 1 error)" 'no block there'
	assert_is_imul 2
	mkdir empty
	PERF_BUILDID_DIR=$PWD/empty bench 1 -i "$DATA" --symfs empty
	assert_contains "$(field 0 error)" blocks
	run -1 brperf bench --block chain
	assert_contains "$output" perf.data
}

@test "a block of the example, with the cost that its truth file gives" {
	need_shared
	bench 0 -i "$SHARED/example/counters.data" --symfs "$SHARED" --block 0x1181
	# 6307 cycles in 4220 passes
	assert_equal "$(field 0 recorded_cycles)" 1.4945
}
