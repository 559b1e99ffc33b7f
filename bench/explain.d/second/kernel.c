// SPDX-License-Identifier: GPL-2.0-or-later
/* Maps a fresh buffer for each job, and so takes a fault for each page. The twin keeps one. */
#include <sys/mman.h>

#include "../planted.h"

#define SIZE (1 << 19)

APART void hot(void)
{
	static uint64_t *buffer;

	if (!buffer)
		buffer = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			      0);
	for (size_t i = 0; i < SIZE / sizeof(*buffer); i += 8)
		buffer[i] = next_random();
	KEEP(buffer);
#ifndef MENDED
	munmap(buffer, SIZE);
	buffer = NULL;
#endif
}

int main(int argc, char **argv)
{
	while (goes_on(argv[1])) {
		for (int i = 0; i < 20; i++)
			hot();
	}
}
