#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The hardware engine on the real kernel, with events that need no PMU; and record's options.
# shellcheck disable=SC2154,SC2030,SC2031 # run sets stderr and status, in each test anew
load common
load lib/standin

setup_file() {
	export SPIN=$BATS_FILE_TMPDIR/spin
	build_workload "$SPIN" spin-threads.c -fno-omit-frame-pointer
}

teardown() {
	local pid
	for pid in $(jobs -rp); do
		[[ " ${started[*]} " != *" $pid "* ]] || kill "$pid" 2>/dev/null || true
	done
}

need_timer() {
	"$BRPERF" record --check | grep -q '^timer samples: *yes' || skip "perf_event_open is forbidden here"
}

# start COMMAND...: in the background, as $!.
start() {
	"$@" 3>&- &
	started+=($!)
}

# await COMMAND...: until it succeeds.
await() {
	for _ in {1..3000}; do
		! "$@" || return 0
		sleep 0.02
	done
	fail "gave up waiting for: $*"
}

# profile TOOL FILE: "thread function" and its samples, a line each.
profile() {
	"$1" script -G -i "$2" -F comm,ip,sym | awk '{ n[$1 " " $3]++ } END { for (key in n) print key, n[key] }' | sort
}

perf_with_cache() {
	"$PERF" --buildid-dir "$PERF_BUILDID_DIR" "$@"
}

# Each thread of spin-threads ran for 200 or 300 ms, with a sample each millisecond.
assert_both_spin() {
	local table
	table=$(profile "$BRPERF" "$1")
	assert_between "$(awk '$1 == "spin-a" && $2 == "spin_a" { print $3 }' <<<"$table")" 100 600
	assert_between "$(awk '$1 == "spin-b" && $2 == "spin_b" { print $3 }' <<<"$table")" 100 600
	need_reference_perf
	assert_equal "$(grep ' spin_' <<<"$table")" "$(profile perf_with_cache "$1" | grep ' spin_')"
}

@test "cpu-clock on a command's threads" {
	need_timer
	run -0 "$BRPERF_ASAN" record -e cpu-clock -c 1000000 -g "$SPIN" 200
	assert_contains "$output" "plain samples"
	assert_both_spin perf.data
}

@test "cpu-clock on a running process, until it exits" {
	need_timer
	start "$SPIN" 200 gate
	await test -e gate.ready
	start "$BRPERF_ASAN" record -e cpu-clock -c 1000000 -p $! 2>log
	await grep -q timer log
	touch gate
	wait $!
	assert_both_spin perf.data
}

@test "-D delays the samples, but not the maps" {
	need_timer
	run -0 brperf record -e cpu-clock -D 600000 "$SPIN" 20
	assert_contains "$output" "wrote 0 samples"
	brperf record -e cpu-clock -c 1000000 -D 1 "$SPIN" 300
	assert_both_spin perf.data
}

@test "-t records that thread alone" {
	need_timer
	start "$SPIN" 200 gate
	await test -e gate.ready
	local task
	task=$(dirname "$(grep -l spin-b /proc/$!/task/*/comm)")
	brperf record -e cpu-clock -t "${task##*/}" -- sh -c 'touch gate; exec sleep 60'
	assert_equal "$(brperf script -F comm | sort -u | xargs)" spin-b
}

@test "a tracepoint fires exactly as often as it is hit, for a command and for -p" {
	need_timer
	need_tracepoint raw_syscalls/sys_enter
	need_reference_perf
	local number
	number=$(gcc -E -P -include sys/syscall.h - <<<SYS_getppid | tail -1)
	brperf record -e raw_syscalls:sys_enter,sched:sched_process_exit,raw_syscalls:sys_exit "$SPIN" 0
	assert_equal "$("$PERF" script | grep -c "spin-[ab] .*sys_enter: NR $number ")" 200
	assert_equal "$("$PERF" script | grep -c "sched_process_exit: comm=spin")" 3
	start "$SPIN" 0 gate
	await test -e gate.ready
	brperf record -e raw_syscalls:sys_enter -p $! -o - -- sh -c 'touch gate; exec sleep 60' >piped
	assert_equal "$("$PERF" script -i - <piped | grep -c "spin-[ab] .*sys_enter: NR $number ")" 200
}

@test "-o - keeps the command's output out of the recording" {
	need_timer
	brperf record -e cpu-clock -c 1000000 -z -o - sh -c "echo words; exec $SPIN 200" >piped 2>log
	assert_contains "$(<log)" words
	assert_both_spin piped
}

@test ":S follows new threads, or says that the kernel is too old; --inherit always does" {
	need_timer
	run -0 brperf record -e '{cpu-clock,task-clock}:S' "$SPIN" 100
	if printf '%s\n' 6.12 "$(uname -r)" | sort -CV; then
		assert_contains "$(profile "$BRPERF" perf.data)" "spin-b spin_b"
	else
		assert_contains "$output" "--inherit follows them"
	fi
	brperf record -e '{cpu-clock,task-clock}:S' --inherit "$SPIN" 100
	assert_contains "$(profile "$BRPERF" perf.data)" "spin-b spin_b"
}

@test "the command keeps its streams, signals, limits and status" {
	need_timer
	local show='grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -Sn; ls /proc/self/fd; cat; exit 7'
	ulimit -Sn 200
	run -7 env --ignore-signal=HUP,CHLD --block-signal=USR1 sh -c "$show" <<<input
	local native=$output
	run -7 env --ignore-signal=HUP,CHLD --block-signal=USR1 "$BRPERF" record -q -e cpu-clock sh -c "$show" <<<input
	assert_equal "$output" "$native"
	run -143 brperf record -e cpu-clock sh -c 'kill $$'
}

@test "a command that cannot run leaves the old recordings alone" {
	need_timer
	echo kept >perf.data
	run -127 brperf record -e cpu-clock no-such-command
	assert_contains "$output" "cannot run 'no-such-command': no such command in PATH"
	run -126 brperf record -e cpu-clock ./perf.data
	assert_equal "$(cat perf.data*)" kept
	run -1 brperf record -e cpu-clock -o missing/file touch ran
	[[ ! -e ran ]]
}

has_samples() {
	[[ $("$BRPERF" script -F comm 2>/dev/null) == *spin-* ]]
}

@test "SIGINT and SIGTERM finish the file and end the command" {
	need_timer
	for signal in INT TERM; do
		rm -f perf.data
		start env --default-signal=INT "$BRPERF" record -e cpu-clock "$SPIN" 60000
		await has_samples
		kill -$signal $!
		wait $! || status=$?
		assert_equal "$status" $((128 + $(kill -l $signal)))
		assert_contains "$(brperf buildid-list)" "$SPIN"
	done
}

@test "after SIGKILL the file opens and the program runs on" {
	need_timer
	start "$BRPERF" record -e cpu-clock sh -c "$SPIN 50; until [ -e gate ]; do sleep 0.05; done; touch done"
	await has_samples
	kill -KILL $!
	touch gate
	await test -e "done"
	has_samples
}

@test "when the output cannot grow, the command finishes and what was written opens" {
	need_timer
	# The record that names the program could else be in another CPU's buffer, past the cut.
	stay_on_one_cpu
	run -1 bash -c 'ulimit -f 16; exec "$@"' - "$BRPERF" record -e cpu-clock -F 10000 sh -c "$SPIN 300; touch done"
	assert_contains "$output" "File too large"
	[[ -e "done" ]]
	has_samples
}

@test "a sampled binary outlives its removal in the build-id cache, unless -N" {
	need_timer
	export PERF_BUILDID_DIR=$PWD/cache
	cp "$SPIN" copy
	brperf record -N -e cpu-clock ./copy 50
	[[ ! -e cache/.build-id ]]
	# It is gone before the recording ends.
	brperf record -e cpu-clock -c 1000000 sh -c './copy 200 gate & until [ -e gate.ready ]; do sleep 0.05; done
		sleep 0.5; rm copy; touch gate; wait'
	assert_both_spin perf.data
}

@test "a binary in another mount namespace is cached, not the host's of that name" {
	need_timer
	unshare -rm true 2>/dev/null || skip "mount namespaces are forbidden here"
	export PERF_BUILDID_DIR=$PWD/cache
	mkdir inside
	cp /bin/true inside/program
	brperf record -e cpu-clock -c 1000000 unshare -rm sh -c \
		"mount -t tmpfs none inside && cp $SPIN inside/program && inside/program 200 && sleep 0.5"
	assert_both_spin perf.data
}

@test "real branch records: brperf and perf both find the hot loops" {
	"$BRPERF" record --check | grep -q '^hardware engine: *yes' ||
		skip "this machine has no branch records (LBR, BRS or BRBE): see brperf record --check"
	brperf record --engine hw "$SPIN" 500
	assert_matches "$(brperf report --total-cycles --stdio | grep -v '^#' | grep . | head -2)" 'spin'
	need_reference_perf
	assert_matches "$("$PERF" script -F brstacksym | head -1000)" 'spin_[ab]\+0x[0-9a-f]+/spin_[ab]'
}

# misuse MESSAGE ARGUMENT...
misuse() {
	run --separate-stderr "$BRPERF_ASAN" record "${@:2}"
	((status == 1 || status == 129)) || fail "status $status for: ${*:2}"
	assert_contains "$stderr" "$1"
	assert_equal "${#stderr_lines[@]}" 1
}

@test "bad options get one line" {
	misuse "nothing to record"
	misuse "column 9 of '{cycles:<HERE>x}': unknown modifier 'x'" -e '{cycles:x}' true
	misuse "did you mean branch-misses?" -e branch-mises true
	misuse "did you mean any_call?" -j any_cal true
	misuse "give one" -F 10 -c 10 true
	misuse "positive" -c 0 true
	misuse "size such as 4M" -m 99G true
	misuse "there is no process 4194304" -e cpu-clock -p 4194304
	misuse "no CPU 65535" -e cpu-clock -C 65535 true
	misuse "did you mean dwarf" --call-graph dwraf true
	misuse "from 1 to 65528" --call-graph dwarf,70000 true
	misuse "cannot count cpu-clock" --engine soft -e cpu-clock true
	misuse "--exact needs the software engine" --engine hw --exact true
	misuse "not supported" --switch-output true
}
