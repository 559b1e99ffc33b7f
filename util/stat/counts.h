/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `stat` has found: a count for each event, and the times, over one run or several. */
#ifndef BRPERF_STAT_COUNTS_H
#define BRPERF_STAT_COUNTS_H

#include "util/base/arena.h"
#include "util/base/vec.h"

/* The mean of some values, and how sure it is. Zeroed is empty. */
struct running_mean {
	u64 nr;
	double value, squares;
};

void mean_add(struct running_mean *mean, double value);
/* The standard error of the mean. */
double mean_error(const struct running_mean *mean);

enum count_state { COUNT_NOT_SUPPORTED, COUNT_NOT_COUNTED, COUNT_KNOWN };

enum count_source {
	SOURCE_MEASURED, /* by the kernel, on the program as it is */
	SOURCE_TRANSLATED, /* by the kernel, but with our translation and stops in it */
	SOURCE_EXACT,
	SOURCE_INCOMPLETE, /* as exact, but a part of the program could not be followed */
	SOURCE_MODELLED,
	SOURCE_ESTIMATED,
	SOURCE_SAMPLED, /* the sum of a recording's periods */
	NR_SOURCES
};

extern const char *const count_source_names[NR_SOURCES];

/* For an event that the kernel has no number for. */
#define COUNT_NO_TYPE UINT32_MAX

struct count {
	const char *name, *unit;
	u32 type; /* PERF_TYPE_* */
	u64 config;
	enum count_state state;
	enum count_source source;
	bool is_fraction; /* so it is shown with decimals */
	struct running_mean mean; /* in @unit */
	double enabled_ns, running_ns; /* over all runs */
};

/* Zeroed is empty. */
struct counts {
	VEC(struct count) list;
	u64 nr_runs;
	struct running_mean elapsed_ns, user_ns, system_ns; /* empty where unknown */
	VEC(double) each_elapsed_ns;
	bool times_are_translated;
	struct arena arena;
};

/* Copies @name. A clock gets milliseconds for its unit. */
struct count *counts_add(struct counts *counts, const char *name, u32 type, u64 config);
/* @value is as the kernel has it: a clock's is in nanoseconds. */
void count_set(struct count *count, double value, enum count_source source);
bool count_is_clock(const struct count *count);

/* Adds one more run, which has the same events as the earlier ones. */
void counts_add_run(struct counts *all, const struct counts *run);
void counts_free(struct counts *counts);

/* What is shown beside a count, such as instructions per cycle. */
struct count_ratio {
	enum { RATIO_NONE, RATIO_PLAIN, RATIO_PER_CYCLE, RATIO_PERCENT } kind;
	double value;
	const char *unit;
};

struct count_ratio count_ratio(const struct counts *counts, const struct count *count);

#endif
