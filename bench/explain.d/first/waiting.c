// SPDX-License-Identifier: GPL-2.0-or-later
/* Sleeps between small pieces of work. The twin goes straight on. */
#include <unistd.h>

#include "../planted.h"

APART void hot(void)
{
	for (int i = 0; i < 500000; i++)
		KEEP(next_random());
#ifndef MENDED
	usleep(10000);
#endif
}

int main(int argc, char **argv)
{
	while (goes_on_by(CLOCK_MONOTONIC, argv[1]))
		hot();
}
