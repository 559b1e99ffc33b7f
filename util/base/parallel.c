// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "util/base/text.h"

struct job {
	void (*work)(void *context, size_t item, unsigned int worker);
	void *context;
	size_t nr;
	atomic_size_t next_item;
	atomic_uint next_worker;
};

unsigned int parallel_workers(void)
{
	const char *setting = getenv("BRPERF_THREADS");
	cpu_set_t cpus;
	u64 nr;

	if (!setting || !parse_u64(setting, &nr))
		nr = sched_getaffinity(0, sizeof(cpus), &cpus) ? PARALLEL_MAX_WORKERS :
								 CPU_COUNT(&cpus);
	return CLAMP(nr, 1, PARALLEL_MAX_WORKERS);
}

static void *take_items(void *data)
{
	struct job *job = data;
	unsigned int worker = job->next_worker++;

	for (size_t item = job->next_item++; item < job->nr; item = job->next_item++)
		job->work(job->context, item, worker);
	return NULL;
}

void parallel_for(size_t nr, void (*work)(void *context, size_t item, unsigned int worker),
		  void *context)
{
	struct job job = { .work = work, .context = context, .nr = nr };
	pthread_t threads[PARALLEL_MAX_WORKERS];
	size_t wanted = parallel_workers(), started = 0;

	/* If a thread cannot be had, the others do its share. */
	while (started + 1 < MIN(wanted, nr) &&
	       !pthread_create(&threads[started], NULL, take_items, &job))
		started++;
	take_items(&job);
	while (started)
		pthread_join(threads[--started], NULL);
}

struct pair {
	void (*jobs[2])(void *context);
	void *context;
};

static void run_one_of_pair(void *context, size_t item, unsigned int worker)
{
	const struct pair *pair = context;

	pair->jobs[item](pair->context);
}

void parallel_pair(void (*first)(void *context), void (*second)(void *context), void *context)
{
	parallel_for(2, run_one_of_pair, &(struct pair){ { first, second }, context });
}
