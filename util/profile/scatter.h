/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a block's passes and cycles vary from stack to stack. */
#ifndef BRPERF_PROFILE_SCATTER_H
#define BRPERF_PROFILE_SCATTER_H

#include "util/profile/profile.h"

/*
 * The entries of one stack are no independent samples. So noise is judged from sums over such
 * clusters: n is a cluster's passes through a block, t the timed ones,
 * y their cycles, and s all its entries.
 */
struct scatter {
	struct place key; /* the block's end */
	double n, nn, ns, tt, ty, yy;
	u64 clusters;
	struct {
		u64 number;
		double n, t, y;
	} latest; /* not yet in the sums */
};

/* Zeroed is empty. */
struct scatters {
	HASH(struct scatter) table;
	u64_vec sizes; /* of the clusters */
	double s, ss;
};

/* For config.visit_stack, with the scatters as the context. */
void scatters_add(void *context, const struct resolved_stack *stack);
/* Zeroed for a block that no stack has. */
struct scatter scatters_get(const struct scatters *scatters, struct place end);
void scatters_free(struct scatters *scatters);

#endif
