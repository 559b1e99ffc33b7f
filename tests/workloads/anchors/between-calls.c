// SPDX-License-Identifier: GPL-2.0-or-later
/* Each round makes system calls, then does a little early work, much middle and a little late. */
#include "../hazards/hazard.h"

#define ROUNDS 20000

#define WORK(name)                                    \
	static OUT_OF_LINE long name##_step(long sum) \
	{                                             \
		__asm__ volatile("" : "+r"(sum));     \
		return sum * 3 + 1;                   \
	}                                             \
	static OUT_OF_LINE void name(int steps)       \
	{                                             \
		for (long sum = 0; steps--;)          \
			sum = name##_step(sum);       \
	}

WORK(early)
WORK(middle)
WORK(late)

int main(int argc, char **argv)
{
	int file = open(argv[0], O_RDONLY), ends[2];
	char byte;

	CHECK(!pipe(ends));
	for (int round = 0; round < ROUNDS; round++) {
		CHECK(pread(file, &byte, 1, 1) == 1 && byte == 'E');
		CHECK(write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1);
		early(500);
		middle(20000);
		late(500);
	}
	return passed();
}
