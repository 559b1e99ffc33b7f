/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A whole program, which runs counted(N) and each way that a range can end without a branch.
 * counted(N) has 9.5N + 3 instructions, 4.5N + 2 branches, 2N + 1 loads and 2N stores.
 *
 *	part		runs	instructions	branches	loads	stores
 *	_start		1	11		1		0	1
 *	signal		1	6		0		0	0
 *	handler		1	1		1		1	0
 *	restorer	1	2		0		0	0
 *	fork		1	4		1		0	0
 *	  (the child)	1	2		1		0	0
 *	parent		1	6		0		0	0
 *	exit		2	3		0		0	0
 *	in all			38		4		1	1
 */
	.globl _start
_start:	mov $N, %edi
	call counted
	mov $13, %eax		/* rt_sigaction(SIGUSR1) */
	mov $10, %edi
	lea action(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	lea action(%rip), %rdi
	xor %ecx, %ecx
	nop
signal:	mov $39, %eax		/* kill(getpid(), SIGUSR1) */
	syscall
	mov %eax, %edi
	mov $10, %esi
	mov $62, %eax
	syscall
fork:	mov $57, %eax
	syscall
	test %eax, %eax
	jz exit
parent:	mov $61, %eax		/* wait4() */
	mov $-1, %edi
	xor %esi, %esi
	xor %edx, %edx
	xor %r10d, %r10d
	syscall
exit:	mov $60, %eax
	xor %edi, %edi
	syscall
handler:
	ret
restorer:
	mov $15, %eax
	syscall

	.data
action:	.quad handler, 0x04000000, restorer, 0
	.section .note.GNU-stack, "", @progbits
