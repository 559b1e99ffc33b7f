#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $stderr
# Stripped code, parts of functions, and files that have changed since the recording.
load common
load lib/soft
load lib/symbols

# The names in the function table, sorted.
functions() {
	"$BRPERF_ASAN" report --stdio --no-branch-stack -s sym "$@" | sed -n 's/.*\[\.\] \(.*[^ ]\) *$/\1/p' | sort
}

# "START END" of each FDE in .text, by readelf.
fdes() {
	local start size
	read -r start size < <(readelf -SW "$1" | sed -n 's/.* \.text *PROGBITS *\(\w*\) \w* \(\w*\).*/\1 \2/p')
	readelf -W --debug-dump=frames,no-follow-links "$1" | sed -n 's/.* FDE .*pc=\(\w*\)\.\.\(\w*\)/\1 \2/p' |
		awk -v low="x$start" -v high="x$(printf %016x $((0x$start + 0x$size)))" '"x" $1 >= low && "x" $1 < high'
}

# Samples both ends of each FDE. There must be a row for each, with just those two.
check_fdes() {
	local start end
	fdes "$1" >ranges
	(($(wc -l <ranges) > $2))
	while read -r start end; do
		printf '%x\n%x\n' $((0x$start)) $((0x$end - 1))
	done <ranges | samples_at --elf "$1"
	"$BRPERF_ASAN" report --stdio -q -n -s sym | awk 'NF { print $2, $NF }' >rows
	assert_equal "$(cut -d' ' -f1 rows | uniq -c | xargs)" "$(wc -l <ranges) 2"
	assert_equal "$(sed -n 's/^2 sub_//p' rows | sort | comm -23 - <(sed 's/^0*//; s/ .*//' ranges | sort))" ""
}

@test "gzip and xz have a row for each FDE" {
	need_command xz
	check_fdes "$(realpath "$(command -v gzip)")" 50
	check_fdes "$(realpath "$(command -v xz)")" 50
}

@test "annotate keeps the neighbours in a stripped file apart, with an unwind table or without" {
	printf '%s\n' '.globl main' 'main: .cfi_startproc' 'imul %eax, %eax' ret .cfi_endproc \
		'next: .cfi_startproc' 'bswap %eax' ret .cfi_endproc '.section .note.GNU-stack' >two.s
	gcc -o whole two.s
	strip -o prog whole
	{ address_of whole main && address_of whole next; } | samples_at --elf "$PWD/prog"
	assert_equal "$(functions | xargs)" "sub_$(address_of whole main) sub_$(address_of whole next)"
	assert_lacks "$("$BRPERF_ASAN" annotate --stdio "sub_$(address_of whole main)")" bswap
	objcopy -R .eh_frame -R .eh_frame_hdr prog
	assert_equal "$("$BRPERF_ASAN" annotate --stdio | grep -oE 'Disassembly|imul|bswap' | xargs)" \
		"Disassembly imul Disassembly bswap"
}

@test "MiniDebugInfo names local functions, and a damaged one is passed over" {
	need_command xz
	build_workload whole places.c -O0
	objcopy --only-keep-debug whole mini && objcopy -S -K spin mini && xz mini
	objcopy -S --add-section .gnu_debugdata=mini.xz whole prog
	address_of whole spin 1 | samples_at --elf "$PWD/prog"
	assert_equal "$(resolved)" spin+0x1
	truncate -s -40 mini.xz
	objcopy --update-section .gnu_debugdata=mini.xz prog
	assert_equal "$(functions)" "sub_$(address_of whole spin)"
}

@test "a function's cold part has a name of its own, and a long name is demangled" {
	long=$(printf 'n%04d::' {1..400})
	names=(_Z4workl _Z4workl.cold _Z4workl.isra.0.cold "_ZN$(printf '5n%04d' {1..400})1fEv")
	for name in "${names[@]}"; do
		printf '.type %s, @function\n%s: nop\n' "$name" "$name"
	done >names.s
	gcc -shared -nostdlib -o names.so names.s
	nm -n names.so | awk '$2 == "t" { print $1 }' | samples_at --elf "$PWD/names.so"
	functions | diff - <(printf '%s\n' work 'work [clone .cold]' 'work [clone .isra.0] [clone .cold]' "${long}f" | sort)
	assert_equal "$(functions -S work | wc -l)" 3
}

# build_spinner NAME FLAG...: a program without a build-id.
build_spinner() {
	echo "void $1(void) { for (volatile long i = 0; i < 100000000; i++); } int main(void) { $1(); }" >spin.c
	gcc -Wl,--build-id=none -o prog spin.c "${@:2}"
}

@test "a rebuilt file without a build-id lends no names, and the cache or --binary has the old" {
	build_spinner recorded
	"${RECORD[@]}" -q -o uncached.data ./prog
	cp prog kept
	strip prog
	"${RECORD[@]}" -q -o stripped.data ./prog
	# The same code under another name.
	build_spinner renaming
	run --separate-stderr functions -i uncached.data
	assert_lacks "$output" renaming
	assert_contains "$stderr" "prog is not the build that was recorded (its contents differ)"
	assert_contains "$(functions -i uncached.data --binary kept)" recorded
	assert_contains "$(functions -i stripped.data --binary kept)" recorded

	brperf record -q ./prog
	build_spinner third -O1
	run --separate-stderr functions
	assert_contains "$output" renaming
	assert_equal "$stderr" ""
}

@test "a Go program is known by its own id" {
	sed 's/NAME/recorded/' >main.go <<-'END'
		package main
		//go:noinline
		func NAME() (s int) { for i := 0; i < 200000000; i++ { s = s*s + i }; return }
		func main() { NAME() }
	END
	build_go prog main.go
	"${RECORD[@]}" -q ./prog
	strip prog
	assert_contains "$(functions)" main.recorded
	sed -i 's/recorded/later/' main.go
	build_go prog main.go
	run --separate-stderr functions
	assert_lacks "$output" main.later
	assert_contains "$stderr" "not the build that was recorded"
}

@test "where the recording has no id at all, a newer file gets a warning" {
	build_spinner recorded
	address_of prog recorded | samples_at --elf "$PWD/prog"
	assert_equal "$(resolved 2>&1)" recorded+0x0
	touch -d '1 hour ago' perf.data
	assert_contains "$(resolved 2>&1)" "prog has no build-id and is newer than the recording"
}

@test "a source that has changed gets a warning: by its MD5 sum, or else by its time" {
	need_command clang
	complaint() {
		address_of prog main | samples_at --elf "$PWD/prog"
		{ "$BRPERF_ASAN" annotate --stdio "$@" >/dev/null; } 2>&1
	}
	mkdir old && cp "$WORKLOADS/places.c" . && cp places.c old
	clang -gdwarf-5 -o prog places.c
	touch -d tomorrow places.c
	assert_equal "$(complaint)" ""
	echo >>places.c
	assert_contains "$(complaint)" "places.c is not the text that prog was compiled from"
	assert_equal "$(complaint --prefix old)" ""

	gcc -gdwarf-4 -o prog places.c
	assert_equal "$(complaint)" ""
	touch -d tomorrow places.c
	assert_contains "$(complaint)" "places.c is newer than prog"
}
