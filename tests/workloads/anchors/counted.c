// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: counted plain|threads|children. Calls slow_step() 2,400,000 times in all. */
#include "anchors.h"

#define WORKERS 3
#define ROUNDS 800

static void *work(void *unused)
{
	for (int i = 0; i < ROUNDS; i++)
		thousand_steps();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[WORKERS] = { 0 };

	for (int i = 0; i < WORKERS; i++) {
		if (!strcmp(argv[1], "threads"))
			threads[i] = start_thread(work, NULL);
		else if (!strcmp(argv[1], "plain") || !i)
			work(NULL);
		else if (!fork())
			_exit(work(NULL) != NULL);
	}
	for (int i = 0; i < WORKERS && !strcmp(argv[1], "threads"); i++)
		pthread_join(threads[i], NULL);
	while (wait(NULL) > 0)
		;
	return passed();
}
