// SPDX-License-Identifier: GPL-2.0-or-later
/* A thread asks a server that is slow to answer. The twin's server answers at once. */
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "../planted.h"

static int requests[2], answers[2];

static void *serve(void *unused)
{
	char byte;

	while (read(requests[0], &byte, 1) == 1) {
#ifndef MENDED
		poll(NULL, 0, 15);
#endif
		if (write(answers[1], &byte, 1) < 0)
			break;
	}
	return unused;
}

APART void hot(void)
{
	char byte = 0;

	for (int i = 0; i < 2000000; i++)
		KEEP(next_random());
	if (write(requests[1], &byte, 1) < 0 || read(answers[0], &byte, 1) < 0)
		exit(1);
}

int main(int argc, char **argv)
{
	pthread_t server;

	if (pipe(requests) || pipe(answers) || pthread_create(&server, NULL, serve, NULL))
		return 1;
	while (goes_on_by(CLOCK_MONOTONIC, argv[1]))
		hot();
}
