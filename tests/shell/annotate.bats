#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The scene's figures are worked out by hand from lib/scene.py and ../workloads/scene.s.
load common
load lib/scene

# The output with each run of blanks made one space.
annotate() {
	brperf annotate "$@" | tr -s ' \t' ' '
	return "${PIPESTATUS[0]}"
}

# sample_at BINARY SYMBOL: a recording with one sample there.
sample_at() {
	readelf -sW "$1" | awk -v name="$2" '$8 == name { print $2 }' |
		python3 "$TOP/tests/shell/lib/samples-at.py" --elf "$PWD/$1"
}

@test "annotate --stdio: percent, share of cycles, IPC, cycles and counters beside each branch" {
	make_scene
	run -0 annotate --stdio work
	assert_contains "$output" "# Cycles: measured"
	assert_contains "$output" $'\n Local Local\n Cycles% Branch% IPC Cycle Branch Counter | Source code & Disassembly of scene'
	assert_contains "$output" "(100 samples, percent: local period)"
	assert_contains "$output" "(Average IPC: 2.42, IPC Coverage: 100.0%)"
	assert_contains "$output" "0.00 : 401040: mov 0x"
	assert_contains "$output" " <counter>"
	assert_contains "$output" $': 4 step and test\n 25.00 : 401046: add $1,%eax'
	assert_contains "$output" "10.08 0.00 1.33 2.5 |A | : 40104b: je 401050 <work+0x10>"
	assert_contains "$output" "49.60 0.00 0.25 12.3 |AA | : 401052: jl 401046 <work+0x6>"
	assert_contains "$output" "40.32 0.00 5.15 20.0 |AA | : 4010b8: ret"
}

@test "annotate --stdio2: labels, arrows and names" {
	make_scene
	run -0 annotate --stdio2
	assert_contains "$output" "mov counter(%rip),%eax"
	assert_contains "$output" "25.00 6: add"
	assert_contains "$output" "↓ je 10"
	assert_contains "$output" "↑ jl 6"
	assert_contains "$output" "→ call work"
	assert_contains "$output" "← ret"
	run -0 annotate --stdio2 -M intel -v --no-source --asm-raw work
	assert_contains "$output" "mov eax,dword ptr [rip + counter]"
	assert_matches "$output" "12.3 A=1.50 +↑ 7c f2 jl 6"
	assert_lacks "$output" "step and test"
}

@test "annotate: each kind of percentage" {
	make_scene
	local options expected
	while IFS='|' read -r options expected; do
		# shellcheck disable=SC2086 # several words
		assert_contains "$(annotate --stdio2 $options -i perf.data -s work)" " $expected 6: add"
	done <<-EOF
		--percent-type local-period|25.00
		--percent-type local-hits|75.00
		--percent-type global-period|18.75
		--percent-type global-hits|62.50
		--show-nr-samples|75
		--show-total-period|75
	EOF
	assert_contains "$(annotate --stdio2 --show-total-period work)" " 225 imul"
	assert_contains "$(annotate --stdio2 --percent-type global-period work)" $'\n Global Global\n Cycles% Branch% '
}

# Of work's 4960 cycles, shared evenly within each range, the lines 3 to 7 have 75, 1605, 393, 925
# and 1961. The ten mispredicts are those of line 6.
@test "annotate: -l and the source view go by time" {
	make_scene
	run -0 annotate --stdio -l work
	assert_contains "$output" $' 39.54 scene.txt:7\n 32.36 scene.txt:4\n 18.66 scene.txt:6\n 7.93 scene.txt:5'
	assert_contains "$output" $' 80.00 scene.txt:4\n 20.00 scene.txt:6'
	run -0 annotate --stdio --source-view work
	assert_contains "$output" '# Local Time% Cycles Executions Misses Line Source'
	assert_matches "$output" $' 3 load the counter\n [0-9.]+% [0-9.K]+ [0-9.K]+ 0 4 step and test\n'
	run -0 brperf report --total-cycles --sort srcline -S work --stdio -q -t @
	assert_contains "$output" $'@1.6K@300@900@0.56@0@scene.txt:4\n'
	assert_contains "$output" $'@926@300@600@0.65@10@scene.txt:6\n'
}

@test "annotate: plain samples get their own listing, or with --group a column" {
	make_scene
	run -0 annotate --stdio work
	assert_contains "$output" $'\n Percent | Source code & Disassembly of scene for cpu-clock'
	assert_contains "$output" " 80.00 : 401049: test"
	run -0 annotate --stdio --group work
	assert_contains "$output" " 80.00 0.00 : 401049: test"
}

@test "annotate: the hottest function first, and only those asked for" {
	make_scene
	functions() {
		annotate --stdio2 -q --group "$@" | sed -n 's/() .*//p' | xargs
	}
	assert_equal "$(functions)" "work main left ri?]0;ght"
	assert_equal "$(functions --percent-limit 5)" "work main"
	assert_equal "$(functions -S left,main)" "main left"
	assert_equal "$(functions 0x401052)" "work"
	assert_equal "$(functions --tid 4194001 -d scene)" "work main ri?]0;ght"
	run -1 annotate --stdio -d lib.so work
	assert_contains "$output" "left out by --dsos"
	run -1 annotate --stdio --tid 4194001 wrok
	assert_contains "$output" "did you mean work?"
}

@test "annotate: control characters do not get through" {
	make_scene
	run -0 annotate --stdio
	assert_contains "$output" "go ?[2Jright"
	assert_lacks "$output" $'\e'
}

@test "annotate: moved sources are named, and found with --prefix" {
	make_scene
	mv src moved
	run -0 annotate --stdio work
	assert_contains "$output" ": 4 scene.txt:4"
	assert_contains "$output" "--prefix"
	run -0 annotate --stdio --prefix moved work
	assert_contains "$output" ": 4 step and test"
}

@test "annotate: a missing or rebuilt binary shows no code, and the way out" {
	make_scene
	mv scene kept
	run -1 annotate --stdio -d scene
	assert_contains "$output" "--binary"
	ld -o scene -e main -z separate-code -Ttext=0x401000 --build-id=0x1234567812345678 scene.o
	run -1 annotate --stdio work
	assert_contains "$output" "build-id"
	assert_lacks "$output" "imul"
	run -0 annotate --stdio --binary kept work
	assert_contains "$output" "imul"
}

@test "annotate: code without symbols is shown by address" {
	make_scene
	strip scene
	run -0 annotate --stdio2 0x401052
	assert_contains "$output" "0.25 12.3 |AA | ↑ jl 401046"
	assert_contains "$output" "401046: add"
}

@test "annotate: i386" {
	[[ $(uname -m) == x86_64 ]] || skip "it needs an x86 assembler"
	printf '%s\n' '.type f,@function' 'f: inc %eax' '1: push %ebp' 'jne 1b' 'call g' '.size f,.-f' \
		'.type g,@function' 'g: ret' '.size g,1' | as --32 -o code.o
	ld -m elf_i386 -e 0 -o code code.o
	sample_at code f
	assert_contains "$(annotate --stdio2)" $' 100.00 inc %eax\n 1: push %ebp\n ↑ jne 1\n → call g'
}

@test "annotate: arm64" {
	need_command clang
	need_command ld.lld
	printf '%s\n' '.type f,@function' 'f: ldr x1, datum' '1: sub x0, x0, #1' 'cbnz x0, 1b' 'bl g' \
		'.size f,.-f' '.type g,@function' 'g: ret' '.size g,4' \
		'.type datum,@object' 'datum: .quad 0' '.size datum,8' >code.s
	clang --target=aarch64-linux-gnu -c code.s
	ld.lld -e 0 -o code code.o
	sample_at code f
	run -0 annotate --stdio2
	assert_contains "$output" $' <datum>\n 4: sub x0, x0, #1\n ↑ cbnz x0, 4\n → bl g'
}

@test "annotate: the example's IPC, cycles and percentages are perf's" {
	need_shared
	need_reference_perf
	local example=(-f -i "$SHARED/example/counters.data" --symfs "$SHARED")
	# Each branch's IPC and whole cycles; then each instruction's percentages.
	assert_equal "$(annotate --stdio2 "${example[@]}" | sed -nE 's/.* ([0-9.]+ [0-9]+)\.[0-9] \|.*/\1/p')" \
		"$("$PERF" annotate --stdio2 "${example[@]}" | sed -nE 's/.* ([0-9.]+) +([0-9]+) .*(↑|↓|←|→).*/\1 \2/p')"
	# percentages COLUMNS: those that follow so many columns of text.
	percentages() {
		cut -c "$(($1 + 1))-" | sed -nE 's/^ +([0-9.]+) +([0-9.]+) .*: +([0-9a-f]+):.*/\1 \2 \3/p'
	}
	assert_equal "$(brperf annotate --stdio "${example[@]}" work | percentages 8)" \
		"$("$PERF" annotate --stdio "${example[@]}" work | percentages 0)"
	run -0 annotate --stdio "${example[@]}" work
	assert_contains "$output" "(Average IPC: 3.58, IPC Coverage: 100.0%)"
	assert_contains "$output" "4.02 4.4 |AA |- | : 116f:"
	assert_contains "$output" "|AA |B | : 1191:"
}

@test "annotate: a group goes by its name" {
	[[ $(uname -m) == x86_64 ]] || skip "the software engine is for x86-64"
	brperf record -q --exact -e 'mine{branches,branch-misses}:S' -j any,counter true
	run -0 annotate --stdio2
	assert_contains "$output" "of events 'mine { branches[soft], branch-misses[model] }'"
}
