#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load common
load lib/scene

# columns TITLE...: those of each row of a table printed with -t @.
columns() {
	awk -F@ -v wanted="$(IFS=@ && echo "$*")" '
		/^#.*@/ { sub(/^# /, ""); for (i = 1; i <= NF; i++) column[$i] = i; next }
		/@/ { n = split(wanted, titles); for (i = 1; i <= n; i++) printf "%s%s", $column[titles[i]], i < n ? " " : "\n" }'
}

@test "a slowdown planted by a rebuild in place comes first, and moved code is still matched" {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	build_workload app planted.c
	brperf record -q --engine soft --overhead 90 -b -- ./app
	build_workload app planted.c -DPLANTED
	brperf record -q --engine soft --overhead 90 -b -- ./app
	"$BRPERF_ASAN" diff -v -t @ --percent-limit 10 >table
	assert_equal "$(columns Verdict Symbol Match <table | head -1)" 'slower second line'
	assert_equal "$(columns Symbol Match <table | sort)" $'first code\nsecond line\nthird code'
	assert_between "$(brperf diff --overlap | sed -n 's/^edge overlap: //p')" 70 100
}

@test "a recording does not differ from itself" {
	make_scene
	cp perf.data perf.data.old
	assert_equal "$(brperf diff -t @ | columns Impact Verdict Delta | sort -u)" '0.00% noise 0.00%'
	assert_equal "$("$BRPERF_ASAN" diff --overlap)" \
		$'edge overlap: 100.00%\nblock overlap: 100.00%\nindirect-call overlap: 100.00%'
}

@test "overlap is the sum of the smaller shares" {
	make_scene
	sed 's/range(75)/range(25)/' "$TOP/tests/shell/lib/scene.py" |
		python3 - "$PWD/scene" 00112233445566778899aabbccddeeff00112233 >even.data
	# The indirect call goes left in 75% of one and 50% of the other, and its return goes with it:
	# 2 of a round's 9 branches.
	brperf diff --overlap -d scene perf.data even.data >overlap
	grep -qx 'indirect-call overlap: 75.00%' overlap
	grep -qx 'edge overlap: 94.44%' overlap
}

@test "recordings of unlike programs, with cycles and without, have only new and vanished blocks" {
	need_shared
	"$BRPERF_ASAN" diff -f -v -t @ "$SHARED/example/counters.data" \
		"$SHARED/recordings/perf.data.branch_stack_spec" >table
	assert_contains "$(<table)" 'Blocks: 0 in both, 8 only old'
	assert_contains "$(<table)" 'Taken branches: compared by shares'
}

@test "wrong use is named" {
	run -1 brperf diff
	assert_contains "$output" perf.data.old
	run -129 brperf diff a b c
	assert_contains "$output" "'c'"
	run -129 brperf diff --confidence 100
	assert_contains "$output" --confidence
	run -129 brperf diff --stream
	assert_contains "$output" 'not supported'
}

@test "diff says how to get the old recording, and why its table is empty" {
	make_scene
	run -1 brperf diff
	assert_contains "$output" "there is no perf.data.old here; record twice"
	run -0 brperf diff perf.data perf.data -d nothing
	assert_contains "$output" "brperf: no row matches --dsos"
}
