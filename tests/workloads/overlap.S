/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SIZE ranges that all overlap. Each starts inside an instruction of the others, past its prefix. */
	.altmacro
	.macro step n
	.byte 0x3e
.Lstep\n:
	add $0x100, %eax
	.endm

	.macro back_once n
	cmpb $0, seen+\n(%rip)
	movb $1, seen+\n(%rip)
	je .Lstep\n
	.endm

	.macro for_all what
	i = 0
	.rept SIZE
	\what %i
	i = i + 1
	.endr
	.endm

	.globl main
	.type main, @function
main:
	for_all step
	for_all back_once
	xor %eax, %eax
	ret
	.size main, . - main

	.lcomm seen, SIZE
	.section .note.GNU-stack, "", @progbits
