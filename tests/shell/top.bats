# SPDX-License-Identifier: GPL-2.0-or-later
# `top` on a program whose phases the test sets.
load common
load lib/tmux

setup_file() {
	build_workload "$BATS_FILE_TMPDIR/phases" two-phases.c
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	[[ $(uname -m) == x86_64 ]] || skip "blocks without LBR need x86-64"
	mkdir tmp
	export TMPDIR=$PWD/tmp
	PHASES=$BATS_FILE_TMPDIR/phases
}

teardown() {
	touch stop
	TMPDIR=/tmp stop_terminal
}

start_top() {
	# shellcheck disable=SC2016 # for the inner shell
	TMPDIR=/tmp start_terminal 120x30 env TMPDIR="$PWD/tmp" \
		sh -c '"$@"; echo "exit $?"; read -r _' sh "$BRPERF" top -d 0.2 "$@"
}

start_program() {
	"$PHASES" >printed 3>&- &
	program=$!
	await test -s printed
	cp "/proc/$program/maps" maps
	brperf record -q -o /dev/null -p $program true || skip "this user may not attach to a process"
}

await() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "in vain: $*" || return
		sleep 0.05
	done
}

has_no_files() {
	[[ ! $(ls tmp) ]]
}

assert_program_is_as_it_was() {
	await has_no_files
	diff maps "/proc/$program/maps"
	grep -qP '^TracerPid:\t0$' "/proc/$program/status"
	touch stop
	wait "$program"
}

@test "top -p follows a change of phase, annotates, and leaves the program as it was" {
	start_program
	start_top -p "$program"
	see 'Time, last 0\.6 s' '▸ *(9[0-9]|100)\.[0-9]+%.* first_phase'
	touch second
	see '▸ *(9[0-9]|100)\.[0-9]+%.* second_phase'
	see_no_more first_phase
	after b 'Blocks, last' '▸.*two-phases\.c:17.* second_phase'
	after a second_phase 'xor'
	after q 'Blocks, last'
	after b 'Time, last'
	after f 'Time, frozen'
	rm second
	after h 'Freeze the table'
	after q '▸.* second_phase'
	after f '▸.* first_phase'
	touch idle
	see 'before it went idle|^ *▸.*(nanosleep|access|usleep|main)'
	rm idle
	after q 'exit 0'
	assert_program_is_as_it_was
}

@test "top leaves the program as it was when it is killed" {
	start_program
	"$BRPERF" top -d 0.2 --stdio -p "$program" >tables 2>/dev/null 3>&- &
	await grep -q first_phase tables
	kill -KILL $!
	assert_program_is_as_it_was
}

@test "top finds a command's children, and prints its output at the end" {
	start_top -- sh -c "'$PHASES'; echo done >&2"
	see '▸.* first_phase'
	see_no_more started
	touch stop
	see 'Time, ended'
	after q '^started' '^finished' '^done' 'exit 0'
	has_no_files
}

@test "top keeps only the last recordings, and its memory stays flat" {
	start_program
	"$BRPERF" top -d 0.1 --keep 2 --stdio -p "$program" >tables 2>/dev/null 3>&- &
	local top=$! usage=()
	has_tables() { (($(grep -c '^# \(Samples\|no samples\)' tables) >= $1)); }
	for tables in 5 25; do
		await has_tables $tables
		usage+=("$(awk '/^RssAnon/ { print $2 }' "/proc/$top/status")")
		assert_between "$(find tmp -name '*.data' | wc -l)" 1 5
		assert_between "$(find "/proc/$top/fd" -type l | wc -l)" 3 20
	done
	assert_between $((usage[1] - usage[0])) -100000 4096
	touch stop
	wait $top
	has_no_files
}

@test "top -a ranks functions by a timer where there is no better source" {
	brperf record -q -a -e cpu-clock true || skip "this user may not sample whole CPUs"
	brperf top -a -d 0.3 --comms phases -- "$PHASES" >tables 2>/dev/null 3>&- &
	await grep -q '% .* first_phase' tables
	touch stop
	wait $!
}

@test "top says what is wrong with its target" {
	run -1 brperf top -p 4194303
	assert_contains "$output" "there is no process 4194303"
	run -1 brperf top no-such-command
	assert_contains "$output" "cannot run 'no-such-command'"
	run -129 brperf top -d 0
	run -129 brperf top --total-cycles -e cycles true
	has_no_files
}
