// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/branch-history.h"

#define LONGEST_LOOP 32 /* taken branches in one iteration */

struct repetition {
	u32 length, iterations;
};

static bool is_same_branch(const struct branch_entry *a, const struct branch_entry *b)
{
	return a->from == b->from && a->to == b->to;
}

/* The shortest run at the start of @entries that comes again at once; else one entry, once. */
static struct repetition find_repetition(const struct branch_entry *entries, u32 nr)
{
	for (u32 length = 1; length <= MIN(nr / 2, LONGEST_LOOP); length++) {
		u32 end = length;

		while (end < nr && is_same_branch(&entries[end], &entries[end - length]))
			end++;
		if (end >= 2 * length)
			return (struct repetition){ length, end / length };
	}
	return (struct repetition){ 1, 1 };
}

static void add_branch(history_step_vec *steps, const struct branch_entry *entry)
{
	u8 prediction = entry->mispred	 ? PREDICTION_WRONG :
			entry->predicted ? PREDICTION_RIGHT :
					   PREDICTION_UNKNOWN;

	vec_push(steps, { entry->to, { .role = HISTORY_TARGET, .prediction = prediction } });
	vec_push(steps, { entry->from, { .role = HISTORY_SOURCE, .cycles = entry->cycles } });
}

void branch_history_of(const struct sample *sample, history_step_vec *steps)
{
	steps->nr = 0;
	for (u32 at = 0; at < sample->nr_branches;) {
		const struct branch_entry *entries = &sample->branches[at];
		struct repetition loop = find_repetition(entries, sample->nr_branches - at);
		size_t source = steps->nr + 1;
		u64 cycles = 0;

		for (u32 i = 0; i < loop.length; i++)
			add_branch(steps, &entries[i]);
		at += loop.length * loop.iterations;
		if (loop.iterations == 1)
			continue;
		for (u32 i = 0; i < loop.length * loop.iterations; i++)
			cycles += entries[i].cycles;
		steps->v[source].frame.iterations = loop.iterations;
		steps->v[source].frame.iteration_cycles = MIN(cycles / loop.iterations, UINT16_MAX);
	}
}
