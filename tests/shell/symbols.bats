#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154 # run sets $stderr
# The expected names and lines come from nm, objdump and addr2line.
load common
load lib/symbols

# Samples the first and the last byte of each function.
check_functions() {
	local address size name
	while read -r address size _ name; do
		printf '%x\n%x\n' $((0x$address)) $((0x$address + 0x$size - 1)) >&3
		printf '%s+0x0\n%s+0x%x\n' "$name" "$name" $((0x$size - 1))
	done < <(nm -S "$1" | grep -E '^\w+ \w+ [tT] (main|spin.*|_start|caller)$') >expected 3>addresses
	[[ -s expected ]]
	samples_at --elf "$PWD/$1" "${@:2}" <addresses
	resolved | diff expected -
}

# Samples each instruction of main and spin.
check_lines() {
	objdump -d "$1" | awk '/^[0-9a-f]+ </ { wanted = /<(main|spin[^>]*)>/ }
		wanted && /^ +[0-9a-f]+:\t.*\t/ && !/nop|int3|xchg/ { sub(":", "", $1); print $1 }' >addresses
	addr2line -s -e "${2:-$1}" <addresses | sed 's/ (discriminator.*//' >expected
	(($(grep -c '^places.c:[1-9]' expected) > 20))
	samples_at --elf "$PWD/$1" <addresses
	# Line 0 is the compiler's way to say that there is none.
	resolved_lines | sed 's/.*\]$/none/' | diff <(sed 's/.*:[?0]$/none/' expected) -
}

# Follows main's calls, which stand in the source in this order.
check_stubs() {
	objdump -d --disassemble=main "$1" | awk '/\tcall/ && !/<spin/ { print $(NF - 1) }' |
		samples_at --elf "$PWD/$1"
	assert_equal "$(resolved | sed s/__isoc23_// | sort | xargs)" \
		"clock_gettime@plt+0x0 puts@plt+0x0 snprintf@plt+0x0 strtol@plt+0x0"
}

check_linker() {
	local kind
	mkdir "a b"
	for kind in "-fPIE -pie" "-fno-pie -no-pie" "-fPIC -shared" \
		"-fcf-protection -Wl,-z,now,-z,ibtplt" -Wl,-z,max-page-size=65536; do
		[[ $1 == bfd ]] || kind=${kind%,-z,ibtplt}
		# shellcheck disable=SC2086 # several flags
		build_workload "a b/the program" places.c -O0 -U_FORTIFY_SOURCE -std=gnu11 "-fuse-ld=$1" $kind
		check_functions "a b/the program"
		check_lines "a b/the program"
		check_stubs "a b/the program"
	done
}

build_and_sample() {
	build_workload prog places.c -Wl,--build-id "$@"
	address_of prog main 1 | samples_at --elf "$PWD/prog" --build-id "$(build_id_of prog)"
}

@test "symbols, lines and PLT stubs are right for ld, at a path with spaces" {
	check_linker bfd
}

@test "symbols, lines and PLT stubs are right for lld" {
	need_command ld.lld
	check_linker lld
}

@test "symbols, lines and PLT stubs are right for mold" {
	need_command mold
	check_linker mold
}

@test "i386 and arm64 files have symbols and PLT stubs" {
	need_command clang
	need_command ld.lld
	need_command llvm-objdump
	echo 'int far(void), away(void); int caller(void) { return far() + away(); }' >lib.c
	for target in i386 aarch64; do
		clang "--target=$target-linux-gnu" -fPIC -shared -nostdlib -fuse-ld=lld -o lib.so lib.c
		check_functions lib.so --page "$([[ $target == i386 ]] && echo 4096 || echo 65536)"
		llvm-objdump -d --disassemble-symbols=caller lib.so |
			awk '/\t(bl|calll)\t/ && !/<caller/ { print $(NF - 1) }' | samples_at --elf "$PWD/lib.so"
		assert_equal "$(resolved | xargs)" "far@plt+0x0 away@plt+0x0"
	done
}

@test "lines are right for DWARF 4 and 5, compressed, split, and without .debug_aranges" {
	# The same code, in a form that every addr2line reads.
	build_workload plain places.c -O2
	for flags in -gdwarf-4 -gdwarf-5 -gz=zlib -gsplit-dwarf; do
		build_workload prog places.c -O2 "$flags"
		objcopy -R .debug_aranges prog
		check_lines prog plain
	done
}

@test "annotate names the GOT slots that -fno-plt calls go through" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86-64 has the slot in the call"
	build_workload prog places.c -fno-plt
	address_of prog main | samples_at --elf "$PWD/prog"
	assert_matches "$(brperf annotate --stdio main)" 'call[^#]*# [^#]*puts@got'
}

@test "a stripped file names only what it exports" {
	build_workload prog places.c -O0 -rdynamic
	{ address_of prog main 1 && address_of prog spin 1; } | samples_at --elf "$PWD/prog"
	strip prog
	assert_equal "$(resolved | xargs)" "main+0x1 [unknown]"
}

@test "a debug link is followed, but not to the debug file of another build" {
	for id in sha1 none; do
		build_workload whole places.c "-Wl,--build-id=$id"
		build_workload other places.c "-Wl,--build-id=$id" -O0
		mkdir -p .debug
		objcopy --only-keep-debug whole .debug/prog.dbg
		objcopy --strip-all --add-gnu-debuglink=.debug/prog.dbg whole prog
		address_of whole main 1 | samples_at --elf "$PWD/prog"
		assert_equal "$(resolved)" main+0x1
		assert_equal "$(resolved_lines)" "$(address_of whole main 1 | addr2line -s -e whole)"
		objcopy --only-keep-debug other .debug/prog.dbg
		assert_equal "$(resolved)" "[unknown]"
	done
}

@test "--symfs holds the binary, and its debug file by build-id" {
	build_and_sample
	id=$(build_id_of prog)
	mkdir -p "root$PWD" "root/usr/lib/debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug prog "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	strip -o "root$PWD/prog" prog
	rm prog
	assert_equal "$(resolved)" "[unknown]"
	assert_equal "$(resolved --symfs root)" main+0x1
}

@test "another build gives no symbols and no code, and the message gives the way out" {
	build_and_sample
	mv prog kept
	build_workload prog places.c -Wl,--build-id -DSTEP=5
	run --separate-stderr brperf script -F ip,sym,insn
	assert_matches "$output" '^ +[0-9a-f]+ \[unknown\]$'
	assert_matches "$stderr" "not the build that was recorded .*$(build_id_of kept).*--binary"
	assert_equal "$(resolved --binary kept)" main+0x1
}

@test "--binary goes by name where the recording has no build-id, and says when it fits nothing" {
	build_workload prog places.c
	address_of prog main 1 | samples_at --elf prog --as "/elsewhere/prog (deleted)"
	assert_equal "$(resolved --binary prog)" main+0x1
	mv prog misnamed
	run resolved --binary misnamed
	assert_contains "$output" "--binary misnamed has neither the build-id nor the name"
	run -1 brperf script --binary perf.data
	assert_equal "$output" "brperf: --binary: perf.data is not an ELF file"
}

@test "the build-id cache serves a rebuilt binary, also by a short build-id" {
	for id in 0123456789abcdef 0123456789abcdef0123456789abcdef01234567; do
		build_and_sample "-Wl,--build-id=0x$id"
		mkdir -p "$PERF_BUILDID_DIR/.build-id/01/${id:2}"
		mv prog "$PERF_BUILDID_DIR/.build-id/01/${id:2}/elf"
		build_workload prog places.c -O0
		assert_equal "$(resolved 2>&1)" main+0x1
	done
}

@test "a deleted file's path is trusted only with its build-id" {
	build_workload prog places.c -Wl,--build-id
	address_of prog main 1 | samples_at --elf prog --as "$PWD/prog (deleted)"
	assert_equal "$(resolved)" "[unknown]"
	address_of prog main 1 | samples_at --elf prog --as "$PWD/prog (deleted)" --build-id "$(build_id_of prog)"
	assert_equal "$(resolved)" main+0x1
}

@test "a FIFO never blocks: as the binary, the debug file or the source" {
	cp "$WORKLOADS/places.c" .
	gcc -g -o prog places.c
	address_of prog main | samples_at --elf "$PWD/prog"
	assert_contains "$(brperf script -F ip,srccode)" "|"
	rm places.c && mkfifo places.c
	run -0 timeout 60 "$BRPERF" script -F ip,srccode
	assert_lacks "$output" "|"

	touch prog.dbg
	objcopy --strip-all --add-gnu-debuglink=prog.dbg prog
	for file in prog.dbg prog; do
		rm "$file" && mkfifo "$file"
		run -0 timeout 60 "$BRPERF" script -F ip,sym,srcline
		assert_contains "$output" "[unknown]"
	done
}

@test "a debug string without an end is not read" {
	cp "$WORKLOADS/places.c" .
	gcc -gdwarf-4 -o prog places.c
	objcopy --dump-section .debug_str=names prog
	tr -c A A <names >unended
	objcopy --update-section .debug_str=unended prog
	address_of prog main | samples_at --elf "$PWD/prog"
	run -0 brperf script -F ip,srcline --full-source-path
	assert_contains "$output" places.c
	assert_lacks "$output" AAA
}

@test "a directory that runs to the end of the debug information ends there" {
	cat >prog.s <<-'END'
		.file 1 "cut.c"
		.globl main
		.type main, @function
		main: .loc 1 7
		ret
		.Lend: .size main, . - main
		.section .debug_abbrev
		.byte 1, 0x11, 0, 0x10, 0x06, 0x11, 0x01, 0x12, 0x01, 0x1b, 0x08, 0, 0, 0
		.section .debug_info
		.long 2f - 1f
		1: .short 2
		.long 0
		.byte 8, 1
		.long 0
		.quad main, .Lend
		.ascii "/unended"
		2: .section .note.GNU-stack
	END
	gcc -nostdlib -static -e main -o prog prog.s
	address_of prog main | samples_at --elf "$PWD/prog"
	run -0 brperf script -F ip,srcline --full-source-path
	assert_contains "$output" /unended/cut.c:7
}

@test "C++ and Rust names are demangled, and no name reaches the terminal raw" {
	bomb=_Z1fIJ1AIiiE
	for digit in 0 1 2 3 4 5 6 7 8 9 {A..Y}; do
		next=$(tr 0-9A-Y 1-9A-Z <<<"$digit")
		bomb+="S0_IS${next}_S${next}_E"
	done
	names=(_ZN5outer5innerIiE4workEi _ZN4core3fmt5write17h0123456789abcdefE _RNvCs1234_7mycrate3foo
		$'odd\e[2Jname' "${bomb}EEvv")
	for name in "${names[@]}"; do
		printf '.type "%s", @function\n"%s": nop\n' "$name" "$name"
	done >names.s
	gcc -shared -nostdlib -o names.so names.s
	nm -n names.so | awk '$2 == "t" { print $1 }' | samples_at --elf "$PWD/names.so"
	resolved | sed 's/+0x0$//' | diff - <(printf '%s\n' 'outer::inner<int>::work(int)' core::fmt::write \
		mycrate::foo 'odd?[2Jname' "${names[4]}")
	assert_equal "$(resolved --no-demangle | head -n 1)" "${names[0]}+0x0"
}

@test "perf-PID.map names JIT code, and the later of two entries wins" {
	mkdir -p root/tmp
	printf '%s\n' '10000 20 old' '0x10020 0x10 with spaces()' junk $'10000 20 new\r' >root/tmp/perf-4194000.map
	printf '10040 8 unfinished' >>root/tmp/perf-4194000.map
	printf '%s\n' 10001 1002f 10030 10040 | samples_at --map 10000 1000 0 //anon
	resolved --symfs root | diff - <(printf '%s\n' new+0x1 'with spaces()+0xf' '[unknown]' unfinished+0x0)
}

@test "kallsyms of another boot is moved to the recorded kernel and modules" {
	printf '%b\n' 'ffffffff81000000 T _text' 'ffffffff81000100 t first' 'ffffffff81000200 T second' \
		'ffffffffc0400010 t send\t[net_card]' 'ffffffffc0400080 t receive\t[net_card]' \
		'ffffffffc0500000 t other\t[other]' >kallsyms
	printf '%s\n' ffffffff9a0001ff ffffffff9a000200 ffffffffc0900084 | samples_at --kernel \
		--map ffffffff9a000000 100000 ffffffff9a000000 '[kernel.kallsyms]_text' \
		--map ffffffffc0900000 1000 0 /lib/modules/0.0/net-card.ko.xz
	assert_equal "$(resolved --kallsyms kallsyms | xargs)" "first+0xff second+0x0 receive+0x4"

	sed -i 's/^[0-9a-f]*/0000000000000000/' kallsyms
	run -1 brperf script --kallsyms kallsyms
	assert_contains "$output" kptr_restrict
}

@test "the running kernel's symbols are not given to another kernel" {
	read -r text _ < <(grep -m1 ' _text$' /proc/kallsyms) || true
	[[ $text == *[1-9a-f]* ]] || skip "the kernel hides its addresses"
	kernel=(--kernel --map "$text" 1000000 "$text" '[kernel.kallsyms]_text')
	read -r address _ < <(grep -m1 ' schedule$' /proc/kallsyms)
	kernel[3]=$(printf %x $((0x$address - 0x$text + 4096)))
	samples_at "${kernel[@]}" --release "$(uname -r)" <<<"$address"
	assert_equal "$(resolved)" schedule+0x0
	samples_at "${kernel[@]}" <<<"$address"
	assert_equal "$(resolved)" "[unknown]"
	samples_at "${kernel[@]}" --release "$(uname -r)" --build-id 0123456789abcdef <<<"$address"
	assert_equal "$(resolved)" "[unknown]"
}

@test "--vmlinux is moved to the recorded address, and refused if it is another build" {
	[[ $(uname -m) == x86_64 ]] || skip "the stand-in kernel is x86-64"
	printf '%s\n' '.globl _text' '_text: .skip 64, 0x90' 'idle: hlt' 'ret' >kernel.s
	gcc -g -nostdlib -static -no-pie -Wl,--build-id,-e,_text,-Ttext-segment=0xffffffff81000000 -o image kernel.s
	kernel=(--kernel --map ffffffff9a000000 100000 ffffffff9a000000 '[kernel.kallsyms]_text')
	samples_at "${kernel[@]}" --build-id "$(build_id_of image)" <<<ffffffff9a000041
	assert_equal "$(brperf script -k image -F ip,sym,symoff,srcline,insn | xargs)" \
		"ffffffff9a000041 idle+0x1 kernel.s:4 insn: c3"
	samples_at "${kernel[@]}" --build-id 0123456789abcdef <<<ffffffff9a000041
	run resolved -k image
	assert_contains "$output" "[unknown]"
	assert_contains "$output" "image is not the build that was recorded"
}

@test "a module's .ko file gives its symbols and code" {
	[[ $(uname -m) == x86_64 ]] || skip "the stand-in module is x86-64"
	printf '%s\n' 'hot: .skip 5, 0x90' '.section .init.text,"ax"' 'setup: .skip 64' \
		'.section .text.unlikely,"ax"' '.balign 16' 'cold: nop' 'ret' | as -o card.ko
	printf '%s\n' ffffffffc0900004 ffffffffc0900011 |
		samples_at --kernel --map ffffffffc0900000 1000 0 /lib/modules/0.0/card.ko
	assert_equal "$(resolved -F +insn --binary card.ko | xargs)" "hot+0x4 insn: 90 cold+0x1 insn: c3"
}
