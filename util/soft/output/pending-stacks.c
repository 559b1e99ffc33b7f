// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/output/pending-stacks.h"

#define MOST_MISSES 511

struct saved_stacks {
	struct pending_origin origin;
	size_t nr_steps, nr_stacks, nr_branches, nr_calls;
};

void pending_begin(struct pending_stacks *pending, struct pending_origin origin,
		   const struct path *path, const struct path_contexts *contexts)
{
	pending->origin = origin;
	pending->steps.nr = pending->stacks.nr = pending->branches.nr = pending->numbers.nr = 0;
	vec_extend(&pending->numbers, path->steps.nr);
	pending->calls.nr = 0;
	vec_for_each(call, &contexts->calls)
		vec_push(&pending->calls, *call);
}

void pending_add_stack(struct pending_stacks *pending, const struct path *path, size_t first,
		       size_t last, double weight, u32 context)
{
	struct pending_branch *copy;

	vec_push(&pending->stacks, { (float)weight, last + 1 - first, context });
	copy = vec_extend(&pending->branches, last + 1 - first);
	for (const struct taken_branch *branch = path->branches.v + first;
	     branch <= path->branches.v + last; branch++) {
		u32 *number = &pending->numbers.v[branch->step];

		if (!*number) {
			const struct path_step *step = path_step_of(path, branch);

			vec_push(&pending->steps, { step->from, step->to, step->edge_number });
			*number = pending->steps.nr;
		}
		*copy++ = (struct pending_branch){ *number - 1, branch->mispredicted,
						   MIN(branch->misses, MOST_MISSES) };
	}
}

#define save_vec(vec, out) out_bytes(out, (vec)->v, (vec)->nr *vec_item_size(vec))

void pending_save(const struct pending_stacks *pending, struct out *out)
{
	struct saved_stacks saved = { pending->origin, pending->steps.nr, pending->stacks.nr,
				      pending->branches.nr, pending->calls.nr };

	out_bytes(out, &saved, sizeof(saved));
	save_vec(&pending->steps, out);
	save_vec(&pending->stacks, out);
	save_vec(&pending->branches, out);
	save_vec(&pending->calls, out);
}

#define load_vec(vec, wanted, file)                                            \
	({                                                                     \
		vec_reserve(vec, wanted);                                      \
		(vec)->nr = fread((vec)->v, vec_item_size(vec), wanted, file); \
		(vec)->nr == (wanted);                                         \
	})

bool pending_load(struct pending_stacks *pending, FILE *file)
{
	struct saved_stacks saved;

	if (fread(&saved, sizeof(saved), 1, file) != 1)
		return false;
	pending->origin = saved.origin;
	return load_vec(&pending->steps, saved.nr_steps, file) &&
	       load_vec(&pending->stacks, saved.nr_stacks, file) &&
	       load_vec(&pending->branches, saved.nr_branches, file) &&
	       load_vec(&pending->calls, saved.nr_calls, file);
}

void pending_free(struct pending_stacks *pending)
{
	vec_free(&pending->steps);
	vec_free(&pending->stacks);
	vec_free(&pending->branches);
	vec_free(&pending->calls);
	vec_free(&pending->numbers);
}
