/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_JIT_WORKSPACE_H
#define BRPERF_SOFT_JIT_WORKSPACE_H

#include "util/soft/exact/block-counters.h"
#include "util/soft/exact/pair-counts.h"

/* The recorder's side of the file that layout.h describes. */

struct workspace {
	struct code_cache cache;
	u64 slot_address; /* in the program */
	struct thread *holder; /* the last to use it, which may still be in it */
	u32 generation, spans_version; /* of the code that it was filled for */
	u32 blocks_seen; /* by path_keep_code() */
	struct pair_counts pairs;
	struct block_counters counters;
};

/* A few are large. Only a program with many threads that run at once needs the rest. */
struct workspace_plan {
	struct shape large, small;
	u32 nr_large, nr_small;
};

struct shared_file {
	int fd;
	u64 writable, executable; /* where the program has it */
};

struct workspaces {
	const struct workspace_plan *plan;
	u8 *memory; /* NULL until they are open */
	struct shared_file file;
	VEC(struct workspace *) used;
	u32_vec huge_pages; /* the numbers of those that were asked for */
};

/* @stream_size is a power of two. */
struct shape shape_for(u32 log_capacity, u32 stream_size, enum flavour second);
u64 shared_file_size(const struct workspace_plan *plan);

/* False if the file, which is only borrowed, cannot be mapped. */
bool workspaces_open(struct workspaces *all, const struct workspace_plan *plan,
		     struct shared_file file);
void workspaces_close(struct workspaces *all, struct evidence *evidence);
/* One that has not been used yet; NULL if none is left. */
struct workspace *workspaces_add(struct workspaces *all);

static inline bool workspaces_hold(const struct workspaces *all, u64 pc)
{
	return all->memory && pc - all->file.executable < shared_file_size(all->plan);
}

/* Forgets its translations, and makes room for so many @blocks. No thread may be in one. */
void workspace_flush(struct workspace *workspace, struct evidence *evidence, u32 blocks);
/* Makes room for more @blocks, and keeps those that it has. No thread may be in one. */
void workspace_grow(struct workspace *workspace, u32 blocks);
/* Tells its agent what there is to read. */
void workspace_show(struct workspace *workspace, const struct code_map *map);

#endif
