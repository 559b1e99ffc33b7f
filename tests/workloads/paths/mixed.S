/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One round of start.S: 100 passes through a loop, with each instruction's classes beside it. */
	.globl one_round
	.type one_round, @function
	.p2align 12
one_round:
	push %rbx /* push, pop; store */
	mov $100, %ecx /* move */
	jmp 1f /* jump */
	.p2align 12
1:	movups -64(%rsp), %xmm0 /* move; SSE; 128 bits; load */
	paddd %xmm0, %xmm1 /* add; SSE2; 128 bits */
	mulsd %xmm3, %xmm2 /* multiply; SSE2; scalar float */
	sqrtss %xmm5, %xmm4 /* square root; SSE; scalar float */
	imul %rcx, %rbx /* multiply */
	lock incq -8(%rsp) /* atomic; load and store */
	test $3, %cl /* compare */
	jnz 2f /* conditional branch */
	shl %rbx /* shift, in 25 passes */
2:	dec %ecx /* add */
	jnz 1b /* conditional branch */
	pop %rbx /* push, pop; load */
	ret /* return; load */
	.size one_round, . - one_round
	.section .note.GNU-stack, "", @progbits
