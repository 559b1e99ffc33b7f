// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/core-clock.h"

#include <stdlib.h>

#include "util/base/clock.h"
#include "util/base/compare.h"
#include "util/base/random.h"
#include "util/soft/x86/multiply-chain.h"

#define FIRST_READINGS 15
#define READINGS_PER_UPDATE 8
#define EAGER_READINGS 16
#define OCCASIONS_PER_READING 4
#define WIDEST_CLOCK_RATIO 1.3 /* to the median */

static u32 clamped(u64 ticks)
{
	return CLAMP(ticks, 1, UINT32_MAX);
}

/* The mean, as the clock may go back and forth; but without the readings that were interrupted. */
static double cycles_per_ns_of(const struct core_clock *clock, u32 *ticks, size_t nr)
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
	return core_clock_ticks_per_ns(clock) * sum / (double)used;
}

void core_clock_start(struct core_clock *clock)
{
	u32 ticks[FIRST_READINGS];

	*clock = (struct core_clock){ .first_ns = monotonic_ns(), .first_tsc = read_tsc() };
	for (int i = 0; i < FIRST_READINGS; i++)
		ticks[i] = clamped(chain_ticks());
	clock->cycles_per_ns = cycles_per_ns_of(clock, ticks, FIRST_READINGS);
}

bool core_clock_wants_reading(const struct core_clock *clock, struct random *random)
{
	return clock->nr_readings < EAGER_READINGS || !random_below(random, OCCASIONS_PER_READING);
}

void core_clock_add(struct core_clock *clock, u64 ticks)
{
	struct random random = { clock->nr_readings };
	u64 index = clock->nr_readings++;

	if (index >= CLOCK_READINGS)
		index = random_below(&random, clock->nr_readings);
	if (index < CLOCK_READINGS)
		clock->chain_ticks[index] = clamped(ticks);
	if (clock->nr_readings % READINGS_PER_UPDATE == 0)
		clock->cycles_per_ns = cycles_per_ns_of(clock, clock->chain_ticks,
							MIN(clock->nr_readings, CLOCK_READINGS));
}

double core_clock_ticks_per_ns(const struct core_clock *clock)
{
	return (double)(read_tsc() - clock->first_tsc) /
	       (double)(monotonic_ns() - clock->first_ns + 1);
}
