#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# diff's answer and gate, and record --repeat. The counts follow from workloads/counted-change.c.
# shellcheck disable=SC2016 # inner shells expand the dollars

load common
load lib/tmux

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	for flag in USUAL EXTRA INLINED RENAMED; do
		build_workload app counted-change.c -D$flag
		brperf record -q --exact -o $flag -- ./app 1000
	done
}

setup() {
	[[ $(uname -m) == x86_64 ]] || skip "the software engine needs x86-64"
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/{USUAL,EXTRA,INLINED,RENAMED} .
}

teardown() {
	stop_terminal
}

# answer EXPRESSION ARGUMENT...: of diff's JSON, as d, with its functions by name in f.
answer() {
	"$BRPERF_ASAN" diff --json --binary "$BATS_FILE_TMPDIR/app" -q "${@:2}" | python3 -c '
import json, sys
d = json.load(sys.stdin)
f = {function["name"]: function for function in d["functions"]}
print(*eval("[" + sys.argv[1] + "]"))' "$1"
}

@test "diff: a gate on instructions catches one percent, and names the function" {
	run -3 brperf diff --metric instructions --fail-above 0.5 USUAL EXTRA
	assert_matches "${lines[0]}" '^Instructions: \+(0\.99|1\.00)%, more \(exact\)'
	assert_matches "$output" 'FAILED.*more +30.0M +30.6M +second \(app\).*more-often'
	run -0 brperf diff --metric instructions --fail-above 2 USUAL EXTRA
	run -0 brperf diff --metric instructions --fail-above 0 EXTRA USUAL
	assert_equal "$(answer 'd["functions"][0]["name"], f["second"]["new"] - f["second"]["old"],
		f["first"]["verdict"]' --metric instructions USUAL EXTRA)" 'second 600000 same'
	assert_equal "$(answer 'f["second"]["new"] - f["second"]["old"]' --metric branches USUAL EXTRA)" 200000
}

@test "diff: an unchanged program passes a gate of 0 on instructions" {
	build_workload app counted-change.c
	for _ in 1 2 3 4; do
		brperf record -q --exact -- ./app 100
		[[ ! -e perf.data.old ]] || brperf diff --metric instructions --fail-above 0
	done
}

@test "diff: the functions add up to the total, which lies in its interval" {
	for metric in time instructions branches; do
		assert_equal "$(answer 'abs(sum(x["change"] for x in d["functions"]) - d["total"]["change"]) < 1e-5,
			d["total"]["low"] <= d["total"]["change"] <= d["total"]["high"]' \
			--metric $metric USUAL EXTRA)" 'True True'
	done
	assert_equal "$(answer 'd["total"]["interval"], d["instructions"]["interval"]' USUAL EXTRA)" 'assumed exact'
	assert_contains "$(brperf diff USUAL EXTRA)" 'One run on each side cannot tell'
}

@test "diff: inlined and renamed work shows as moved" {
	# What is left of the change is the call's return.
	assert_equal "$(answer 'f["first"]["moved"], f["first"]["moved_with"], f["first"]["old"] - f["first"]["new"]' \
		--metric instructions USUAL INLINED)" 'inlined main 1000'
	assert_equal "$(answer 'f["first"]["moved"]' --metric instructions INLINED USUAL)" outlined
	assert_equal "$(answer 'f["latter"]["verdict"], f["latter"]["moved_with"], "second" in f' \
		--metric instructions USUAL RENAMED)" 'moved second False'
}

@test "diff: the sample after an inlined call's last instruction is the call's" {
	for flag in INLINED CALLED_APART; do
		build_workload app slow-last.c -D$flag
		brperf record -q -o $flag.data -- ./app
	done
	assert_equal "$(answer 'f["root"]["old"] > 0.5 * d["total"]["old"]' INLINED.data CALLED_APART.data)" True
}

@test "diff: without debug information, or without symbols, code is still followed" {
	for flag in USUAL INLINED EXTRA; do
		build_workload app counted-change.c -D$flag -g0
		brperf record -q --exact -o $flag.plain -- ./app 100
	done
	assert_equal "$(answer 'f["main"]["moved"], f["main"]["moved_with"]' \
		--metric instructions USUAL.plain INLINED.plain)" 'absorbed first'
	for flag in -O1 '-O1 -falign-functions=256'; do
		# shellcheck disable=SC2086 # two flags
		build_workload app counted-change.c -s $flag
		brperf record -q --exact -o stripped -- ./app 100
	done
	assert_equal "$(answer 'max(abs(x["change"]) for x in d["functions"]) < 0.001' \
		--metric instructions stripped.old stripped)" True
}

@test "diff: twice the work is twice the total, and the same shares" {
	build_workload app counted-change.c
	brperf record -q --exact -o twice -- ./app 2000
	assert_equal "$(answer 'f["first"]["new"] / f["first"]["old"]' --metric instructions USUAL twice)" 2.0
	assert_equal "$(answer 'd["total"], round(f["first"]["change"], 2)' \
		--shares --metric instructions USUAL twice)" 'None 0.0'
	assert_equal "$(answer 'f["first"]["new"] / f["first"]["old"], d["new"]["runs"], d["total"]["interval"]' \
		--metric instructions USUAL vs USUAL twice)" '1.5 2 measured'
}

@test "diff: text fits 100 columns, and names stay text in markdown" {
	build_workload 'a|b`c' counted-change.c -DEXTRA "-Dsecond=$(printf 'long_%.0s' {1..30})name"
	brperf record -q --exact -o '<b>@x' -- './a|b`c' 1000
	run -0 brperf diff --metric instructions USUAL '<b>@x'
	assert_contains "$output" long_name
	assert_between "$(wc -L <<<"$output")" 60 100
	run -0 brperf diff --metric instructions --format markdown USUAL '<b>@x'
	assert_matches "${lines[0]}" '^### Instructions: \+'
	assert_contains "$output" 'in `` a\|b`c `` |'
	assert_contains "$output" '\<b>@&#8203;x'
}

@test "diff: the TUI goes from the answer to both listings" {
	start_brperf 100x30 diff --metric instructions USUAL EXTRA
	see 'Instructions: \+'
	see '▸.*second'
	press Enter
	see 'Old: 30.0M in second.*New: 30.6M in second'
	see 'popcnt.*│.*popcnt'
	press q
	press u
	see 'same.*first'
}

@test "diff: a gate that cannot judge says so" {
	brperf record -q --engine soft -o sampled -- "$BATS_FILE_TMPDIR/app" 5000
	run -1 brperf diff --metric instructions --fail-above 1 USUAL sampled
	assert_contains "$output" 'record with --exact'
	run -1 brperf diff --fail-above 1 -S nothing USUAL EXTRA
	assert_contains "$output" 'nothing to go by'
	run -129 brperf diff --fail-above 1 --shares USUAL EXTRA
	run -129 brperf diff USUAL vs
}

@test "record --repeat: each run gets the same input, on either engine" {
	for options in '--engine soft' '--engine hw -e cpu-clock'; do
		# shellcheck disable=SC2086 # several options
		brperf record -q $options -o probe true || continue
		seq 1000 >numbers
		# shellcheck disable=SC2086
		assert_equal "$(seq 1000 | brperf record -q $options --repeat 3 -- wc -l)" $'1000\n1000\n1000'
		# shellcheck disable=SC2086
		assert_equal "$(brperf record -q $options --repeat 2 -- wc -l <numbers)" $'1000\n1000'
		# shellcheck disable=SC2086
		brperf record -q $options --repeat 3 -- "$BATS_FILE_TMPDIR/app" 4000
		assert_equal "$(answer 'd["new"]["runs"], d["total"]["interval"], d["total"]["change"], "first" in f' \
			perf.data perf.data)" '3 measured 0.0 True'
	done
}

@test "record --repeat: true counts are of one run in diff, and a run that fails is the last" {
	build_workload app counted-change.c
	brperf record -q --exact --repeat 3 -- ./app 1000
	assert_equal "$(answer 'd["new"]["runs"], f["first"]["new"], f["first"]["change"], abs(d["total"]["change"]) < 0.001' \
		--metric instructions USUAL perf.data)" '3 30002000 0.0 True'
	run -1 brperf record --repeat 5 -- sh -c 'echo >>runs; [ $(wc -l <runs) -lt 2 ]'
	assert_contains "$output" 'run 2 of 5 exited with another status'
	assert_equal "$(wc -l <runs)" 2
	run -127 brperf record --repeat 2 -- no-such-command
	run -129 brperf record --repeat 0 true
	run -129 brperf record --repeat 2 -p $$
}

@test "the commands of proving-a-change.md work, and its CI job fails when the fix is undone" {
	need_command git
	page=$TOP/Documentation/proving-a-change.md
	cp "$TOP/Documentation/examples/letters.c" .
	git init -q
	publish() {
		git add letters.c
		git -c user.name=test -c user.email=test@example.invalid commit -qm letters
		git update-ref refs/remotes/origin/main HEAD
	}
	publish
	mkdir bin
	ln -s "$BRPERF" bin/brperf
	awk '/^```/ { inside = $0 == "```sh"; next } inside' "$page" >commands
	PATH=$PWD/bin:$PATH run -0 bash -e commands
	assert_matches "$output" 'strlen.*capitalise.*CPU time: -'
	assert_matches "$(<diff.md)" 'Instructions: -[0-9.]+%, fewer.*passed'
	publish
	cp "$TOP/Documentation/examples/letters.c" .
	sed -n '/^git show/,/>diff.md/p' commands >job
	PATH=$PWD/bin:$PATH run -3 bash -e job
	assert_contains "$(<diff.md)" FAILED
}
