#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load common

PATH=/usr/lib/llvm-19/bin:$PATH

setup_file() {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	cd "$BATS_FILE_TMPDIR" || return
	for kind in pie no-pie; do
		build_workload $kind branchy.c -O2 -gdwarf-4 -Wl,--emit-relocs -$kind
		brperf record -q --engine soft --overhead 90 -e branch-instructions -b -o $kind.data -- ./$kind
	done
	brperf record -q --engine soft --overhead 90 -o group.data -- ./pie
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# with_perf PROGRAM COMMAND...: COMMAND finds PROGRAM under the name perf.
with_perf() {
	ln -sf "$1" "$BATS_TEST_TMPDIR/perf"
	PATH=$BATS_TEST_TMPDIR:$PATH "${@:2}"
}

# Each of these takes BINARY RECORDING [PERF], and prints a profile: from our export without PERF.
by_profgen() {
	if (($# == 3)); then
		with_perf "$3" llvm-profgen --binary="$1" --perfdata="$2" --format=text --output=out
	else
		brperf export -i "$2" --format llvm-profgen -o ranges
		llvm-profgen --binary="$1" --unsymbolized-profile=ranges --use-offset=0 --format=text --output=out
	fi >&2
	cat out && rm out
}

by_bolt() {
	if (($# == 3)); then
		with_perf "$3" perf2bolt "$1" -p "$2" -o out
	else
		brperf export -i "$2" --format bolt -o ranges
		perf2bolt "$1" --pa -p ranges -o out
	fi >&2
	sort out && rm out
}

@test "llvm-profgen gives one profile from our export and from brperf as perf" {
	need_command llvm-profgen
	for kind in pie no-pie; do
		exported=$(by_profgen $kind $kind.data)
		assert_matches "$exported" 'often:[0-9]+ seldom:[0-9]+'
		assert_equal "$(by_profgen $kind $kind.data "$BRPERF")" "$exported"
	done
}

@test "perf2bolt gives one profile from our export and from brperf as perf" {
	need_command perf2bolt
	for kind in pie no-pie; do
		exported=$(by_bolt $kind $kind.data 2>log)
		assert_matches "$exported" '1 main [0-9a-f]+ 1 seldom/1 0 '
		assert_contains "$(<log)" 'mismatching disassembled function contents: 0'
		assert_equal "$(by_bolt $kind $kind.data "$BRPERF")" "$exported"
	done
}

@test "both give the same through perf 6.12, also for a group" {
	need_command llvm-profgen
	need_command perf2bolt
	need_reference_perf
	for tool in by_profgen by_bolt; do
		theirs=$($tool pie pie.data "$PERF")
		assert_equal "$($tool pie pie.data)" "$theirs"
		theirs=$($tool pie group.data "$PERF")
		assert_contains "$theirs" seldom
		assert_equal "$($tool pie group.data "$BRPERF")" "$theirs"
	done
}

@test "create_gcov takes our export, and gcc annotates its blocks and the indirect call" {
	need_command create_gcov
	brperf export -i pie.data --format autofdo -o ranges
	create_gcov --binary=pie --profiler=text --profile=ranges --gcov=app.afdo -gcov_version=2
	if (($(gcc -dumpversion) >= 12)); then
		"$TOP/scripts/gcov-for-gcc12" <app.afdo >converted
		mv converted app.afdo
	fi
	gcc -O2 -g -fauto-profile=app.afdo -fdump-ipa-afdo=dump -c "$WORKLOADS/branchy.c"
	calls=$(brperf export -i pie.data --format bolt |
		awk -v to="$(nm pie | sed -n 's/^0*\(.*\) t seldom$/\1/p')" '$1 == "B" && $3 == to { print $4 }')
	assert_between "$calls" 1 1e9
	assert_contains "$(sed -n '/^unsigned int seldom /,/^}/p' dump)" "[count: $calls]"
	assert_contains "$(<dump)" 'Indirect call counter'
}

@test "Go's compiler takes our pprof, and makes the hot interface call direct" {
	go=${NEW_GO:-go}
	need_command "$go"
	[[ $("$go" help build) == *-pgo* ]] || skip "$go is older than 1.21: set NEW_GO"
	"$go" build -o shapes "$WORKLOADS/shapes.go"
	brperf record -q --engine soft --overhead 50 -o shapes.data -- ./shapes
	brperf export -i shapes.data -o shapes.pprof
	# As -pgo does, but without compiling the runtime again.
	run -0 "$go" build -gcflags="-m -pgoprofile=$PWD/shapes.pprof" -o shapes "$WORKLOADS/shapes.go"
	assert_contains "$output" 'PGO devirtualizing interface call s.area to square.area'
}

@test "llvm-profgen gives one context-sensitive profile from our export and from script" {
	need_command llvm-profgen
	need_command clang-19
	flags=(-O1 -g -fno-unique-internal-linkage-names -fpseudo-probe-for-profiling -pthread "$WORKLOADS/callers.c")
	clang-19 "${flags[@]}" -o probed
	brperf record -q --engine soft --overhead 90 -e taken-branches:u -b -g -o probed.data -- ./probed
	brperf export -i probed.data --format llvm-profgen-cs -o exported.txt
	brperf script -i probed.data --show-mmap-events -F ip,brstack >script.txt
	for way in exported script; do
		llvm-profgen --binary=probed --perfscript=$way.txt --csspgo-preinliner=0 --gen-cs-nested-profile=0 \
			--format=text --output=$way.prof
	done
	diff exported.prof script.prof
	for caller in first second; do
		assert_matches "$(<exported.prof)" "main:[0-9]+ @ $caller:[0-9]+ @ churn\]:[1-9]"
	done
	clang-19 "${flags[@]}" -Werror -fprofile-sample-use=exported.prof -o optimised
}
