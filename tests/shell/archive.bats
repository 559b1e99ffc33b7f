#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load common

# The program is stripped, and its debug file is apart. Once it is packed, neither is left anywhere.
setup_file() {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	cd "$BATS_FILE_TMPDIR" || return
	build_workload app callers.c -nodefaultlibs -lc
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	brperf record -q -N --engine soft --overhead 50 -- ./app 100
	views perf.data >expected
	brperf archive --all -o all.tar.bz2
	rm app app.debug
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export PERF_BUILDID_DIR=$PWD/cache
	PACKED=$BATS_FILE_TMPDIR
}

views() {
	brperf report -i "$1" --stdio --dsos app
	brperf report -i "$1" --stdio --loops --dsos app
	brperf annotate -i "$1" --stdio churn
	brperf script -i "$1" -F ip,sym,srcline --dsos app | tail -n 50
	brperf export -i "$1" --dsos app
}

@test "archive: every view gives the same on another machine" {
	assert_lacks "$(brperf report -i "$PACKED/perf.data" --stdio --dsos app)" churn
	cp "$PACKED/all.tar.bz2" perf.all-there.tar.bz2
	run -0 brperf archive --unpack
	assert_contains "$output" 'the recording is perf.data'
	assert_contains "$(<"$PACKED/expected")" callers.c:
	views perf.data | diff "$PACKED/expected" -
	assert_equal "$(stat -c %a perf.data "$PACKED/all.tar.bz2")" $'600\n600'
}

@test "archive: tar and perf 6.12 take ours, and we take perf's" {
	need_reference_perf
	need_command bzip2
	mkdir -p home/.debug
	tar xf "$PACKED/all.tar.bz2"
	tar xf perf.symbols.tar.bz2 -C home/.debug
	rm perf.symbols.tar.bz2
	with_home() { env -u PERF_BUILDID_DIR HOME="$PWD/home" PATH="${PERF%/*}:$PATH" "$@"; }
	assert_contains "$(with_home "$PERF" report --stdio --no-branch-stack --sort sym 2>&1)" churn

	with_home bash "${PERF%/*}/../lib/perf-core/perf-archive"
	brperf archive --unpack
	assert_contains "$(brperf report --stdio)" churn
}

@test "archive: unpacking replaces nothing, and takes only binaries and recordings" {
	need_command bzip2
	echo mine >perf.data
	run -1 brperf archive --unpack "$PACKED/all.tar.bz2"
	assert_contains "$output" 'perf.data is here already'
	assert_equal "$(<perf.data)" mine

	mkdir inside && cd inside
	export PERF_BUILDID_DIR=$PWD/cache
	python3 - <<-'END'
		import io, tarfile
		with tarfile.open("../odd.tar.bz2", "w:bz2") as tar:
		    link = tarfile.TarInfo("up")
		    link.type, link.linkname = tarfile.SYMTYPE, ".."
		    tar.addfile(link)
		    for name in "Makefile", "../data", "../abcd/kallsyms", "up/../../../1234/kallsyms":
		        member = tarfile.TarInfo(name)
		        member.size = 5
		        tar.addfile(member, io.BytesIO(b"text\n"))
	END
	brperf archive --unpack ../odd.tar.bz2
	assert_equal "$(ls -A . ..)" $'.:\ncache\n\n..:\ninside\nodd.tar.bz2\nperf.data'
}

@test "archive: says what is wrong" {
	head -c 2000 "$PACKED/all.tar.bz2" >cut.tar.bz2
	run -1 brperf archive --unpack cut.tar.bz2
	assert_contains "$output" cut.tar.bz2
	run -1 brperf archive --unpack
	assert_contains "$output" 'name the archive'
	run -1 brperf archive -o "$PACKED/perf.data" "$PACKED/perf.data"
	assert_contains "$output" 'is a recording'

	build_workload bare callers.c -Wl,--build-id=none
	brperf record -q -B --engine soft -- ./bare 100
	run brperf archive
	assert_contains "$output" 'bare has no build-id, and is left out'
}

@test "archive: a binary without a build-id goes by its contents" {
	build_workload bare callers.c -Wl,--build-id=none
	brperf record -q -N --engine soft --overhead 50 -- ./bare 100
	brperf archive -o bare.tar.bz2
	rm bare
	brperf archive --unpack bare.tar.bz2
	assert_contains "$(brperf report --stdio --dsos bare)" churn
}
