/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's side of the shared memory that x86/layout.h describes. */
#ifndef BRPERF_SOFT_JIT_WORKSPACE_H
#define BRPERF_SOFT_JIT_WORKSPACE_H

#include "util/soft/trace/code-map.h"
#include "util/soft/trace/segment.h"
#include "util/soft/x86/code-cache.h"

struct workspace {
	struct code_cache cache;
	struct segment segment;
	u64 writable, executable; /* where each view in the program has, or would have, its start */
	u32 number; /* in its process */
	u32 generation, spans_version; /* of the code map that it was filled for */
	u32 blocks_seen; /* by path_keep_code() */
	u32_vec huge_pages; /* the numbers of those that were asked for */
	bool is_taken;
};

/* @stream_size is a power of two. */
struct shape shape_for(u32 log_capacity, u32 stream_size, enum flavour second);

/* Of the part that the program runs, from the start of the segment. */
static inline u32 shape_executable_start(const struct shape *shape)
{
	return SLOT_START + shape->agent;
}

/* Once its segment and the two views are there. */
void workspace_set_up(struct workspace *workspace, struct shape shape);
/* Lets go of the recorder's view. */
void workspace_close(struct workspace *workspace);

static inline bool workspace_holds(const struct workspace *workspace, u64 pc)
{
	return pc >= workspace->executable + shape_executable_start(&workspace->cache.shape) &&
	       pc < workspace->executable + workspace->segment.size;
}

/* Whether the next burst might find no room. */
bool workspace_is_full(const struct workspace *workspace);
/* Whether its translations must be dropped before it is used again. */
bool workspace_is_spent(const struct workspace *workspace, const struct code_map *map);
/* Drops them. No thread may be in it. */
void workspace_flush(struct workspace *workspace, const struct code_map *map);
/* Tells its agent what there is to read. */
void workspace_show(struct workspace *workspace, const struct code_map *map);
/* Tells it where the function of burst_plan.has_function starts. */
void workspace_show_entries(struct workspace *workspace, const u64_vec *entries);
/* While it is empty: decides when the triggers of counting code will fire. */
void workspace_seed(struct workspace *workspace, u32 seed);

#endif
