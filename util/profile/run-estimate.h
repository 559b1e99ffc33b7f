/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What whole-run.c works out for one recording, and run-costs.c divides among its threads. */
#ifndef BRPERF_PROFILE_RUN_ESTIMATE_H
#define BRPERF_PROFILE_RUN_ESTIMATE_H

#include "util/profile/resolve.h"

/* One of the facts' blocks, in the profile's terms. */
struct known_block {
	struct range_key key;
	const struct fact_block *fact;
	bool filtered_out;
	double passes; /* of the ranges that cover it */
	double log_excess; /* of its executions over those */
};

/* Some code, and its cost in the whole run. */
struct run_stretch {
	struct range *range;
	struct place end;
	double passes; /* while they are fitted */
	u32 first, nr; /* its known blocks */
	double instructions;
	double passes_owned; /* that the stacks saw, by any thread */
};

struct run_estimate {
	struct resolver *resolver;
	struct event_tables *tables;
	const struct facts *facts; /* may be NULL */
	const struct map *const *fact_maps; /* for each of their objects */
	bool unfiltered; /* else the facts' counts are of more than is shown */
	VEC(struct known_block) blocks; /* by place */
	VEC(struct run_stretch) stretches; /* the ranges by place, and then the unsampled blocks */
	size_t nr_sampled; /* of those */
	VEC(struct range) unsampled;
	VEC(struct cost_tally) timer; /* by place */
	double samples_per_cycle; /* only without those */
};

/* Replaces the costs of the stacks by those of the whole run, and adds the timer's. */
void run_replace_costs(struct run_estimate *run);

#endif
