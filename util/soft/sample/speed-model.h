/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How fast the program runs natively. */
#ifndef BRPERF_SOFT_SAMPLE_SPEED_MODEL_H
#define BRPERF_SOFT_SAMPLE_SPEED_MODEL_H

#include "util/soft/decode/path.h"

/*
 * How fast the program runs natively, from how fast its translations did. A speed is relative to
 * what its instructions and mispredicts would lead one to expect.
 */

/*
 * Between bursts the CPU forgets translated code, and fetching an edge anew is most of what a log
 * costs in a large program. That differs severalfold from one machine to the next, so each
 * recording learns it. Zeroed is empty.
 */
struct fetch_cost {
	double weight, sum; /* of logarithms */
};

struct burst_timing {
	double log_ns, warm_ns, count_ns;
	u32 counted[NR_SHARDS], count_budget; /* for each shard */
	u32 log_translations, count_translations;
	double cycles_per_ns;
};

struct burst_rate {
	double native_ns; /* what its logged path would have taken; 0 if there is none */
	double useful_ns; /* and all of the burst */
	double edges; /* about how many different ones the path has */
};

struct burst_rate rate_of_burst(struct fetch_cost *cost, const struct path *path,
				const struct burst_timing *timing);

#endif
