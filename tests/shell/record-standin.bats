#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The hardware engine on pretended machines: what it chooses, why it refuses, and what it writes.
# shellcheck disable=SC2154,SC2030,SC2031 # run sets stderr and status, in each test anew
load common
load lib/standin

GROUP='{branch-instructions:ppp,branch-misses}:S'

setup_file() {
	build_standin
	build_workload "$BATS_FILE_TMPDIR/target" spin-threads.c -no-pie -g0
}

@test "with counters, no options record the group and follow threads" {
	records intel-counters
	assert_contains "$stderr" "hardware engine: the CPU records stacks of 32 branches, with counters"
	assert_contains "$opened" "leader type=0 config=0x4 period=0xfa0 sample_type=0x957 read_format=0x1c flags=0x6195b703 branch_sample_type=0x80008"
	assert_equal "$(stat -c %a perf.data)" 600
}

@test "auto gives up counters or precision where only they are missing" {
	records intel-lbr -e "$GROUP" -j any,counter
	assert_contains "$stderr" "hardware engine: the CPU records stacks of 32 branches, but has no branch counters"
	assert_lacks "$opened" branch_sample_type=0x80008
	records amd-lbr -e "$GROUP" -j any,counter
	assert_matches "$stderr" "16 branches .no cycles.*, but has no branch counters; less precise"
	records arm-brbe
	assert_contains "$stderr" "64 branches, but has no branch counters"
}

@test "a hybrid CPU keeps counters on the cores that have them" {
	need_two_cpus
	records hybrid-half
	assert_contains "$stderr" "with counters on some cores"
	assert_matches "$opened" 'cpu=1 leader type=0 config=0xa00000004[^'$'\n'']*branch_sample_type=0x80008'
	assert_matches "$(grep 'cpu=0 leader type=0' <<<"$opened")" 'config=0x400000004.*branch_sample_type=0x8$'
}

@test "Zen 3 gets its own event and a fixed period" {
	records amd-brs --engine hw
	assert_contains "$stderr" "BRS: no cycles, a sample every 1000003 taken branches"
	assert_matches "$opened" 'type=4 config=0xc4 period=0xf4243 .*branch_sample_type=0x8$'
	refuses "use -e branch-brs -c 1000003 -b" amd-brs -e cycles -b
	refuses "fixed period above 16" amd-brs -e branch-brs -c 16 -b
	refuses "no filter" amd-brs -e branch-brs -c 1000 -j any_call
}

@test "older kernels lose only what they lack" {
	STANDIN_KERNEL=608 records intel-counters
	assert_contains "$stderr" "with counters; without :S"
	assert_contains "$opened" "sample_type=0x947 read_format=0x14 flags=0x6195b703"
	STANDIN_KERNEL=419 records intel-lbr -b
	assert_contains "$opened" "read_format=0x4 flags=0x185b703"
}

@test "an ordinary user gets call chains from a kernel that guards its own frames" {
	for event in cycles cycles:u; do
		STANDIN_KERNEL=703 STANDIN_PARANOID=2 records intel-lbr -e $event -g
		assert_contains "$opened" "sample_type=0x127 read_format=0x14 flags=0x61b43763"
	done
}

@test "vendor names come from libpfm4" {
	[[ $(uname -m) == x86_64 ]] || skip "libpfm4 has only its own architecture's events"
	# Intel's list for Skylake gives this one as event 0xc4, umask 2.
	for name in br_inst_retired.near_call:u BR_INST_RETIRED:NEAR_CALL cpu/br_inst_retired.near_call/; do
		LIBPFM_FORCE_PMU=skl records intel-lbr -e $name -b
		assert_matches "$opened" 'type=4 config=0x2c4 '
	done
	LIBPFM_FORCE_PMU=skl records intel-lbr -e taken-branches:u -b
	assert_matches "$opened" 'type=4 config=0x(..)?20c4 '
	# AMD's manual for Zen 4 gives retired taken branches as PMCx0C4.
	LIBPFM_FORCE_PMU=amd64_fam19h_zen4 records amd-lbr -e taken-branches:u -b
	assert_matches "$opened" 'type=4 config=0x(..00)?c4 '
}

@test "refusals: the machine" {
	refuses " no PMU" no-pmu -b
	refuses " no branch records" no-lbr -b
	refuses "PMU cpu has no branch counters" intel-lbr -e "$GROUP" -j any,counter
	refuses "cannot sample 'cycles:pp' that precisely" amd-lbr -e cycles:pp -b
	refuses "cannot filter branches by 'any,in_tx'" arm-brbe -e cycles -j any,in_tx
	refuses "'cpu-clock' has no branch stacks" intel-lbr -e cpu-clock -b
}

@test "refusals: groups" {
	refuses "the group has 5 branch counters and PMU cpu takes 4" intel-counters \
		-e '{branches,branch-misses,cycles,instructions,cache-misses}' -j any,counter
	refuses "do not work in call-stack mode" intel-counters -e "$GROUP" -j any_call,stack,counter
	refuses "leader must record branches" intel-counters -e '{cycles,branches/branch_type=counter/}'
	STANDIN_COUNTERS=2 refuses "too many counters: 'branches' does not fit" intel-lbr \
		-e '{cycles,instructions,branches}' -b
}

@test "refusals: permissions and limits" {
	STANDIN_PARANOID=3 refuses "kernel.perf_event_paranoid=2" intel-lbr -b
	STANDIN_PARANOID=2 refuses "kernel.perf_event_paranoid=1" intel-lbr -j any,k
	STANDIN_PARANOID=2 refuses "kernel.perf_event_paranoid=1" intel-lbr -e cycles:k
	STANDIN_PARANOID=1 refuses "kernel.perf_event_paranoid=0" intel-lbr -b -a
	STANDIN_PARANOID=1 refuses "kernel.perf_event_paranoid=0" no-pmu -e cycles -a
	STANDIN_ERRNO=1 refuses "seccomp" intel-lbr -b
	STANDIN_ERRNO=16 refuses "another program has the hardware" intel-lbr -b
	STANDIN_ERRNO=24 refuses "ulimit -Hn" intel-lbr -b
	STANDIN_MLOCK_KB=516 refuses "buffers of 1024 KiB a CPU exceed the mlock limit" intel-lbr -b -m 1M
	STANDIN_MLOCK_KB=260 records intel-lbr -b
}

@test "plain samples never fall to the software engine" {
	STANDIN_PARANOID=3 run -1 pretend no-pmu "$BRPERF" record -e cpu-clock true
	assert_contains "$output" "may not use perf_event_open"
}

@test "auto falls to the software engine, and says why" {
	[[ $(uname -m) == x86_64 ]] || skip "the software engine needs x86-64"
	STANDIN_REAL_SOFTWARE=1 run -0 pretend no-lbr "$BRPERF" record true
	assert_matches "${lines[0]}" '^brperf: software engine: .* no branch records'
}

@test "when neither engine can, both say why" {
	run -1 pretend no-lbr "$BRPERF" record -e cache-misses -b true
	assert_matches "$output" 'no branch records \(use a machine with .*\), and .*software engine'
}

@test "--check lists what each PMU has" {
	need_two_cpus
	run -0 pretend hybrid-half "$BRPERF_ASAN" record --check
	assert_matches "$output" 'cpu_atom, CPUs 1.*32 entries.*4 of 2 bits.*cpu_core, CPUs 0.*counters: +none'
	assert_matches "$output" 'record would use: +hardware'
	run pretend no-pmu "$BRPERF" record --check
	assert_matches "$output" 'hardware engine: +no: .* no PMU'
}

# Each of 3000 samples has run spin_a+0..8 twice, in 30 cycles with 2 branches and 1 miss, and
# spin_b+0..4 once, in 20 cycles with 1 branch. The ring holds about 20 of them.
write_feed() {
	local target=$BATS_FILE_TMPDIR/target
	a=$((0x$(nm "$target" | awk '$3 == "spin_a" { print $1 }')))
	b=$((0x$(nm "$target" | awk '$3 == "spin_b" { print $1 }')))
	local first=$((a + 8))/$a/30/6/1 second=$((a + 8))/$b/30/6 third=$((b + 4))/$a/20/1
	cat >feed <<-END
		comm target
		mmap 0x400000 0x100000 0 $target
		3000 sample $a $third $second $first $((b + 4))/$a/0
	END
}

# true_values MACHINE OPTION...
true_values() {
	write_feed
	STANDIN_FEED=feed records "$1" -m 1 -e "$GROUP" -j any,counter "${@:2}"
	assert_contains "$stderr" "wrote 3000 samples"
	"$PERF" report --total-cycles --stdio -v >table 2>/dev/null
	assert_matches "$(grep spin_a table | head -1)" '75.00% +[0-9.K]+ +[0-9.]+% +30 +A=2 *,B=1 '
	assert_matches "$(grep spin_b table | head -1)" '25.00% +[0-9.K]+ +[0-9.]+% +20 +A=1 *,B=- '
	run -0 "$PERF" script -F brstack
	assert_equal "$(sort -u <<<"$output" | tr -s ' ' | sed 's|/-/-/|/|g; s|/[^/0-9]*/[^/0-9]* | |g')" \
		"$(printf ' %#x/%#x/P/20 %#x/%#x/P/30 %#x/%#x/M/30 %#x/%#x/P/0 ' \
			$((b + 4)) "$a" $((a + 8)) "$b" $((a + 8)) "$a" $((b + 4)) "$a")"
}

@test "stacks with counters pass through a ring that wraps, and perf reports their true values" {
	need_reference_perf
	true_values intel-counters
	assert_contains "$("$PERF" buildid-list)" \
		"$(readelf -n "$BATS_FILE_TMPDIR/target" | awk '/Build ID/ { print $3 }') $BATS_FILE_TMPDIR/target"
	true_values intel-counters -z
}

@test "the same from the small cores of a hybrid CPU" {
	need_reference_perf
	need_two_cpus
	STANDIN_FEED_CPU=1 true_values hybrid-half
	assert_contains "$("$PERF" report --header-only -I)" "cpu_atom cpu list : 1"
}

@test "losses and throttling are counted, also losses that no record told of" {
	printf '%s\n' 'sample 0x1000 0x1000/0x2000/1' 'lost 7' '2 throttle' 'lost 5' >feed
	STANDIN_FEED=feed records intel-lbr -b
	assert_contains "$stderr" "12 records were lost; the kernel throttled sampling 2 times"
	STANDIN_FEED=feed STANDIN_LOST=20 records intel-counters
	assert_contains "$stderr" "20 records were lost"
	assert_contains "$stderr" "raise -m"
	STANDIN_LOST=3 records intel-counters
	assert_matches "$stderr" "although the buffers had room.*3 records were lost"
}

@test "stacks that come back empty are pointed out" {
	echo '5 sample 0x1000' >feed
	STANDIN_FEED=feed records intel-lbr -b
	assert_contains "$stderr" "every branch stack was empty"
}
