// SPDX-License-Identifier: GPL-2.0-or-later
/* 4,096 small functions run in turn, with gaps between them. In the twin 64 do all the work. */
#include "../planted.h"

/* clang-format off */
#define TIMES_8(what, n) what(n##0) what(n##1) what(n##2) what(n##3) what(n##4) what(n##5) what(n##6) what(n##7)
#define TIMES_64(what, n) TIMES_8(what, n##0) TIMES_8(what, n##1) TIMES_8(what, n##2) TIMES_8(what, n##3) \
	TIMES_8(what, n##4) TIMES_8(what, n##5) TIMES_8(what, n##6) TIMES_8(what, n##7)
#define TIMES_512(what, n) TIMES_64(what, n##0) TIMES_64(what, n##1) TIMES_64(what, n##2) TIMES_64(what, n##3) \
	TIMES_64(what, n##4) TIMES_64(what, n##5) TIMES_64(what, n##6) TIMES_64(what, n##7)
#ifdef MENDED
#define EACH(what) TIMES_64(what, 1)
#else
#define EACH(what) TIMES_512(what, 10) TIMES_512(what, 11) TIMES_512(what, 12) TIMES_512(what, 13) \
	TIMES_512(what, 14) TIMES_512(what, 15) TIMES_512(what, 16) TIMES_512(what, 17)
#endif
/* clang-format on */

#define DEFINE(n)                                                                    \
	APART __attribute__((aligned(512))) static void step##n(void)                \
	{                                                                            \
		__asm__ volatile(".rept 8; add $" #n ", %%rsi; add $" #n ", %%rdi; " \
				 "add $1, %%rdx; add $1, %%rcx; .endr"               \
				 :                                                   \
				 :                                                   \
				 : "rsi", "rdi", "rdx", "rcx");                      \
	}
#define CALL(n) step##n(),

EACH(DEFINE)

int main(int argc, char **argv)
{
	while (goes_on(argv[1])) {
		for (int i = 0; i < 500; i++)
			(EACH(CALL)(void) 0);
	}
}
