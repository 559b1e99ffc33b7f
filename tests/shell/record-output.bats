#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# No recording gets lost, on either engine: neither the new one nor those that were there.
# shellcheck disable=SC2154,SC2030,SC2031 # run sets stderr and output, in each test anew
load common
load lib/soft

setup_file() {
	need_software_engine
	export PLAIN=$BATS_FILE_TMPDIR/plain
	build_workload "$PLAIN" hazards/plain.c
}

WAIT='touch ready; until [ -e gate ]; do sleep 0.02; done; rm ready gate'

# for_each_engine FUNCTION: calls it in an empty folder, with record's command line in REC.
for_each_engine() {
	local options all=('--engine soft' '--engine soft -z')
	! brperf record --check | grep -q '^timer samples: *yes' || all+=(-ecpu-clock '-ecpu-clock -z')
	for options in "${all[@]}"; do
		echo "with $options"
		cd "$(mktemp -dp "$BATS_TEST_TMPDIR")" || return
		read -ra REC <<<"record -q -N $options"
		REC=("$BRPERF" "${REC[@]}")
		"$1"
	done
}

files() {
	find . -mindepth 1 -printf '%P\n' | LC_ALL=C sort | xargs
}

# assert_whole FILE: it is finished, and has the samples of $PLAIN.
assert_whole() {
	run --separate-stderr -0 brperf script -i "$1" -F comm
	assert_lacks "$stderr" unfinished
	assert_contains "$output" plain
}

mistype() {
	run -127 "${REC[@]}" ./no-such-program
	assert_equal "$(files)" ''
	echo new >perf.data
	echo old >perf.data.old
	: >empty
	run -127 "${REC[@]}" ./no-such-program
	run -126 "${REC[@]}" ./empty
	run -127 "${REC[@]}" -o empty ./no-such-program
	run -1 "${REC[@]}" -p 4194304
	assert_equal "$(files): $(cat ./* | xargs)" 'empty perf.data perf.data.old: new old'
}

@test "a recording that never begins leaves every file as it was" {
	for_each_engine mistype
	run -127 "${RECORD[@]}" --exact ./no-such-program
	assert_equal "$(cat ./* | xargs)" 'new old'
}

record_twice_at_once() {
	for _ in 'no file' 'an earlier one'; do
		in_background "${REC[@]}" sh -c "$WAIT; $PLAIN"
		wait_until test -e ready
		run -1 "${REC[@]}" touch ran
		assert_contains "$output" "another recorder is writing perf.data"
		touch gate
		wait $!
		assert_whole perf.data
	done
	assert_whole perf.data.old
	assert_equal "$(files)" 'perf.data perf.data.old'
}

@test "a second recorder on the same file is refused" {
	for_each_engine record_twice_at_once
}

take_the_file_away() {
	"${REC[@]}" sh -c "$PLAIN; rm perf.data"
	assert_whole perf.data
	run -1 "${REC[@]}" -o taken sh -c "$PLAIN; rm taken; echo theirs >taken"
	assert_contains "$output" "the recording is in taken.1"
	assert_whole taken.1
	assert_equal "$(<taken)" theirs
	mkdir perf.data.old
	run -1 "${REC[@]}" "$PLAIN"
	assert_matches "$output" "cannot keep perf.data as perf.data.old.*is in perf.data.1"
	assert_whole perf.data.1
}

@test "a recording survives the loss of its name" {
	for_each_engine take_the_file_away
}

write_through_links() {
	ln -s target link
	"${REC[@]}" -o link "$PLAIN" >/dev/null
	[[ -L link ]]
	assert_whole target
}

@test "a link to a new file stays a link" {
	for_each_engine write_through_links
}

# kill_recorder OPTION...: kills it with its whole process group, once it has samples.
kill_recorder() {
	in_background setsid "${REC[@]}" "$@" sh -c "HAZARD_MS=1000 $PLAIN >&2; $WAIT"
	wait_until test -e ready
	kill -KILL -- -$!
	wait $! || true
	rm ready
}

get_killed() {
	echo precious >perf.data
	kill_recorder
	run --separate-stderr -0 brperf script -F comm
	assert_contains "$output" plain
	assert_contains "$stderr" unfinished
	assert_equal "$(files): $(<perf.data.old)" 'perf.data perf.data.old: precious'

	mkfifo pipe
	in_background sh -c 'cat <pipe >stream'
	local reader=$!
	kill_recorder -o - >pipe
	wait "$reader"
	run --separate-stderr -0 brperf script -i stream -F comm
	assert_contains "$output" plain
	[[ ${REC[*]} != *soft* ]] || assert_contains "$stderr" unfinished
}

@test "a killed recorder leaves its samples, compressed or in a pipe too" {
	for_each_engine get_killed
}

stream_once() {
	"${REC[@]}" -o - "$PLAIN" | cat >stream
	assert_whole stream
	assert_equal "$(grep -oa PERFILE2 stream)" PERFILE2
	run --separate-stderr -127 "${REC[@]}" -o - ./no-such-program
	[[ ${REC[*]} != *soft* ]] || assert_equal "$output" ''
}

@test "a recorder that is not killed sends one stream" {
	for_each_engine stream_once
}

@test "a kill in the last pass leaves the early stacks, and no other file" {
	gcc -D_GNU_SOURCE -shared -fPIC -o kill.so "$BATS_TEST_DIRNAME/lib/kill-in-last-pass.c"
	for option in -q -z; do
		cd "$(mktemp -dp "$BATS_TEST_TMPDIR")"
		run -137 env LD_PRELOAD="$BATS_TEST_TMPDIR/kill.so" "$BRPERF" record --engine soft -N \
			$option "${STRESS[@]}" env -u LD_PRELOAD "$PLAIN"
		assert_equal "$(files)" perf.data
		assert_stacks_in churn
	done
}
