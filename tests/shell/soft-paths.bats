#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What the software engine records is true: by single-stepping, and by counting assembly by hand.
# shellcheck disable=SC2154 # bats sets $stderr
load common
load lib/soft

COUNTERS=(-e '{branch-instructions:ppp,instructions}:S')
STEPPED_ROUNDS=000004 # as many digits as in the recorded runs

# stepped NAME SOURCE [FLAG...]: the workloads repeat one round, so a few rounds hold every stretch.
stepped() {
	build_workload "$1" "paths/$2" "$WORKLOADS/paths/start.S" -nostdlib -static -fno-pie \
		-fno-stack-protector "${@:3}"
	./step "./$1" "$STEPPED_ROUNDS" >"$1.steps"
}

setup_file() {
	need_software_engine
	cd "$BATS_FILE_TMPDIR" || return
	build_workload step paths/step.c
	build_workload warm-up warm-up.c
	stepped optimised machine.c -O2
	stepped unoptimised machine.c -O0
	stepped corners corners.S
	stepped calling corners.S -DSYSTEM_CALL
	build_workload counted paths/counted-main.c "$WORKLOADS/paths/counted.S"
}

true_path() {
	python3 "$BATS_TEST_DIRNAME/lib/true-path.py" "$1" "$BATS_FILE_TMPDIR/$2"{,.steps} "${@:3}"
}

# stacks_are_true WORKLOAD TYPES RECORD_OPTION...: on a loaded machine, a short run may have too few.
stacks_are_true() {
	local rounds verdict
	for rounds in 100000 1000000 5000000; do
		verdict=0
		"${RECORD[@]}" "${STRESS[@]}" "${@:3}" -- "$BATS_FILE_TMPDIR/$1" "$rounds"
		brperf script -F brstack | true_path stacks "$1" "$2" perf.data || verdict=$?
		((verdict == 3)) || break
	done
	return "$verdict"
}

@test "every stack is a stretch of the true path, with its types and counters" {
	for workload in optimised unoptimised corners; do
		stacks_are_true "$workload" any "${COUNTERS[@]}" -j any,save_type,counter
	done
}

@test "a system call is not a branch" {
	stacks_are_true calling any "${COUNTERS[@]}" -j any,u,save_type,counter
}

@test "stacks are true whatever the burst, the rate and the period" {
	stacks_are_true optimised any -j any,save_type --burst 100
	stacks_are_true optimised any -j any,save_type --burst 100000 -F 20000
	stacks_are_true optimised any -j any,save_type -c 10007
}

@test "each filter keeps its branches and no others" {
	for filter in any_call:CALL,IND_CALL any_ret:RET call:CALL ind_call:IND_CALL ind_jmp:IND \
		cond:COND any_ret,ind_jmp,cond:RET,IND,COND; do
		for workload in optimised corners; do
			stacks_are_true "$workload" "${filter#*:}" "${COUNTERS[@]}" \
				-j "${filter%:*},save_type,counter"
		done
	done
}

@test "a signal is not a branch, and no address is the kernel's or the recorder's" {
	HAZARD_MS=600 "${RECORD[@]}" "${STRESS[@]}" -- "$BATS_FILE_TMPDIR/counted" pestered
	brperf script -F brstacksym | tr -s ' ' '\n' | grep . >entries
	grep -q '^counted+' entries
	run ! grep -E '(^|/)(\[unknown\]|on_signal\+0x0)/' <(grep -E '(^|/)counted\+' entries)
	run ! grep -m1 '0xffff' <(brperf script -F brstack)
}

@test "--exact counts every range as single-stepping does" {
	for workload in optimised unoptimised corners calling; do
		"${RECORD[@]}" --exact "${COUNTERS[@]}" -j any,counter -- \
			"$BATS_FILE_TMPDIR/$workload" "$STEPPED_ROUNDS"
		brperf export --format csv --blocks range | true_path ranges "$workload"
	done
}

@test "--exact does so too where it counts in place" {
	for workload in optimised unoptimised corners calling; do
		"${RECORD[@]}" --exact "${COUNTERS[@]}" -j any,counter -- \
			"$BATS_FILE_TMPDIR"/{warm-up,"$workload"} "$STEPPED_ROUNDS"
		brperf export --format csv --blocks range --dsos "$workload" | true_path ranges "$workload"
	done
}

@test "the stacks of --exact are true as well, and their periods add up to the run" {
	local periods
	"${RECORD[@]}" --exact "${COUNTERS[@]}" -j any,save_type,counter -- "$BATS_FILE_TMPDIR/optimised" 1000000
	brperf script -F brstack | true_path stacks optimised any perf.data
	periods=$(brperf script -F event,period | awk '/branch-instructions/ { sum += $1 } END { print sum }')
	assert_between "$(blocks range "SELECT 1.0 * $periods / sum(counter_branch_instructions) FROM blocks")" 0.85 1.15
}

# The table in counted.S, for 8 calls with n = 1000000.
counted_by_hand() {
	counted_after env "$1"
	counted_after "$BATS_FILE_TMPDIR/warm-up" "$1"
}

counted_after() {
	"${RECORD[@]}" --exact -j any,counter \
		-e '{branch-instructions,instructions,L1-dcache-loads,L1-dcache-stores}:S' \
		-- "$1" "$BATS_FILE_TMPDIR/counted" "$2"
	blocks basic "SELECT count, instructions FROM blocks WHERE symbol = 'counted' ORDER BY start" >got
	diff - got <<-END
		8 2
		8000000 2
		4000000 3
		8000000 2
		2000000 2
		8000000 2
		8 1
		6000000 2
	END
	assert_equal "$(blocks range "SELECT sum(counter_instructions), sum(counter_branch_instructions),
		sum(counter_L1_dcache_loads), sum(counter_L1_dcache_stores)
		FROM blocks WHERE symbol = 'counted'")" "76000024 36000016 16000008 16000000"
	for kind in branch range basic; do
		assert_equal "$(blocks $kind "SELECT sum(executed_instructions) FROM blocks
			WHERE symbol = 'counted'")" 76000024
	done
}

@test "--exact equals a count by hand" { counted_by_hand plain; }

@test "--exact equals it on one CPU, where the recorder answers nothing without a stop" {
	stay_on_one_cpu
	counted_by_hand plain
}

@test "--exact counts across threads" { counted_by_hand threads; }
@test "--exact counts across children, however they end" { counted_by_hand children; }
@test "--exact counts inside signal handlers" { counted_by_hand handler; }
@test "--exact counts code that signals interrupt" { counted_by_hand interrupted; }

@test "--exact counts on through a popf" {
	counted_by_hand popf
	assert_equal "$(blocks range "SELECT count, instructions FROM blocks WHERE symbol = 'pop_carry'")" "8 4"
}

@test "--exact replays standard input, and shows the output once" {
	local script='cksum | tee -a sums; echo complaint >&2; exit 3' sum
	seq 200000 >input
	sum=$(cksum <input)

	run --separate-stderr "${RECORD[@]}" --exact -q -- sh -c "$script" <input
	assert_equal "$status $output $stderr" "3 $sum complaint"
	run --separate-stderr "${RECORD[@]}" --exact -q -- sh -c "$script" < <(cat input)
	assert_equal "$status $output $stderr" "3 $sum complaint"
	assert_equal "$(uniq -c sums | xargs)" "4 $sum"
}

@test "--exact does not wait for input that the command does not read" {
	run --separate-stderr "${RECORD[@]}" --exact -- head -n 1 < <(yes 3>&-)
	assert_equal "$status $output" "0 y"
}

@test "--exact warns when its two runs differ, and only then" {
	local first=$BATS_FILE_TMPDIR/optimised second=$BATS_FILE_TMPDIR/corners
	run "${RECORD[@]}" --exact -- mkdir once
	assert_matches "$output" 'differ.*status|status.*differ'
	run "${RECORD[@]}" --exact -- sh -c "if mkdir again; then $first 200000; else $second 200000; fi"
	assert_contains "$output" differ
	run "${RECORD[@]}" --exact -- "$first" 200000
	assert_lacks "$output" differ
}

# Of the two branches in each iteration, only the first can miss.
miss_rate() {
	blocks range "SELECT 2.0 * sum(counter_branch_misses) / sum(counter_branch_instructions)
		FROM blocks WHERE symbol = '$1'"
}

@test "the model tells a random branch from a patterned one, and is named as a model" {
	build_workload misses paths/misses.c
	for option in --overhead=50 --exact; do
		"${RECORD[@]}" "$option" -- ./misses
		assert_between "$(miss_rate by_coin)" 0.42 0.58
		assert_between "$(miss_rate by_pattern)" 0 0.02
	done
	assert_matches "$(brperf report --total-cycles --stdio | grep '= B')" 'branch-misses.*model'
}
