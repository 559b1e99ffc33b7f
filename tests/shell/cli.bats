# SPDX-License-Identifier: GPL-2.0-or-later
load common

@test "cli: --version names the release" {
	run -0 brperf --version
	assert_matches "$output" '^brperf version [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "cli: a mistyped command gets the nearest one" {
	run -129 brperf reprot
	assert_equal "$output" "brperf: unknown command 'reprot'; did you mean report?"
}

@test "cli: a name that is near none gets no guess" {
	run -1 brperf record -e bogus true
	assert_equal "$output" "brperf: unknown event 'bogus'"
}

@test "cli: a command of perf's is refused by name" {
	run -129 brperf list
	assert_contains "$output" "perf's command 'list' is not supported"
}

@test "cli: without a command it lists them, and fails" {
	run -129 brperf
	assert_contains "$output" '    buildid-list '
	run -129 brperf --no-pager
	run -129 brperf -i perf.data report
	assert_contains "$output" "unknown option '-i'"
}

@test "cli: output that cannot be written is an error" {
	for option in --version -h; do
		# shellcheck disable=SC2016 # the inner shell expands them
		run -1 bash -c '"$0" "$1" >/dev/full' "$BRPERF" "$option"
		assert_contains "$output" 'cannot write the output'
	done
}

@test "cli: --no-pager leaves a recorded program's environment alone" {
	unset PERF_PAGER
	run -0 brperf --no-pager record -q env
	assert_contains "$output" 'PATH='
	assert_lacks "$output" 'PERF_PAGER='
	PERF_PAGER=mine run -0 brperf --no-pager record -q printenv PERF_PAGER
	assert_equal "$output" mine
}

@test "cli: --no-pager keeps a report and a manual page from the pager" {
	need_command script
	brperf record -q true
	export PERF_PAGER='sed s/^/paged:/' BRPERF
	for command in 'report --header-only' 'help evlist'; do
		run -0 script -qec "\"\$BRPERF\" $command" /dev/null
		assert_contains "$output" paged:
		run -0 script -qec "\"\$BRPERF\" --no-pager $command" /dev/null
		assert_lacks "$output" paged:
	done
}

@test "cli: the demo ranks the blocks of its example" {
	run -0 "$TOP/scripts/demo" "$PWD/a folder"
	assert_contains "$output" 'Sampled Cycles%'
	assert_matches "$output" '\[demo\.c:[0-9]+ -> demo\.c:[0-9]+\]'
	sed -n 's|^  .*  \./brperf \(.* -i .*\)|\1|p' <<<"$output" >suggestions
	assert_equal "$(wc -l <suggestions)" 4
	while read -r suggestion; do
		eval "brperf $suggestion" </dev/null >shown
		grep -q 'demo\.c\|sum_shuffled' shown
	done <suggestions
}
