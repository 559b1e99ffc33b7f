# SPDX-License-Identifier: GPL-2.0-or-later
# The command lines that perf's users type.
# shellcheck disable=SC2154 # run sets stderr
load common
load lib/standin

# perf may have no names for the vDSO, which now and then gets a sample.
NAMED_BY_BOTH=--dsos=target,libc.so.6,ld-linux-x86-64.so.2

# In two threads, spin_a and spin_b.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_workload target spin-threads.c
}

# record_timer OPTION...
record_timer() {
	brperf record -q -e task-clock:u "$@" "$BATS_FILE_TMPDIR/target" 100 ||
		skip "perf_event_open is not allowed here"
}

# Without comments and padding.
rows() {
	sed -E '/^#/d; /^$/d; s/ +/ /g; s/^ //; s/ $//'
}

# perf_options COMMAND: every spelling, also those that -h hides.
perf_options() {
	"$PERF" "$@" -h 2>&1 | grep -oP '^    \K-\w\b'
	"$PERF" "$@" --list-opts | grep -oP -- '--\w[\w-]*' | sed 'p; /^--no-/d; s/^--/--no-/'
}

@test "every option of perf 6.12 is taken, or refused by name" {
	need_reference_perf
	local nr=0
	for command in $("$PERF" --list-cmds); do
		if ! brperf "$command" -h >/dev/null 2>message; then
			assert_contains "$(<message)" "perf's command '$command' is not supported"
			continue
		fi
		# Ours of these names have nothing in common with perf's.
		[[ $command == @(bench|help|version|archive) ]] && continue
		for option in $(perf_options "$command"); do
			# The first -h may be taken for a value.
			"$BRPERF" "$command" "$option" -h -h 2>&1 >/dev/null </dev/null || true
			nr=$((nr + 1))
		done >>messages
	done
	for option in $("$PERF" --list-opts); do
		{ MANPAGER=true "$BRPERF" "$option" >/dev/null; } 2>&1 || true
	done >>messages
	assert_between $nr 600 2000
	assert_contains "$(<messages)" "perf's option --kcore is not supported"
	assert_equal "$(grep -E 'unknown option|is ambiguous' messages)" ''
}

@test "report -F chooses and orders the columns as perf does" {
	need_reference_perf
	record_timer
	for options in "-F overhead,sym,sample $NAMED_BY_BOTH" "-F +period -s dso" "-F sample,dso -s comm" \
		"-F dso,overhead" "--fields=overhead,pid" "-s overhead,sym $NAMED_BY_BOTH"; do
		# shellcheck disable=SC2086 # they are several words
		diff <("$PERF" report --stdio $options | rows | sort) <(brperf report $options | rows | sort) ||
			fail "they differ for $options"
	done
	assert_equal "$(brperf report -F dso,overhead | rows)" "$(brperf report -F dso,overhead | rows | LC_ALL=C sort)"
	run -129 brperf report -F overhead,symbl
	assert_contains "$output" "did you mean symbol"
}

@test "report -F + adds keys to the branch table" {
	need_shared
	need_reference_perf
	local options=(-i "$SHARED/example/counters.data" -f --no-group --symfs "$SHARED/example" -n)
	run -0 brperf report "${options[@]}" --sort symbol_from,symbol_to -F +cycles,srcline_from,srcline_to
	assert_matches "$output" 'Samples +Basic Block Cycles +From Source:Line +To Source:Line +Source Symbol +Target Symbol'
	diff <(rows <<<"$output" | cut -d' ' -f1,2) <(brperf report "${options[@]}" \
		--sort symbol_from,symbol_to,cycles,srcline_from,srcline_to | rows | cut -d' ' -f1,2)
}

@test "report --hierarchy has perf's rows, each under its parent" {
	need_reference_perf
	record_timer
	diff <("$PERF" report --stdio "$NAMED_BY_BOTH" --hierarchy -n -s dso,sym | rows | sort) \
		<(brperf report "$NAMED_BY_BOTH" --hierarchy -n -s dso,sym | rows | sort)
	run -0 brperf report -H -s pid,sym --percent-limit 10
	assert_contains "$output" "Pid:Command / Symbol"
	assert_matches "$(rows <<<"$output" | awk '{ printf "%s ", $2 == "[.]" ? $3 : "thread" }')" \
		'^(thread (spin_[ab] )+)+$'
}

@test "report -T adds up each thread, and perf finds the counts of record -s" {
	need_reference_perf
	record_timer -s
	diff <(brperf report -T | sed '1,/PID  *TID/d' | rows | cut -d' ' -f2,3 | sort) \
		<("$PERF" script -F tid,period | awk '{ sum[$1] += $2 } END { for (t in sum) print t, sum[t] }' | sort)
	assert_contains "$("$PERF" evlist -v)" "inherit_stat: 1"
	run -0 brperf script
}

@test "--header -I shows the topology as perf does" {
	need_reference_perf
	record_timer -o ours.data
	"$PERF" record -q -B --no-bpf-event -e task-clock:u -o theirs.data true
	local topology='^# (sibling|CPU |Core ID|node[0-9]| L[0-9]|memory nodes| +[0-9]+ \[|hybrid|.* cpu list)'
	for file in ours.data theirs.data "$SHARED"/recordings/perf.data.{hybrid_topology,branch-4.14,remmap-3.2}; do
		[[ -f $file ]] || continue
		diff <("$PERF" report --header-only -I -f -i "$file" | grep -E "$topology") \
			<(brperf report --header-only -I -f -i "$file" | grep -E "$topology")
	done
	diff <("$PERF" script --header-only -I -i theirs.data | grep -E '^# (sibling|CPU [0-9])') \
		<(brperf script --header-only -I -i ours.data | grep -E '^# (sibling|CPU [0-9])')
}

@test "script -D prints each record, and after a sample its line" {
	record_timer
	brperf script -D -F tid,time,sym,ip >dump
	diff <(grep -A1 '^ \.\.\.\.\.\. dso' dump | grep -v '^ \.\.\.\|^--') <(brperf script -F tid,time,sym,ip)
	diff <(grep PERF_RECORD_ dump) <(brperf report -D | grep PERF_RECORD_)
}

# The fixtures' program runs 3,000,000 trips of 7 instructions, and calls in every fourth.
record_trips() {
	[[ $(uname -m) == x86_64 ]] || skip "the software engine needs x86-64"
	gcc -nostdlib -static -o program "$TOP/tests/fixtures/program.S"
	brperf record -q --engine soft "$@" ./program
}

sum_of_periods() {
	brperf script -F period,event | awk -v name="$1" 'index($2, name) == 1 { sum += $1 } END { print sum }'
}

@test "the guides' names for taken branches count just those in software" {
	for options in "-e BR_INST_RETIRED.NEAR_TAKEN:uppp" "-e br_inst_retired:near_taken" \
		"--pfm-events RETIRED_TAKEN_BRANCH_INSTRUCTIONS:u" "-e cpu/br_inst_retired.near_taken/u"; do
		# shellcheck disable=SC2086 # they are several words
		record_trips --exact -b -c 100003 $options
		# The first jump, the loop's own branch but once, jnz in three trips of four, call and ret.
		assert_equal "$(sum_of_periods '')" $((1 + 2999999 + 2250000 + 2 * 750000))
	done
}

@test "instructions and branch-misses need no -b where there is no PMU" {
	build_standin
	[[ $(uname -m) == x86_64 ]] || skip "the software engine needs x86-64"
	build_workload costs skewed-events.c
	STANDIN_REAL_SOFTWARE=1 run -0 pretend no-pmu "$BRPERF" record --exact -e instructions,branch-misses ./costs
	brperf report -s sym -F overhead,sym --percent-limit 70 | rows | cut -d' ' -f3 >hottest
	assert_equal "$(xargs <hottest)" "many_instructions many_misses"
	STANDIN_REAL_SOFTWARE=1 run -0 pretend no-pmu "$BRPERF" record -e branch-misses ./costs
	assert_matches "${lines[0]}" '^brperf: software engine: .* no PMU'
	assert_lacks "$(brperf evlist -v)" BRANCH_STACK
	record_trips --exact -e instructions
	assert_between "$(sum_of_periods instructions)" $((22500000 - 10)) $((22500000 + 10))
	need_reference_perf
	run -0 "$PERF" report --stdio
	assert_matches "$output" '100\.00% .* program'
}

@test "software recordings know each sample's CPU" {
	[[ $(uname -m) == x86_64 ]] || skip "the software engine needs x86-64"
	cpu=$(awk -F'[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)
	for options in "" "--sample-cpu -g"; do
		# shellcheck disable=SC2086 # they are several words
		brperf record -q --engine soft $options taskset -c "$cpu" "$BATS_FILE_TMPDIR/target" 100
		assert_equal "$(brperf script -c spin-a,spin-b -F cpu | sort -u | xargs)" "$(printf '[%03d]' "$cpu")"
	done
}
