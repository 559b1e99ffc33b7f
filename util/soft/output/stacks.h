/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts branch stacks from paths, and holds them until their weights are known. */
#ifndef BRPERF_SOFT_OUTPUT_STACKS_H
#define BRPERF_SOFT_OUTPUT_STACKS_H

#include "util/base/random.h"
#include "util/soft/decode/path.h"
#include "util/soft/output/events.h"

/*
 * Cuts stacks from stretches of path, so that each stands for the same number of branches. Their
 * cycles and the final share of each are known only at the end, so they wait as spool for a last
 * pass. Some also go to the file at once, in case we are killed.
 */
struct stacks;

struct stacks *stacks_new(const struct soft_events *events, struct sink *sink,
			  struct evidence *evidence, struct error *err);
void stacks_free(struct stacks *stacks);

struct stretch {
	u32 pid, tid;
	u64 time;
	struct path *path;
	struct callers callers; /* where the log began */
	struct function_finder *function; /* to which it is to be limited, in @map; or NULL */
	const struct code_map *map;
	double branches; /* taken ones that it stands for */
	double cpu_ns; /* that they took */
};

/* After model_mispredicts(). */
void stacks_add(struct stacks *stacks, const struct stretch *stretch);
/*
 * At the end of a sampled run of @cpu_ns. Takes over @factors, one for the branches of each
 * stretch, which together make @scale times as many.
 */
void stacks_reweigh(struct stacks *stacks, double *factors, double scale, double cpu_ns);
/* After estimate_cycles(). */
int stacks_finish(struct stacks *stacks, struct error *err);

#endif
