#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load common
load lib/callers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	record_callers perf.data
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# in_browser SCRIPT [ARGUMENT...]
in_browser() {
	need_command chromium
	need_command node
	[[ -d $TOP/node_modules/playwright-core ]] || skip "'make node_modules' has not been run"
	CHROMIUM=$(command -v chromium) HOSTILE=$HOSTILE node "$TOP/tests/shell/lib/$1" "${@:2}"
}

# The JSON of all of a page's parts.
parts_of() {
	sed -n 's|^<script type="application/gzip" id="[^"]*">\(.*\)</script>$|\1|p' "$1" |
		while read -r part; do base64 -d <<<"$part" | gunzip; done
}

@test "html: every view works in Chromium, with report's figures, no error and no request" {
	brperf export -o page.html
	brperf report --stdio -t $'\t' --sort sym,dso >functions.txt
	brperf report --stdio -t $'\t' --loops >loops.txt
	brperf report --stdio -t $'\t' --total-cycles >blocks.txt
	brperf annotate --stdio2 --no-source churn >churn.txt
	brperf report -q --stdio -t $'\t' --sort sym --show-total-period >totals
	in_browser tour-profile.js
}

@test "html: diff's page has the answer, the changes and both listings" {
	record_callers more.data 1200
	brperf diff perf.data more.data >diff.txt
	brperf diff --format html perf.data more.data >diff.html
	assert_equal "$(stat -c %a diff.html)" 600
	in_browser tour-diff.js
}

@test "html: speedscope gives report's totals from folded stacks" {
	brperf export --no-inline -o stacks.folded
	brperf report -q --stdio -t $'\t' --sort sym --show-total-period >totals
	in_browser read-in-speedscope.js stacks.folded >speedscope.txt
	python3 "$TOP/tests/shell/lib/same-totals.py" totals lines <speedscope.txt
}

@test "html: the page is as private as its recording, and --no-source leaves the source out" {
	brperf export -o with.html
	brperf export --no-source -o without.html
	assert_equal "$(stat -c %a with.html)" 600
	assert_contains "$(parts_of with.html)" 'x = mix(x + i)'
	assert_lacks "$(parts_of without.html)" 'x = mix(x + i)'
	assert_contains "$(parts_of without.html)" 'callers.c:'
}

@test "html: other people's recordings open in every view" {
	need_shared
	for data in "$SHARED"/example/counters{,-hybrid}.data \
		"$SHARED"/recordings/{perf.data.{callgraph_and_branch-3.8,branch-4.14,i686-3.4},sleep.data}; do
		"$BRPERF_ASAN" export -q -f -i "$data" --binary "$SHARED/example/loop" -o "${data##*/}.other.html"
	done
	in_browser tour-any.js ./*.other.html
}
