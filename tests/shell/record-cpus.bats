#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What each family of CPUs does differently, by the kernel's rules in lib/standin/rules.c.
# shellcheck disable=SC2154,SC2030,SC2031 # run sets stderr, and records sets opened
load common
load lib/standin

GROUP='{branch-instructions:ppp,branch-misses}:S'
STACK='sample 0x1000 0x1040/0x1000/0 0x1040/0x1000/0'

setup_file() {
	build_standin
}

need_software_engine() {
	[[ $(uname -m) == x86_64 ]] || skip "the software engine needs x86-64"
	export STANDIN_REAL_SOFTWARE=1
}

@test "Zen 4: precision is given up when IBS does not take the event" {
	for options in "--engine hw" -a "-e branches:P -b" "--engine hw -e branches:P -b"; do
		# shellcheck disable=SC2086 # they are several words
		records amd-lbr $options
		assert_contains "$stderr" "hardware engine: the CPU records stacks of 16 branches (no cycles"
	done
	refuses "cannot sample 'branches:p' that precisely" amd-lbr -e branches:p -b
}

@test "Zen 4: counters that the kernel would accept and not write are not asked for" {
	echo "5 $STACK" >feed
	STANDIN_FEED=feed records amd-lbr -e '{branches,branch-misses}:S' -j any,counter
	assert_contains "$stderr" "but has no branch counters"
	run -0 brperf script -F brstack
	assert_equal "$(grep -c 0x1040/0x1000/P <<<"$output")" 10
	refuses "PMU cpu has no branch counters" amd-lbr -e branches -j any,counter
}

@test "Zen 4: perf's files that announce counters and have none are read" {
	need_reference_perf
	echo "5 $STACK" >feed
	STANDIN_FEED=feed pretend amd-lbr "$PERF" record -q -B -e branches -j any,counter -W true
	run -0 brperf script -F brstack
	assert_equal "$(grep -c 0x1040/0x1000/P <<<"$output")" 5
	# A killed perf leaves the data size at 0, and no capabilities.
	STANDIN_FEED=feed pretend amd-lbr "$PERF" record -q -B -e branches -j any,counter true
	truncate -s "$(od -An -tu8 -j40 -N16 perf.data | awk '{ print $1 + $2 }')" perf.data
	dd if=/dev/zero of=perf.data bs=1 seek=48 count=8 conv=notrunc status=none
	run -0 brperf script -F brstack
	assert_equal "$(grep -c 0x1040/0x1000/P <<<"$output")" 5
}

@test "Zen 4 on Linux 6.1: members that only count are opened without a stack" {
	echo "5 $STACK" >feed
	STANDIN_KERNEL=601 STANDIN_FEED=feed records amd-lbr --engine hw -e '{branches,branch-misses}:S' -b
	assert_matches "$(grep -v leader <<<"$opened")" 'config=0x5 .*sample_type=0x157 '
	run -0 brperf script -F event,brstack
	assert_equal "$(grep -c 'branch-misses: .*0x1040/0x1000/P' <<<"$output")" 5
}

@test "where records have no cycles, the defaults take the software engine and say why" {
	need_software_engine
	for machine in amd-lbr amd-brs haswell; do
		run -0 pretend $machine "$BRPERF" record true
		assert_contains "${lines[0]}" "software engine: this CPU's branch records have no cycles"
	done
	run -0 pretend amd-lbr "$BRPERF" record --check
	assert_matches "$output" 'record would use: +software, as'
	records amd-lbr -e branches -b
	assert_contains "$stderr" "(no cycles, which --engine soft estimates)"
	records amd-lbr -e cache-misses -b
	assert_contains "$stderr" "(no cycles)"
	records amd-lbr -j any_call
	assert_contains "$stderr" "hardware engine"
	records skylake
	assert_contains "$stderr" "hardware engine"
}

@test "records that turn out to have no cycles are pointed out" {
	echo "5 $STACK" >feed
	STANDIN_FEED=feed records intel-lbr -b
	assert_contains "$stderr" "the branch records had no cycles"
}

@test "Haswell and Skylake: precise branches are asked for under umask 4" {
	echo "5 $STACK" >feed
	for machine in haswell skylake; do
		STANDIN_FEED=feed records $machine --engine hw
		assert_contains "$opened" "leader type=4 config=0x4c4 "
		assert_contains "$stderr" "wrote 5 samples"
	done
	records skylake -e branches -b
	assert_contains "$opened" "leader type=0 config=0x4 "
}

@test "a recording without samples says why" {
	records intel-lbr -e cache-misses -b
	assert_contains "$stderr" "no samples: 'cache-misses' never occurred"
	STANDIN_READ=5000,1,1 records intel-lbr -e cycles -c 9000
	assert_contains "$stderr" "no samples: the run was too short for this rate"
	STANDIN_READ=5000,1,1 records intel-lbr -e cycles:p -c 100
	assert_contains "$stderr" "no samples, although 'cycles:p' occurred 5000 times: this CPU may not"
	STANDIN_READ=5000,1,1 records intel-lbr -e cycles -c 100
	assert_contains "$stderr" "the PMU gave no interrupts"
}

# The codes are those of Intel's event lists and AMD's programming reference.
@test "taken branches go by the makers' names, also where libpfm4 knows no such CPU" {
	records intel-counters -e BR_INST_RETIRED.NEAR_TAKEN:uppp -j any,counter
	assert_matches "$opened" 'type=4 config=0xc0c4 .*branch_sample_type=0x80008'
	records amd-lbr --pfm-events RETIRED_TAKEN_BRANCH_INSTRUCTIONS:u -b
	assert_contains "$opened" 'type=4 config=0xc4 '
	need_two_cpus
	records hybrid -e br_inst_retired.near_taken -b
	assert_matches "$opened" 'cpu=0 leader type=4 config=0x20c4 '
	assert_matches "$opened" 'cpu=1 leader type=10 config=0xc0c4 '
}

@test "a small core never gets a big core's code" {
	need_two_cpus
	[[ $(uname -m) == x86_64 ]] || skip "libpfm4 has only its own architecture's events"
	export LIBPFM_FORCE_PMU=skl
	records hybrid -e cpu_core/br_inst_retired.near_call/ -b
	assert_contains "$opened" 'type=4 config=0x2c4 '
	refuses "libpfm4 knows no event 'br_inst_retired.near_call' for this kind of core" hybrid \
		-e cpu_atom/br_inst_retired.near_call/ -b
}

@test "bench counts on either kind of core" {
	need_two_cpus
	export STANDIN_READ='0,0,0 8000,5,5 0,0,0 12800,5,5' STANDIN_LOG=log
	for cpu_and_config in 0:0x400000000 1:0xa00000000; do
		rm -f log
		taskset -c "${cpu_and_config%:*}" true || skip "this test may not run on CPUs 0 and 1"
		run -0 pretend hybrid taskset -c "${cpu_and_config%:*}" "$BRPERF" bench --method pmu \
			--unroll 10 --loops 20 nop
		assert_matches "$output" ' 3\.00 '
		assert_contains "$(<log)" "config=${cpu_and_config#*:} "
	done
}

@test "a :S group follows threads wherever the kernel allows" {
	records intel-counters -e "$GROUP" -j any,counter -v
	assert_lacks "$stderr" "inherit 0"
	assert_contains "$opened" "sample_type=0x957 "
	STANDIN_KERNEL=608 records intel-counters -e "$GROUP" -j any,counter -v
	assert_lacks "$stderr" "inherit 1"
	assert_contains "$opened" "sample_type=0x957 "
}

@test "refusals name the true cause, and a remedy that works" {
	STANDIN_PARANOID=3 refuses "with CAP_SYS_ADMIN" intel-lbr -b
	assert_lacks "$stderr" CAP_PERFMON
	for term in cmask=2 inv edge; do
		refuses "takes only an event and a umask" intel-counters \
			-e "{branches,cpu/event=0xc5,$term/}:S" -j any,counter
		assert_contains "$stderr" "branch_type=no"
		records intel-counters --engine hw -e "{branches,cpu/event=0xc5,$term,branch_type=no/}:S" -j any,counter
	done
	refuses "-e '{mem-loads-aux,mem-loads}:P'" sapphire-rapids -e mem-loads:P -d
	records sapphire-rapids --engine hw -e '{mem-loads-aux,mem-loads}:P' -d
}

@test "a timer is not called the hardware engine, nor suggested where it is forbidden" {
	records no-pmu -e cpu-clock
	assert_matches "$stderr" "^brperf: the kernel's timer: plain samples"
	STANDIN_PARANOID=1 run -1 pretend no-pmu "$BRPERF" record -a true
	assert_lacks "$output" cpu-clock
	run -1 pretend no-pmu "$BRPERF" record -a true
	assert_contains "$output" "-e cpu-clock"
}

@test "no refusal suggests what would be refused in turn" {
	need_software_engine
	run -1 pretend no-pmu "$BRPERF" record -e instructions -g true
	assert_contains "$output" "leave out -e or -g"
	run -1 pretend no-pmu "$BRPERF" record --engine hw -e cache-misses -b true
	assert_lacks "$output" "--engine soft"
	run -1 pretend no-pmu "$BRPERF" record --engine hw -e instructions true
	assert_contains "$output" "--engine soft"
	run -0 pretend no-pmu "$BRPERF" record --engine soft -e instructions -i true
	assert_lacks "$output" "--exact"
	unset STANDIN_REAL_SOFTWARE
	echo '5 sample 0x1000' >feed
	STANDIN_FEED=feed records intel-lbr -b -a
	assert_contains "$stderr" "every branch stack was empty"
	assert_lacks "$stderr" "--engine soft"
}
