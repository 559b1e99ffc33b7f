#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The terminal and signals are as without the recorder. An interactive shell does the job control.
# shellcheck disable=SC2016 # the shell in the terminal expands these
load common
load lib/tmux

setup_file() {
	build_workload "$BATS_FILE_TMPDIR/interactive" interactive.c
}

teardown() {
	stop_terminal
}

# Leaves a shell in which $record starts a recording, by each engine in turn, and runs a scene in it.
with_each_engine() {
	local engines=()
	[[ $(uname -m) != x86_64 ]] || engines+=("--engine soft")
	! brperf record --check | grep -q '^timer samples: *yes' || engines+=("-e cpu-clock")
	((${#engines[@]})) || skip "neither engine works here"
	cp "$BATS_FILE_TMPDIR/interactive" "$BRPERF" .
	for engine in "${engines[@]}"; do
		rm -f perf.data
		start_terminal 100x40 env PS1='ready> ' HISTFILE=/dev/null \
			record="./${BRPERF##*/} record -q -N $engine --" bash --norc -i
		see '^ready>'
		"$1"
		type_line 'echo "shell $((6 * 7))"'
		see 'shell 42$'
		brperf report --header-only >/dev/null
	done
}

survive_ctrl_c() {
	type_line '$record ./interactive repl'
	see '^listening'
	after C-c 'signal 1$'
	after C-c 'signal 2$'
	after C-c 'signal 3$'
	type_line 'for the program'
	see '^read "for the program" after 3 signals'
}

suspend_itself() {
	type_line '$record ./interactive suspend'
	see 'Stopped'
	type_line 'fg'
	see '^listening'
	type_line 'again'
	see '^read "again" after 0 signals'
}

suspend_by_key() {
	type_line '$record ./interactive repl'
	see '^listening'
	after C-z 'Stopped'
	type_line 'fg'
	type_line 'again'
	see '^read "again" after 0 signals'
}

# Queued signals do not merge, so a repeated one shows in the count.
signal_once() {
	type_line '$record ./interactive count &'
	see 'listening'
	type_line 'kill -RTMIN %1'
	see 'signal 1$'
	type_line 'kill -RTMIN $!'
	see 'signal 2$'
	type_line 'kill -RTMAX $!; wait'
	see 'ended after 2 signals'
}

end_a_loop() {
	type_line 'bash -c "for i in 1 2; do $record ./interactive wait; echo went-on; done"'
	see '^listening'
	press C-c
	type_line 'echo "status $?"'
	see 'status 130$'
	see_no_more 'went-on$'
}

@test "a command that survives Ctrl-C keeps the terminal" { with_each_engine survive_ctrl_c; }
@test "a command that suspends itself suspends the job" { with_each_engine suspend_itself; }
@test "Ctrl-Z suspends the job, and fg resumes it" { with_each_engine suspend_by_key; }
@test "a signal for the job, or for the recorder, arrives once" { with_each_engine signal_once; }
@test "Ctrl-C ends a shell loop of recordings" { with_each_engine end_a_loop; }
