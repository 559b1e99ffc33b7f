#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# report --mix, against counts by hand.
load common
load lib/soft

rows() {
	brperf report --mix -q -t ';' "$@"
}

@test "the mix of an exact recording equals the counts by hand" {
	gcc -nostdlib -static -o mixed "$WORKLOADS"/paths/{start,mixed}.S
	"${RECORD[@]}" -q --exact -- ./mixed 1000
	assert_equal "$(rows -S one_round | grep '[a-z]' | cut -d';' -f2-)" "$(
		cat <<-END
			1030000;total;all
			200000;category;add, subtract
			200000;category;conditional branch
			200000;category;multiply
			101000;category;move
			100000;category;atomic, fence
			100000;category;compare
			100000;category;divide, square root
			25000;category;shift, rotate
			2000;category;push, pop
			1000;category;jump
			1000;category;return
			630000;extension;BASE
			200000;extension;SSE
			200000;extension;SSE2
			630000;width;scalar
			200000;width;128-bit vector
			200000;width;scalar float
			102000;memory;load
			100000;memory;load and store
			1000;memory;store
		END
	)"
	# The loop has one line in one page, and the function's start another.
	assert_equal "$(rows -S one_round | grep '^[0-9][^a-z]*$' | cut -d';' -f1,2,4 | xargs)" \
		'50.00%;1;1 90.00%;1;1 99.00%;1;1 100.00%;2;2'
	# _start has 2 + 4 * 7 + 4 instructions for its argument, 3 for each round, and 3 to exit.
	assert_equal "$(rows --sort sym | grep ';total;' | cut -d';' -f2,6 | xargs)" \
		'1030000;one_round 3037;_start'
	assert_contains "$(brperf report --mix)" 'counted exactly'
}

@test "the mix of a hardware recording leaves out what has no code, and says so" {
	load lib/scene
	make_scene
	run -0 brperf report --mix
	assert_contains "$output" 'of the passes are left out'
	assert_matches "$output" 'category +nop'
	run -1 brperf report --mix --sort comm
	assert_contains "$output" 'sorts by sym or dso'
	run -129 brperf report --mix --loops
}
