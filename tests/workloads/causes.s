# SPDX-License-Identifier: GPL-2.0-or-later
# Loops for the made-up recordings of tests/shell/explain.bats; they never run.
	.macro function name
	.p2align 4
	.type \name, @function
\name:
	.endm
	.macro end name
	.size \name, . - \name
	.endm

	.file 1 "causes.c"
	.text
	.globl chase
	function chase
	.loc 1 10
	add 8(%rdi), %rax
chase_after:
	.loc 1 11
	mov (%rdi), %rdi
	test %rdi, %rdi
chase_end:
	jnz chase
	ret
	end chase

	function gather
	.loc 1 20
	mov (%rsi, %rcx, 4), %edx
	add (%rdi, %rdx, 8), %rax
gather_after:
	inc %rcx
	cmp %rcx, %r8
gather_end:
	jne gather
	ret
	end gather

	function column
	.loc 1 30
	add (%rdi), %rax
	add $4096, %rdi
	dec %rcx
column_end:
	jnz column
	ret
	end column

	function spilled			# total += *p++, with total in memory
	.loc 1 40
	mov (%rsi), %rax
	imul (%rdi), %rax
	mov %rax, (%rsi)
	add $8, %rdi
	cmp %rdi, %rdx
spilled_end:
	jne spilled
	ret
	end spilled

	function modulo
	.loc 1 50
	mov (%rdi), %rax
	xor %edx, %edx
	div %rsi
modulo_after:
	add %rdx, %r8
	add $8, %rdi
	cmp %rdi, %rcx
modulo_end:
	jne modulo
	ret
	end modulo

	function count
	.loc 1 60
	lock incq (%rdi)
count_after:
	dec %rcx
count_end:
	jnz count
	ret
	end count

	function match
	.loc 1 70
	movzbl (%rdi, %rax), %ecx
	inc %rax
	cmp %cl, -1(%rsi, %rax)
match_end:
	je match
	ret
	end match

	function scale
	.loc 1 80
	movss (%rdi, %rax, 4), %xmm1
	mulss %xmm0, %xmm1
	movss %xmm1, (%rdi, %rax, 4)
	inc %rax
	cmp %rax, %rsi
scale_end:
	jne scale
	ret
	end scale

	function wide
	.loc 1 90
	vmulps (%rdi), %ymm0, %ymm1
	vmovups %ymm1, (%rdi)
	add $32, %rdi
	cmp %rdi, %rsi
wide_end:
	jne wide
	ret
	end wide

	function choose
	.loc 1 100
	test %eax, %ebx
choose_branch:
	.loc 1 101
	js choose_skip
	inc %rdx
choose_skip:
	rol %ebx
	dec %rcx
choose_end:
	jnz choose
	ret
	end choose

	function tiny
	.loc 1 110
	lea 1(%rdi), %rax
tiny_end:
	ret
	end tiny

	function direct
	.loc 1 120
	call tiny
direct_back:
	dec %rbx
direct_end:
	jnz direct
	ret
	end direct

	function indirect
	.loc 1 130
	call *%rbp
indirect_back:
	dec %rbx
indirect_end:
	jnz indirect
	ret
	end indirect

	function naive				# for (; i < n; i++) sum += i, as -O0 has it
	.loc 1 140
	mov -4(%rbp), %eax
	add %eax, -8(%rbp)
	addl $1, -4(%rbp)
	mov -4(%rbp), %eax
	cmp -20(%rbp), %eax
naive_end:
	jl naive
	ret
	end naive

	.altmacro
	.macro hop from, to
	.p2align 8
hop\from:
	jmp hop\to
	.endm
	function sprawl
	.set i, 0
	.rept 1280
	hop %i, %((i + 1) - (i + 1) / 1280 * 1280)
	.set i, i + 1
	.endr
	end sprawl

	function unrolled			# two copies of one inner loop, and a loop of another line
	.loc 1 300
	mov (%rdi), %rdi
	test %rdi, %rdi
unrolled_end:
	jnz unrolled
second_copy:
	.loc 1 300
	mov (%rsi), %rsi
	test %rsi, %rsi
second_end:
	jnz second_copy
other_line:
	.loc 1 301
	mov (%rdx), %rdx
	test %rdx, %rdx
other_end:
	jnz other_line
	ret
	end unrolled
