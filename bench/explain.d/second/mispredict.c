// SPDX-License-Identifier: GPL-2.0-or-later
/* An interpreter's switch, on random opcodes. The twin has them sorted. */
#include "../planted.h"

#define COUNT (1 << 18)

static unsigned char opcodes[COUNT];

APART long hot(void)
{
	long a = 1, b = 2, c = 3;

	for (int i = 0; i < COUNT; i++) {
		switch (opcodes[i]) {
		case 0:
			a += b;
			break;
		case 1:
			b ^= c;
			break;
		case 2:
			c -= i;
			break;
		case 3:
			a >>= 1;
			break;
		case 4:
			b |= i;
			break;
		default:
			c &= a;
		}
	}
	return a + b + c;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < COUNT; i++)
#ifdef MENDED
		opcodes[i] = i * 6 / COUNT;
#else
		opcodes[i] = next_random() % 6;
#endif
	while (goes_on(argv[1]))
		KEEP(hot());
}
