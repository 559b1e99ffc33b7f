#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $stderr

load common
load lib/scene

CHECK=$TOP/tests/shell/lib/check-export.py
EXAMPLE=(-f -i "$SHARED/example/counters.data" --symfs "$SHARED")

# three_formats OPTION...: writes out.csv, out.json and out.db, and checks that they agree.
three_formats() {
	brperf export "$@" >out.csv
	brperf export "$@" --format json >out.json
	brperf export "$@" -o out.db
	"$CHECK" agree out.csv out.json out.db
}

@test "the example's ranges equal its truth" {
	need_shared
	brperf export "${EXAMPLE[@]}" --format csv --blocks range -o out.csv
	"$CHECK" truth out.csv "$SHARED/example/counters.truth.json"
	assert_matches "$(head -1 out.csv)" \
		'^dso,build_id,symbol,start,end,source,instructions,count,cycles,avg_cycles,cycles_source,'
}

@test "CSV, JSON, SQLite and the report agree, for each kind of block" {
	need_shared
	for kind in branch range basic; do
		three_formats "${EXAMPLE[@]}" --blocks $kind
		brperf report "${EXAMPLE[@]}" --stdio --blocks $kind -v -t @ >table
		"$CHECK" report out.csv table
	done
}

@test "recordings of real hardware export without their binaries" {
	need_shared
	for file in propeller_sample_1.perfdata1 perf.data.branch-4.14 perf.data.branch_stack_spec; do
		three_formats -f -i "$SHARED/recordings/$file"
	done
	assert_equal "$(sqlite3 out.db 'SELECT DISTINCT cycles_source, avg_cycles, bytes FROM blocks')" 'none||'
}

@test "two recordings together are the sum of each, also from another path" {
	make_scene
	mkdir elsewhere
	cp scene elsewhere/renamed
	python3 "$TOP/tests/shell/lib/scene.py" "$PWD/elsewhere/renamed" \
		00112233445566778899aabbccddeeff00112233 >other.data
	brperf export --blocks range -i perf.data >one.csv
	brperf export --blocks range -i other.data >other.csv
	brperf export --blocks range -i perf.data -i other.data >both.csv
	"$CHECK" adds_up both.csv one.csv other.csv
	assert_equal "$(wc -l <both.csv)" "$(wc -l <one.csv)"
}

@test "recordings of different programs and counters add up too" {
	need_shared
	local real=$SHARED/recordings/perf.data.branch-4.14
	brperf export --blocks range "${EXAMPLE[@]}" >one.csv
	brperf export --blocks range -f -i "$real" --symfs "$SHARED" >other.csv
	brperf export --blocks range -i "$real" "${EXAMPLE[@]}" >both.csv
	"$CHECK" adds_up both.csv one.csv other.csv
}

@test "the database has each block's spread, bytes and instructions, and the edges" {
	make_scene
	brperf export --blocks range -o out.db
	# 10 passes of 200 cycles and 90 of 4.
	assert_equal "$(sqlite3 out.db "SELECT count, cycles, min_cycles, max_cycles, squared_cycles,
		mispredicts FROM blocks WHERE start = '0x401046' AND end = '0x401052'")" \
		'100|2360.0|4|200|401440|10.0'
	objcopy -O binary -j .text scene text
	assert_equal "$(sqlite3 out.db "SELECT lower(hex(bytes)) FROM blocks
		WHERE start = '0x401046' AND end = '0x401052'")" "$(od -An -tx1 -j 70 -N 14 text | tr -d ' ')"
	assert_matches "$(sqlite3 out.db "SELECT disassembly FROM blocks WHERE start = '0x401046' LIMIT 1")" \
		$'^401046: add.*\n401049: test'
	assert_equal "$(sqlite3 out.db "SELECT to_address, count FROM edges WHERE kind = 'indirect_call'")" \
		$'0x401100|75\n0x401110|25'
}

@test "names stay text in every format" {
	make_scene
	objcopy --redefine-sym work='=SUM(1,"2");x' --redefine-sym left=$'"); DROP TABLE\\ &\xff\n' \
		--redefine-sym main="'quoted" scene
	three_formats
	assert_equal "$("$CHECK" symbols out.csv)" \
		$'"); DROP TABLE\\ &??\n\'quoted\n=SUM(1,"2");x\nri?]0;ght'
	brperf export --format dot -S 0x401100 | dot -Tsvg >out.svg
	assert_contains "$(<out.svg)" '&quot;); DROP TABLE\ &amp;?? in scene'
}

@test "a binary without symbols has a graph too" {
	make_scene
	strip scene
	run -0 brperf export --format dot --dsos scene
	assert_contains "$output" '0x401046-0x40104b'
	assert_lacks "$output" lib.so
}

@test "the graph has the function's blocks, its weighted edges and colours by cost" {
	make_scene
	brperf export --symbols work -o work.dot
	dot -Tjson0 work.dot | python3 -c '
import json, sys
graph = json.load(sys.stdin)
nodes = {node["_gvid"]: node for node in graph["objects"] if "fillcolor" in node}
name = lambda index: nodes[index]["label"][5:8]
for edge in graph["edges"]:
    print(name(edge["tail"]), name(edge["head"]), edge["label"].replace("\\n", "").split()[0], edge["style"])
print("reddest", name(min(nodes, key=lambda index: nodes[index]["fillcolor"])))' | sort >edges
	assert_equal "$(<edges)" "040 046 100 dashed
046 04d 100 dashed
046 050 200 solid
04d 050 100 dashed
050 046 200 solid
050 054 100 dashed
reddest 054"
}

@test "the PGO formats hold one binary's ranges and branches" {
	make_scene
	brperf export --format llvm-profgen >llvm
	assert_equal "$(grep -vc : llvm) $(head -1 llvm)" "2 $(grep -c '[0-9a-f]-[0-9a-f]' llvm)"
	grep -qx '401046-401052:100' llvm
	grep -qx '401006->401100:75' llvm
	brperf export --format bolt >out
	grep -qx 'B 401052 401046 200 10' out
	grep -qx 'F 401046 401052 100' out
	grep -qx 'f 401008 40100a 100' out
	assert_lacks "$(<out)" 'B 8 0'
	run --separate-stderr -1 brperf export --format bolt --dsos lib.so
	assert_contains "$stderr" /no/such/lib.so
	run --separate-stderr -1 brperf export --format bolt --binary /bin/sh
	assert_contains "$stderr" 'no branch was recorded in /bin/sh'
}

@test "a failed export leaves the old file, and an input is never overwritten" {
	make_scene
	echo precious >out.dot
	run -1 brperf export -S no_such_function -o out.dot
	assert_equal "$(<out.dot)" precious
	cp perf.data copy
	run -129 brperf export -o perf.data
	run -129 brperf export -i ./perf.data -o "$PWD/perf.data"
	cmp perf.data copy
	run -1 brperf export -o /dev/full
	assert_contains "$output" 'No space left'
	run -1 brperf export -o no/such/folder
}

@test "options that do not fit are refused by name" {
	run -129 brperf export --format dot
	assert_contains "$output" --symbols
	run -129 brperf export --format bolt --blocks basic
	assert_contains "$output" --blocks
	run -129 brperf export --format sqlit3
	assert_contains "$output" sqlite
	run -129 brperf export perf.data
	assert_contains "$output" ' -i'
}

@test "every format is clean under the sanitizers" {
	make_scene
	for format in csv json sqlite llvm-profgen bolt autofdo; do
		"$BRPERF_ASAN" export -i perf.data -i perf.data --format $format -o out
	done
	"$BRPERF_ASAN" export -S work,main -o out.dot
}

@test "a counter adds up under either of its names" {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	build_workload seldom seldom.s
	brperf record -q --exact -o long.data ./seldom
	brperf record -q --exact -e '{branches,branch-misses}:S' -j any,counter -o short.data ./seldom
	run -0 brperf export -i long.data -i short.data -S seldom -o sum.json
	assert_equal "$output" ''
	# In each run: 1010 conditional branches, 10 jumps and 1000 returns.
	run -0 python3 -c 'import json; print(sum(r["counter_branch_instructions"] for r in json.load(open("sum.json"))))'
	assert_equal "$output" 4040
	run -0 brperf diff --blocks short.data long.data
	assert_matches "$output" 'Count Change +branch-instructions +branch-misses'
}

@test "no input is overwritten, however it comes in" {
	make_scene
	echo 'ffffffff81000000 T _text' >symbols
	mkdir threads
	cp perf.data threads/data
	: >threads/data.0
	cksum perf.data scene symbols threads/* >before
	run -129 bash -c "'$BRPERF' export -i - -o perf.data <perf.data"
	run -129 bash -c "cat perf.data | '$BRPERF' export -i - -o perf.data"
	run -129 bash -c "'$BRPERF' export >>perf.data"
	run -129 brperf export -i threads -o threads/data.0
	run -129 brperf export --kallsyms symbols -o symbols
	run -129 brperf export -o scene
	assert_contains "$output" "scene is a binary"
	run -129 brperf export -o threads/data
	assert_contains "$output" "threads/data is a recording"
	cksum perf.data scene symbols threads/* | cmp - before
}

@test "an export that holds code is as private as its recordings" {
	umask 022
	make_scene
	cp perf.data public.data
	chmod 644 public.data
	chmod 600 perf.data
	touch old.db target.db
	ln -s target.db link.db
	for name in new.db old.db link.db new.dot; do
		brperf export -S work -o $name
	done
	brperf export --format sqlite >redirected.db
	brperf export -i public.data -i perf.data -o both.db
	brperf export -i - -o piped.db < <(cat public.data)
	assert_equal "$(stat -Lc %a ./*.db new.dot | sort -u)" 600
	[[ -L link.db ]]
	brperf export -i public.data -o public.db
	brperf export -o counts.csv
	assert_equal "$(stat -c %a public.db counts.csv | sort -u)" 644
}

@test "an export that is killed leaves the old file, and no other" {
	make_scene
	mkdir out
	echo precious >out/target.db
	ln -s target.db out/link.db
	for name in target.db link.db new.db; do
		run ! bash -c "ulimit -c 0 -f 1; '$BRPERF' export -o out/$name"
	done
	assert_equal "$(find out -mindepth 1 | sort | xargs) $(<out/target.db)" "out/link.db out/target.db precious"
}

@test "the database is linear in the code, however the ranges overlap" {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	for size in 200 800; do
		build_workload overlap overlap.S -DSIZE=$size -no-pie
		brperf record -q --exact ./overlap
		brperf export --blocks range -S main -o $size.db
	done
	assert_between "$(stat -c %s 800.db)" 1 $((5 * $(stat -c %s 200.db)))
	# Each range has the bytes of the file, and its own instructions.
	python3 - <<-'EOF'
		import sqlite3
		image = open("overlap", "rb").read()
		rows = sqlite3.connect("800.db").execute(
		    'SELECT start, "end", instructions, bytes, disassembly FROM blocks WHERE bytes NOT NULL').fetchall()
		assert len(rows) >= 800
		for start, end, instructions, code, text in rows:
		    assert image[int(start, 16) - 0x400000:].startswith(code)
		    assert 0 < int(start, 16) + len(code) - int(end, 16) <= 6
		    addresses = [int(line.split(":")[0], 16) for line in text.splitlines()]
		    assert addresses == sorted(set(addresses)) and len(addresses) == instructions
		    assert (addresses[0], addresses[-1]) == (int(start, 16), int(end, 16))
	EOF
}
