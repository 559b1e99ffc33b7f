/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way in to util/bench: times a snippet in cycles. */
#ifndef BRPERF_BENCH_BENCH_H
#define BRPERF_BENCH_BENCH_H

#include "util/bench/snippet.h"

enum bench_method { METHOD_AUTO, METHOD_LBR, METHOD_PMU, METHOD_CLOCK };
enum bench_repeat { REPEAT_LOOP, REPEAT_UNROLL };

/* For OPT_CHOICE. */
extern const char *const bench_method_names[], *const bench_repeat_names[];

#define BENCH_DEFAULT_TIMEOUT 2.0

struct bench_config {
	enum bench_method method;
	enum bench_repeat repeat;
	unsigned int unroll; /* copies in the shorter program; 0: as suits the snippet */
	unsigned int loops; /* passes through them in a run; 0 likewise */
	double timeout; /* seconds */
	const struct snippet *setup; /* may be NULL */
};

struct bench_bin {
	double cycles; /* an iteration, the loop's own cost included */
	u64 count;
};

struct bench_result {
	enum bench_method method; /* the last one tried; METHOD_AUTO if none was */
	double cycles; /* an iteration */
	double spread; /* half the distance from the 10th to the 90th percentile, in cycles */
	bool noisy;
	u64 readings; /* behind the figure */
	u32 unroll, loops;
	VEC(struct bench_bin) distribution; /* lbr alone; by cycles */
	struct notes fallbacks; /* why better methods were passed over */
};

/* Fails on a machine that cannot run snippets. */
int bench_check_machine(struct error *err);
/* Fills a zeroed @result, which is to be freed after a failure too. */
int bench_measure(const struct snippet *snippet, const struct bench_config *config,
		  struct bench_result *result, struct error *err);
void bench_result_free(struct bench_result *result);

#endif
