/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up call paths by the keys of --sort: each row's Self, and its Children. */
#ifndef BRPERF_UI_CALL_ROWS_H
#define BRPERF_UI_CALL_ROWS_H

#include "ui/sort-keys.h"
#include "util/profile/call-paths.h"

struct call_row {
	struct call_row_key {
		u32 owner; /* stands for the command, thread and CPU */
		u32 code; /* and for the binary, function and line */
	} key;
	const struct stack_tally *tally; /* these two are an example of each */
	u32 step;
	u64 self_samples, self, children;
	double depth; /* from the outermost frame, times the period */
	u32 last_path; /* plus 1; a recursive function counts once for each */
	struct call_bundle graph;
};

/* Set the first five, and leave the rest zero. */
struct call_rows {
	struct call_paths *paths;
	const struct sort_order *order;
	enum call_direction direction;
	bool children;
	bool verbose;

	HASH(struct call_row) list;
	u32_vec owners, codes; /* by path, by step */
};

void call_rows_count(struct call_rows *rows);
/* Fills the graph of each row whose period, with its children if they count, is @least or more. */
void call_rows_gather(struct call_rows *rows, u64 least, bool without_own_frame);
void call_rows_print_key(const struct call_rows *rows, const struct sort_key *key,
			 const struct stack_tally *tally, u32 index, struct out *out);
void call_rows_free(struct call_rows *rows);

static inline const struct stack_frame *frame_of_step(const struct call_paths *paths, u32 step)
{
	return &paths->functions.stacks->frames.v[paths->functions.steps.v[step].frame];
}

#endif
