#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $stderr

load common

CHECK=$TOP/tests/shell/lib/check-report.py
EXAMPLE=(-f -i "$SHARED/example/counters.data" --symfs "$SHARED")
RECORDINGS=$SHARED/recordings

# same_as_perf COLUMNS OPTION...: both tools give the same rows, in COLUMNS ("0 2"; "" for all).
same_as_perf() {
	local columns
	read -ra columns <<<"$1"
	brperf report -f --stdio -t @ -g none --no-children "${@:2}" >ours
	"$PERF" report -f --stdio -t @ -g none --no-children "${@:2}" >theirs 2>/dev/null
	"$CHECK" same ours theirs "${columns[@]}" || fail "with ${*:2}"
}

@test "the example's blocks and ranges equal its truth, for both header kinds" {
	need_shared
	for file in counters counters-hybrid; do
		for kind in branch range; do
			brperf report "${EXAMPLE[@]}" -i "$SHARED/example/$file.data" --blocks $kind -v -t @ >table
			"$CHECK" truth table "$SHARED/example/counters.truth.json" $kind
		done
	done
}

@test "the block table has perf's titles, legend, letters and ranges" {
	need_shared
	need_reference_perf
	layout() {
		"$@" report "${EXAMPLE[@]}" --total-cycles --stdio 2>/dev/null |
			sed -n '/abbr list/,$p' | grep -vE '^#$|Tip' | sed -E '/^ /s/^(.{17}).{41}/\1/' | sort
	}
	assert_equal "$(layout brperf)" "$(layout "$PERF")"
}

@test "the example's basic blocks have the counts of the ranges that cover them" {
	need_shared
	run -0 brperf report "${EXAMPLE[@]}" --blocks basic -S work -v -q -t @
	# From the disassembly and the truth file: 1140-1167 is in 1140-1167 and 1140-116f, and so on.
	assert_equal "$(awk -F@ '{ print $11, $8 }' <<<"$output" | sort | xargs)" \
		"1129-113e 224 1140-1167 5262 1169-116f 3427 1171-1179 1840 117b-117e 850 1181-1181 5261 1185-118b 5483 118d-1191 217"
	assert_matches "$output" '@~4\.0@[^@]*@[^@]*@loop@5262@' # 15 of 18 instructions: (15356 * 15 / 18 + 8270) / 5262
}

@test "real recordings' blocks equal the sums of their raw entries" {
	need_shared
	need_reference_perf
	for file in propeller_sample_1.perfdata1 perf.data.branch-4.14; do
		"$PERF" script -f -i "$RECORDINGS/$file" -F brstack >entries 2>/dev/null
		brperf report -f -i "$RECORDINGS/$file" --total-cycles -v -t @ >table
		"$CHECK" raw table entries
	done
}

@test "a binary with symbols but no lines gives symbols and offsets" {
	need_shared
	objcopy --strip-debug "$SHARED/example/loop" loop
	run -0 brperf report -f -i "$SHARED/example/counters.data" --binary loop --total-cycles
	assert_contains "$output" '[work+23 -> work+70]'
}

@test "every shared recording opens" {
	need_shared
	for file in "$RECORDINGS"/*; do
		[[ $file == *.md ]] && continue
		run -0 --separate-stderr "$BRPERF_ASAN" report -f -i "$file" --stdio
		assert_matches "$output" $'\n +[0-9.]+% '
	done
}

@test "each key of the branch table gives perf's rows" {
	need_shared
	need_reference_perf
	same_as_perf "" "${EXAMPLE[@]}" -n
	for key in comm pid dso sym dso_from dso_to srcline_from srcline_to mispredict cycles; do
		same_as_perf "" "${EXAMPLE[@]}" -n -s $key
	done
	# With these keys perf adds a column for the target's IPC.
	same_as_perf "0 1 2" "${EXAMPLE[@]}" -n -s symbol_to
	same_as_perf "0 1 2 3" "${EXAMPLE[@]}" -n -s symbol_from,symbol_to
	for key in comm pid cpu dso_from dso_to cycles; do
		same_as_perf "0 1" -i "$RECORDINGS/perf.data.callgraph_and_branch-3.8" -n -s $key
	done
	same_as_perf "" -i "$RECORDINGS/propeller_sample_1.perfdata1" -n -s mispredict,cycles
}

@test "each key of the overhead table gives perf's rows" {
	need_shared
	need_reference_perf
	for key in comm pid dso sym srcline; do
		same_as_perf "" "${EXAMPLE[@]}" --no-branch-stack -n --show-total-period -s $key
	done
	for key in comm pid cpu dso dso,sym; do
		same_as_perf "" -i "$RECORDINGS/perf.data.i686-3.4" -n -s $key
	done
}

@test "groups, hybrid PMUs and filters give perf's rows" {
	need_shared
	need_reference_perf
	for file in group_desc-4.14 hybrid_topology lost_samples-4.4; do
		same_as_perf "" -i "$RECORDINGS/perf.data.$file" -s dso,sym
		same_as_perf "" -i "$RECORDINGS/perf.data.$file" -s dso,sym --no-group
	done
	for options in --group "-c perf" "-d libc-2.15.so" "-C 1" "--pid 0" "-c perf --percentage relative" "--percent-limit 2"; do
		# shellcheck disable=SC2086 # several words
		same_as_perf "" -i "$RECORDINGS/perf.data.i686-3.4" -s comm,dso $options
	done
}

@test "a software recording says what is estimated, and reads the same on any number of threads" {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder is for x86-64"
	seq 400000 >numbers
	brperf record -q --engine soft -- gzip -9 -c numbers >/dev/null
	run -0 brperf report --total-cycles
	assert_contains "$output" '# Cycles: estimated'
	assert_contains "$output" '# Modelled, not measured: branch-misses (B)'
	assert_matches "$(grep -m1 '^ ' <<<"$output")" ' gzip$'
	assert_between "$(awk '/^ / { sum += $1 } END { print sum }' <<<"$output")" 99 101
	for table in --total-cycles --blocks=basic --branch-stack; do
		cmp <(BRPERF_THREADS=1 brperf report -v $table) <(BRPERF_THREADS=5 brperf report -v $table)
	done
}

@test "lost samples are reported" {
	need_shared
	run -0 brperf report -f -i "$RECORDINGS/perf.data.lost_samples-4.4"
	assert_contains "$output" '# Total Lost Samples: 2'
}

@test "stacks without cycles are ranked by count, and no stacks get advice" {
	need_shared
	run -0 brperf report -f -i "$RECORDINGS/perf.data.branch_stack_spec" --total-cycles
	assert_contains "$output" 'ranked by count'
	assert_matches "$output" '19\.53% +25 '
	run -1 brperf report -f -i "$RECORDINGS/sleep.data" --total-cycles -q
	assert_matches "$output" "^brperf: .*has no branch stacks; record with 'brperf record -j any"
}

@test "a missing, empty or foreign file gives one line" {
	: >empty
	seq 1000 >foreign
	for file in missing empty foreign; do
		run -1 brperf report -i $file --total-cycles
		assert_equal "${#lines[@]}" 1
		assert_matches "$output" "^brperf: .*$file"
	done
}

@test "a cut file reports what precedes the cut, and fails" {
	need_shared
	head -c 200000 "$SHARED/example/counters.data" >cut.data
	run -1 --separate-stderr brperf report -i cut.data --symfs "$SHARED" --total-cycles
	assert_contains "$output" '[tchain.c:7 -> tchain.c:8]'
	assert_contains "$stderr" 'cut.data'
}

@test "wrong keys and options are named, with the way out" {
	run -129 brperf report -s comm,smybol_to
	assert_contains "$output" 'symbol_to'
	run -129 brperf report -s symoff
	assert_contains "$output" "'symoff' is not supported"
	for option in --mem-mode --stitch-lbr; do
		run -129 brperf report $option
		assert_contains "$output" 'support'
	done
	run -129 brperf report --blocks basic --sort sym
	assert_contains "$output" 'not for blocks'
}

@test "a terminal gets the pager and colour, and a pipe neither" {
	need_shared
	need_command script
	on_terminal() {
		env -u NO_COLOR TERM=xterm "$@" script -qec "$(printf '%q ' "$BRPERF" report --stdio "${EXAMPLE[@]}")" /dev/null </dev/null
	}
	assert_contains "$(on_terminal PERF_PAGER='sed s/^/paged:/')" $'paged:       \e[31m24.20%'
	assert_lacks "$(on_terminal PERF_PAGER=cat NO_COLOR=1)" $'\e'
	assert_contains "$(on_terminal PERF_PAGER=no-such-pager)" '24.20%'
	run -0 env PERF_PAGER='sed s/^/paged:/' "$BRPERF" report "${EXAMPLE[@]}"
	assert_lacks "$output" 'paged:'
	assert_lacks "$output" $'\e'
}

@test "a closed pipe is no error, and a full disk is one" {
	need_shared
	run -0 bash -c 'set -o pipefail; "$@" | true' - "$BRPERF" report -f -q -i "$RECORDINGS/perf.data.callgraph_and_branch-3.8"
	assert_equal "$output" ''
	run -1 bash -c '"$@" >/dev/full' - "$BRPERF" report "${EXAMPLE[@]}"
	assert_contains "$output" 'No space left'
}
