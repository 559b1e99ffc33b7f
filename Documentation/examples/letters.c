// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts the letters in some lines of text, too slowly. See ../proving-a-change.md. */
#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noinline))

KEPT static void fill(char *line, size_t size, unsigned int *seed)
{
	for (size_t i = 0; i + 1 < size; i++) {
		*seed = *seed * 1664525 + 1013904223;
		line[i] = (char)('a' + (*seed >> 16) % 26);
	}
	line[size - 1] = '\0';
}

KEPT static void capitalise(char *line, size_t *counts)
{
	for (size_t i = 0; i < strlen(line); i++) {
		line[i] += 'A' - 'a';
		counts[line[i] - 'A']++;
	}
}

int main(void)
{
	size_t counts[26] = { 0 };
	unsigned int seed = 1;
	char line[1000];

	for (int i = 0; i < 8000; i++) {
		fill(line, sizeof(line), &seed);
		capitalise(line, counts);
	}
	printf("%zu times E\n", counts['E' - 'A']);
	return 0;
}
