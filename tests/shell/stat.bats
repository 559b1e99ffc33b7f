#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# stat with the kernel's counters, its layouts, and its sums of recordings.
# shellcheck disable=SC2016,SC2154 # the scripts are for other shells; bats sets $stderr
load common
load lib/soft
load lib/standin

export LC_ALL=C

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_standin
	build_workload phases phases.c
	build_workload forbid hazards/forbid.c
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

need_counters() {
	brperf record -q -N -e cpu-clock:u -o probe.data true || skip "perf_event_open is not allowed here"
}

# field N OPTION...: that field of each line of -x.
field() {
	brperf stat -q -x, --log-fd 9 "${@:2}" 9>&1 >/dev/null | cut -d, -f "$1" | xargs
}

# The same for any numbers of the same kind, and whichever run is the slower.
shape() {
	sed -E 's/ *[0-9]+(\.[0-9]+)?/ N/g; s/\([-+] N\)/(N)/; s/[KMG]?\/sec */\/sec/; s/ *\( \+- N% \)//; s/ *#*$//; s/^ *#/#/'
}

@test "the layouts are perf's" {
	local options
	need_counters
	need_reference_perf
	for options in '' '-r 2' '-x,' '-r 2 -x;' '-j' '-j -r 2' '-I 5000' '-I 5000 -x,' '-r 2 --table'; do
		# shellcheck disable=SC2086
		set -- stat $options -e task-clock,page-faults sleep 0.01
		diff <("$PERF" "$@" 2>&1 | shape) <(brperf "$@" 2>&1 | shape)
	done
	set -- stat -e task-clock,page-faults true
	diff <("$PERF" "$@" 2>&1 | awk '/#/ { print index($0, "#"), length }') \
		<(brperf "$@" 2>&1 | awk '/#/ { print index($0, "#"), length }')
}

@test "a PMU's counts are scaled to the time that they were enabled, with perf's ratios" {
	STANDIN_READ='2000000,1,1 4000000,100,100 3000000,100,50 1000,8,8 25,8,8' \
		run -0 pretend no-lbr "$BRPERF" stat -e task-clock,cycles,instructions,branches,branch-misses true
	assert_matches "$output" ' 2\.00 msec task-clock '
	assert_matches "$output" ' 4000000 +cycles +# +2\.000 GHz'
	assert_matches "$output" ' 6000000 +instructions +# +1\.50  insn per cycle +\(50\.00%\)'
	assert_matches "$output" ' 1000 +branches +# +500\.000 K/sec'
	assert_matches "$output" ' 25 +branch-misses +# +2\.50% of all branches'
	assert_lacks "$output" '['
}

@test "with a PMU the defaults are perf's, groups hold, and each kind of core has its line" {
	pretend no-lbr "$BRPERF" stat -x, -d -o counts true
	assert_equal "$(tail -n +3 counts | cut -d, -f3 | xargs)" \
		'task-clock context-switches cpu-migrations page-faults cycles instructions branches branch-misses L1-dcache-loads L1-dcache-load-misses LLC-loads LLC-load-misses'
	STANDIN_LOG=log pretend no-lbr "$BRPERF" stat -e '{cycles,instructions},branches' true
	assert_equal "$(awk '/pid=task/ { print $4 }' log | xargs)" 'leader member leader'
	run -0 pretend hybrid "$BRPERF" stat -x, -e instructions true
	assert_equal "$(cut -d, -f3 <<<"$output" | xargs)" 'cpu_atom/instructions/ cpu_core/instructions/'
	STANDIN_PARANOID=2 run -0 pretend no-lbr "$BRPERF" stat -x, -e cycles true
	assert_contains "$output" ',cycles:u,'
}

@test "-r gives the mean and its standard error, between --pre and --post" {
	STANDIN_READ='100,1,1 200,1,1 300,1,1' run -0 pretend no-lbr "$BRPERF" stat -x, -r 3 -e cycles \
		--pre 'echo pre >>log' --post 'echo post >>log' sh -c 'echo run >>log'
	# 100 / sqrt(3) / 200
	assert_equal "$(cut -d, -f1,4 <<<"$output")" '200,28.87%'
	assert_equal "$(xargs <log)" 'pre run post pre run post pre run post'
	run -1 brperf stat -e task-clock --pre false touch ran
	[[ ! -e ran ]]
}

@test "software events cover children, with or without perf_event_open" {
	local touch='head -c 20000000 /dev/zero | tail -c 20000000 >/dev/null; true' few many
	few=$(field 1 -e page-faults true)
	many=$(field 1 -e page-faults sh -c "$touch")
	assert_between $((many - few)) 4800 9000
	run -0 forbid perf_event_open "$BRPERF" stat -x, -e page-faults,cpu-migrations sh -c "$touch"
	assert_between $((${output%%,*} - few)) 4800 9000
	assert_contains "$output" '<not supported>,,cpu-migrations'
}

@test "-p counts until the process ends, and -I until its count" {
	need_counters
	mkfifo go
	in_background sh -c 'read -r _ <go; exec phases 20 >/dev/null'
	run -0 timeout 60 "$BRPERF" stat -x, -e task-clock -p $! -- sh -c 'echo >go; exec sleep 100'
	assert_between "${output%%,*}" 10 60000
	run -0 timeout 60 "$BRPERF" stat -x, -e task-clock -I 20 --interval-count 3 sleep 100
	assert_equal "${#lines[@]}" 3
	run -0 timeout 60 "$BRPERF" stat -e task-clock --timeout 20 sleep 100
}

@test "--control switches the kernel's counters" {
	local script='echo enable >ctl; head -c 5 ack; $0; echo disable >ctl; head -c 5 ack; $1'
	local touch='dd if=/dev/zero of=/dev/null bs=20M count=1 status=none'
	need_counters
	grep -q '\[always\]' /sys/kernel/mm/transparent_hugepage/enabled && skip "huge pages hide the faults"
	((EUID == 0)) || skip "the faults are the kernel's, which only root may count"
	mkfifo ctl ack
	set -- 1 -e page-faults -D -1 --control fifo:ctl,ack sh -c "$script"
	assert_between "$(field "$@" "$touch" true)" 5120 7000
	assert_between "$(field "$@" true "$touch")" 1 2000
	assert_equal "$(field 1 -e page-faults -D -1 true)" '<not counted>'
}

@test "the status is the command's, and no file is lost to a mistake" {
	run -7 brperf stat sh -c 'exit 7'
	run -143 brperf stat sh -c 'kill $$'
	echo old >counts
	run -127 brperf stat -o counts ./absent
	run -1 brperf stat -o counts -e no-such-event true
	assert_equal "$(<counts)" old
	brperf stat -o counts --append -x, -e task-clock true
	assert_equal "$(head -n 1 counts)" old
	cp "$(command -v phases)" program
	run -129 brperf stat -o program true
	run -129 brperf stat -i ./program true
	assert_contains "$output" --no-inherit
}

@test "-i sums the periods that perf sums" {
	need_shared
	need_reference_perf
	set -- -f -i "$SHARED/example/counters.data"
	assert_equal "$(brperf stat -x, "$@" | cut -d, -f1 | xargs)" \
		"$("$PERF" script "$@" -F event,period | awk '!($2 in sum) { order[n++] = $2 } { sum[$2] += $1 }
			END { for (i = 0; i < n; i++) printf "%.0f\n", sum[order[i]] }' | xargs)"
}
