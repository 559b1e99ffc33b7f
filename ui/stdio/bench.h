/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the results of `bench`, as text or JSON. */
#ifndef BRPERF_STDIO_BENCH_H
#define BRPERF_STDIO_BENCH_H

#include "util/bench/bench.h"
#include "util/profile/blocks.h"

/* One snippet and how it fared. */
struct bench_row {
	const char *label;
	enum snippet_mode mode;
	struct snippet snippet;
	struct bench_result result;
	bool failed;
	struct error error;
	const struct block *block; /* if it came from a recording */
	enum cycles_source recorded_source;
};

void bench_print_heading(struct out *out);
void bench_print_row(struct out *out, const struct bench_row *row, int verbose);
void bench_print_json(struct out *out, const struct bench_row *row);

#endif
