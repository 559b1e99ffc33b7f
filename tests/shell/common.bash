# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2034 # the test files use these variables
bats_require_minimum_version 1.5.0

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BRPERF=${BRPERF:-$TOP/brperf}
BRPERF_ASAN=${BUILD_DIR:-$TOP/build}/asan/brperf
WORKLOADS=$TOP/tests/workloads
SHARED=$TOP/../shared
export PERF_BUILDID_DIR=$BATS_FILE_TMPDIR/buildid-cache
# No test asks a server, or sees what the user has fetched.
unset DEBUGINFOD_URLS
export DEBUGINFOD_CACHE_PATH=$BATS_FILE_TMPDIR/debuginfod-cache

brperf() {
	"$BRPERF" "$@"
}

# Each test starts in an empty folder of its own.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# build_workload OUTPUT SOURCE [FLAG...]: SOURCE is under tests/workloads.
build_workload() {
	local compiler=gcc
	[[ $2 == *.cc ]] && compiler=g++
	"$compiler" -D_GNU_SOURCE -I"$TOP" -O1 -g -pthread -o "$1" "$WORKLOADS/$2" "${@:3}"
}

need_shared() {
	[[ -d $SHARED/example ]] || skip "../shared, with the example and the real recordings, is absent"
}

# Sets PERF to perf 6.12.
need_reference_perf() {
	PERF=${REFERENCE_PERF:-}
	[[ $PERF ]] || PERF=$("$SHARED/tools/reference-perf" 2>/dev/null) ||
		skip "perf 6.12 is not at hand: set REFERENCE_PERF"
}

need_command() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

fail() {
	echo "$*" >&2
	return 1
}

assert_equal() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

assert_contains() {
	[[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"
}

assert_lacks() {
	[[ $1 != *"$2"* ]] || fail "'$2' is in: $1"
}

assert_matches() {
	[[ $1 =~ $2 ]] || fail "/$2/ does not match: $1"
}

# assert_between VALUE LOW HIGH
assert_between() {
	awk -v v="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(v != "" && v + 0 >= low && v + 0 <= high) }' ||
		fail "'$1' is not between $2 and $3"
}

# For the rest of this test, with all that it starts.
stay_on_one_cpu() {
	taskset -pc "$(awk -F'[-,\t]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)" "$BASHPID"
}
