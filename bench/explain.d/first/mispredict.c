// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the values below a limit, which half of them are. The twin always stores. */
#include "../planted.h"

#define COUNT (1 << 18)

static int values[COUNT], kept[COUNT];

APART int hot(int limit)
{
	int nr = 0;

	for (int i = 0; i < COUNT; i++) {
#ifdef MENDED
		kept[nr] = values[i];
		nr += values[i] < limit;
#else
		if (values[i] < limit)
			kept[nr++] = values[i];
#endif
	}
	return nr;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < COUNT; i++)
		values[i] = (int)(next_random() % 1000);
	while (goes_on(argv[1]))
		KEEP(kept[hot(500 + argc)]);
}
