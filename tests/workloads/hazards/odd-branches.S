/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each function gives 1 if it ends with the zero flag set. */
	.macro begin name
	.globl \name
	.type \name, @function
\name:	xor %eax, %eax
	.endm

	.macro end name
	sete %al
	movzbl %al, %eax
	ret
	.size \name, . - \name
	.endm

begin counted
	mov $9, %ecx
1:	inc %eax
	loop 1b
	jrcxz 2f
	hlt
2:	bts $32, %rcx
	jecxz 3f
	hlt
3:	mov $9, %ecx
4:	inc %eax
	cmp $12, %eax
	loopne 4b
	cmp $6, %ecx
end counted

begin own_address
	call 1f
1:	pop %rax
	lea 1b(%rip), %rcx
	cmp %rax, %rcx
end own_address

begin pops_arguments
	mov %rsp, %rdx
	push %rax
	push %rax
	call 1f
	jmp 2f
1:	ret $16
2:	cmp %rsp, %rdx
end pops_arguments

begin retpoline
	lea 2f(%rip), %rcx
	call 1f
	hlt
1:	mov %rcx, (%rsp)
	ret
2:	cmp %eax, %eax
end retpoline

begin data_after_call
	call 1f
	.byte 0x06, 0x0f, 0xff
	jmp 2f
1:	addq $3, (%rsp)
	ret
2:	cmp %eax, %eax
end data_after_call

begin through_the_stack
	lea 1f(%rip), %rcx
	push %rcx
	call *(%rsp)
	pop %rcx
	mov %rcx, -8(%rsp)
	call *-8(%rsp)		/* reads the word that it then writes */
	jmp 2f
1:	inc %eax
	ret
2:	cmp $2, %eax
end through_the_stack

begin through_fs
	lea 1f(%rip), %rcx
	mov %rcx, %fs:thread_target@tpoff
	call *%fs:thread_target@tpoff
	jmp 2f
1:	inc %eax
	ret
2:	cmp $1, %eax
end through_fs

begin into_an_instruction
	mov $2, %ecx
	.byte 0xba		/* a mov to edx, whose operand is the next four bytes */
1:	inc %eax
	inc %eax
	dec %ecx
	jnz 1b
	cmp $2, %eax
end into_an_instruction

begin prefixed
	lea 1f(%rip), %rcx
	notrack jmp *%rcx
	hlt
1:	.byte 0xf2		/* bnd, which newer assemblers lack */
	call 2f
	.byte 0xf2
	jmp 3f
2:	rep ret
3:	.byte 0x66, 0x66, 0x48	/* as in a call of __tls_get_addr */
	call 2b
	.byte 0x67		/* as the linker relaxes a call through the GOT */
	call 2b
	cmp %eax, %eax
	.byte 0x3e		/* a hint */
	je 4f
	hlt
4:
end prefixed

begin after_a_system_call
	mov $39, %eax
	syscall			/* leaves its own end in rcx */
1:	lea 1b(%rip), %rdx
	cmp %rcx, %rdx
end after_a_system_call

begin without_a_stack
	mov %rsp, %rdx
	mov $200, %esp
	lea 2f(%rip), %rcx
1:	jmp *%rcx
2:	dec %rsp
	jnz 1b
	mov %rdx, %rsp
end without_a_stack

	.section .tbss, "awT", @nobits
thread_target:
	.zero 8
	.section .note.GNU-stack, "", @progbits
