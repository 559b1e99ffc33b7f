/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adjusts the bursts' weights until they agree with what the anchors have counted. */
#ifndef BRPERF_SOFT_ESTIMATE_ANCHOR_FIT_H
#define BRPERF_SOFT_ESTIMATE_ANCHOR_FIT_H

#include "util/soft/estimate/bursts.h"
#include "util/soft/estimate/evidence.h"

struct weighed_burst {
	const struct burst *burst;
	double instructions;
	double ns; /* of the run, that it stands for */
	double weight;
	double anchored; /* from 0 to 1: how far anchors have set its weight */
	bool is_timed; /* its speed is known without them */
};

typedef VEC(struct weighed_burst) weighed_burst_vec;

#define burst_for_each_edge(visited, burst)                      \
	for (const struct edge_visits *visited = (burst)->edges; \
	     visited < (burst)->edges + (burst)->nr_edges; visited++)

void fit_to_anchors(weighed_burst_vec *all, const struct evidence *evidence,
		    const struct bursts *bursts);

#endif
