// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for the end of each line a byte at a time. The twin calls memchr(). */
#include <string.h>

#include "../planted.h"

#define SIZE 16384

static char text[SIZE];

APART long hot(void)
{
	long longest = 0;

	for (const char *line = text, *end; line < text + SIZE; line = end + 1) {
#ifdef MENDED
		end = memchr(line, '\n', text + SIZE - line);
#else
		for (end = line; *end != '\n';)
			end++;
#endif
		longest = end - line > longest ? end - line : longest;
	}
	return longest;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < SIZE; i++)
		text[i] = next_random() % 200 && i + 1 < SIZE ? 'a' : '\n';
	while (goes_on(argv[1])) {
		for (int i = 0; i < 100; i++)
			KEEP(hot());
	}
}
