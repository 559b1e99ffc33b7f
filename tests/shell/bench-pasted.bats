#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # $ marks an immediate
# What compilers, disassemblers and annotate print, pasted as it is.
load common
load lib/bench

# What the listings of pasted.s below all stand for. Its globals have a displacement of 0.
BODY='test $1,%dil; jne 1f; mov 0(%rip),%rax; jmp 2f
	1: movabs $0x1122334455667788,%rax; imul %rdi,%rax; 2:'

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	cat >pasted.s <<-'END'
		.globl main
		.type main, @function
		main:	mov $100000000,%edi
		1:	call pick
			dec %edi
			jnz 1b
			xor %eax,%eax
			ret
		.size main, .-main
		.type pick, @function
		pick:	test $1,%dil
			jne 1f
			mov global(%rip),%rax
			ret
			.nops 10
		1:	movabs $0x1122334455667788,%rax
			imul %rdi,%rax
			ret
		.size pick, .-pick
		.data
		global:	.quad 0
		.section .note.GNU-stack, "", @progbits
	END
	gcc -o program pasted.s
	export PROGRAM=$PWD/program
}

# pastes_as_body COMMAND...
pastes_as_body() {
	"$@" >paste.txt
	cat paste.txt
	bench 0 -f paste.txt
	assert_runs_as 0 "$BODY"
}

@test "objdump's output, with or without bytes, in both syntaxes" {
	for flags in -d '-d -M intel' '-d --disassembler-color=on' '-d --no-show-raw-insn' '-dw -M intel --no-show-raw-insn'; do
		# shellcheck disable=SC2086 # several words
		pastes_as_body objdump $flags --disassemble=pick "$PROGRAM"
	done
}

@test "llvm-objdump's output" {
	need_command llvm-objdump
	pastes_as_body llvm-objdump --disassemble-symbols=pick "$PROGRAM"
	pastes_as_body llvm-objdump --disassemble-symbols=pick --no-show-raw-insn -M intel "$PROGRAM"
}

@test "gdb's output" {
	need_command gdb
	for command in 'disassemble pick' 'disassemble /r pick' 'x/8i pick'; do
		pastes_as_body gdb -nx -batch -ex "$command" "$PROGRAM"
	done
	bench 0 '=> 0x555555555149 <cube(long)+4>:	imul   rax,rax'
	assert_runs_as 0 'imul %rax,%rax'
}

@test "annotate's output, in each layout" {
	brperf record -q "$PROGRAM"
	for flags in --stdio '--stdio --asm-raw -M intel' --stdio2 '--stdio2 -n --asm-raw' '--stdio2 -M intel'; do
		# shellcheck disable=SC2086 # several words
		pastes_as_body brperf annotate -q $flags pick
	done
}

@test "a loop from the TUI, with its source, lines and counters" {
	cat >paste.txt <<-'END'
		                                       │    for (size_t i = 0; i < n; i++) {
		 70.36                                 ┃27:┌─→add    $1,%rax
		                                       ┃   │  cmp    %rdi,%rax
		                                       ┃   │↓ je     43
		                                       ┃   │else
		        13.45 10.1  +-10% |AA  |B   |  ┃30:│  cmpb   $0x20,(%rax)
		        64.59   6?  +-9.8% |AAA+|-  |  ▸   └──jmp    27
	END
	sed -i 's/6?  +-9.8% /6? +-9.8% /; s/|-  |/|-   |/' paste.txt
	bench 0 -f paste.txt
	assert_runs_as 0 'add $1,%rax; cmp %rdi,%rax; {disp32} je 1f; 1: cmpb $0x20,(%rax); jmp 2f; 2:'
}

@test "source lines among the instructions are left out" {
	build_workload program pasted.c -O2
	objdump -d --disassemble=mix program >plain.txt
	objdump -dSl --disassemble=mix program >source.txt
	bench 0 -f plain.txt -f source.txt
	assert_equal "$(field 1 code)" "$(field 0 code)"
}

@test "a part of a listing keeps its encodings, and its branches stay inside" {
	bench 0 $'    1140:\t48 81 c0 01 00 00 00 \tadd    $0x1,%rax
    1147:\t78 30                \tjs     1179 <f+0x39>
    1152:\t48 03 14 c7          \tadd    (%rdi,%rax,8),%rdx
    1156:\t75 e8                \tjne    1140 <f>'
	assert_equal "$(field 0 code)" 4881c0010000007800480314c77500
	assert_contains "$(field 0 notes)" 'one pass of a loop'
}

@test "a listing that can be read in two ways, or calls out, is refused with the cause" {
	local imul=$'    1149:\t48 0f af c0          \timul   %rax,%rax'
	bench 1 "${imul/imul/add}" "$imul"$'\nadd %rax,%rbx' $'    1149:\t49 b9 88 77 66 55 44 \tmovabs $1,%r9' \
		"$imul"$'\n    114d:\te8 de fe ff ff       \tcall   1030 <puts@plt>'
	assert_contains "$(field 0 error)" "says 'addq %rax, %rax', but its bytes are 'imulq %rax, %rax'"
	assert_contains "$(field 1 error)" 'line 2 has no address'
	assert_contains "$(field 2 error)" 'not one x86-64 instruction'
	assert_contains "$(field 3 error)" "calls 'puts@plt'"
}

@test "what the first instruction does not lead to is left out, with a note" {
	bench 0 $'  1149:\tmov    rax,QWORD PTR fs:0x28\n  1152:\tret\n  1153:\timul   rax,rax'
	assert_runs_as 0 'mov %fs:0x28,%rax'
	assert_contains "$(field 0 notes)" 'leads to 1 of them'
}

@test "numeric labels are no addresses" {
	bench 0 $'10: dec %eax\n1000: jz 20f\n20: nop' 'add: nop; dead: nop'
	assert_runs_as 0 'dec %eax; jz 1f; 1: nop'
	assert_runs_as 1 'nop; nop'
}

@test "Compiler Explorer's functions: demangled names, constants, globals and returns" {
	cat >gcc.s <<-'END'
		ns::box<long, 2>::get(char const*) const [clone .isra.0]:
		        movsd   xmm1, QWORD PTR .LC0[rip]
		        andpd   xmm1, XMMWORD PTR .LC1[rip]
		        cvttsd2si eax, xmm1
		        add     edx, DWORD PTR ns::table[0+rsi*4]
		        cmp     eax, 3
		        jne     .L2
		        ret
		.L2:
		        ud2
		.LC0:
		        .long   0
		        .long   -1073217536
		.LC1:
		        .long   -1
		        .long   2147483647
		        .long   0
		        .long   0
	END
	cat >clang.s <<-'END'
		.LCPI0_0:
		        .quad   0x4008000000000000              # double 3
		main::{lambda(int)#1}::operator()(int) const: # @main::{lambda(int)#1}::operator()(int) const
		        imul    rax, rax
		        ret
	END
	bench 0 -f gcc.s -f clang.s $'"cube(long)":\n imul rax, rax\n rep ret' $'example::cube:\n imul rax, rax\n ret'
	assert_contains "$(field 0 notes)" "'ns::table' is not in the snippet"
	for row in 1 2 3; do
		assert_runs_as $row 'imul %rax,%rax'
	done
}

@test "a compiler's whole output runs, and several functions need a choice" {
	need_command clang
	sed '/^int main/,$d' "$WORKLOADS/pasted.c" >two.c
	sed '/double scale/,$d' two.c >mix.c
	sed -n '/double scale/,$p' two.c >scale.c
	for compiler in gcc clang 'gcc -masm=intel -fno-pie' 'clang -masm=intel -fPIC'; do
		$compiler -O2 -g -S mix.c scale.c two.c
		bench 1 -f mix.s -f scale.s -f two.s
		assert_equal "$(field 0 error) $(field 1 error)" 'None None'
		assert_contains "$(field 2 error)" "'scale' is a second function"
	done
}

@test "early returns end the iteration, however far away the end is" {
	bench 0 'jz 1f; ret; 1: jc 2f; .rept 125; nop; .endr; jo 3f; 2: ret; 3: .rept 130; nop; .endr; ret'
	assert_runs_as 0 'jz 1f; jmp 9f; 1: jc 2f; .rept 125; nop; .endr; jo 3f; 2: jmp 9f; 3: .rept 130; nop; .endr; 9:'
	bench 0 'jz 2f; jc 1f; ret; 1: .rept 124; nop; .endr; 2: .rept 130; nop; .endr; ret'
	assert_runs_as 0 'jz 2f; jc 1f; jmp 9f; 1: .rept 124; nop; .endr; 2: .rept 130; nop; .endr; 9:'
}

@test "a function may call its helper, and calls and returns by hand stay as they are" {
	local own=('call 1f; jmp 2f; 1: ret; 2:' 'lea 1f(%rip),%rax; push %rax; ret; 1: nop')
	bench 1 $'f(int):\n call g(int)\n ret\ng(int):\n ret' "${own[@]}" \
		$'f(int):\n call std::abs<int>(int)@PLT\n ret' 'f: jz 1f; call f; 1: ret' 'nop; jnz lopo' ret
	assert_runs_as 0 'call 1f; jmp 2f; 1: ret; 2:'
	assert_runs_as 1 "${own[0]}"
	assert_runs_as 2 "${own[1]}"
	assert_contains "$(field 3 error)" "calls 'std::abs<int>(int)@PLT'"
	assert_contains "$(field 4 error)" 'calls itself'
	assert_contains "$(field 5 error)" "jumps to 'lopo'"
	assert_contains "$(field 6 error)" 'no code'
}

@test "a loop is timed for one pass, but not in the setup" {
	bench 0 --setup '1: inc %cl; jnz 1b' \
		$'.L3:\n test cl, cl\n js .L9\n jz .L4\n ud2\n.L4:\n imul rax, rax\n dec r15\n jnz .L3'
	assert_is_imul 0
	assert_matches "$(field 0 code)" '7500$'
}
