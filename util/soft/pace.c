// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/pace.h"

#include <stdlib.h>

#include "util/base/clock.h"
#include "util/base/compare.h"
#include "util/base/random.h"

#define CHAIN_ROUNDS 500
#define CYCLES_PER_ROUND 60
#define FEWEST_READINGS 15

#ifdef __x86_64__
u64 pace_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

/*
 * Each multiplication waits three cycles for the last, on every big core since 2008. A chain of
 * adds would be slowed by a busy sibling thread.
 */
static void run_chain(void)
{
	u64 value = 3;

	for (int round = 0; round < CHAIN_ROUNDS; round++)
		__asm__ volatile(".rept %c1\n\timul %0, %0\n\t.endr"
				 : "+r"(value)
				 : "i"(CYCLES_PER_ROUND / 3));
	__asm__ volatile("lfence");
}
#else
u64 pace_ticks(void)
{
	return monotonic_ns();
}

static void run_chain(void)
{
}
#endif

void pace_start(struct pace *pace)
{
	*pace = (struct pace){ .first_ns = monotonic_ns(), .first_tsc = pace_ticks() };
	pace->rough_cycles_per_ns = pace_cycles_per_ns(pace);
}

void pace_read(struct pace *pace)
{
	struct random random = { pace->nr_readings };
	u64 index = pace->nr_readings++, start = pace_ticks(), ticks;

	run_chain();
	ticks = pace_ticks() - start;
	if (index >= PACE_READINGS)
		index = random_below(&random, pace->nr_readings);
	if (index < PACE_READINGS)
		pace->chain_ticks[index] = CLAMP(ticks, 1, UINT32_MAX);
}

double pace_ticks_per_ns(const struct pace *pace)
{
	return (double)(pace_ticks() - pace->first_tsc) /
	       (double)(monotonic_ns() - pace->first_ns + 1);
}

double pace_cycles_per_ns(struct pace *pace)
{
	size_t nr, middle;

	while (pace->nr_readings < FEWEST_READINGS)
		pace_read(pace);
	nr = MIN(pace->nr_readings, PACE_READINGS);
	middle = nr / 2;
	qsort(pace->chain_ticks, nr, sizeof(*pace->chain_ticks), compare_u32);
	return pace_ticks_per_ns(pace) * CHAIN_ROUNDS * CYCLES_PER_ROUND /
	       pace->chain_ticks[middle];
}
