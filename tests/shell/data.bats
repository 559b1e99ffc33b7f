# SPDX-License-Identifier: GPL-2.0-or-later
# The reader and the writer against perf 6.12, and what prints a recording's header.
load common

setup_file() {
	local objects=${BUILD_DIR:-$TOP/build}/obj/util
	local sources=("$TOP"/util/{data,base}/*.c)
	sources=("${sources[@]/#"$TOP/util"/"$objects"}")
	build_workload "$BATS_FILE_TMPDIR/recode" recode.c "${sources[@]/%.c/.o}" \
		-lzstd -ltraceevent -lm
}

recode() {
	"$BATS_FILE_TMPDIR/recode" "$@"
}

EXAMPLE=$SHARED/example/counters.data
FIELDS=comm,pid,tid,time,event,period,ip,sym,brstack

# Event names are not lined up for a stream.
squeeze() {
	tr -s ' '
}

# same_as_perf FILTER ARGUMENT...: both tools' output goes through the sed script FILTER.
same_as_perf() {
	diff <("$PERF" "${@:2}" 2>/dev/null | sed -E "$1") <(brperf "${@:2}" 2>/dev/null | sed -E "$1") ||
		fail "differs from perf: ${*:2}"
}

# The real files, but for those that perf 6.12 cannot read, and streams, which it reads in part.
each_file() {
	find "$SHARED/recordings/" "$SHARED/example/" -name '*data*' ! -name '*compressed2*' ! -name '*piped*'
}

# refused TEXT COMMAND...: it fails with one line on stderr that holds TEXT.
refused() {
	local status=0
	"${@:2}" >stdout 2>stderr || status=$?
	assert_equal "$status" 1
	assert_equal "$(wc -l <stderr)" 1
	assert_contains "$(cat stderr)" "$1"
}

@test "perf and brperf read the same samples from every format that we write" {
	need_shared
	need_reference_perf
	"$PERF" script -f -i "$EXAMPLE" -F $FIELDS | squeeze >expected
	[[ -s expected ]]
	for format in plain pipe zstd swap 'pipe zstd' 'swap zstd'; do
		echo "$format"
		# shellcheck disable=SC2086 # a list of words
		recode "$EXAMPLE" copy $format
		"$PERF" script -i copy -F $FIELDS | squeeze | cmp - expected
		brperf script -i copy -F $FIELDS | squeeze | cmp - expected
	done
}

@test "standard input takes a stream or a file, through a pipe or not" {
	need_shared
	brperf script -f -i "$EXAMPLE" -F $FIELDS | squeeze >expected
	recode "$EXAMPLE" - zstd | brperf script -i - -F $FIELDS | squeeze | cmp - expected
	recode "$EXAMPLE" - swap | brperf script -F $FIELDS | squeeze | cmp - expected
	brperf script -i - -F $FIELDS <"$EXAMPLE" | squeeze | cmp - expected
	brperf script -i <(cat "$EXAMPLE") -F $FIELDS | squeeze | cmp - expected
}

@test "a directory of perf record --threads reads as in perf, compressed too" {
	need_reference_perf
	for compress in --no-buildid-cache -z; do
		rm -rf threads
		# shellcheck disable=SC2016 # the inner shell expands it
		"$PERF" record -q -N -o threads --threads $compress -e cpu-clock:u -F 5000 -- \
			bash -c 'for j in 1 2; do for ((i = 0; i < 50000; i++)); do :; done & done; wait' ||
			skip "perf cannot record here"
		same_as_perf '' script -i threads -F comm,tid,time,ip,dso
		[[ $(brperf script -i threads -F ip | wc -l) -gt 10 ]]
	done
}

@test "an unfinished or cut recording keeps its event names and counters" {
	need_shared
	brperf report -f -i "$EXAMPLE" --total-cycles --stdio >expected
	recode "$EXAMPLE" killed unfinished
	brperf report -i killed --total-cycles --stdio 2>stderr | cmp - expected
	assert_contains "$(cat stderr)" 'killed is unfinished'

	recode "$EXAMPLE" whole
	head -c -300 whole >short
	refused 'short is cut short' brperf evlist -g -i short
	assert_equal "$(cat stdout)" '{branch-instructions:ppp,branch-misses}'
}

@test "a cut file gives what precedes the cut, and then one error" {
	need_shared
	# The samples start at byte 584 and take 1136 bytes each; each counts for two events.
	head -c $((584 + 100 * 1136 + 500)) "$EXAMPLE" >short
	refused 'short is cut short at byte 114684' brperf script -i short -F ip,brstack
	brperf script -f -i "$EXAMPLE" -F ip,brstack | sed -n 1,200p | cmp - stdout
}

@test "what is no recording gets one clear line" {
	: >empty
	echo 'some text, long enough for a header' >text
	printf 'PERFILE2\x68\0\0\0\0\0\0\0\1' >stub
	mkdir folder
	refused 'there is no perf.data here' brperf evlist </dev/null
	refused 'cannot open absent: No such file' brperf evlist -i absent
	refused 'empty is empty' brperf evlist -i empty
	refused 'text is not a perf.data file' brperf buildid-list -i text
	refused 'stub is cut short inside its header' brperf evlist -i stub
	refused 'folder is a directory without a recording' brperf evlist -i folder
	refused 'is not a perf.data file' brperf evlist -i /dev/zero
}

@test "another user's file needs -f" {
	need_shared
	((EUID == 0)) || skip "only root can give a file away"
	install -o 12345 "$EXAMPLE" theirs
	refused 'use -f' brperf evlist -i theirs
	brperf evlist -f -i theirs
}

@test "every real recording reads to its end under the sanitizers" {
	need_shared
	[[ -x $BRPERF_ASAN ]] || skip "the sanitized brperf is not built"
	for file in "$SHARED"/recordings/*data*; do
		"$BRPERF_ASAN" report -f -D -i "$file" >dump
		grep -q 'PERF_RECORD_SAMPLE' dump
	done
}

@test "evlist and buildid-list print what perf does" {
	need_shared
	need_reference_perf
	while read -r file; do
		same_as_perf 's/brperf/perf/' evlist -f -g -i "$file"
		# perf looks PMU types and tracepoint numbers up on the machine that reads.
		same_as_perf 's/brperf/perf/; s/(type: [0-9]+|config: 0x[0-9a-f]+) \([a-z][^)]*\)/\1/g' \
			evlist -f -v -i "$file"
		same_as_perf '' buildid-list -f -i "$file"
	done < <(each_file)
	same_as_perf 's/brperf/perf/' evlist -f -F -i "$EXAMPLE"
	same_as_perf '' evlist -f --trace-fields -i "$SHARED/recordings/user_events.perf.data"
	same_as_perf '' buildid-list -f -H -i "$SHARED/recordings/perf.data.callgraph_and_branch-3.8"
}

@test "buildid-list gives an ELF file's build-id" {
	echo 'int main(void) { return 0; }' | gcc -x c -o program -Wl,--build-id=0x0123456789abcdef -
	assert_equal "$(brperf buildid-list -i program)" 0123456789abcdef
}

@test "--header-only and --stats print what perf does" {
	need_shared
	need_reference_perf
	while read -r file; do
		same_as_perf '/^# (bpf_prog_info|btf info|\s+sub_prog)/d; s/(type = [0-9]+|config = 0x[0-9a-f]+) \([a-z][^)]*\)/\1/g' \
			report -f --header-only -i "$file"
		same_as_perf 's/ \(excludes AUX.*//' report -f --stats -i "$file"
	done < <(each_file)
}

@test "-D lists the kernel's records as perf does, in its order" {
	need_shared
	need_reference_perf
	for file in branch-4.14 remmap-3.2 lost_samples-4.4 armv7-3.4 raw_callgraph_branch-3.4; do
		same_as_perf '/PERF_RECORD_(SAMPLE|MMAP|COMM|FORK|EXIT)|^\.\.\.\.\. +[0-9]+:/!d' \
			report -f -D -i "$SHARED/recordings/perf.data.$file"
	done
}
