/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the samples' threads and call stacks add to a finding. */
#ifndef BRPERF_EXPLAIN_CALLERS_H
#define BRPERF_EXPLAIN_CALLERS_H

#include "util/explain/rule.h"

/* The threads that have a fair part of the region's samples; 0 if unknown. */
size_t threads_in(const struct hot_code *code, const struct region *region);

struct caller {
	struct place key;
	double weight, heaviest;
	u32 stack; /* the heaviest of those that lead through it */
};

/* Weights by the innermost call that the program itself made. */
struct caller_table {
	const struct call_stacks *stacks; /* set this, and zero the rest */
	HASH(struct caller) sites;
	double weight;
};

void callers_add(struct caller_table *callers, u32 stack, double weight);
/* The heaviest, or no place. */
struct place callers_first(struct caller_table *callers);
/* Lists the heaviest below @evidence, each with its part of all. */
void callers_list(struct inquiry *inquiry, struct caller_table *callers,
		  struct finding_evidence *evidence);
void callers_free(struct caller_table *callers);

/* For a finding in a shared library, which its user is more likely to mend from outside. */
void add_library_callers(struct inquiry *inquiry, struct finding *finding);

#endif
