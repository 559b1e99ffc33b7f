/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bursts and anchor counts of a sampled run, as plain data. */
#ifndef BRPERF_SOFT_ESTIMATE_BURSTS_H
#define BRPERF_SOFT_ESTIMATE_BURSTS_H

#include "util/base/error.h"
#include "util/base/out.h"
#include "util/soft/estimate/location.h"

struct edge_visits {
	u32 edge, visits;
};

struct burst {
	u64 time;
	u32 process; /* a number for one program in one process */
	u32 nr_edges;
	float gap_ns; /* the user time of its thread since the burst before */
	float log_ns; /* what its path took while it was logged; 0 if that is unknown */
	float timed_ns; /* what it takes near native speed, if it is a loop that was timed; or 0 */
	float weight; /* how many times the run is at first taken to hold this path */
	float work; /* all that the burst itself ran, as a multiple of its path */
	u32 padding;
	struct edge_visits edges[];
};

/* How often the branch at @site was taken in native code, while an anchor was in place. */
struct anchor_window {
	location_t site;
	u32 process;
	u64 from, until;
	double hits;
	double user_ns; /* of the process, meanwhile */
};

/* The bursts wait in a temporary file, as they grow with the run. */
struct bursts {
	struct out spool;
	u32 nr;
	VEC(struct anchor_window) windows;

	void *file;
	size_t file_size;
	VEC(const struct burst *) all; /* after bursts_load() */
};

int bursts_open(struct bursts *bursts, struct error *err);
/* Its edges follow, one call each. */
void bursts_add(struct bursts *bursts, const struct burst *burst);
void bursts_add_edge(struct bursts *bursts, struct edge_visits edge);
int bursts_load(struct bursts *bursts, struct error *err);
void bursts_close(struct bursts *bursts);

#endif
