/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A whole program that runs counted(4) N times under a fast timer. It has 44N + 15 instructions,
 * 22N branches, 9N loads and 9N stores. Each signal adds 3 instructions, 1 branch and 1 load.
 */
	.globl _start
_start:	mov $13, %eax		/* rt_sigaction(SIGVTALRM) */
	mov $26, %edi
	lea action(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	mov $38, %eax		/* setitimer(ITIMER_VIRTUAL) */
	mov $1, %edi
	lea timer(%rip), %rsi
	syscall
	mov $N, %ebx
	mov $4, %edi
1:	call counted
	dec %ebx
	jnz 1b
	mov $60, %eax
	xor %edi, %edi
	syscall
handler:
	ret
restorer:
	mov $15, %eax
	syscall

	.data
action:	.quad handler, 0x04000000, restorer, 0
timer:	.quad 0, 500, 0, 500
	.section .note.GNU-stack, "", @progbits
