#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The two runs of --exact: what each is given, and when the counts may be called exact.
# shellcheck disable=SC2016,SC2154 # the scripts are for other shells; bats sets $stderr
load common
load lib/soft

EXACT=("$BRPERF" record -N -q --exact --)

setup_file() {
	need_software_engine
	cd "$BATS_FILE_TMPDIR" || return
	build_workload second-run second-run.c
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

# on terminal|socket INPUT COMMAND...
on() {
	timeout -k 5 60 python3 "$BATS_TEST_DIRNAME/lib/on-descriptor.py" "$@"
}

counts_line() {
	brperf report --stdio --total-cycles 2>/dev/null | grep -m 1 '^# Counts'
}

assert_exact() {
	assert_equal "$(counts_line)" '# Counts: exact, for the whole run'
}

# assert_refused CAUSE
assert_refused() {
	assert_contains "$(counts_line)" "# Counts: unmatched, from a run that $1"
}

# differently FIRST SECOND: records a script that does the one, and then the other.
differently() {
	rm -f mark
	"${RECORD[@]}" --exact -- sh -c "if [ -e mark ]; then $2; else : >mark; $1; fi"
}

# One native run and the two of --exact must log the same line.
assert_same_kinds() {
	assert_equal "$(uniq -c kinds | awk '{ print $1 }' | xargs)" 3
	assert_exact
	rm kinds
}

@test "both runs have the kinds of descriptor that a native one has" {
	local way kind
	echo text >input
	for way in '<input >out 2>err' '</dev/null >/dev/null 2>&1' '<&- >&- 2>&-' '>&- 2>err' \
		'<>input >>input 2>&1' '< <(echo) | cat' '2>&1 | cat' '>out 2> >(cat)' '>/dev/full'; do
		bash -c "second-run kinds kinds $way; \"\$@\" second-run kinds kinds $way" - "${EXACT[@]}"
		assert_same_kinds
	done
	for kind in terminal socket; do
		on $kind '' second-run kinds kinds
		on $kind '' "${EXACT[@]}" second-run kinds kinds
		assert_same_kinds
	done
}

@test "the output is shown once, wherever it goes" {
	local script='seq 30000; echo complaint >&2; seq 3' kind
	sh -c "$script" >native 2>&1

	"${EXACT[@]}" sh -c "$script" 2>&1 | cmp - native
	assert_exact
	echo before >log
	"${EXACT[@]}" sh -c "$script" >>log 2>&1
	cmp log <(echo before; cat native)
	assert_exact
	for kind in terminal socket; do
		on $kind '' "${EXACT[@]}" sh -c "$script" | cmp - native
		assert_exact
	done
	"$BRPERF" record -N -q --exact -o - -- sh -c "$script" 2>&1 >perf.data | cmp - native
	assert_exact
}

@test "a reader that leaves ends both runs" {
	run timeout 60 bash -c 'env --default-signal=PIPE "$@" yes 2>err | head -n 1; echo "${PIPESTATUS[0]}"' - "${EXACT[@]}"
	assert_equal "$output" $'y\n141'
}

@test "a child in the background keeps its output, and is not waited for" {
	local script='(until [ -e go ]; do sleep 0.05; done; echo late) & echo early'
	run bash -c '{ timeout 60 "$@"; echo "status $?"; : >go; } | cat' - "${EXACT[@]}" sh -c "$script"
	assert_equal "$output" $'early\nstatus 0\nlate'
}

@test "input that the command does not read stays, and what it reads comes twice" {
	local script='"$@" true; "$@" sh -c "read -r line; echo \$line >>lines"; cat' kind
	local command=(sh -c "$script" - "${EXACT[@]}")
	printf 'a\nb\nc\n' >input

	assert_equal "$("${command[@]}" <input | xargs)" 'b c'
	assert_equal "$("${command[@]}" < <(cat input) | xargs)" 'b c'
	assert_equal "$(on socket $'a\nb\nc\n' "${command[@]}" | xargs)" 'b c'
	assert_equal "$(on terminal $'a\nb\nc\n\4' "${command[@]}" | xargs)" 'b c'
	assert_equal "$(xargs <lines)" 'a a a a a a a a'
}

@test "a long pipe is left at the very byte" {
	seq 300000 >input
	{ "${EXACT[@]}" head -c 1000003; cat; } < <(cat input) | cmp - input
	assert_exact
}

@test "the second run reads in the same pieces, and sees no end that the first did not" {
	local script='dd bs=100 count=1 status=none >>pieces; read -r -t 0.2; echo $? >>pieces'
	mkfifo input
	exec 7<>input
	echo one >&7
	"${EXACT[@]}" bash -c "$script" <input
	assert_equal "$(xargs <pieces)" 'one 142 one 142'
	assert_exact
}

@test "typed input reaches a command however it waits" {
	local how
	for how in poll select epoll; do
		run on terminal $'a\nb\n' sh -c '"$@"; head -n 1' - "${EXACT[@]}" second-run await $how
		assert_equal "$output" $'a\nb'
		assert_exact
	done
	on terminal $'a\nb\n\4' "${EXACT[@]}" sh -c 'cat >>typed'
	assert_equal "$(xargs <typed)" 'a b a b'
}

@test "modes that the first run sets on its input reach the terminal" {
	run on terminal '' sh -c '"$@" stty intr ^T; stty -a' - "${EXACT[@]}"
	assert_contains "$output" 'intr = ^T'
	assert_contains "$output" -extproc
}

@test "other output of the same length is found, in a pipe and in a file" {
	differently 'echo 1' 'echo 2' 2>err | cat
	assert_refused 'wrote other output'
	assert_matches "$(<err)" 'warning: .*not exact.*other output.*/dev/null'
	differently 'echo 1' 'echo 2' >out
	assert_refused 'wrote other output'
	differently 'echo 1; echo 2' 'echo 1' >out
	assert_refused 'wrote other output'
	differently 'echo 1 >&2' : 2>&1 >/dev/null | cat
	assert_refused 'wrote other output'
}

@test "the order of parallel writers, and strangers in a shared log, are no difference" {
	differently 'echo 1; echo 2' 'echo 2; echo 1' | cat
	assert_exact
	differently 'echo 1; echo 2' 'echo 2; echo 1' >out
	assert_exact
	mkfifo wake woken
	in_background sh -c 'read -r _ <wake; echo stranger >>log; echo >woken'
	differently 'echo 1; echo >wake; read -r _ <woken; echo 2' 'echo 1; echo >/dev/null; echo 2' >>log
	assert_equal "$(xargs <log)" '1 stranger 2'
	assert_exact
}

@test "another status, other I/O and other work are found" {
	differently 'exit 0' 'exit 1'
	assert_refused 'ended with another status'
	differently 'second-run spin 400' 'second-run spin 4'
	assert_refused 'did another amount of work'
	differently 'second-run spin 0' 'second-run spin 600'
	assert_refused 'did another amount of work'

	become_ordinary_user
	"${RECORD[@]}" --exact -- sh -c 'n=200; mkdir once || n=100; head -c ${n}0000 /dev/zero' &>/dev/null
	chown "$EUID" perf.data
	assert_refused 'read or wrote another amount'
}

@test "an interrupted second run is kept, and nothing calls it exact" {
	local script='trap "exit 0" TERM; second-run spin 100; mkdir once || { : >second; while :; do :; done; }'
	in_background "$BRPERF" record -N --exact -- sh -c "$script" 2>err
	wait_until test -e second
	kill -TERM $!
	wait $!

	assert_matches "$(<err)" 'warning: .*not exact.*interrupted'
	assert_refused 'was interrupted'
	assert_equal "$(blocks range 'SELECT DISTINCT count_source FROM blocks')" unmatched
	assert_equal "$(blocks range 'SELECT count(*) FROM blocks WHERE confident = 1')" 0
	assert_equal "$(blocks range 'SELECT count(*) FROM blocks WHERE count + 0 > 99000000')" 1
}
