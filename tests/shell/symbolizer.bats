#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $stderr
# Names, lines and inlined calls, against llvm-symbolizer's.
load common
load lib/symbols

same_as_symbolizer() {
	need_command llvm-symbolizer
	python3 "$TOP/tests/shell/lib/same-as-symbolizer.py" "$BRPERF_ASAN" --count 500 "$@"
}

# compile COMPILER FLAG...
compile() {
	need_command "$1"
	"$1" -O2 -g "${@:2}" -c "$WORKLOADS"/names/{main,words}.cc
}

# Where the linker drops a function, its debug information stays behind at address 0 and covers
# the live code of a PIE. llvm-symbolizer takes it at its word. The right answer is the one that it
# gives for the same objects, linked with nothing dropped.
check_linkers() {
	local linker
	for linker in bfd gold lld mold; do
		command -v "ld.$linker" >/dev/null || continue
		"$1" "-fuse-ld=$linker" -o whole main.o words.o
		"$1" "-fuse-ld=$linker" -Wl,--gc-sections -o pruned main.o words.o
		assert_lacks "$(nm pruned)" unused
		same_as_symbolizer pruned --reference whole
	done
}

# check_split COMPILER FLAG...: from .dwo files, also after a move, and from a package.
check_split() {
	mkdir build && cd build || return
	compile "$@" -gsplit-dwarf
	"$1" -o prog main.o words.o
	same_as_symbolizer prog
	need_command llvm-dwp
	cd .. && cp -a build moved
	llvm-dwp build/*.dwo -o build/prog.dwp && rm build/*.dwo
	same_as_symbolizer moved/prog --reference build/prog
	same_as_symbolizer build/prog
}

@test "gcc, with each linker and --gc-sections" {
	compile g++ -ffunction-sections
	check_linkers g++
}

@test "clang, with each linker and --gc-sections" {
	compile clang++ -ffunction-sections
	check_linkers clang++
}

@test "gcc, with LTO" {
	compile g++ -flto
	g++ -O2 -g -flto -o prog main.o words.o
	same_as_symbolizer prog
}

@test "clang, with ThinLTO" {
	need_command ld.lld
	compile clang++ -flto=thin
	clang++ -O2 -g -flto=thin -fuse-ld=lld -o prog main.o words.o
	same_as_symbolizer prog
}

@test "gcc, with split DWARF 4" {
	check_split g++ -gdwarf-4
}

@test "clang, with split DWARF 5" {
	check_split clang++ -gdwarf-5
}

# llvm-symbolizer 14 finds no inlined calls in some of these, and so is asked about the same code unsplit.
@test "split DWARF 4 and 5 of a unit that is one stretch of code" {
	need_command clang
	for compiler in "gcc -fno-reorder-functions" clang; do
		read -ra cc <<<"$compiler"
		for version in 4 5; do
			"${cc[@]}" -O2 "-gdwarf-$version" -gsplit-dwarf -c "$WORKLOADS/names/loops.c"
			"${cc[@]}" -o prog loops.o
			"${cc[@]}" -O2 -g -o whole "$WORKLOADS/names/loops.c"
			same_as_symbolizer prog --reference whole
		done
	done
}

@test "a .dwo file that is missing, a FIFO or from another build gives a warning and no calls" {
	gcc -O2 -g -gsplit-dwarf -c "$WORKLOADS/names/loops.c"
	gcc -o prog loops.o
	objdump -d --disassemble=churn prog | awk '/imul/ { sub(":", "", $1); print $1 }' |
		samples_at --call-chains --elf "$PWD/prog"
	assert_contains "$(resolved --inline)" inlined
	for spoil in "gcc -O1 -g -gsplit-dwarf -c $WORKLOADS/names/loops.c" "rm loops.dwo" "mkfifo loops.dwo"; do
		$spoil
		run -0 --separate-stderr timeout 60 "$BRPERF_ASAN" script --inline -F ip,sym
		assert_lacks "$output" inlined
		assert_contains "$stderr" "loops.dwo is missing or from another build"
	done
}

@test "DWARF that dwz has shared, and DWARF that is compressed in the old way" {
	need_command dwz
	compile g++
	g++ -o whole main.o words.o
	cp whole one && cp whole two
	dwz -m "$PWD/shared.debug" one two
	same_as_symbolizer one --reference whole
	objcopy --compress-debug-sections=zlib-gnu whole old
	same_as_symbolizer old --reference whole
}

@test "DWARF that is compressed with zstd" {
	compile g++
	g++ -o whole main.o words.o
	objcopy --compress-debug-sections=zstd whole packed || skip "this objcopy lacks zstd"
	same_as_symbolizer packed --reference whole
}

@test "rustc, plain and with LTO and a package" {
	need_command rustc
	rustc -O -g -o plain "$WORKLOADS/names/words.rs"
	same_as_symbolizer plain
	rustc -O -g -C lto -C split-debuginfo=packed -o packed "$WORKLOADS/names/words.rs"
	same_as_symbolizer packed
}

@test "Go, by its DWARF, and stripped by its own table" {
	build_go whole "$WORKLOADS/names/words.go"
	same_as_symbolizer whole
	strip -o stripped whole
	same_as_symbolizer stripped --reference whole --stripped-go
}

@test "Go, stripped, where the C linker has merged the table into another section" {
	build_go whole "$WORKLOADS/names/words.go" -buildmode=pie -ldflags=-linkmode=external
	strip -o stripped whole
	same_as_symbolizer stripped --reference whole --stripped-go
}
