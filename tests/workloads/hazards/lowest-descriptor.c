// SPDX-License-Identifier: GPL-2.0-or-later
/* While another thread computes, open() gives the lowest free number, and dup2() hits no file of
 * ours. */
#include <sys/stat.h>

#include "hazard.h"

static void *compute(void *unused)
{
	churn_to_the_end();
	return NULL;
}

int main(void)
{
	int log = memfd_create("log", 0), lowest = dup(log);
	pthread_t thread;
	struct stat st;
	long size = 0;

	close(lowest);
	thread = start_thread(compute, NULL);
	while (time_left()) {
		CHECK(fcntl(lowest, F_GETFD) < 0 && dup(log) == lowest);
		CHECK(dup2(log, lowest + 1) == lowest + 1 && write(lowest + 1, "x", 1) == 1);
		CHECK(!close(lowest + 1) && !close(lowest));
		size++;
	}
	pthread_join(thread, NULL);
	CHECK(!fstat(log, &st) && st.st_size == size);
	return passed();
}
