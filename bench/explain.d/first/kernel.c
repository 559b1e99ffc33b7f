// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a byte at a time. The twin has a buffer. */
#include <fcntl.h>
#include <unistd.h>

#include "../planted.h"

#ifdef MENDED
#define PIECE 65536
#else
#define PIECE 1
#endif

APART void hot(int fd)
{
	static char piece[PIECE];

	for (int done = 0; done < 65536; done += PIECE) {
		for (int i = 0; i < PIECE; i++)
			piece[i] = (char)next_random();
		if (pwrite(fd, piece, PIECE, done) < 0)
			exit(1);
	}
}

int main(int argc, char **argv)
{
	int fd = open(".", O_TMPFILE | O_WRONLY, 0600);

	while (goes_on(argv[1]))
		hot(fd);
}
