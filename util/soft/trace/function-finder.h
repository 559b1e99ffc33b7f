/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the function of --function in the files that a program has mapped. */
#ifndef BRPERF_SOFT_TRACE_FUNCTION_FINDER_H
#define BRPERF_SOFT_TRACE_FUNCTION_FINDER_H

#include "util/soft/trace/code-map.h"

/* Its overloads, its clones and its parts in one file, by their offsets. */
struct function_parts {
	bool are_known;
	code_span_vec spans;
};

/* Zeroed, with a @name, is ready. */
struct function_finder {
	const char *name;
	struct binaries *binaries;
	VEC(struct function_parts) objects; /* by their number */
	bool was_found, is_resolver, was_entered;
	u64 nr_samples, nr_undecided; /* of the timer: all, and those whose stack ended too soon */
};

void function_finder_free(struct function_finder *finder);

/* Appends the addresses at which it starts in this process. */
void function_find_entries(struct function_finder *finder, const struct code_map *map,
			   u64_vec *entries);
bool function_holds(struct function_finder *finder, const struct code_map *map, u64 address);

/* After the run: gives -1, with the likely cause, if nothing was seen inside it. */
int function_check_seen(const struct function_finder *finder, struct notes *notes,
			struct error *err);

#endif
