/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells by their call stacks which samples and branches lie inside the function of --function. */
#ifndef BRPERF_SOFT_DECODE_IN_FUNCTION_H
#define BRPERF_SOFT_DECODE_IN_FUNCTION_H

#include "util/soft/decode/contexts.h"
#include "util/soft/trace/function-finder.h"

bool sample_is_in_function(struct function_finder *function, const struct code_map *map, u64 pc,
			   struct callers callers);
/*
 * Marks the branches of @path that lie outside, and tells each edge what share of its visits those
 * are. Each branch stands for @weight.
 */
void path_mark_outside(struct path *path, const struct path_contexts *contexts,
		       struct function_finder *function, const struct code_map *map, double weight);

#endif
