#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load common
load lib/callers

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	record_callers perf.data
	brperf report -q --stdio -t $'\t' --sort sym --show-total-period >totals
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

same_totals() {
	python3 "$TOP/tests/shell/lib/same-totals.py" totals "$1"
}

line_of() {
	grep -n -m 1 -F "$1" "$WORKLOADS/callers.c" | cut -d : -f 1
}

@test "export: the output's name gives the format, and an unknown extension is refused" {
	for pair in a.html:html A.SVG:svg a.folded:folded a.pb.gz:pprof default.pgo:pprof \
		callgrind.out.7:callgrind a.callgrind:callgrind a.csv:csv plain:csv; do
		brperf export -q -o "${pair%:*}"
		brperf export -q --format "${pair#*:}" | cmp - "${pair%:*}"
	done
	run -129 brperf export -o a.xlsx
	assert_contains "$output" "'.xlsx' names no format"
	[[ ! -e a.xlsx ]]
	brperf export --format csv -o a.xlsx
}

@test "export: flamegraph.pl gives report's totals from folded stacks" {
	[[ -e $FLAMEGRAPH ]] || skip "flamegraph.pl (libdevel-nytprof-perl) is not installed"
	brperf export --format folded --no-inline | perl "$FLAMEGRAPH" --minwidth 0 --width 1000000 |
		same_totals flamegraph
	assert_contains "$(brperf export --format folded)" ';churn;mix_[i] '
	assert_equal "$(brperf export --format folded -S churn --no-inline | grep -vc ';churn [0-9]*$')" 0
	run -1 brperf export --format folded -S nothing
	assert_contains "$output" 'no time was spent in the chosen code'
}

@test "export: the SVG is XML with report's totals, and names stay text" {
	brperf export --format svg >flame.svg
	same_totals svg <flame.svg
	assert_lacks "$(<flame.svg)" '<img'
}

@test "export: go tool pprof gives report's totals, inlined frames, start lines and build-ids" {
	need_command go
	brperf export -o cpu.pprof
	go tool pprof -top -noinlines -symbolize=none -unit=ns -nodefraction=0 cpu.pprof | same_totals pprof
	run -0 go tool pprof -raw -symbolize=none cpu.pprof
	assert_matches "$output" " mix [^ ]*/callers.c:$(line_of 'x / 7')(:0)? s=$(line_of 'long mix(')
 +churn [^ ]*/callers.c:$(line_of 'x = mix(')(:0)? s=$(line_of 'void churn(')"
	assert_matches "$output" $'Mappings\n'"1: [^ ]* $PWD/callers $(brperf buildid-list -i callers) "
	assert_contains "$output" 'comm:[<b>&"a;b]'
}

@test "export: callgrind_annotate gives report's totals" {
	need_command callgrind_annotate
	brperf export -o callgrind.out
	callgrind_annotate --show=Time --sort=Time --threshold=100 --show-percs=no --auto=no callgrind.out \
		2>warnings | same_totals callgrind
	assert_equal "$(<warnings)" ''
}

@test "export: call stacks reach each format" {
	need_command callgrind_annotate
	folded=$(brperf export --format folded --no-inline)
	for caller in first second; do
		time=$(awk "/;main;${caller}[; ]/"' { sum += $NF } END { print sum }' <<<"$folded")
		assert_matches "$folded" ";main;$caller;churn [1-9]"
		inclusive=$(brperf export --format callgrind |
			callgrind_annotate --inclusive=yes --show=Time --sort=Time --threshold=100 --auto=no /dev/stdin |
			awk "/:$caller /"' { gsub(/,/, ""); print $1 }')
		assert_between "$inclusive" $((time - 100)) $((time + 100))
	done
}

@test "export: from --exact, callgrind has the program's calls and jumps" {
	need_command callgrind_annotate
	brperf record -q --exact -o exact.data -- ./callers 20
	brperf export -i exact.data -o exact.callgrind
	run -0 callgrind_annotate --tree=caller --show=Ir --sort=Ir --threshold=100 --auto=no exact.callgrind
	assert_contains "$output" ':first (4,000x)'
	assert_contains "$output" ':second (2,000x)'
	# Of the 500 steps of each call, 8 store.
	assert_matches "$(<exact.callgrind)" "jcnd=($((6000 * 492))|$((6000 * 8)))/$((6000 * 500)) "
}
