/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints counts in the layouts of perf stat: for people, with a separator, or as JSON. */
#ifndef BRPERF_UI_STDIO_STAT_H
#define BRPERF_UI_STDIO_STAT_H

#include "util/base/out.h"
#include "util/stat/counts.h"

struct stat_style {
	const char *separator; /* -x; may be NULL */
	bool json;
	bool big_numbers; /* with the locale's thousands separator */
	bool table; /* of each run's time */
};

static inline bool stat_style_is_for_people(const struct stat_style *style)
{
	return !style->separator && !style->json;
}

/* @subject completes "Performance counter stats for ". */
void print_stat(struct out *out, const struct stat_style *style, const char *subject,
		const struct counts *counts);
/* The @number-th interval, from 0, which ended @ns after the start. */
void print_stat_interval(struct out *out, const struct stat_style *style, u64 number, u64 ns,
			 const struct counts *counts);

#endif
