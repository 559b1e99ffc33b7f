# SPDX-License-Identifier: GPL-2.0-or-later
# A loop that is entered 1000 times, and starts over in the last 10.
	.text
	.type seldom, @function
seldom:	nop
2:	cmp $10, %edi
	ja 1f
	imul %eax, %eax
	imul %eax, %eax
	mov $11, %edi
	jmp 2b
1:	ret
	.size seldom, . - seldom

	.globl main
	.type main, @function
main:	mov $1000, %ecx
1:	mov %ecx, %edi
	call seldom
	dec %ecx
	jnz 1b
	xor %eax, %eax
	ret
	.size main, . - main
	.section .note.GNU-stack, "", @progbits
