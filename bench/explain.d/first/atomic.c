// SPDX-License-Identifier: GPL-2.0-or-later
/* Two threads count in one variable. In the twin each adds its own count at the end. */
#include <pthread.h>

#include "../planted.h"

static long total;

APART void hot(void)
{
	long count = 0;

	for (long i = 0; i < 200000; i++) {
		OPAQUE(i);
#ifdef MENDED
		count += i & 1;
#else
		__atomic_fetch_add(&total, i & 1, __ATOMIC_RELAXED);
#endif
	}
	__atomic_fetch_add(&total, count, __ATOMIC_RELAXED);
}

static void *work(void *seconds)
{
	while (goes_on(seconds))
		hot();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t other;

	pthread_create(&other, NULL, work, argv[1]);
	work(argv[1]);
	return pthread_join(other, NULL);
}
