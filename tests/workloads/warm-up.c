// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: warm-up COMMAND... A child takes so many branches that --exact stops logging them all, and
 * counts COMMAND in place.
 */
#include <sys/wait.h>
#include <unistd.h>

#define TRIPS 20000000

int main(int argc, char **argv)
{
	if (!fork()) {
		for (long i = 0; i < TRIPS; i++)
			__asm__ volatile("");
		_exit(0);
	}
	wait(NULL);
	execvp(argv[1], argv + 1);
	return 127;
}
