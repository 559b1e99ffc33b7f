#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # $ marks an immediate
# Assembly text as people write it: NASM, comments, regions and constants.
load common
load lib/bench

@test "NASM's sizes are sizes, in a file, an argument and with --syntax intel" {
	need_command nasm
	printf 'mov qword [rdi], rax\nadd BYTE[rsi+1], 2 ; why\npush qword 5\npop rax\n' >a.asm
	bench 0 -f a.asm 'mov dword [rdi], 1; inc word [rsi]'
	assert_runs_as 0 'mov %rax,(%rdi); addb $2,1(%rsi); push $5; pop %rax'
	assert_runs_as 1 'movl $1,(%rdi); incw (%rsi)'
	bench 1 --syntax intel 'mov rax, qword [rdi]' 'inc qword ptr [rdi]; inc qword [rdi]'
	assert_runs_as 0 'mov (%rdi),%rax'
	assert_contains "$(field 1 error)" "write 'qword ptr [rdi]' throughout"
}

@test "a NASM file has macros, sections, data and a function" {
	need_command nasm
	cat >a.asm <<-'END'
		bits 64
		default rel
		%define N 3
		%macro expect 2
		    cmp %1, %2 ; it's checked; really
		    je %%fine
		    ud2
		%%fine:
		%endmacro
		section .data
		seven:  dq 7
		section .bss
		buffer  resq 4
		section .text
		global f
		f:  mov rax, [seven]
		    expect rax, 7
		    mov [buffer + 8], rax
		    mov rcx, seven
		    expect qword [rcx], 7
		    mov eax, [near_by + 4]
		    expect eax, 10h
		    times N nop
		.out: ret
		near_by times 2 dd 16
	END
	bench 0 -f a.asm
	assert_matches "$(field 0 code)" '909090$'
}

@test "NASM's errors name the user's line, and its absence the way out" {
	need_command nasm
	printf 'bits 64\n\nx: nop\nmfnece\n' >typo.asm
	printf 'bits 32\ninc eax\n' >narrow.asm
	bench 1 -f typo.asm -f narrow.asm
	assert_matches "$(field 0 error)" '^typo.asm:4: .*, in: mfnece$'
	assert_contains "$(field 1 error)" 32-bit
	PATH=/nonexistent run -1 "$BRPERF" bench 'inc qword [rdi]'
	assert_contains "$output" "'nasm' cannot be run"
}

@test "a line that ; comments out does not run, in any syntax" {
	printf 'imul rax, rax\n; imul rax, rax\n' >intel.s
	printf 'imul %%rax,%%rax\n\t;; add %%rax,%%rax\n' >att.s
	bench 0 -f intel.s -f att.s $'imul rax, rax\n;nop' $'```asm\nimul rax, rax ; 3 cycles\n```'
	for row in 0 1 2 3; do
		assert_runs_as $row 'imul %rax,%rax'
	done
}

@test "an instruction after a ; runs where that is plain, and is refused where it is not" {
	bench 1 $'add rax, rbx; inc rcx\nnop' $'add %rax,%rbx ; inc %rcx\nnop' \
		$'add rax, rbx ; inc rcx\nnop' $'; old\nadd %rax,%rbx; inc %rcx'
	assert_runs_as 0 'add %rbx,%rax; inc %rcx; nop'
	assert_runs_as 1 'add %rax,%rbx; inc %rcx; nop'
	assert_contains "$(field 2 error)" "follows a ';'"
	assert_contains "$(field 3 error)" "follows a ';'"
}

@test "each of llvm-mca's regions is a row, and what lies outside only defines" {
	cat >a.s <<-'END'
		.macro square r; imul \r,\r; .endm
		call puts
		# LLVM-MCA-BEGIN outer
		square %rax
		  # LLVM-MCA-BEGIN inner one
		square %rbx
		# LLVM-MCA-END outer
		square %rcx # LLVM-MCA-END inner one
		ud2
		// LLVM-MCA-BEGIN
		nop
	END
	bench 0 -f a.s
	assert_equal "$(field 0 snippet),$(field 1 snippet),$(field 2 snippet)" \
		'a.s:3 outer,a.s:5 inner one,a.s:10'
	assert_runs_as 0 'imul %rax,%rax; imul %rbx,%rbx'
	assert_runs_as 1 'imul %rbx,%rbx; imul %rcx,%rcx'
	assert_runs_as 2 nop
	assert_contains "$(field 0 notes)" 'marked region'
}

@test "OSACA's and IACA's markers, and a region of NASM text" {
	need_command nasm
	local mark='.byte 0x64,0x67,0x90'
	bench 0 $'ud2\n# OSACA-BEGIN\ninc %rax\n# OSACA-END\nud2' \
		"ud2; mov \$111,%ebx; $mark; inc %rax; mov \$222,%ebx; $mark; ud2" \
		$'bits 64\nud2\n; LLVM-MCA-BEGIN\ninc rax\n; LLVM-MCA-END\nud2'
	for row in 0 1 2; do
		assert_runs_as $row 'inc %rax'
	done
}

@test "a constant before, among or after the instructions is read and not run" {
	# 0x0b0f is ud2.
	local check='cmp $0x0b0f,%eax; je 9f; ud2; 9:'
	bench 0 "mov c(%rip),%eax; $check c: .long 0x0b0f" \
		"c: .byte 15, 11, 0, 0; mov c(%rip),%eax; $check" \
		"lea 2f(%rip),%rbx; .p2align 4; 2: .rept 2; .long 0x0b0f; .endr; mov 4(%rbx),%eax; $check" \
		"mov a+4,%eax; a: .long 1; b: .long 0x0b0f; $check" \
		".section .rodata; p: .quad c; c: .long 0x0b0f; .text; mov p(%rip),%rax; mov (%rax),%eax; $check" \
		'nop; unused: .quad 0x0b0f' 'nop; .double 1.5'
	assert_runs_as 5 nop
	assert_runs_as 6 nop
}

@test "instructions that are written as bytes still run" {
	bench 0 '.byte 0x48, 0x0f, 0xaf, 0xc0' 'start: .byte 0x90' 'jz 1f; nop; 1: .long 0xc0af0f48'
	assert_runs_as 0 'imul %rax,%rax'
	assert_runs_as 1 nop
	assert_runs_as 2 'jz 1f; nop; 1: imul %rax,%rax'
}

@test "the setup has constants of its own, and --mode keeps a constant in reach" {
	bench 0 --setup 'mov c(%rip),%ebx; c: .long 5' 'cmp c(%rip),%ebx; jb 1f; ud2; 1: nop; c: .long 6'
	bench 0 --mode throughput 'mulsd c(%rip),%xmm0; c: .double 1.0' 'incq n(%rip); n: .quad 0'
	bench 0 --mode latency 'imul c(%rip),%rax; c: .quad 3'
	assert_is_imul 0
}
