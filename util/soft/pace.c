// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/pace.h"

#include <stdlib.h>

#include "util/base/clock.h"
#include "util/base/compare.h"
#include "util/base/random.h"
#include "util/soft/chain.h"

#define FIRST_READINGS 15
#define READINGS_PER_UPDATE 8
#define EAGER_READINGS 16
#define OCCASIONS_PER_READING 4
#define WIDEST_CLOCK_RATIO 1.3 /* to the median */

u64 pace_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return monotonic_ns();
#endif
}

static u32 clamped(u64 ticks)
{
	return CLAMP(ticks, 1, UINT32_MAX);
}

/* The mean, as the clock may go back and forth; but without the readings that were interrupted. */
static double cycles_per_ns_of(const struct pace *pace, u32 *ticks, size_t nr)
{
	size_t middle = nr / 2, used = 0;
	double sum = 0;

	qsort(ticks, nr, sizeof(*ticks), compare_u32);
	for (size_t i = 0; i < nr; i++) {
		if (ticks[i] < WIDEST_CLOCK_RATIO * ticks[middle] &&
		    ticks[middle] < WIDEST_CLOCK_RATIO * ticks[i]) {
			sum += (double)CHAIN_CYCLES / ticks[i];
			used++;
		}
	}
	return pace_ticks_per_ns(pace) * sum / (double)used;
}

void pace_start(struct pace *pace)
{
	u32 ticks[FIRST_READINGS];

	*pace = (struct pace){ .first_ns = monotonic_ns(), .first_tsc = pace_ticks() };
	for (int i = 0; i < FIRST_READINGS; i++)
		ticks[i] = clamped(chain_ticks());
	pace->cycles_per_ns = cycles_per_ns_of(pace, ticks, FIRST_READINGS);
}

bool pace_wants_reading(const struct pace *pace, struct random *random)
{
	return pace->nr_readings < EAGER_READINGS || !random_below(random, OCCASIONS_PER_READING);
}

void pace_add(struct pace *pace, u64 ticks)
{
	struct random random = { pace->nr_readings };
	u64 index = pace->nr_readings++;

	if (index >= PACE_READINGS)
		index = random_below(&random, pace->nr_readings);
	if (index < PACE_READINGS)
		pace->chain_ticks[index] = clamped(ticks);
	if (pace->nr_readings % READINGS_PER_UPDATE == 0)
		pace->cycles_per_ns = cycles_per_ns_of(pace, pace->chain_ticks,
						       MIN(pace->nr_readings, PACE_READINGS));
}

double pace_ticks_per_ns(const struct pace *pace)
{
	return (double)(pace_ticks() - pace->first_tsc) /
	       (double)(monotonic_ns() - pace->first_ns + 1);
}
