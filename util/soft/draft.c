// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/draft.h"

#define MOST_MISSES 511

struct saved_draft {
	struct draft_origin origin;
	size_t nr_steps, nr_stacks, nr_hops;
};

void draft_begin(struct draft *draft, struct draft_origin origin, const struct path *path)
{
	draft->origin = origin;
	draft->steps.nr = draft->stacks.nr = draft->hops.nr = draft->numbers.nr = 0;
	vec_extend(&draft->numbers, path->steps.nr);
}

void draft_add_stack(struct draft *draft, const struct path *path, size_t first, size_t last,
		     double weight)
{
	struct draft_hop *copy;

	vec_push(&draft->stacks, { (float)weight, last + 1 - first });
	copy = vec_extend(&draft->hops, last + 1 - first);
	for (const struct hop *hop = path->hops.v + first; hop <= path->hops.v + last; hop++) {
		u32 *number = &draft->numbers.v[hop->step];

		if (!*number) {
			const struct step *step = hop_step(path, hop);

			vec_push(&draft->steps, { step->from, step->to, step->edge_number });
			*number = draft->steps.nr;
		}
		*copy++ = (struct draft_hop){ *number - 1, hop->mispredicted,
					      MIN(hop->misses, MOST_MISSES) };
	}
}

#define save_vec(vec, out) out_bytes(out, (vec)->v, (vec)->nr *vec_item_size(vec))

void draft_save(const struct draft *draft, struct out *out)
{
	struct saved_draft saved = { draft->origin, draft->steps.nr, draft->stacks.nr,
				     draft->hops.nr };

	out_bytes(out, &saved, sizeof(saved));
	save_vec(&draft->steps, out);
	save_vec(&draft->stacks, out);
	save_vec(&draft->hops, out);
}

#define load_vec(vec, wanted, file)                                            \
	({                                                                     \
		vec_reserve(vec, wanted);                                      \
		(vec)->nr = fread((vec)->v, vec_item_size(vec), wanted, file); \
		(vec)->nr == (wanted);                                         \
	})

bool draft_load(struct draft *draft, FILE *file)
{
	struct saved_draft saved;

	if (fread(&saved, sizeof(saved), 1, file) != 1)
		return false;
	draft->origin = saved.origin;
	return load_vec(&draft->steps, saved.nr_steps, file) &&
	       load_vec(&draft->stacks, saved.nr_stacks, file) &&
	       load_vec(&draft->hops, saved.nr_hops, file);
}

void draft_free(struct draft *draft)
{
	vec_free(&draft->steps);
	vec_free(&draft->stacks);
	vec_free(&draft->hops);
	vec_free(&draft->numbers);
}
