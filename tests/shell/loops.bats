#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load common
load lib/scene

# loops OPTION...: writes the table to "table".
loops() {
	brperf report --loops --stdio -v -t @ "$@" >table
}

# cell LOOP COLUMN, for the row whose Loop column matches the pattern.
cell() {
	awk -F@ -v loop="$1" -v title="$2" '
		/^#.*@/ { sub(/^# /, ""); for (i = 1; i <= NF; i++) column[$i] = i; next }
		/@/ && $column["Loop"] ~ loop { print $column[title] }' table
}

# of NAME COLUMN, for the loop that has this comment in trips.c.
of() {
	cell "trips.c:$(grep -n "/\* $1 \*/" "$WORKLOADS/trips.c" | cut -d: -f1)( |\$)" "$2"
}

record_trips() {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	build_workload trips trips.c "$1" -fno-unroll-loops
	brperf record -q --engine soft "${@:2}"
	loops -d trips
}

assert_short_loops() {
	assert_equal "$(of single Trips) $(of outer Trips) $(of inner Trips) $(of caller Trips)" '7 3 4 5'
	assert_equal "$(of outer Depth) $(of inner Depth)" '1 2'
	assert_contains "$(of caller Loop)" +calls
	assert_equal "$(grep -vc '^#' table)" 7
}

@test "exact counts give every trip count, with the test at either end of the loop" {
	for level in -O0 -O2; do
		record_trips $level --exact -- ./trips 1000
		assert_short_loops
		assert_equal "$(of lasting Trips) $(of varying Trips) $(of main Trips)" '200 12 1000'
	done
}

@test "a loop that seldom starts over has the figures of one entry" {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	build_workload seldom seldom.s
	brperf record -q --exact ./seldom
	loops -S seldom
	# 1010 tests of two instructions and 10 bodies of four, in 1000 entries.
	assert_equal "$(cell . Insns/Iter) $(cell . Trips)" '2.1 0.010'
}

@test "stacks give the trips of short loops, and a lower bound for long ones" {
	for level in -O0 -O2; do
		record_trips $level --overhead 90 -F 100000 -b -- ./trips 500000
		assert_short_loops
		assert_equal "$(of varying 'Whole Runs')" 2-22
		assert_between "$(of varying Trips)" 8 16
		assert_matches "$(of lasting Trips)" '^>=[0-9]+$'
		assert_between "$(of lasting Trips | tr -d '>=')" 16 200
		assert_between "$(of lasting 'Est. Trips' | tr -d '~')" 140 280
		assert_matches "$(of main Trips)" '^>='
	done
}

@test "a loop's figures are those worked out by hand, with symbols or without" {
	make_scene
	for pass in with without; do
		[[ $pass == with ]] || strip scene
		loops -d scene --percentage absolute
		# In each of 100 rounds the loop in work() makes 3 trips. Its blocks have 3, 1 and 2
		# instructions, and the one in the middle runs once.
		assert_equal "$(grep -F @401046@ table | cut -d@ -f3,5,6,9)" '5.3@0.033@3@300'
	done
}

@test "the example's loop runs 20 to 26 times, and outlasts the stack" {
	need_shared
	loops -f -i "$SHARED/example/counters.data" --symfs "$SHARED"
	assert_matches "$(cell tchain.c:6 Trips)" '^>='
	assert_between "$(cell tchain.c:6 Trips | tr -d '>=')" 1 23
	assert_between "$(cell tchain.c:6 'Est. Trips' | tr -d '~')" 21 25
	assert_equal "$(cell tchain.c:19 Symbol)" main
}

@test "without the code, it says that only simple loops are found" {
	need_shared
	"$BRPERF_ASAN" report --loops --stdio -f -i "$SHARED/recordings/propeller_sample_1.perfdata1" >table
	assert_contains "$(<table)" 'only simple loops'
}

@test "a table that the options leave empty says which did, and does not deny the loops" {
	make_scene
	run -0 brperf report --loops --percent-limit 99
	assert_contains "$output" "brperf: no row reaches --percent-limit 99"
	assert_lacks "$output" "No loop was seen"
	for table in --loops --total-cycles --branch-stack --no-branch-stack; do
		run -0 brperf report $table -S wrok
		assert_contains "$output" "brperf: no row matches --symbols;"
		assert_lacks "$output" "No loop was seen"
		run -0 brperf report $table -S work
		assert_lacks "$output" "no row"
	done
}
