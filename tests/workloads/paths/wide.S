/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole program of AVX-512: 5N + 5 instructions, N branches, N loads and N stores. */
	.globl _start
_start:	mov $N, %ecx
	kxnorw %k1, %k1, %k1
1:	vpaddd lanes(%rip), %zmm17, %zmm17{%k1}
	vpternlogd $0x96, %zmm17, %zmm1, %zmm2
	vmovdqa32 %zmm2, lanes(%rip){%k1}
	dec %ecx
	jnz 1b
	mov $60, %eax
	xor %edi, %edi
	syscall

	.data
	.balign 64
lanes:	.fill 16, 4, 1
	.section .note.GNU-stack, "", @progbits
