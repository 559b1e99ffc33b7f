// SPDX-License-Identifier: GPL-2.0-or-later
/* Indirect calls and returns whose addresses differ only above the low 16 bits. */
#include "hazard.h"

#define ADDER(n)                                                                      \
	static OUT_OF_LINE __attribute__((aligned(65536))) long far_add_##n(long sum) \
	{                                                                             \
		return (long)add_odd(sum, 0) + (n);                                   \
	}

ADDER(1)
ADDER(10)
ADDER(100)
ADDER(1000)

int main(void)
{
	static long (*const volatile adders[])(long) = { far_add_1, far_add_10, far_add_100,
							 far_add_1000 };

	while (time_left()) {
		long sum = 0;

		for (int i = 0; i < 40000; i++)
			sum = adders[i % 4](sum);
		CHECK(sum == 10000L * 1111);
	}
	return passed();
}
