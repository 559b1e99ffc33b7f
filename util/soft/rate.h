/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_RATE_H
#define BRPERF_SOFT_RATE_H

#include "util/soft/path.h"

/*
 * How fast the program runs natively, from how fast its counting flavour did. Each edge remembers
 * the speed of the bursts that it was in, for those whose own count says little.
 */
struct rate {
	double speed_sum, weight; /* instructions a nanosecond, of all bursts */
};

struct burst_timing {
	double log_ns, warm_ns, count_ns;
	u32 counted[NR_STRIPES];
	double cycles_per_ns;
};

struct burst_rate {
	double native_ns; /* what its logged path would have taken; 0 if there is none */
	double lost_ns; /* how much longer than natively the whole burst took */
	double edges; /* about how many different ones the path has */
};

struct burst_rate rate_of_burst(struct rate *rate, struct tally *tally, const hop_vec *hops,
				const struct burst_timing *timing);

#endif
