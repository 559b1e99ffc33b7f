/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many cache lines and pages the code that ran takes up. */
#ifndef BRPERF_EXPLAIN_FOOTPRINT_H
#define BRPERF_EXPLAIN_FOOTPRINT_H

#include "util/profile/code-reader.h"

#define CODE_PAGE 4096

struct footprint_unit {
	struct place key; /* its start */
	double fetched; /* bytes, times their passes */
	u64 used; /* bytes that ran */
};

typedef VEC(struct footprint_unit) footprint_units;

/* Zeroed is empty. */
struct footprint {
	footprint_units lines, pages; /* the hottest first, once it is finished */
	double fetched;
};

/* Add basic blocks in the order of their addresses. */
void footprint_add(struct footprint *footprint, const struct code_reader *code,
		   struct range_key block, double passes);
void footprint_finish(struct footprint *footprint);
void footprint_free(struct footprint *footprint);

/* The fewest of @units from which @percent of all instruction bytes were fetched. */
size_t footprint_needs(const struct footprint *footprint, const footprint_units *units,
		       double percent);
/* The percentage of the first @nr of @units that holds code which ran. */
double footprint_density(const footprint_units *units, size_t nr, size_t unit_size);

#endif
