#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $stderr
# Debug files, binaries and sources from a server of the test's own, on loopback.
load common
load lib/symbols

# Leaves a stripped prog and a sample in its main. Only the server has the rest.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$WORKLOADS/places.c" .
	gcc -g -Wl,--build-id -o whole places.c
	served=root/buildid/$(build_id_of whole)
	mkdir -p "$served/source$PWD"
	objcopy --only-keep-debug whole "$served/debuginfo"
	strip -o prog whole
	cp prog "$served/executable"
	mv places.c "$served/source$PWD"
	address_of whole main 1 | samples_at --elf "$PWD/prog" --build-id "$(build_id_of whole)"

	python3 "$TOP/tests/shell/lib/debuginfod-server.py" root port 2>requests 3>&- &
	server=$!
	until [[ -s port ]]; do kill -0 "$server" && sleep 0.02; done
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
}

teardown() {
	kill "$server"
}

@test "names, code and sources come from the server, and then from the cache without one" {
	assert_equal "$(DEBUGINFOD_URLS='' resolved)" "[unknown]"
	[[ ! -s requests && ! -e cache ]]
	rm prog
	fetched=$("$BRPERF_ASAN" script -F ip,sym,insn,srccode 2>&1)
	assert_matches "$fetched" '^ +[0-9a-f]+ main insn: [0-9a-f ]+.\|[0-9]+ +\{$'
	asked=$(<requests)
	assert_equal "$(DEBUGINFOD_URLS='' "$BRPERF_ASAN" script -F ip,sym,insn,srccode 2>&1)" "$fetched"
	assert_equal "$(<requests)" "$asked"
}

@test "nothing is asked for that is at hand, and nothing while recording" {
	brperf record -q -N -o other.data ./prog >/dev/null || true
	assert_equal "$(resolved --binary whole)" main+0x1
	strip -g -o prog whole
	assert_equal "$(resolved)" main+0x1
	[[ ! -s requests ]]
	assert_equal "$(resolved_lines)" "$(address_of whole main 1 | addr2line -s -e whole)"
}

@test "a file of another build is not used, and a miss is no news" {
	build_workload "$served/debuginfo" places.c -Wl,--build-id -DSTEP=5
	assert_equal "$(resolved 2>&1)" "[unknown]"
	rm -rf cache "$served/debuginfo"
	assert_equal "$(resolved 2>&1)" "[unknown]"
}

@test "a silent server is given up, with a warning, and asked again the next time" {
	touch root/silent
	DEBUGINFOD_MAXTIME=1 DEBUGINFOD_RETRY_LIMIT=0 run -0 --separate-stderr resolved
	assert_equal "$output" "[unknown]"
	assert_contains "$stderr" "debuginfod gave no debuginfo for prog"
	rm root/silent
	assert_equal "$(resolved)" main+0x1
}

@test "a terminal sees the progress" {
	need_command script
	touch root/slow
	run -0 script -qec "'$BRPERF' script -F ip,sym >names" /dev/null
	assert_contains "$output" "Downloading debuginfo for prog"
	assert_contains "$(<names)" main
}
