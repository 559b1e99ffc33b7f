// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/pace.h"

#include <stdlib.h>

#include "util/base/clock.h"
#include "util/base/compare.h"
#include "util/base/random.h"
#include "util/soft/chain.h"

#define FIRST_READINGS 15
#define READINGS_PER_UPDATE 8
#define OCCASIONS_PER_READING 4

u64 pace_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return monotonic_ns();
#endif
}

void pace_start(struct pace *pace)
{
	*pace = (struct pace){ .first_ns = monotonic_ns(), .first_tsc = pace_ticks() };
	while (pace->nr_readings < FIRST_READINGS)
		pace_add(pace, chain_ticks());
}

/* Those from before the program began are soon outnumbered. */
bool pace_wants_reading(const struct pace *pace, struct random *random)
{
	return pace->nr_readings < (u64)3 * FIRST_READINGS ||
	       !random_below(random, OCCASIONS_PER_READING);
}

void pace_add(struct pace *pace, u64 ticks)
{
	struct random random = { pace->nr_readings };
	u64 index = pace->nr_readings++;

	if (index >= PACE_READINGS)
		index = random_below(&random, pace->nr_readings);
	if (index < PACE_READINGS)
		pace->chain_ticks[index] = CLAMP(ticks, 1, UINT32_MAX);
	if (pace->nr_readings % READINGS_PER_UPDATE == 0)
		pace->rough_cycles_per_ns = pace_cycles_per_ns(pace);
}

double pace_ticks_per_ns(const struct pace *pace)
{
	return (double)(pace_ticks() - pace->first_tsc) /
	       (double)(monotonic_ns() - pace->first_ns + 1);
}

double pace_cycles_per_ns(struct pace *pace)
{
	size_t nr = MIN(pace->nr_readings, PACE_READINGS), middle = nr / 2;

	qsort(pace->chain_ticks, nr, sizeof(*pace->chain_ticks), compare_u32);
	return pace_ticks_per_ns(pace) * CHAIN_CYCLES / pace->chain_ticks[middle];
}
