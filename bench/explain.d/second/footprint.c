// SPDX-License-Identifier: GPL-2.0-or-later
/* A loop of 900 KB, as an unroller would leave it. The twin rolls it up. */
#include "../planted.h"

#ifdef MENDED
#define COPIES 16
#else
#define COPIES 16384
#endif

APART void hot(void)
{
	for (int i = 0; i < 1600000 / COPIES; i++)
		__asm__ volatile(".rept %c0\n"
				 "add $100000, %%rsi; add $200000, %%rdi; add $300000, %%rdx\n"
				 "add $400000, %%rcx; xor $500000, %%r8; xor $600000, %%r9\n"
				 "test %%rsp, %%rsp; jnz 1f; .skip 10, 0x90\n1:\n"
				 ".endr"
				 :
				 : "i"(COPIES)
				 : "rsi", "rdi", "rdx", "rcx", "r8", "r9", "cc");
}

int main(int argc, char **argv)
{
	while (goes_on(argv[1]))
		hot();
}
