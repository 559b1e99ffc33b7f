# SPDX-License-Identifier: GPL-2.0-or-later

# Writes perf.data; see samples-at.py.
samples_at() {
	python3 "$TOP/tests/shell/lib/samples-at.py" "$@"
}

# address_of FILE SYMBOL [OFFSET]
address_of() {
	printf '%x\n' $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1; exit }') + ${3:-0}))
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# What script says of each sample's address, a line for each.
resolved() {
	"$BRPERF_ASAN" script -F ip,sym,symoff "$@" | sed -E 's/^ +[0-9a-f]+ //'
}

resolved_lines() {
	"$BRPERF_ASAN" script -F ip,srcline "$@" | sed -n '2~2s/^  //p'
}

# build_go OUTPUT SOURCE [FLAG...]
build_go() {
	need_command go
	GOCACHE=$BATS_FILE_TMPDIR/go-cache GOTOOLCHAIN=local go build -o "$1" "${@:3}" "$2"
}
