/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_RATE_H
#define BRPERF_SOFT_RATE_H

#include "util/soft/path.h"

/*
 * How fast the program runs natively, from how fast its counting flavour did. A speed is relative
 * to what its instructions and mispredicts would lead one to expect. Each edge remembers the speed
 * of the bursts that it was in, for those whose own count says little.
 */

struct burst_timing {
	double log_ns, warm_ns, count_ns;
	u32 counted[NR_STRIPES];
	u32 log_translations, count_translations;
	double cycles_per_ns;
};

struct burst_rate {
	double native_ns; /* what its logged path would have taken; 0 if there is none */
	double useful_ns; /* and all of the burst */
	double edges; /* about how many different ones the path has */
};

struct burst_rate rate_of_burst(const struct path *path, const struct burst_timing *timing);

#endif
