# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # bats sets lines

setup() {
	[[ $(uname -m) == x86_64 ]] || skip "bench runs only on x86-64"
	cd "$BATS_TEST_TMPDIR" || return
}

# field LINE NAME: from the JSON output of the last run, which has to parse; "None" for null.
field() {
	python3 -IS -c 'import json, sys; print(json.loads(sys.argv[1])[sys.argv[2]])' "${lines[$1]}" "$2"
}

# bench STATUS ARGUMENT...
bench() {
	run "-$1" --separate-stderr "$BRPERF" bench --json "${@:2}"
}

# imul takes 3 to 6 cycles on every x86-64. The bounds leave room for a loaded machine.
assert_is_imul() {
	assert_equal "$(field "$1" error)" None
	assert_between "$(field "$1" cycles)" 1.5 12
}

# assert_runs_as LINE TEXT: the row was timed, and its code is what as makes of the AT&T text.
assert_runs_as() {
	as -o expected.o <<<"$2"
	objcopy -O binary -j .text expected.o expected.bin
	assert_equal "$(field "$1" error)" None
	assert_equal "$(field "$1" code)" "$(od -An -v -tx1 expected.bin | tr -d ' \n')"
}
