#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $stderr
# Code that is made at run time: perf maps and jitdumps, and where the code may lie.
load common
load lib/soft
load lib/symbols

setup_file() {
	[[ $(uname -m) != x86_64 ]] || build_workload "$BATS_FILE_TMPDIR/jit" names/jit.c
}

# record_jit ARGUMENT...: leaves only the recording.
record_jit() {
	local pid
	pid=$("${RECORD[@]}" -q "$BATS_FILE_TMPDIR/jit" "$@")
	rm -f "/tmp/perf-$pid.map" "jit-$pid.dump"
}

need_timer_events() {
	brperf record -q -N -e cpu-clock:u -o probe.data true || skip "perf_event_open is not allowed here"
}

hottest() {
	"$BRPERF_ASAN" report --stdio --no-branch-stack -s sym "$@" | sed -n 's/.*\[\.\] //p' | sed -n 1p | xargs
}

@test "of overlapping entries in a perf map the later wins, and the earlier keeps the rest" {
	mkdir -p root/tmp
	printf '%s\n' '10010 10 inner' '10000 40 over' '10100 40 under' '10120 40 tail' '10200 40 around' \
		'10210 10 hole' >root/tmp/perf-4194000.map
	printf '%s\n' 10010 10110 10130 10210 10230 | samples_at --map 10000 1000 0 //anon
	assert_equal "$(resolved --symfs root | xargs)" "over+0x10 under+0x10 tail+0x10 hole+0x0 around+0x30"
}

@test "the recording keeps a perf map's names, but for those far from any sample" {
	record_jit private map
	run --separate-stderr hottest
	assert_equal "$output$stderr" multiply
	run -1 grep -c never_ran perf.data
}

@test "code in a memfd or a shared mapping has names, and annotate shows it" {
	for memory in memfd shared file; do
		record_jit "$memory" map
		rm -f code
		assert_equal "$(hottest)" multiply
		assert_contains "$("$BRPERF_ASAN" annotate --stdio multiply)" imul
	done
}

@test "text that was moved to anonymous memory is still the program's, also for one that is attached to" {
	build_workload prog names/moved-text.c
	"${RECORD[@]}" -q ./prog 300
	assert_equal "$(hottest)" spin
	assert_lacks "$(brperf report --stdio -q -s dso)" JIT
	in_background ./prog -1 >said
	wait_until grep -q moved said
	"${RECORD[@]}" -q -p "$!" -- sleep 0.5
	kill "$!"
	assert_equal "$(hottest)" spin
	assert_contains "$("$BRPERF_ASAN" annotate --stdio spin)" imul
}

@test "the hardware engine keeps the names too, also in a stream, and perf still reads the file" {
	need_timer_events
	pid=$(brperf record -q -N -e cpu-clock:u "$BATS_FILE_TMPDIR/jit" memfd map)
	rm "/tmp/perf-$pid.map"
	assert_equal "$(hottest)" multiply
	# shellcheck disable=SC2016 # the inner shell expands it
	brperf record -q -N -e cpu-clock:u -o - sh -c 'exec "$0" private map >pid' "$BATS_FILE_TMPDIR/jit" >stream
	rm "/tmp/perf-$(<pid).map"
	assert_equal "$(hottest -i stream)" multiply
	need_reference_perf
	"$PERF" inject -i perf.data -o injected.data
	assert_equal "$(hottest -i injected.data)" multiply
}

@test "a container's perf map is found under the process's own id, after its /tmp is gone" {
	local contain=(unshare -r -m -p -f)
	"${contain[@]}" mount -t tmpfs none /tmp || skip "there are no user namespaces here"
	cp "$BATS_FILE_TMPDIR/jit" .
	run -0 "${RECORD[@]}" -q "${contain[@]}" sh -c 'mount -t tmpfs none /tmp && exec ./jit private map'
	assert_equal "$output" 1
	assert_equal "$(hottest)" multiply
}

@test "a map that an earlier process of the same id left lends no names" {
	# shellcheck disable=SC2016 # the inner shell expands it
	pid=$("${RECORD[@]}" -q sh -c 'map=/tmp/perf-$$.map
		echo "0 7fffffffffff stale" >$map && touch -d "1 hour ago" $map && exec "$0" private none' \
		"$BATS_FILE_TMPDIR/jit")
	before=$(hottest)
	touch "/tmp/perf-$pid.map"
	after=$(hottest)
	rm "/tmp/perf-$pid.map"
	assert_matches "$before" '^0x'
	# One that is written later, as by jcmd, does.
	assert_equal "$after" stale
}

@test "a jitdump gives each function its names, code and lines for as long as it was there" {
	record_jit private dump
	"$BRPERF_ASAN" script -F ip,sym,srcline | paste - - | awk '/multiply|reverse/ { print $1, $2, $3 }' >seen
	assert_equal "$(cut -d' ' -f2 seen | uniq | xargs)" "multiply reverse"
	# Both ran at one address, and the second at another too. A sample is at the loop's head.
	assert_equal "$(grep -E '[04]5 ' seen | sort -u | sed 's/^[0-9a-f]*\(.. \)/\1/' | xargs)" \
		"05 multiply script.js:11 05 reverse script.js:21 45 reverse script.js:21"
	listing=$("$BRPERF_ASAN" annotate --stdio multiply)
	assert_contains "$listing" imul
	assert_lacks "$listing" bswap
	assert_contains "$("$BRPERF_ASAN" annotate --stdio reverse)" bswap
	# The first runs before and after a change of protection, and so for as long as the second.
	assert_between "$("$BRPERF_ASAN" report --stdio -q --no-branch-stack -s sym | awk '/multiply/ { print $1 + 0 }')" 35 65
}

@test "perf's recording needs no inject step, and one by another clock says so" {
	need_reference_perf
	need_timer_events
	"$PERF" record -q -N -k mono -e cpu-clock:u "$BATS_FILE_TMPDIR/jit" private dump
	run --separate-stderr "$BRPERF_ASAN" script -F ip,sym
	assert_equal "$(grep -oE 'multiply|reverse' <<<"$output" | uniq | xargs)$stderr" "multiply reverse"
	assert_contains "$("$BRPERF_ASAN" annotate --stdio multiply)" imul
	pid=$("$PERF" record -q -N -e cpu-clock:u -o untimed.data "$BATS_FILE_TMPDIR/jit" private dump)
	run --separate-stderr "$BRPERF_ASAN" script -F ip,sym -i untimed.data
	assert_contains "$stderr" "record with -k mono"

	cp "jit-$pid.dump" whole
	for size in 0 39 50 120 190 300; do
		head -c "$size" whole >"jit-$pid.dump"
		"$BRPERF_ASAN" script -F ip,sym,srcline,insn -i untimed.data >/dev/null
	done
}

@test "node's jitdump names a function and the lines of its loop" {
	need_command node
	printf '%s\n' 'function crunch(n) {' '  let s = 0;' '  for (let i = 0; i < n; i++)' \
		'    s = (s * 31 + i) | 0;' '  return s;' '}' 'for (let k = 0; k < 300; k++) crunch(1e6);' >a.js
	"${RECORD[@]}" -q node --perf-prof a.js
	rm jit-*.dump
	assert_matches "$(hottest)" '\*crunch'
	assert_matches "$("$BRPERF_ASAN" script -F ip,srcline |
		grep -o 'a\.js:.*' | sort | uniq -c | sort -rn | head -n 1)" 'a.js:[34]$'
}

@test "lines survive the garbage that node 20 writes for a script's name" {
	python3 - <<-'END'
		import struct
		def record(kind, body):
		    return struct.pack("<IIQ", kind, 16 + len(body), 0) + body
		lines = b"".join(struct.pack("<QII", 0x10040 + offset, line, 1) + b"\1\0\xb7\0\0\0\2\0"
		                 for offset, line in [(0, 3), (8, 4)])
		with open("jit-1.dump", "wb") as dump:
		    dump.write(struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 1, 0, 0))
		    dump.write(record(2, struct.pack("<QQ", 0x10000, 2) + lines))
		    dump.write(record(0, struct.pack("<II4Q", 1, 1, 0x10000, 0x10000, 16, 0) + b"JS:*get f /a b.js:1:9\0" + bytes(16)))
	END
	printf '%s\n' 10007 10008 | samples_at --map 10000 1000 0 //anon --map 20000 1000 0 "$PWD/jit-1.dump"
	assert_equal "$(resolved_lines --full-source-path | xargs)" "/a b.js:3 /a b.js:4"
}

@test "hot code without names gets the flag for its runtime" {
	for pair in node:--perf-prof libjvm.so:-XX:+DumpPerfMapAtExit libpython3.13.so.1.0:"-X perf" \
		libcoreclr.so:DOTNET_PerfMapEnabled=1 other:/tmp/perf-PID.map; do
		maps=(--map 10000 1000 0 //anon --map 20000 1000 0 "/missing/${pair%%:*}")
		printf '%s\n' 10010 20010 | samples_at "${maps[@]}"
		run --separate-stderr brperf report --stdio
		assert_contains "$stderr" "${pair#*:}"
	done
	{ echo 10010 && yes 20010 | head -n 50; } | samples_at "${maps[@]}"
	run --separate-stderr brperf report --stdio
	assert_lacks "$stderr" "run time"
}
