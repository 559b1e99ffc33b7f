/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of a file that llvm-mca's or OSACA's comments mark. */
#ifndef BRPERF_BENCH_REGIONS_H
#define BRPERF_BENCH_REGIONS_H

#include "util/base/vec.h"

struct marked_region {
	const char *name; /* in the text, and not terminated */
	int name_length;
	u32 begin, end; /* the lines of its markers; 0 and UINT32_MAX for those that are missing */
};

typedef VEC(struct marked_region) marked_region_vec;

void regions_find(const char *text, marked_region_vec *regions);

#endif
