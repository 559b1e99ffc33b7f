// SPDX-License-Identifier: GPL-2.0-or-later
/* Nearly all the time goes to the last instruction of root(). */
#ifdef INLINED
#define CALLED inline __attribute__((always_inline))
#else
#define CALLED __attribute__((noinline))
#endif

static CALLED double root(double x)
{
	__asm__ volatile("sqrtsd %0, %0" : "+x"(x));
	return x;
}

int main(void)
{
	double x = 2;

	for (int i = 0; i < 30000000; i++) {
		x = root(x);
		__asm__ volatile("orpd %1, %0" : "+x"(x) : "x"(1.2345678912345));
	}
	return 0;
}
