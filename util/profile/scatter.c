// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/scatter.h"

static void settle(const struct scatters *scatters, struct scatter *scatter)
{
	if (!scatter->latest.n)
		return;
	scatter->ns += scatter->latest.n * (double)scatters->sizes.v[scatter->latest.number];
	scatter->n += scatter->latest.n;
	scatter->nn += scatter->latest.n * scatter->latest.n;
	scatter->tt += scatter->latest.t * scatter->latest.t;
	scatter->ty += scatter->latest.t * scatter->latest.y;
	scatter->yy += scatter->latest.y * scatter->latest.y;
	scatter->clusters++;
	scatter->latest.n = scatter->latest.t = scatter->latest.y = 0;
}

void scatters_add(void *context, const struct resolved_stack *stack)
{
	struct scatters *scatters = context;
	double added = (double)stack->nr_steps;

	vec_push(&scatters->sizes, stack->nr_steps);
	scatters->s += added;
	scatters->ss += added * added;
	for (const struct step *step = stack->steps; step < stack->steps + stack->nr_steps;
	     step++) {
		struct scatter *scatter = hash_get(&scatters->table, range_end(&step->range));

		if (scatter->latest.number != scatters->sizes.nr - 1)
			settle(scatters, scatter);
		scatter->latest.number = scatters->sizes.nr - 1;
		scatter->latest.n++;
		scatter->latest.t += step->cycles > 0;
		scatter->latest.y += step->cycles;
	}
}

struct scatter scatters_get(const struct scatters *scatters, struct place end)
{
	const struct scatter *found = hash_find(&scatters->table, end);
	struct scatter scatter = found ? *found : (struct scatter){ 0 };

	settle(scatters, &scatter);
	return scatter;
}

void scatters_free(struct scatters *scatters)
{
	hash_free(&scatters->table);
	vec_free(&scatters->sizes);
}
