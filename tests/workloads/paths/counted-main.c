// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: counted WAY. Calls counted(N) exactly 8 times, in one of several ways; when "pestered" by
 * signals, for HAZARD_MS.
 */
#include "../hazards/hazard.h"

#define N 1000000
#define CALLS 8

void counted(long n);

static void *once(void *unused)
{
	counted(N);
	return NULL;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	if (signal == SIGUSR1)
		counted(N);
}

static void in_threads(void)
{
	pthread_t threads[CALLS];

	for (int i = 0; i < CALLS; i++)
		threads[i] = start_thread(once, NULL);
	for (int i = 0; i < CALLS; i++)
		pthread_join(threads[i], NULL);
}

/* Gives @carry back, by way of the flags. */
bool pop_carry(long carry);
FUNCTION(pop_carry, "push %rdi\npopf\nsetc %al\nret");

static void after_popf(void)
{
	for (int i = 0; i < CALLS; i++) {
		CHECK(pop_carry(i & 1) == (i & 1));
		counted(N);
	}
}

/* They end in each way that a process can. */
static void in_children(char *program)
{
	counted(N);
	for (int i = 1; i < CALLS; i++) {
		if (fork())
			continue;
		counted(N);
		if (i % 3 == 1)
			execl(program, program, "none", NULL);
		if (i % 3 == 2)
			raise(i == 2 ? SIGKILL : SIGTERM);
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	const char *way = argv[1];

	handle(SIGUSR1, on_signal, 0);
	handle(SIGALRM, on_signal, SA_RESTART);
	if (!strcmp(way, "threads")) {
		in_threads();
	} else if (!strcmp(way, "children")) {
		in_children(argv[0]);
	} else if (!strcmp(way, "popf")) {
		after_popf();
	} else if (!strcmp(way, "handler")) {
		for (int i = 0; i < CALLS; i++)
			CHECK(!raise(SIGUSR1));
	} else if (!strcmp(way, "pestered")) {
		tick_every(ITIMER_REAL, 700);
		while (time_left())
			counted(N);
	} else if (strcmp(way, "none") != 0) {
		if (!strcmp(way, "interrupted"))
			tick_every(ITIMER_REAL, 300);
		for (int i = 0; i < CALLS; i++)
			counted(N);
	}
	return 0;
}
