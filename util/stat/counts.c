// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stat/counts.h"

#include <math.h>

#include "util/data/abi.h"

#define CACHE_MISS ((u64)1 << 16)
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define CACHE_READS(cache) PERF_TYPE_HW_CACHE, (cache)
#define CACHE_READ_MISSES(cache) PERF_TYPE_HW_CACHE, (cache) | CACHE_MISS
/* On a hybrid CPU, the rest of a generic event's config names the kind of core. */
#define GENERIC_EVENT_MASK ((u64)UINT32_MAX)

enum { CACHE_L1D, CACHE_L1I, CACHE_LAST_LEVEL, CACHE_DTLB, CACHE_ITLB };

const char *const count_source_names[NR_SOURCES] = {
	[SOURCE_MEASURED] = "measured", [SOURCE_TRANSLATED] = "translated",
	[SOURCE_EXACT] = "exact",	[SOURCE_INCOMPLETE] = "incomplete",
	[SOURCE_MODELLED] = "modelled", [SOURCE_ESTIMATED] = "estimated",
	[SOURCE_SAMPLED] = "sampled",
};

void mean_add(struct running_mean *mean, double value)
{
	double before = value - mean->value;

	mean->value += before / (double)++mean->nr;
	mean->squares += before * (value - mean->value);
}

double mean_error(const struct running_mean *mean)
{
	return mean->nr < 2 ? 0 : sqrt(mean->squares / (double)(mean->nr - 1) / (double)mean->nr);
}

bool count_is_clock(const struct count *count)
{
	return count->type == PERF_TYPE_SOFTWARE && (count->config == PERF_COUNT_SW_TASK_CLOCK ||
						     count->config == PERF_COUNT_SW_CPU_CLOCK);
}

struct count *counts_add(struct counts *counts, const char *name, u32 type, u64 config)
{
	struct count *count = vec_add(&counts->list);

	*count = (struct count){ .name = arena_strdup(&counts->arena, name),
				 .type = type,
				 .config = config };
	count->is_fraction = count_is_clock(count);
	count->unit = count->is_fraction ? "msec" : "";
	return count;
}

void count_set(struct count *count, double value, enum count_source source)
{
	count->state = COUNT_KNOWN;
	count->source = source;
	count->mean = (struct running_mean){ 1,
					     count_is_clock(count) ? value / NSEC_PER_MSEC : value,
					     0 };
}

static void add_mean(struct running_mean *all, const struct running_mean *run)
{
	if (run->nr)
		mean_add(all, run->value);
}

void counts_add_run(struct counts *all, const struct counts *run)
{
	for (size_t i = 0; i < run->list.nr; i++) {
		const struct count *count = &run->list.v[i];
		struct count *sum;

		if (i == all->list.nr) {
			sum = counts_add(all, count->name, count->type, count->config);
			sum->unit = arena_strdup(&all->arena, count->unit);
			sum->is_fraction = count->is_fraction;
		}
		sum = &all->list.v[i];
		sum->state = MAX(sum->state, count->state);
		sum->source = MAX(sum->source, count->source);
		sum->enabled_ns += count->enabled_ns;
		sum->running_ns += count->running_ns;
		add_mean(&sum->mean, &count->mean);
	}
	add_mean(&all->elapsed_ns, &run->elapsed_ns);
	add_mean(&all->user_ns, &run->user_ns);
	add_mean(&all->system_ns, &run->system_ns);
	vec_push(&all->each_elapsed_ns, run->elapsed_ns.value);
	all->times_are_translated |= run->times_are_translated;
	all->nr_runs++;
}

void counts_free(struct counts *counts)
{
	vec_free(&counts->list);
	vec_free(&counts->each_elapsed_ns);
	arena_free(&counts->arena);
	*counts = (struct counts){ 0 };
}

struct event_code {
	u32 type;
	u64 config;
};

static const struct {
	struct event_code part, whole;
	struct count_ratio ratio;
} ratios[] = {
	{ { HARDWARE(INSTRUCTIONS) },
	  { HARDWARE(CPU_CYCLES) },
	  { RATIO_PER_CYCLE, 1, "insn per cycle" } },
	{ { HARDWARE(BRANCH_MISSES) },
	  { HARDWARE(BRANCH_INSTRUCTIONS) },
	  { RATIO_PERCENT, 100, "of all branches" } },
	{ { HARDWARE(CACHE_MISSES) },
	  { HARDWARE(CACHE_REFERENCES) },
	  { RATIO_PERCENT, 100, "of all cache refs" } },
	{ { HARDWARE(STALLED_CYCLES_FRONTEND) },
	  { HARDWARE(CPU_CYCLES) },
	  { RATIO_PERCENT, 100, "frontend cycles idle" } },
	{ { HARDWARE(STALLED_CYCLES_BACKEND) },
	  { HARDWARE(CPU_CYCLES) },
	  { RATIO_PERCENT, 100, "backend cycles idle" } },
	{ { CACHE_READ_MISSES(CACHE_L1D) },
	  { CACHE_READS(CACHE_L1D) },
	  { RATIO_PERCENT, 100, "of all L1-dcache accesses" } },
	{ { CACHE_READ_MISSES(CACHE_L1I) },
	  { CACHE_READS(CACHE_L1I) },
	  { RATIO_PERCENT, 100, "of all L1-icache accesses" } },
	{ { CACHE_READ_MISSES(CACHE_LAST_LEVEL) },
	  { CACHE_READS(CACHE_LAST_LEVEL) },
	  { RATIO_PERCENT, 100, "of all LL-cache accesses" } },
	{ { CACHE_READ_MISSES(CACHE_DTLB) },
	  { CACHE_READS(CACHE_DTLB) },
	  { RATIO_PERCENT, 100, "of all dTLB cache accesses" } },
	{ { CACHE_READ_MISSES(CACHE_ITLB) },
	  { CACHE_READS(CACHE_ITLB) },
	  { RATIO_PERCENT, 100, "of all iTLB cache accesses" } },
};

static bool is_event(const struct count *count, struct event_code code)
{
	return count->type == code.type && (count->config & GENERIC_EVENT_MASK) == code.config;
}

/* "u" of "cycles:u" or "cpu/cycles/u". */
static const char *modifiers_of(const struct count *count)
{
	const char *end = strrchr(count->name, '/') ?: strrchr(count->name, ':');

	return end ? end + 1 : "";
}

/* On the same kind of core and at the same levels as @like; 0 if there is none. */
static double value_beside(const struct counts *counts, const struct count *like,
			   struct event_code code)
{
	vec_for_each(count, &counts->list) {
		if (is_event(count, code) &&
		    !((count->config ^ like->config) & ~GENERIC_EVENT_MASK) &&
		    !strcmp(modifiers_of(count), modifiers_of(like)))
			return count->mean.value;
	}
	return 0;
}

/* A rate needs a clock that ran beside the count, at the same speed. */
static double seconds_beside(const struct counts *counts, const struct count *like)
{
	vec_for_each(count, &counts->list) {
		if (count_is_clock(count) && count->state == COUNT_KNOWN &&
		    (count->source == SOURCE_TRANSLATED) == (like->source == SOURCE_TRANSLATED))
			return count->mean.value / 1000;
	}
	return 0;
}

static struct count_ratio rate_of(const struct counts *counts, const struct count *count)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double seconds = seconds_beside(counts, count), rate, instructions;
	size_t unit = 0;

	if (seconds <= 0) {
		instructions = value_beside(counts, count,
					    (struct event_code){ HARDWARE(INSTRUCTIONS) });
		if (count->source != SOURCE_EXACT || instructions <= 0 ||
		    is_event(count, (struct event_code){ HARDWARE(INSTRUCTIONS) }))
			return (struct count_ratio){ RATIO_NONE, 0, "" };
		return (struct count_ratio){ RATIO_PERCENT, 100 * count->mean.value / instructions,
					     "of all instructions" };
	}
	rate = count->mean.value / seconds;
	if (is_event(count, (struct event_code){ HARDWARE(CPU_CYCLES) }))
		return (struct count_ratio){ RATIO_PLAIN, rate / NSEC_PER_SEC, "GHz" };
	for (; rate >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		rate /= 1000;
	return (struct count_ratio){ RATIO_PLAIN, rate, units[unit] };
}

struct count_ratio count_ratio(const struct counts *counts, const struct count *count)
{
	const struct count_ratio none = { RATIO_NONE, 0, "" };

	if (count->state != COUNT_KNOWN || (*count->unit && !count_is_clock(count)))
		return none;
	if (count_is_clock(count) && counts->elapsed_ns.value > 0)
		return (struct count_ratio){ RATIO_PLAIN,
					     count->mean.value * NSEC_PER_MSEC /
						     counts->elapsed_ns.value,
					     "CPUs utilized" };
	if (count_is_clock(count))
		return none;
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		struct count_ratio ratio = ratios[i].ratio;
		double whole;

		if (!is_event(count, ratios[i].part))
			continue;
		whole = value_beside(counts, count, ratios[i].whole);
		if (whole <= 0)
			return none;
		ratio.value *= count->mean.value / whole;
		return ratio;
	}
	return rate_of(counts, count);
}
